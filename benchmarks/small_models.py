"""The small Transformer of every figure, and the training of the two reference models."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import NamedTuple, Sequence

from benchmarks.corpora import BSD, BSD_TRAIN, KYOTO, KYOTO_TRAIN, TANAKA
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.atomic import atomic_folder
from zp_dc_fairseq.text.subwords import SENTENCEPIECE_FILE
from zp_dc_fairseq.workflows.commands import run_command
from zp_dc_fairseq.workflows.experiments.runs import LAST, Run, run_folder

_FLAGS = """
--arch transformer --share-all-embeddings --encoder-layers 2 --decoder-layers 2
--encoder-embed-dim 192 --decoder-embed-dim 192 --encoder-ffn-embed-dim 512
--decoder-ffn-embed-dim 512 --encoder-attention-heads 4 --decoder-attention-heads 4
--encoder-normalize-before --decoder-normalize-before --dropout 0
--criterion chunked_cross_entropy --label-smoothing 0.1 --clip-norm 1 --max-tokens 3000
--optimizer muon --lr 0.005 --lr-scheduler polynomial_decay
--disable-validation --no-epoch-checkpoints --num-workers 0 --log-format simple --cpu
""".split()
_WARM_UP = 150


class Recipe(NamedTuple):
    train: Sequence[str]
    held_out: tuple[str, str]
    vocabulary: int
    updates: int


REFERENCE_MODELS = {
    "en-ja": Recipe([KYOTO_TRAIN], KYOTO, 8000, 4000),
    "ja-en": Recipe([TANAKA, *BSD_TRAIN], BSD, 5000, 1800),
}


def training_flags(updates: int) -> list[str]:
    """The rate falls to zero, so the last checkpoint is the one to use."""
    return [
        *("--user-dir", str(Path(__file__).with_name("cpu_training")), *_FLAGS),
        *("--warmup-updates", str(min(_WARM_UP, updates // 2))),
        *("--total-num-update", str(updates), "--max-update", str(updates)),
    ]


def keep_freed_memory() -> None:
    """In the commands to come. glibc would return each large tensor's pages, and fetch new ones."""
    for name in ("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"):
        os.environ.setdefault(name, str(10**9))


def prepare(
    direction: str, corpora: Path, out: Path, train: Sequence[str] = (), like: Path | None = None
) -> Path:
    """A reference model's data, or other `train` corpora. `like` lends its vocabulary."""
    if out.exists():
        return out
    recipe, (source, target) = REFERENCE_MODELS[direction], direction.split("-")
    valid, test = (corpora / name for name in recipe.held_out)
    command: list[str | Path] = ["zp-dc", "prepare", "-s", source, "-t", target, "--out", out]
    command += ["--train", *(corpora / name for name in train or recipe.train)]
    command += ["--valid", valid, "--test", test, "--vocab-size", str(recipe.vocabulary)]
    if like:
        command += ["--sentencepiece-model", like / SENTENCEPIECE_FILE]
        command += ["--srcdict", like / f"dict.{source}.txt"]
    out.parent.mkdir(parents=True, exist_ok=True)
    run_command(command, out.parent / "commands.log")
    return out


def train_reference_model(
    direction: str, corpora: Path, work: Path, out: Path, updates: int | None
) -> None:
    """`out` becomes a data folder with a stock `model.pt`."""
    if out.exists():
        raise UserError(f"{out} exists. Give --models a new folder.")
    data, (source, target) = prepare(direction, corpora, work / "data"), direction.split("-")
    updates = updates or REFERENCE_MODELS[direction].updates
    folder = run_folder(work, "train", [_FLAGS, updates])
    command = ["fairseq-train", str(data), "-s", source, "-t", target, *training_flags(updates)]
    command += ["--save-dir", str(folder)]
    training = Run(f"training, {direction}", folder, command)
    if not training.done:
        print(f"Training {direction}; see {training.log}", flush=True)
        training.prepare()
        run_command(training.command, training.log)
        training.note_end()
    with atomic_folder(out) as new:
        for name in (SENTENCEPIECE_FILE, f"dict.{source}.txt", f"dict.{target}.txt"):
            shutil.copyfile(data / name, new / name)
        _save_as_stock(folder / LAST, new / "model.pt")


def _save_as_stock(trained: Path, out: Path) -> None:
    """In half precision. It names Adam and fairseq's own loss, with which anyone can fine-tune."""
    import torch

    state = torch.load(trained)
    del state["last_optimizer_state"]
    state["model"] = {name: weights.half() for name, weights in state["model"].items()}
    config, criterion = state["cfg"], "label_smoothed_cross_entropy"
    config["common"]["user_dir"] = None
    config["criterion"]["_name"] = criterion
    config["optimizer"] = {
        "_name": "adam",
        "adam_betas": "(0.9, 0.98)",
        "lr": config["optimization"]["lr"],
    }
    vars(config["model"]).update(
        user_dir=None, criterion=criterion, optimizer="adam", adam_betas="(0.9, 0.98)"
    )
    state["optimizer_history"][-1].update(
        criterion_name="LabelSmoothedCrossEntropyCriterion", optimizer_name="FairseqAdam"
    )
    torch.save(state, out)
