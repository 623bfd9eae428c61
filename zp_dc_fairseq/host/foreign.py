"""Tell whether a checkpoint that recorded no dictionary was trained with this folder's.

A dictionary is sorted by frequency, so another of the same size mostly exchanges neighbours. On the
folder's validation pairs, a model that knows these ids prefers each to its neighbour, in any
domain. One that knows other ids has strong preferences too, but they are right only half the time.
A barely trained one has none, and is let through.
"""

from __future__ import annotations

import statistics
from dataclasses import dataclass, field
from typing import Sequence

import torch

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.data_folder import DataFolder, load_split
from zp_dc_fairseq.host.datasets import ids_of
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.language_tokens import EOS
from zp_dc_fairseq.host.types import FairseqModel
from zp_dc_fairseq.host.vocabulary import Ids

_PAIRS, _BATCH, _MAX_LENGTH = 64, 8, 50
_MIN_DISTINCT_TOKENS = 25
# In nats a token. Random weights reach half of the first, and a tenth of the second.
_KNOWS_TARGETS, _READS_SOURCES = 0.9, 0.2


def check_on_validation_pairs(name: str, model: FairseqModel, data: DataFolder) -> None:
    """`check_on_pairs` with the folder's own. Without validation pairs there is no evidence."""
    try:
        part = load_split(data.stock_task(), data.path, "valid", combine=False)[1][0]
    except UserError:
        return
    if part.target is not None:
        pairs = [(ids_of(part.source[i]), ids_of(part.target[i])) for i in _spread(len(part))]
        _check(name, model, data, pairs)


def check_on_pairs(
    name: str, model: FairseqModel, data: DataFolder, pairs: Sequence[tuple[Ids, Ids]]
) -> None:
    """Refuse the model on clear evidence, from a sample of these sources and targets."""
    _check(name, model, data, [pairs[i] for i in _spread(len(pairs))])


def _check(
    name: str, model: FairseqModel, data: DataFolder, pairs: Sequence[tuple[Ids, Ids]]
) -> None:
    ensemble = Ensemble([model], data.stock_task(), data.marks)
    sources, targets = _usable_pairs(pairs, data, ensemble)
    if len({token for target in targets for token in target}) < _MIN_DISTINCT_TOKENS:
        return
    evidence, was_training = _Evidence(ensemble, sources, targets), model.training
    model.eval()
    for start in range(0, len(sources), _BATCH):
        evidence.add(sources[start : start + _BATCH], targets[start : start + _BATCH])
        if evidence.is_clear_match():
            break
    model.train(was_training)
    side = evidence.misread_side()
    if side is not None:
        raise UserError(
            f"{data.dictionary_path(side)}: this is not the dictionary that {name} was trained "
            f"with. On the validation pairs, the model knows its {data.languages[side]} "
            "tokens no better than others in their place. Use the checkpoint's own data folder, or "
            "binarise with its dictionaries (--srcdict); and check the direction (-s and -t)."
        )


@dataclass
class _Evidence:
    ensemble: Ensemble
    all_sources: Sequence[Ids]
    all_targets: Sequence[Ids]
    target_wins: list[bool] = field(default_factory=list)
    """For each rarer target token, whether it beat its neighbour."""
    source_gains: list[float] = field(default_factory=list)
    """For each target token, what the true source adds over one with exchanged neighbours."""
    source_effects: list[float] = field(default_factory=list)
    """The gain that the model itself expects there."""
    entropies: list[float] = field(default_factory=list)
    total: torch.Tensor | float = 0.0
    """The sum of all its predictions."""

    def add(self, sources: Sequence[Ids], targets: Sequence[Ids]) -> None:
        ensemble = self.ensemble
        tokens = ensemble.padded(list(map(ensemble.marks.target, targets)))
        real = tokens != ensemble.pad
        for mark in set(ensemble.marks.target([])) - {EOS}:  # any model knows where these go
            real &= tokens != mark
        previous, tokens = tokens.roll(1, dims=1)[real][:, None], tokens[real][:, None]
        log_probs = ensemble.log_probs(sources, targets)[real]
        true = log_probs.gather(1, tokens)
        neighbours = (tokens ^ 1).clamp(max=log_probs.size(1) - 1)
        wins = true > log_probs.gather(1, neighbours)
        self.target_wins += wins[tokens > _median(self.all_targets)].tolist()

        common, last = _median(self.all_sources), len(ensemble.task.src_dict) - 1
        exchanged = [[min(i ^ 1, last) if i > common else i for i in ids] for ids in sources]
        gains = log_probs - ensemble.log_probs(exchanged, targets)[real]
        self.source_gains += gains.gather(1, tokens).flatten().tolist()
        self.source_effects += (log_probs.exp() * gains).sum(dim=1).tolist()

        # With tied embeddings, random weights already predict the token that they were given.
        predictions = log_probs.scatter(1, previous, -1e9).softmax(dim=1)
        self.entropies += torch.special.entr(predictions).sum(dim=1).tolist()
        self.total = self.total + predictions.sum(dim=0)

    def is_clear_match(self) -> bool:
        wins = len(self.target_wins) >= _MIN_DISTINCT_TOKENS and _mean(self.target_wins) > 0.85
        return wins and sum(self.source_gains) > 0.6 * sum(self.source_effects)

    def misread_side(self) -> int | None:
        overall = torch.special.entr(torch.as_tensor(self.total) / len(self.entropies)).sum()
        if float(overall) - _mean(self.entropies) < _KNOWS_TARGETS:
            return None
        if len(self.target_wins) >= _MIN_DISTINCT_TOKENS and _mean(self.target_wins) < 0.72:
            return 1
        effect = _mean(self.source_effects)
        return 0 if effect > _READS_SOURCES and _mean(self.source_gains) < effect / 4 else None


def _spread(count: int) -> range:
    return range(0, count, max(1, count // (2 * _PAIRS)))


def _usable_pairs(
    sample: Sequence[tuple[Ids, Ids]], data: DataFolder, ensemble: Ensemble
) -> tuple[list[Ids], list[Ids]]:
    """In each batch the longest source comes first, as an LSTM wants them."""
    longest = min(_MAX_LENGTH, ensemble.max_source, ensemble.max_target)
    sizes = [len(dictionary) for dictionary in data.dictionaries]
    pairs = [
        pair
        for pair in sample
        if all(0 < len(ids) <= longest and max(ids) < size for ids, size in zip(pair, sizes))
    ]
    batches = (pairs[start : start + _BATCH] for start in range(0, _PAIRS, _BATCH))
    ordered = [pair for batch in batches for pair in sorted(batch, key=lambda p: -len(p[0]))]
    return [source for source, _ in ordered], [target for _, target in ordered]


def _median(sentences: Sequence[Ids]) -> float:
    return max(3, statistics.median(token for ids in sentences for token in ids))


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)
