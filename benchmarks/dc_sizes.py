"""How large the long-sentence benchmark's models are, and how long they train."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Sequence

from small_model import MODEL


@dataclass(frozen=True)
class Size:
    model: Sequence[str]
    vocabulary: int
    model1: tuple[int, float]
    """Updates, and the highest learning rate."""
    updates: int
    """Of each model 2, and of model 1 trained on."""
    pairs: int | None
    """How many pairs those updates draw on; None for all. Each needs drafts, which are slow."""
    rate: float = 0.001
    random_rate: float = 0.003
    """For a model 2 that starts at random."""
    batches: int = 1
    """In an update of model 1. Model 2's inputs are twice as long, so it takes twice as many."""
    paper_batches: int = 2
    """Not twice but so many times, for the paper's split from model 1: its inputs are longer."""
    screening: int = 200
    """Updates of a short fine-tune of model 2."""
    dev: int = 1000
    test: int | None = None
    """At most so many of the held-out sentences."""
    every: int = 1
    """Keep one training pair in so many."""
    precision: str = "int8"


# So few passes over the data do not overfit, and dropout would only slow them.
_SMALL = [*MODEL, "--dropout", "0"]
_BASE = (
    "--arch transformer --share-all-embeddings --dropout 0.3 --optimizer adam "
    "--adam-betas (0.9,0.98) --criterion label_smoothed_cross_entropy --label-smoothing 0.1 "
    "--max-tokens 4096 --fp16 --no-epoch-checkpoints --save-interval-updates 1000 "
    "--keep-interval-updates 1 --log-format simple --log-interval 50"
).split()

_KYOTO = Size(_SMALL, 8000, (7000, 0.003), 800, 32_000)
_TANAKA = Size(_SMALL, 4000, (5000, 0.003), 700, 36_000, paper_batches=3)
_TOY = Size([*_SMALL, "--log-interval", "5"], 2500, (20, 0.003), 10, 60)
_TOY = replace(_TOY, screening=10, dev=10, test=20, every=100)
_PAPER = Size(_BASE, 16_000, (20_000, 7e-4), 20_000, None, random_rate=7e-4, batches=8)
_PAPER = replace(_PAPER, rate=3e-4, screening=1000, dev=3000, precision="float")

SIZES = {
    "small": {"kyoto_wiki": _KYOTO, "tanaka": _TANAKA},
    "toy": {"kyoto_wiki": _TOY, "tanaka": _TOY},
    "paper": {"kyoto_wiki": _PAPER, "tanaka": replace(_PAPER, paper_batches=3)},
}
