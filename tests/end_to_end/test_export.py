import json
import shutil
import subprocess
import sys

import pytest
from fairseq.models.transformer import TransformerModel

import zp_dc_fairseq
from tests.commands import USER_DIR, refused, run
from tests.toys import DC, ZP, read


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
