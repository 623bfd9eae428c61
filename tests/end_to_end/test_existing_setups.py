"""What owners of a fairseq setup do with any task, and the folders and machines that they have."""

import re
import shutil
import subprocess
import sys

import pytest
import torch

from tests.commands import USER_DIR, refused, run
from tests.toys import DC, ZP, read, train, train_command, weights, write_lines
from zp_dc_fairseq.host.checkpoints import read_checkpoint


@pytest.fixture(params=["zp", "dc"])
def trained(request):
    """A checkpoint, its task's flags in any command, and those that it needs in training."""
    if request.param == "zp":
        return request.getfixturevalue("augmented"), ZP, []
    flags = ["--dc-parser=rules", "--dc-nbest=2", "--dc-model1", request.getfixturevalue("model1")]
    return request.getfixturevalue("model2"), DC, flags


def test_averaged_checkpoints_and_ensembles(sample, data, trained, tmp_path):
    first, task, flags = trained
    second = train(data, tmp_path, 5, task, flags, "--finetune-from-model", first)
    # As fairseq's scripts/average_checkpoints.py, which no host installs: one file's other entries.
    state, others = read_checkpoint(str(first)).state, weights(second)
    state["model"] = {name: (own + others[name]) / 2 for name, own in state["model"].items()}
    torch.save(state, tmp_path / "average.pt")
    source = sample / ("test.ja" if task is ZP else "test.en")
    alone = run("fairseq-generate", data, task, "--path", first).column("H", 1)
    for path in (tmp_path / "average.pt", f"{first}:{second}"):
        done = run("fairseq-generate", data, task, ["--path", path])
        assert done.column("H", 1) != alone
        run("zp-dc export", [data, "--path", path, "--out", tmp_path / "exported"])
        assert run("zp-dc translate", tmp_path / "exported", source).lines == done.column()
        shutil.rmtree(tmp_path / "exported")


def test_shards_divide_the_split(data, trained):
    command = "fairseq-generate", data, trained[1], "--path", trained[0]
    outputs = [run(*command, f"--num-shards 2 --shard-id {i}").out for i in (0, 1)]
    ids = [sorted(map(int, re.findall(r"^D-(\d+)", text, re.M))) for text in outputs]
    assert ids == [list(range(0, 21, 2)), list(range(1, 21, 2))]
    assert "no shard 2 of 2" in refused(*command, "--num-shards 2 --shard-id 2")


def test_every_line_gets_its_n_best(sample, data, trained, tmp_path):
    line = read(sample / ("test.ja" if trained[1] is ZP else "test.en"))[0]
    flags = ["--path", trained[0], "--input", write_lines(tmp_path / "in", [line, "", line * 200])]
    done = run("fairseq-interactive", data, trained[1], flags, "--nbest 2 --max-len-b 9")
    assert re.findall(r"^D-(\d)", done.out, re.M) == list("001122")


def test_a_read_only_data_folder_stays_as_it_was(data, trained, tmp_path):
    folder, (_, task, flags) = shutil.copytree(data, tmp_path / "data"), trained

    def contents():
        # Modes do not stop root, so the times show a file that was made and removed again.
        return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}

    for path in contents():
        path.chmod(0o555)
    before = contents()
    checkpoint = train(folder, tmp_path / "run", 2, task, flags)
    assert len(run("fairseq-generate", folder, task, "--max-len-b 3 --path", checkpoint).column())
    run("zp-dc export", [folder, "--path", checkpoint, "--out", tmp_path / "exported"])
    assert contents() == before


def test_a_cache_that_cannot_be_written_is_named(data, trained, tmp_path):
    blocked = {"ZP_DC_CACHE": write_lines(tmp_path / "file", []) / "cache"}
    command = train_command(data, tmp_path, 1, *trained[1:])
    assert "Set ZP_DC_CACHE" in refused(*command, env=blocked)


@pytest.mark.parametrize("flag", ["--load-alignments", "--num-batch-buckets=2"])
def test_what_cannot_work_is_refused_by_name(data, tmp_path, flag):
    assert flag.split("=")[0] in refused(*train_command(data, tmp_path, 1, ZP, flag))


@pytest.mark.parametrize("missing, advice", [("stanza", None), ("MeCab", "install mecab-python3")])
def test_a_copy_that_is_not_installed_and_lacks_a_package(data, tmp_path, missing, advice):
    copy = shutil.copytree(USER_DIR, tmp_path / "plugins" / USER_DIR.name)
    write_lines(copy / "__init__.py", [*read(copy / "__init__.py"), "print('from the copy')"])
    _, flags, more = train_command(data, tmp_path, 1, [*ZP, "--user-dir", copy])
    code = (
        f"import sys; sys.modules[{missing!r}] = None; import fairseq_cli.train as t; t.cli_main()"
    )
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            code,
            *(str(x).replace(str(USER_DIR), str(copy)) for x in flags + more),
        ],
        cwd=tmp_path,
        env={"ZP_DC_CACHE": str(tmp_path / "cache"), "OMP_NUM_THREADS": "1", "HOME": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
    )
    assert "from the copy" in done.stdout
    assert (tmp_path / "checkpoint_last.pt").exists() == (advice is None), done.stderr[-2000:]
    assert advice is None or (advice in done.stderr and "Traceback" not in done.stderr)
