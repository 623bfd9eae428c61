"""What the user asks of a trial."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.zero_pronoun.resolver.settings import Training

LENGTH_PENALTIES = (0.7, 1.0, 1.25, 1.5, 2.0)


@dataclass(frozen=True)
class Options:
    """The flags of `zp-dc trial`, whose help has their meanings."""

    data: str
    path: str
    valid: Sequence[str]
    test: Sequence[str]
    out: Path
    train: Sequence[str] = ()
    updates: int = 0
    methods: Sequence[str] = ()
    """Empty for all that apply."""
    resolver: str | None = None
    min_confidence: float | None = None
    encoder: str = Training.encoder
    seeds: int = 1
    lenpens: Sequence[float] = LENGTH_PENALTIES
    jobs: int | None = None
    encoding: str = "utf-8"
    columns: Sequence[str] = ()
    settings: Values = field(default_factory=dict)
    """Flags of `zp-dc translate` that every system takes."""
    training_flags: Sequence[str] = ()
    """Those of `fairseq-train` that outrank the checkpoint's."""
