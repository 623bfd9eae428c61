"""What a search makes of trials that crash or are cut off."""

import os

import pytest

from tests.toys import write_lines
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.workflows.experiments.tune import Search, Tuning

pytest.importorskip("optuna")


def search(folder):
    return Search("tuning", "data", folder, {}, key=[], trials=2, seed=1)


def test_a_trial_that_crashes_is_never_run_again_and_three_end_the_search(tmp_path):
    folders = []
    for _ in range(2):
        one = search(tmp_path)
        with pytest.raises(UserError, match="3 trials in a row crashed.*Nan/Inf"):
            while run := one.next_run():
                write_lines(run.log, ["gradients are Nan/Inf"])
                run.note_crash()
                folders.append(run.folder)
    assert len(folders) == len(set(folders)) == 6


@pytest.mark.parametrize("progresses, trials_tried", [(True, 1), (False, 2)])
def test_a_trial_that_is_cut_off_resumes_while_it_gets_further(tmp_path, progresses, trials_tried):
    folders = []
    for attempt in range(1, 5):
        run = search(tmp_path).next_run()
        folders.append(run.folder)
        for name in ["started", "log.txt", *(["checkpoint_last.pt"] if progresses else [])]:
            os.utime(write_lines(run.folder / name, ["1"]), (attempt, attempt))
    assert len(set(folders[:3])) == 1 and len(set(folders)) == trials_tried


def test_asking_again_for_a_printed_command_gives_the_same_one(data, tmp_path):
    commands = [
        Tuning(str(data), tmp_path, ["--max-update", "1"], 2, 1).next_commands() for _ in range(5)
    ]
    assert len(commands[0]) == 1 and commands.count(commands[0]) == 5


def test_a_study_keeps_to_its_data(data, little, tmp_path):
    Tuning(str(data), tmp_path, ["--max-update", "1"], 2, 1).next_commands()
    (next(tmp_path.glob("trial-*")) / "checkpoint_last.pt").touch()
    with pytest.raises(UserError, match="holds trials of other data"):
        Tuning(str(little), tmp_path, ["--max-update", "1"], 2, 1).next_commands()
