"""Where and how the models of one system run."""

from __future__ import annotations

import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import torch

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    half: bool
    engine: str
    precision: str
    max_tokens: int
    cache: Path
    left_pad_source: bool
    fallbacks: Counter[str] = field(default_factory=Counter)

    def count(self, fallback: str, sentences: int) -> None:
        """Log a running total: fairseq's commands do not tell a generator when they end."""
        if sentences:
            self.fallbacks[fallback] += sentences
            logger.warning("%d sentence(s) so far: %s", self.fallbacks[fallback], fallback)


def choose_device(cpu: bool) -> torch.device:
    if cpu or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", torch.cuda.current_device())
