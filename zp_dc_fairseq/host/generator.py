"""A generator that gives every source its translation, whether empty or longer than the model."""

from __future__ import annotations

import copy
import logging
from collections import Counter
from typing import Any, Sequence

import torch
from fairseq import utils

from zp_dc_fairseq.host.datasets import ids_of
from zp_dc_fairseq.host.engine import Engine, Guidance, Hypothesis, hypothesis
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary
from zp_dc_fairseq.text.script import is_split_japanese
from zp_dc_fairseq.text.subwords import WORD_START

logger = logging.getLogger(__name__)

# Models translate the lengths that they were trained on, far below their positions.
_PIECE_LENGTH = 100
_SENTENCE_ENDS = tuple(".?!。？！")
_PAUSES = tuple(",;:、，")


class SentenceGenerator:
    """Stands in for fairseq's `SequenceGenerator`."""

    nbest = 1

    def __init__(
        self, engine: Engine, source: Vocabulary, target: Vocabulary, japanese_target: bool
    ) -> None:
        self.engine, self.source, self.target = engine, source, target
        self.japanese_target = japanese_target
        self.eos = target.eos
        self.counts: Counter[str] = Counter()

    def generate(
        self, models: Any, sample: dict[str, Any], **guidance: torch.Tensor | None
    ) -> list[list[Hypothesis]]:
        rows = sample["net_input"]["src_tokens"]
        found = self.translate(
            [ids_of(utils.strip_pad(row, self.source.pad)) for row in rows],
            {name: tensor for name, tensor in guidance.items() if tensor is not None},
            sample.get("prepared"),
        )
        # Scripts read --nbest lines for each source, even a blank one. fairseq changes the scores
        # in place as it prints them, so the repeats are copies.
        return [
            [*own, *(copy.deepcopy(own[-1]) for _ in range(self.nbest - len(own)))] for own in found
        ]

    def translate(
        self, sources: Sequence[Ids], guidance: Guidance | None = None, prepared: Any = None
    ) -> list[list[Hypothesis]]:
        """`prepared` is what a subclass's dataset has worked out for each source already."""
        # A model invents text for an empty input.
        results = [[hypothesis([], self.eos, 0.0)] for _ in sources]
        filled = [i for i, source in enumerate(sources) if not self.source.is_blank(source)]
        fit = [i for i in filled if len(sources[i]) <= self.engine.max_source]
        for i, found in zip(fit, self.engine.decode([sources[i] for i in fit], at(guidance, fit))):
            results[i] = found
        too_long = sorted(set(filled) - set(fit))
        for i in too_long:
            length = min(_PIECE_LENGTH, self.engine.max_source)
            pieces = self.engine.decode(cut_to_fit(sources[i], self.source, length))
            results[i] = [self.join([found[0] for found in pieces])]
        self.count("too long for the model, translated in pieces", len(too_long))
        return results

    def join(self, parts: Sequence[Hypothesis]) -> Hypothesis:
        """The translations one after another."""
        rows = [ids_of(part["tokens"]) for part in parts]
        ids = [token for row in rows for token in row]
        if self.japanese_target and self.target.subwords.splits_words and len(rows) > 1:
            texts = [self.target.decode(row) for row in rows]
            if not any(map(is_split_japanese, texts)):
                ids = self.target.encode("".join(texts))
        total = sum(float(part["score"]) * len(part["tokens"]) for part in parts)
        return hypothesis(ids, self.eos, total / sum(len(part["tokens"]) for part in parts))

    def count(self, fallback: str, sentences: int) -> None:
        """fairseq's commands do not tell a generator when they end, so the total runs."""
        if sentences:
            self.counts[fallback] += sentences
            logger.warning("%d sentence(s) so far: %s", self.counts[fallback], fallback)


def at(guidance: Guidance | None, rows: Sequence[int]) -> Guidance:
    return {name: tensor[list(rows)] for name, tensor in (guidance or {}).items()}


def cut_to_fit(ids: Ids, vocabulary: Vocabulary, length: int) -> list[Ids]:
    """Pieces of at most `length`, cut after a sentence, else a pause, else between words."""
    symbols = vocabulary.pieces(ids)

    def fitness(cut: int) -> tuple[int, int]:
        before, after = symbols[cut - 1], symbols[cut]
        apart = vocabulary.subwords.starts_word(before, after) and before != WORD_START
        if apart or not before.isascii():
            return 3 * before.endswith(_SENTENCE_ENDS) + 2 * before.endswith(_PAUSES) + apart, cut
        return 0, cut

    pieces, start = [], 0
    while len(ids) - start > length:
        cut = max(range(start + max(1, length // 4), start + length + 1), key=fitness)
        pieces.append(ids[start:cut])
        start = cut
    return [*pieces, ids[start:]]
