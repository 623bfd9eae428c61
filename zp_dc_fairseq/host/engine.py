"""Beam search over lists of ids, in length-sorted batches."""

from __future__ import annotations

import itertools
import math
from typing import Any, Callable, Dict, Iterator, Mapping, Protocol, Sequence

import torch
from fairseq.data import data_utils

from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary

Hypothesis = Dict[str, Any]
"""fairseq's: `tokens` with the end-of-sentence symbol, `score`, `positional_scores` and more."""

Guidance = Mapping[str, torch.Tensor]
"""`prefix_tokens` and `constraints`, a row for each source."""

OutputLimit = Callable[[int], int]
"""The most tokens that a source of this length may give."""

DEFAULT_MAX_TOKENS = 4000
_CPU_MAX_TOKENS = 1000
_FAIRSEQ_LIMIT = 200
# Memory also grows with the number of sentences, however short they are.
_MIN_COST = 16


class Engine(Protocol):
    max_source: int
    """The most source tokens that the model takes, the end-of-sentence symbol apart."""

    def decode(
        self, sources: Sequence[Ids], guidance: Guidance | None = None
    ) -> list[list[Hypothesis]]:
        """Each source's hypotheses, best first."""


def sentence_limit(length: int) -> int:
    """fairseq's 200 tokens, and more for a source whose translation that would cut short."""
    return max(_FAIRSEQ_LIMIT, 2 * round_up(length, 50))


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


def output_limit(search: Any) -> OutputLimit | None:
    """None if the user has set fairseq's own limit."""
    limit = getattr(search, "max_len_a", 0), getattr(search, "max_len_b", _FAIRSEQ_LIMIT)
    return sentence_limit if limit == (0, _FAIRSEQ_LIMIT) else None


def batch_tokens_on(device: torch.device, max_tokens: int) -> int:
    """The scores of a larger batch outgrow a CPU's cache, and it runs slower."""
    return min(max_tokens, _CPU_MAX_TOKENS) if device.type == "cpu" else max_tokens


def length_batches(
    lengths: Sequence[int], max_tokens: int, limit: OutputLimit | None = None
) -> Iterator[list[int]]:
    """Indices, longest first.

    A batch has one output limit, so a sentence's result does not depend on its neighbours.
    """
    order = sorted(range(len(lengths)), key=lambda i: -lengths[i])
    for _, group in itertools.groupby(order, lambda i: limit(lengths[i]) if limit else 0):
        indices, start = list(group), 0
        while start < len(indices):
            size = max(1, max_tokens // max(lengths[indices[start]] + 1, _MIN_COST))
            yield indices[start : start + size]
            start += size


def padded(
    rows: Sequence[Ids], vocabulary: Vocabulary, device: torch.device, left: bool = False
) -> torch.Tensor:
    tensors = [torch.tensor([*row, vocabulary.eos]) for row in rows]
    return data_utils.collate_tokens(tensors, vocabulary.pad, left_pad=left).to(device)


def hypothesis(ids: Ids, eos: int, score: float) -> Hypothesis:
    """For a translation that has only a mean score. Its tokens' own scores are NaN: not known."""
    return {
        "tokens": torch.tensor([*ids, eos]),
        "score": torch.tensor(score),
        "positional_scores": torch.full((len(ids) + 1,), math.nan if ids else score),
        "attention": None,
        "alignment": [],
    }


def device_of(models: Sequence[Any]) -> torch.device:
    return next(models[0].parameters()).device


def max_source(models: Sequence[Any]) -> int:
    return int(min(model.max_positions()[0] for model in models)) - 1


class FairseqEngine:
    def __init__(
        self,
        models: Sequence[Any],
        generator: Any,
        vocabulary: Vocabulary,
        limit: OutputLimit | None,
        left_pad: bool,
        max_tokens: int,
    ) -> None:
        self.max_source = max_source(models)
        self._models, self._generator, self._vocabulary = models, generator, vocabulary
        self._limit, self._left_pad, self._max_tokens = limit, left_pad, max_tokens

    @torch.no_grad()
    def decode(
        self, sources: Sequence[Ids], guidance: Guidance | None = None
    ) -> list[list[Hypothesis]]:
        results: list[list[Hypothesis]] = [[] for _ in sources]
        lengths, device = [len(source) for source in sources], device_of(self._models)
        for batch in length_batches(lengths, self._max_tokens, self._limit):
            if self._limit:
                self._generator.max_len_b = self._limit(lengths[batch[0]])
            tokens = padded([sources[i] for i in batch], self._vocabulary, device, self._left_pad)
            sizes = torch.tensor([lengths[i] + 1 for i in batch], device=device)
            sample = {"net_input": {"src_tokens": tokens, "src_lengths": sizes}}
            rows = {name: tensor[batch] for name, tensor in (guidance or {}).items()}
            for i, hypotheses in zip(batch, self._generator.generate(self._models, sample, **rows)):
                for found in hypotheses:
                    found["attention"] = None  # a view that would keep the whole batch's alive
                results[i] = hypotheses
        return results
