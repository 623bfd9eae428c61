"""Score candidate translations as `fairseq-generate --score-reference` does, but faster.

Each source is encoded once for all its candidates.
"""

from __future__ import annotations

import functools
from typing import Sequence

import torch

from zp_dc_fairseq.decoding.batching import length_batches, map_batches, worker_count
from zp_dc_fairseq.decoding.engine import Engine
from zp_dc_fairseq.decoding.lean.engine import LeanEngine
from zp_dc_fairseq.decoding.lean.transformer import mean_probability
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.vocabulary import Ids

# A source's candidates attend in one block, whose cost is the square of its tokens.
_GROUP_TOKENS = 256
# The states of a larger batch outgrow a CPU's cache, and it runs slower.
_CPU_MAX_TOKENS = 1500


def score_candidates(
    ensemble: Ensemble,
    engine: Engine,
    sources: Sequence[Ids],
    candidates: Sequence[Sequence[Ids]],
    max_tokens: int,
) -> list[list[float]]:
    """Each candidate's mean natural-log probability per token, marks included."""
    groups: list[tuple[int, list[tuple[int, ...]]]] = []
    for item, targets in enumerate(candidates):
        # Equal candidates are scored once, so they tie exactly whatever the rounding in a batch.
        distinct = list(dict.fromkeys(map(tuple, targets)))
        size = max(1, _GROUP_TOKENS // (1 + max(map(len, distinct))))
        groups += [(item, distinct[i : i + size]) for i in range(0, len(distinct), size)]
    if isinstance(engine, LeanEngine):
        token_scores, workers = engine.token_scores, worker_count(ensemble.device)
    else:
        token_scores, workers = functools.partial(_by_fairseq, ensemble), 1

    def run(batch: list[int]) -> list[list[float]]:
        rows = [target for i in batch for target in groups[i][1]]
        shape = len(batch), len(groups[batch[0]][1]), -1
        targets = ensemble.padded(list(map(ensemble.marks.target, rows))).view(shape)
        previous = ensemble.padded(list(map(ensemble.marks.previous, rows))).view(shape)
        real = targets != ensemble.pad
        scores = token_scores([sources[groups[i][0]] for i in batch], targets, previous)
        return (scores.masked_fill(~real, 0).sum(dim=2) / real.sum(dim=2)).tolist()

    lengths = [
        max(len(sources[item]) + 1, len(targets) * (1 + max(map(len, targets))))
        for item, targets in groups
    ]
    if ensemble.device.type == "cpu":
        max_tokens = min(max_tokens, _CPU_MAX_TOKENS)
    batches = length_batches(lengths, max_tokens, kinds=[len(targets) for _, targets in groups])
    scored = {
        (item, target): score
        for (item, targets), scores in zip(groups, map_batches(run, batches, workers))
        for target, score in zip(targets, scores)
    }
    return [[scored[i, tuple(ids)] for ids in targets] for i, targets in enumerate(candidates)]


@torch.no_grad()
def _by_fairseq(
    ensemble: Ensemble, sources: Sequence[Ids], targets: torch.Tensor, previous: torch.Tensor
) -> torch.Tensor:
    # An LSTM's encoder wants the longest source first.
    order = sorted(range(len(sources)), key=lambda i: -len(sources[i]))
    encoder_input = ensemble.encoder_input([sources[i] for i in order])
    rows = torch.tensor(order, device=ensemble.device).argsort().repeat_interleave(targets.size(1))
    flat, members = targets.flatten(0, 1), []
    for model in ensemble.models:
        encoded = model.encoder.reorder_encoder_out(model.encoder(**encoder_input), rows)
        output = model.decoder(previous.flatten(0, 1), encoder_out=encoded)
        log_probs = model.get_normalized_probs(output, log_probs=True, sample={"target": flat})
        members.append(log_probs.gather(2, flat[:, :, None]).view(targets.shape))
    return mean_probability(members)
