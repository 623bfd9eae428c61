"""Score candidate translations as `fairseq-generate --score-reference` does, but faster.

Each source is encoded once for all its candidates.
"""

from __future__ import annotations

import math
from typing import Any, Iterator, Sequence

import torch
from fairseq.data import data_utils

from zp_dc_fairseq.host.engine import batch_tokens_on, device_of, padded
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary


@torch.no_grad()
def score_candidates(
    models: Sequence[Any],
    vocabulary: Vocabulary,
    sources: Sequence[Ids],
    candidates: Sequence[Sequence[Ids]],
    max_tokens: int,
    left_pad: bool = True,
) -> list[list[float]]:
    """Each candidate's mean natural-log probability per token, end of sentence included."""
    # Equal candidates are scored once, so they tie exactly whatever the rounding in a batch.
    distinct = [list(dict.fromkeys(map(tuple, own))) for own in candidates]
    found: list[dict[tuple[int, ...], float]] = [{} for _ in sources]
    device = device_of(models)
    max_tokens = batch_tokens_on(device, max_tokens)
    for batch in _batches(sources, distinct, max_tokens):
        tokens = padded([sources[i] for i in batch], vocabulary, device, left_pad)
        lengths = torch.tensor([len(sources[i]) + 1 for i in batch], device=device)
        encoded = [model.encoder(tokens, src_lengths=lengths) for model in models]
        pairs = [(row, target) for row, i in enumerate(batch) for target in distinct[i]]
        # An item with very many candidates is still decoded within the budget.
        step = max(1, max_tokens // (1 + max(len(target) for _, target in pairs)))
        for chunk in (pairs[start : start + step] for start in range(0, len(pairs), step)):
            scores = _decode(models, encoded, chunk, vocabulary, device)
            for (row, target), score in zip(chunk, scores):
                found[batch[row]][target] = score
    return [[scores[tuple(ids)] for ids in own] for scores, own in zip(found, candidates)]


def _decode(
    models: Sequence[Any],
    encoded: Sequence[Any],
    pairs: Sequence[tuple[int, tuple[int, ...]]],
    vocabulary: Vocabulary,
    device: torch.device,
) -> list[float]:
    rows = torch.tensor([row for row, _ in pairs], device=device)
    targets = padded([list(target) for _, target in pairs], vocabulary, device)
    shifted = [torch.tensor([vocabulary.eos, *target]) for _, target in pairs]
    previous = data_utils.collate_tokens(shifted, vocabulary.pad).to(device)
    members = []
    for model, states in zip(models, encoded):
        output = model.decoder(
            previous, encoder_out=model.encoder.reorder_encoder_out(states, rows)
        )
        log_probs = model.get_normalized_probs(output, log_probs=True, sample={"target": targets})
        members.append(log_probs.gather(2, targets.unsqueeze(2)).squeeze(2))
    mixed = torch.logsumexp(torch.stack(members), dim=0) - math.log(len(models))
    real = targets != vocabulary.pad
    return (mixed.masked_fill(~real, 0).sum(dim=1) / real.sum(dim=1)).tolist()


def _batches(
    sources: Sequence[Ids], candidates: Sequence[Sequence[Sequence[int]]], max_tokens: int
) -> Iterator[list[int]]:
    """Items of like target length, as decoding is the cost; in each, the longest source first."""
    widths = [max(map(len, own)) + 1 for own in candidates]
    batch: list[int] = []
    rows = widest = 0
    for i in sorted(range(len(sources)), key=lambda i: (widths[i], len(sources[i]))):
        width = max(widths[i], len(sources[i]) + 1)
        if batch and (rows + len(candidates[i])) * max(widest, width) > max_tokens:
            yield sorted(batch, key=lambda i: -len(sources[i]))
            batch, rows, widest = [], 0, 0
        batch.append(i)
        rows, widest = rows + len(candidates[i]), max(widest, width)
    if batch:
        yield sorted(batch, key=lambda i: -len(sources[i]))
