"""fairseq's label-smoothed loss, made for a CPU.

A small model spends half its time on the logits, which do not fit the processor's cache. Here they
exist for a few tokens at a time, and give their gradient at once.
"""

from __future__ import annotations

import torch
from torch import Tensor

_CHUNK = 256


def smoothed_loss(
    states: Tensor, weights: Tensor, targets: Tensor, smoothing: float, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """The summed loss of the logits `states @ weights.T`, with and without smoothing."""
    each = smoothing / (len(weights) - 1)  # the share of each wrong token
    # Its terms are the log of the softmax's denominator, the right logit, and all logits.
    normaliser = _log_sum_exp(states, weights, dtype)
    right = (states * weights.index_select(0, targets)).sum()
    loss = normaliser - (1 - smoothing - each) * right - each * states.sum(0) @ weights.sum(0)
    return loss, (normaliser - right).detach()


def _log_sum_exp(states: Tensor, weights: Tensor, dtype: torch.dtype) -> Tensor:
    """`(states @ weights.T).logsumexp(1).sum()`, with its gradient."""
    with torch.no_grad():
        matrix, total = weights.to(dtype), states.new_zeros(())
        of_states, of_weights = [], torch.zeros_like(weights)
        for chunk in states.to(dtype).split(_CHUNK):
            logits = chunk @ matrix.T
            probabilities = logits.softmax(1)
            total += (logits.amax(1).float() - probabilities.amax(1).float().log()).sum()
            of_states.append(probabilities @ matrix)
            of_weights += probabilities.T @ chunk
    linear = (states * torch.cat(of_states)).sum() + (weights * of_weights).sum()
    return total + (linear - linear.detach())
