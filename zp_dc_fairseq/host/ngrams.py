"""`--no-repeat-ngram-size`, for fairseq's search and for ours."""

from __future__ import annotations

import math

import torch

_PAD = 1


def block_repeats(tokens: torch.Tensor, log_probs: torch.Tensor, size: int) -> torch.Tensor:
    """Forbid, in place, each token that would repeat one of its hypothesis's n-grams of `size`.

    The last dimension of `tokens` is a hypothesis so far, from fairseq's start symbol on.
    """
    written = tokens[..., 1:]
    if 0 < size <= written.size(-1):
        ngrams = written.unfold(-1, size, 1)
        latest = written[..., None, written.size(-1) - size + 1 :]
        repeats = (ngrams[..., :-1] == latest).all(dim=-1)
        log_probs.scatter_(-1, ngrams[..., -1].masked_fill(~repeats, _PAD), -math.inf)
    return log_probs
