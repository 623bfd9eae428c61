"""The 2to1 model's input: earlier sentences of the document, then the sentence itself."""

from __future__ import annotations

from typing import Sequence

import numpy as np
import torch
from fairseq import data as fairseq_data

from zp_dc_fairseq.host.datasets import EveryLine, Part, ids_of
from zp_dc_fairseq.host.types import FairseqArgument, FairseqDataset, FairseqSample
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary
from zp_dc_fairseq.text.documents import read_predecessors

CONTEXT = "context"
"""A batch's key for the sentences before each of its rows."""


class ContextLayout:
    def __init__(self, vocabulary: Vocabulary, sentences: int, max_source: int) -> None:
        self.vocabulary, self.sentences, self.max_source = vocabulary, sentences, max_source

    def lay_out(self, context: Sequence[Ids], sentence: Ids) -> Ids:
        """Over-long context loses its beginning; the sentence is never shortened.

        `<s>` ends each earlier sentence. Translation sources do not use it, so the vocabulary
        keeps its size and a stock checkpoint can be fine-tuned.
        """
        room = self.max_source - len(sentence)
        if not self.sentences or room <= 0 or not sentence:
            return sentence
        recent = context[-self.sentences :]
        before = [token for earlier in recent for token in (*earlier, self.vocabulary.bos)]
        return before[-room:] + sentence

    def take_apart(self, ids: Ids) -> tuple[list[Ids], Ids]:
        """The context and the sentence that `lay_out` made `ids` of."""
        parts: list[Ids] = [[]]
        for token in ids:
            if token == self.vocabulary.bos:
                parts.append([])
            else:
                parts[-1].append(token)
        return parts[:-1], parts[-1]


def context_depths(part: Part, sentences: int) -> np.ndarray:
    """How many of the lines just above each one are its context."""
    follows = np.frombuffer(read_predecessors(part.file("docids"), len(part)), dtype=bool).copy()
    empty = np.asarray(part.source.sizes) <= 1
    follows &= ~empty & ~np.roll(empty, 1)
    lines = np.arange(len(part))
    return np.minimum(lines - np.maximum.accumulate(np.where(follows, 0, lines)), sentences)


class WithContext(fairseq_data.FairseqDataset):
    """`sentences`, which stand for the lines `origins` of `part`, each after its context."""

    def __init__(
        self,
        sentences: FairseqDataset,
        origins: np.ndarray,
        part: Part,
        depths: np.ndarray,
        layout: ContextLayout,
    ) -> None:
        self._sentences, self._origins, self._lines = sentences, origins, part.source
        self._depths, self._layout = depths, layout
        totals = np.concatenate([[0], np.cumsum(part.source.sizes, dtype=np.int64)])
        context = totals[origins] - totals[origins - depths[origins]]
        lengths = np.asarray(sentences.sizes)
        self.sizes = np.maximum(lengths, np.minimum(lengths + context, layout.max_source + 1))

    def __len__(self) -> int:
        return len(self._origins)

    def __getitem__(self, index: int) -> torch.Tensor:
        line = int(self._origins[index])
        context = [ids_of(self._lines[i]) for i in range(line - self._depths[line], line)]
        ids = self._layout.lay_out(context, ids_of(self._sentences[index]))
        return torch.tensor([*ids, self._layout.vocabulary.eos])


def in_context(
    part: Part, layout: ContextLayout, copies: FairseqDataset = None
) -> list[FairseqDataset]:
    """The part's sources as the model reads them, then its dropped `copies` if given."""
    if not layout.sentences:
        return [part.source] if copies is None else [part.source, copies]
    depths = context_depths(part, layout.sentences)
    sources = WithContext(part.source, np.arange(len(part)), part, depths, layout)
    if copies is None:
        return [sources]
    return [sources, WithContext(copies, copies.origins, part, depths, layout)]


class SourcesInDocuments(EveryLine):
    """Sources to decode. They stay as they are, and each batch has their context beside them."""

    def __init__(self, stock: FairseqDataset, part: Part, sentences: int) -> None:
        super().__init__(stock, stock.src, stock.tgt)
        self._depths = context_depths(part, sentences) if sentences else None

    def collater(
        self, samples: FairseqArgument, pad_to_length: FairseqArgument = None
    ) -> FairseqSample:
        batch = super().collater(samples, pad_to_length)
        if batch and self._depths is not None:
            batch[CONTEXT] = [
                [ids_of(self.src[i]) for i in range(line - self._depths[line], line)]
                for line in batch["id"].tolist()
            ]
        return batch
