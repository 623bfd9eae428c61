import pytest

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.workflows.experiments import tune

pytest.importorskip("optuna")


@pytest.fixture
def search(tmp_path, monkeypatch):
    """Run a search whose trials end as `outcome(folder)` does; `search.folders` lists them."""

    def run(outcome, trials=2):
        def train(data, folder, *_):
            folder.mkdir(exist_ok=True)
            run.folders.append(folder)
            return outcome(folder)

        monkeypatch.setattr(tune, "_train", train)
        return tune.tune("data", tmp_path, ["--max-update", "1"], trials, seed=1)

    run.folders = []
    return run


def crash(folder):
    raise UserError("fairseq-train failed: gradients are Nan/Inf")


def test_a_trial_that_crashes_is_never_run_again(search):
    def outcome(folder):
        return crash(folder) if folder == search.folders[0] else 1.0

    assert len(search(outcome, trials=1)) == 1 and len(search(outcome, trials=2)) == 2
    assert len(search.folders) == len(set(search.folders)) == 3


def test_flags_that_crash_every_trial_end_the_search_with_the_cause(search):
    for _ in range(2):
        with pytest.raises(UserError, match="3 trials in a row crashed.*Nan/Inf"):
            search(crash)
    assert len(search.folders) == len(set(search.folders)) == 6


@pytest.mark.parametrize("progresses, trials_tried", [(True, 1), (False, 2)])
def test_a_trial_that_is_cut_off_resumes_while_it_gets_further(search, progresses, trials_tried):
    def cut_off(folder):
        if progresses:
            (folder / "checkpoint_last.pt").write_text("further")
        raise KeyboardInterrupt

    for _ in range(4):
        with pytest.raises(KeyboardInterrupt):
            search(cut_off)
    assert len(set(search.folders[:3])) == 1 and len(set(search.folders)) == trials_tried
