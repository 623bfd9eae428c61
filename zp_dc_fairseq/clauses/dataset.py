"""Model 2's pairs (the paper's section 3.2), and sources to decode with their cached drafts."""

from __future__ import annotations

import logging
from typing import Any, Sequence

import numpy as np
import torch
from fairseq.data import FairseqDataset

from zp_dc_fairseq.clauses.division import SIZES, Division
from zp_dc_fairseq.clauses.layout import Layout
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.datasets import EveryLine, Pairs, Part, joined
from zp_dc_fairseq.storage.table import Table

logger = logging.getLogger(__name__)


class LaidOut(FairseqDataset):
    """Each sentence with the drafts of one rank. Its size is 0 where it has none."""

    def __init__(self, table: Table, rank: int, layout: Layout, eos: int) -> None:
        self._table, self._rank, self._layout, self._eos = table, rank, layout, eos
        self.sizes = table.column(SIZES + rank)

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, index: int) -> torch.Tensor:
        division = Division.from_row(self._table[index])
        ids = self._layout.lay_out(division, self._rank) if division.drafts else []
        return torch.from_numpy(np.array([*ids, self._eos], dtype=np.int64))


class Model2Pairs(Pairs):
    """All pairs with rank 1's drafts, then all with rank 2's, and so on."""

    def __init__(
        self,
        stock: Any,
        parts: Sequence[Part],
        tables: Sequence[Table],
        ranks: int,
        layout: Layout,
        max_source: int,
    ) -> None:
        eos = stock.src_dict.eos()
        copies = [
            (LaidOut(table, rank, layout, eos), part.target)
            for rank in range(ranks)
            for part, table in zip(parts, tables)
            for _ in range(part.repeats)
        ]
        super().__init__(stock, *map(joined, zip(*copies)))
        self._usable = (self.src_sizes > 0) & (self.src_sizes <= max_source + 1)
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
            *((self.src_sizes == 0).sum(), (self.src_sizes > max_source + 1).sum()),
        )

    def ordered_indices(self) -> np.ndarray:
        indices = super().ordered_indices()
        return indices[self._usable[indices]]


class SourcesWithDrafts(EveryLine):
    """The sources stay as they are, so that `fairseq-generate` prints them so."""

    def __init__(self, stock: Any, table: Table) -> None:
        super().__init__(stock, stock.src, stock.tgt)
        self._table = table

    def collater(self, samples: Any, pad_to_length: Any = None) -> dict[str, Any]:
        batch = super().collater(samples, pad_to_length)
        if batch:
            batch["prepared"] = [Division.from_row(self._table[i]) for i in batch["id"].tolist()]
        return batch
