"""Model 2's pairs (the paper's section 3.2), and sources to decode with their cached drafts."""

from __future__ import annotations

import logging
import random
from dataclasses import dataclass
from typing import Sequence

import numpy as np
import torch
from fairseq import data as fairseq_data

from zp_dc_fairseq.clauses.division import SIZES, Division
from zp_dc_fairseq.clauses.layout import Layout
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.datasets import EveryLine, Pairs, Part, ids_of, joined
from zp_dc_fairseq.host.language_tokens import Marks
from zp_dc_fairseq.host.types import (
    FairseqArgument,
    FairseqDataset,
    FairseqDictionary,
    FairseqSample,
)
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.storage.table import Table

logger = logging.getLogger(__name__)

_MAX_RANKS = 1000
DIVIDED = "divided"
"""A batch's key for each row's plain source and its `Division`, whatever its `src_tokens` hold."""


@dataclass(frozen=True)
class Divided:
    source: Ids
    division: Division


class LaidOut(fairseq_data.FairseqDataset):
    """Each sentence with the drafts of one rank. Its size is 0 where it has none."""

    def __init__(
        self, table: Table, rank: int, layout: Layout, dictionary: FairseqDictionary, hide: float
    ) -> None:
        self._table, self._rank, self._layout, self._hide = table, rank, layout, hide
        self._eos, self._unk = dictionary.eos(), dictionary.unk()
        self.sizes = table.column(SIZES + rank)

    def __len__(self) -> int:
        return len(self._table)

    def division(self, index: int) -> Division:
        """With this rank's drafts alone."""
        division = Division.from_row(self._table[index])
        division.drafts = division.drafts[self._rank : self._rank + 1]
        return division

    def __getitem__(self, index: int) -> torch.Tensor:
        division = self.division(index)
        if self._hide:
            # By the index alone, so that workers and a resumed run agree; and at the same length
            chance = random.Random(int(index) * _MAX_RANKS + self._rank)
            division.segments = [
                [self._unk] * len(segment) if chance.random() < self._hide else segment
                for segment in division.segments
            ]
        ids = self._layout.lay_out(division) if division.drafts else []
        return torch.from_numpy(np.array([*ids, self._eos], dtype=np.int64))


class Model2Pairs(Pairs):
    """All pairs with rank 1's drafts, then all with rank 2's, and so on."""

    def __init__(
        self,
        stock: FairseqDataset,
        parts: Sequence[Part],
        tables: Sequence[Table],
        ranks: int,
        layout: Layout,
        max_source: int,
        hide: float,
        marks: Marks,
    ) -> None:
        copies = [
            (LaidOut(table, rank, layout, stock.src_dict, hide), part)
            for rank in range(ranks)
            for part, table in zip(parts, tables)
            for _ in range(part.repeats)
        ]
        inputs, targets = [laid_out for laid_out, _ in copies], [part.target for _, part in copies]
        super().__init__(stock, joined(inputs), joined(targets), marks)
        self._copies, self._ends = copies, np.cumsum([len(part) for _, part in copies])
        sizes = self.src_sizes - marks.in_source + 1  # with one mark, as the tables have them
        self._usable = (sizes > 0) & (sizes <= max_source + 1)
        if not self._usable.any():
            raise UserError(
                f"No input of {parts[0]} fits model 2's {max_source + 1} positions. "
                "Raise --max-source-positions."
            )
        logger.log(
            logging.INFO if self._usable.all() else logging.WARNING,
            "%s: %d inputs from %d rank(s) of drafts; skipped %d that are empty or too long for "
            "model 1, and %d that are too long for model 2",
            *(parts[0], self._usable.sum(), ranks),
            *((sizes == 0).sum(), (sizes > max_source + 1).sum()),
        )

    def ordered_indices(self) -> np.ndarray:
        indices = super().ordered_indices()
        return indices[self._usable[indices]]

    def collater(
        self, samples: FairseqArgument, pad_to_length: FairseqArgument = None
    ) -> FairseqSample:
        batch = super().collater(samples, pad_to_length)
        if batch:
            batch[DIVIDED] = [self._divided(index) for index in batch["id"].tolist()]
        return batch

    def _divided(self, index: int) -> Divided:
        copy = int(np.searchsorted(self._ends, index, side="right"))
        laid_out, part = self._copies[copy]
        row = index - int(self._ends[copy]) + len(part)
        return Divided(ids_of(part.source[row]), laid_out.division(row))


class SourcesWithDrafts(EveryLine):
    """The sources stay as they are, so that `fairseq-generate` prints them so."""

    def __init__(self, stock: FairseqDataset, table: Table) -> None:
        super().__init__(stock, stock.src, stock.tgt)
        self._table = table

    def collater(
        self, samples: FairseqArgument, pad_to_length: FairseqArgument = None
    ) -> FairseqSample:
        batch = super().collater(samples, pad_to_length)
        if batch:
            batch[DIVIDED] = [
                Divided(ids_of(self.src[i]), Division.from_row(self._table[i]))
                for i in batch["id"].tolist()
            ]
        return batch
