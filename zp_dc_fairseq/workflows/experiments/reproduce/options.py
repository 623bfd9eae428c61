"""What the user asks of a reproduction."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

SENTENCES_IN_SHARD = 25_000


@dataclass(frozen=True)
class Options:
    """The flags of `zp-dc reproduce`, whose help has their meanings."""

    data: Path
    out: Path
    test_set: Path | None = None
    seeds: int = 1
    trials: int = 0
    shards: int | None = None
    jobs: int | None = None
    training_flags: Sequence[str] = ()
