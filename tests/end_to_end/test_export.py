import json
import resource
import shutil
import subprocess
import sys

import pytest
from fairseq.models.transformer import TransformerModel

import zp_dc_fairseq
from tests.commands import ROOT, USER_DIR, refused, run
from tests.toys import DC, ZP, read
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.translation.loading import read_system

STORED = ROOT / "tests/stored/v1/export"


@pytest.mark.parametrize("name, lang, task", [("augmented", "ja", ZP), ("model2", "en", DC)])
def test_a_moved_export_translates_the_same_in_every_way(
    request, sample, data, model1, tmp_path, name, lang, task
):
    checkpoint, source = request.getfixturevalue(name), sample / f"test.{lang}"
    expected = run("fairseq-generate", data, task, "--path", checkpoint).column()
    home = shutil.copytree(data, tmp_path / "home")
    flags = ["--model1", shutil.copy(model1, home / "m1.pt")] if task is DC else []
    run(
        "zp-dc export", [home, "--path", shutil.copy(checkpoint, home), "--out", home / "x", *flags]
    )
    folder = (home / "x").rename(tmp_path / "moved")
    shutil.rmtree(home)

    assert not any(str(tmp_path.parent).encode() in f.read_bytes() for f in folder.iterdir())
    assert run("zp-dc translate", folder, source).lines == expected
    assert zp_dc_fairseq.load(folder).translate(read(source)) == expected
    typed = run(
        "fairseq-interactive", folder, task, ["--path", folder / "model.pt", "--input", source]
    )
    assert typed.column() == expected
    hub = TransformerModel.from_pretrained(str(folder), user_dir=str(USER_DIR))
    assert hub.translate(read(source)) == expected


def test_a_sentence_level_export_loads_without_the_plugin(data, augmented, tmp_path):
    run("zp-dc export", [data, "--path", augmented, "--out", tmp_path])
    line = "先生が本を買った。"
    code = (
        "import sys, json; from fairseq.models.transformer import TransformerModel as T;"
        "print(json.dumps(T.from_pretrained('.').translate(json.loads(sys.argv[1]))));"
        "assert 'zp_dc_fairseq' not in sys.modules"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, json.dumps(line)], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    assert [json.loads(done.stdout.splitlines()[-1])] == zp_dc_fairseq.load(tmp_path).translate(
        [line]
    )


def test_search_settings_travel_and_a_newer_folder_is_refused(data, augmented, tmp_path):
    run("zp-dc export --max-len-b 4", [data, "--path", augmented, "--out", tmp_path])
    short, whole = (
        run("zp-dc translate", system, stdin="先生が本を買った。").out.strip()
        for system in (tmp_path, [data, "--path", augmented])
    )
    assert 0 < len(short) < len(whole)
    manifest = json.loads((tmp_path / "zp_dc_export.json").read_bytes())
    (tmp_path / "zp_dc_export.json").write_text(json.dumps({**manifest, "format": 2}))
    assert "upgrade" in refused("zp-dc translate", tmp_path)
    assert "--path" in refused("zp-dc translate", data)


def test_a_limit_of_200_tokens_holds_if_it_is_given(data, augmented, tmp_path):
    def limit(folder, path=None, **given):
        return read_system(str(folder), path, given).search.limit(400)

    assert (limit(data, str(augmented)), limit(data, str(augmented), max_len_b=200)) == (800, 200)
    for name, flags in (("plain", ""), ("limited", "--max-len-b 200")):
        run("zp-dc export", flags, [data, "--path", augmented, "--out", tmp_path / name])
    assert (limit(tmp_path / "plain"), limit(tmp_path / "limited")) == (800, 200)
    assert limit(tmp_path / "plain", max_len_b=200) == 200


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('size": 0', 'size": 0,', r"export.json, line 1\d: not valid JSON"),
        ('"model.pt"', "", '"models" must list'),
        ('"model.pt"', '"gone.pt"', "names the model gone.pt"),
        ('"lenpen"', '"len-pen"', 'lacks "lenpen"'),
        ('"lenpen": 1.0', '"lenpen": NaN', 'export.json: "lenpen" is nan'),
        ('"beam": 5', '"beam": "5"', '"beam" is .5.; give a value of type int'),
    ],
)
def test_a_broken_manifest_is_named_with_its_fault(tmp_path, old, new, message):
    folder = shutil.copytree(STORED, tmp_path / "export")
    manifest = folder / "zp_dc_export.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        zp_dc_fairseq.load(folder)


def test_a_disk_that_fills_up_leaves_a_message_and_no_folder(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    command = ["zp-dc", "export", STORED, "--out", tmp_path / "out"]
    done = subprocess.run(command, preexec_fn=limit_files, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "Free some space" in done.stderr and not list(tmp_path.iterdir())
