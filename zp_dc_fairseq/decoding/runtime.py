"""Where and how the models of one system run."""

from __future__ import annotations

import contextlib
import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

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
    # Asking for the current device would start CUDA, in a process that may never use it.
    return torch.device("cuda", torch.cuda.current_device() if torch.cuda.is_initialized() else 0)


@contextlib.contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """cuDNN makes a plan for each new shape, which takes longer than a step of a search."""
    cuda = torch.backends.cuda
    if not (hasattr(cuda, "cudnn_sdp_enabled") and cuda.cudnn_sdp_enabled()):
        yield
        return
    cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        cuda.enable_cudnn_sdp(True)
