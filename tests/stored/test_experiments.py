"""A trial's folder and a study of format version 1, less their logs and checkpoints."""

import json
import shutil
from pathlib import Path

import pytest

from tests.commands import refused, run

FOLDER = Path(__file__).with_name("v1")
TUNED = (
    "-- --arch transformer --encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 8 "
    "--encoder-ffn-embed-dim 8 --optimizer adam --max-tokens 500 --max-update 1 "
    "--max-target-positions 48"
)


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(FOLDER / "experiments.tar.gz", tmp_path)
    return tmp_path


def test_a_trial_repeats_none_of_its_runs(stored):
    export, out = FOLDER / "export", stored / "trial"
    corpora = ["--valid", stored / "dev.tsv", "--test", stored / "test.tsv"]
    corpora += ["--train", stored / "train.tsv", "--out", out]
    flags = "--methods no-repeats,fine-tuning --updates 2 --lenpens 1 --max-len-b 8 -- --lr 0.001"
    done = run("zp-dc trial", export, "--path", export / "model1.pt", corpora, flags)
    assert "All 7 runs have ended" in done.err
    systems = json.loads((out / "report.json").read_bytes())["systems"]
    assert systems["checkpoint"]["scores"]["bleu"]["value"] == pytest.approx(11.1, abs=0.05)


def test_a_study_keeps_its_trials_and_goes_on(stored, little):
    pytest.importorskip("optuna")
    command = "zp-dc tune", little, "--out", stored / "search"
    best = run(*command, "--trials 1", TUNED).lines[1]
    assert "0.000124" in best and best.endswith("search/trial-eeec51a3/checkpoint_best.pt")
    (line,) = run(*command, "--trials 2 --print-commands", TUNED).lines
    assert "fairseq-train" in line and "trial-eeec51a3" not in line
    assert "with other flags" in refused(*command, TUNED, "--seed 2")
