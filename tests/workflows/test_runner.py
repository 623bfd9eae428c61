"""The runner, on quick commands."""

import zipfile
from types import SimpleNamespace

import pytest

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.workflows.experiments.runner import Runner
from zp_dc_fairseq.workflows.experiments.runs import BEST, LAST, Run

WORKS, FAILS = ["zp-dc", "user-dir"], ["zp-dc", "no-such-command"]


def runner(*stages, on_gpu=False):
    plan = SimpleNamespace(stages=lambda: iter(stages), forecast=lambda: sum(stages, []))
    return Runner(plan, 1, on_gpu)


def test_a_failure_lets_its_stage_finish_and_stops_the_next(tmp_path):
    bad, good, later = (Run(x, tmp_path / x, y) for x, y in zip("abc", (FAILS, WORKS, WORKS)))
    with pytest.raises(UserError, match="a failed: .*no-such-command"):
        runner([bad, good], [later]).run()
    assert (bad.done, good.done, later.folder.exists()) == (False, True, False)


def test_a_run_that_may_crash_stops_nothing(tmp_path):
    bad, later = Run("a", tmp_path / "a", FAILS, may_crash=True), Run("b", tmp_path / "b", WORKS)
    runner([bad], [later]).run()
    assert bad.crashed and not bad.done and later.done


def test_beside_a_gpus_run_goes_one_that_needs_none(tmp_path):
    first, second = (Run(name, tmp_path / name, WORKS) for name in "ab")
    parsing = Run("c", tmp_path / "c", WORKS, uses_gpu=False)
    runner([first, second, parsing], on_gpu=True).run()
    parsing_starts, first_ends, second_starts = (
        (tmp_path / name).stat().st_mtime_ns for name in ("c/started", "a/ended", "b/started")
    )
    assert parsing_starts <= first_ends <= second_starts
    assert "CUDA_VISIBLE_DEVICES= zp-dc" in parsing.shell() and "CUDA" not in first.shell()


@pytest.mark.parametrize(("whole", "cut"), [(BEST, LAST), ("checkpoint_1_9.pt", BEST)])
def test_a_checkpoint_that_a_kill_cut_short_is_copied_again(tmp_path, whole, cut):
    with zipfile.ZipFile(tmp_path / whole, "w") as file:
        file.writestr("weights", "1 2 3")
    (tmp_path / cut).write_bytes((tmp_path / whole).read_bytes()[:20])
    Run("training", tmp_path, []).prepare()
    assert (tmp_path / cut).read_bytes() == (tmp_path / whole).read_bytes()
