"""Parses and drafts of a whole corpus, cached apart so that a new model 1 does not parse again."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Callable, Sequence

from zp_dc_fairseq.clauses.divider import Divider
from zp_dc_fairseq.clauses.division import PARSED, Division
from zp_dc_fairseq.clauses.trees import Clauses
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.datasets import Part
from zp_dc_fairseq.storage.cache import Cache
from zp_dc_fairseq.storage.table import Table

logger = logging.getLogger(__name__)

BLOCK = 1000
_SAMPLE = 200


class Drafts:
    def __init__(
        self,
        part: Part,
        divider: Divider,
        draft: Callable[[Sequence[Division], int], None],
        drafted_by: Sequence[object],
        ranks: int,
        folder: Path,
    ) -> None:
        """`ranks` may be 0. `drafted_by` has the keys under which such drafts may be cached."""
        self._part, self._divider, self._draft, self._ranks = part, divider, draft, ranks
        sample = map(divider.vocabulary.decode, part.sources(0, _SAMPLE))
        divider.check_language(sample, f"The source side of {part}")
        parser = divider.parser
        if parser:
            parser.expect(len(part))
        text = [part.identity(), divider.vocabulary.identity()]
        parsed_by = parser and parser.identity()
        self._parses = Cache(folder, "parses", [text, parsed_by], len(part), self._parse, BLOCK)
        keys = ([self._parses.key, divider.identity(), key, ranks] for key in drafted_by)
        caches = [Cache(folder, "drafts", key, len(part), self._compute, BLOCK) for key in keys]
        self._drafts = max(caches, key=lambda cache: (cache.path.exists(), cache.is_begun()))

    def fill(self, num_shards: int, shard_id: int) -> None:
        """One shard's share. The job that finishes last joins the blocks."""
        self._drafts.fill(num_shards, shard_id)
        if self._drafts.is_computed():
            self.table()

    def table(self, must_exist: bool = False) -> Table:
        """A `Division` in each row."""
        if self._drafts.finished() is None:
            if must_exist and not self._drafts.is_computed():
                raise UserError(
                    f"--dc-require-cache: {self._drafts.path.parent} has no drafts of {self._part} "
                    "for this model 1 and these settings. Run zp-dc draft with the same settings."
                )
            logger.info("parsing and drafting %s: %d sentences", self._part, len(self._part))
        table = self._drafts.table()
        if self._parses.is_computed():
            self._parses.table()
        if self._divider.parser:
            self._divider.parser.close()
        failed = len(table) - int(table.column(PARSED).sum())
        logger.log(
            logging.WARNING if failed else logging.INFO,
            "%s: %d of %d sentences failed to parse and stay whole",
            *(self._part, failed, len(table)),
        )
        return table

    def _parse(self, start: int, stop: int) -> list[list[int]]:
        rows = []
        for parse in self._divider.parse(self._part.sources(start, stop), start):
            if parse.refusal:
                raise UserError(parse.refusal)
            rows.append(_to_row(parse.clauses))
        return rows

    def _compute(self, start: int, stop: int) -> list[list[int]]:
        sources, parses = self._part.sources(start, stop), self._parses.rows(start)
        divisions = [
            self._divider.cut(source, _from_row(row)) for source, row in zip(sources, parses)
        ]
        if self._ranks:
            self._draft(divisions, self._ranks)
        return [division.to_row(self._ranks) for division in divisions]


def _to_row(clauses: Clauses | None) -> list[int]:
    return [-1] if clauses is None else [edge for clause in clauses for edge in clause]


def _from_row(row: list[int]) -> Clauses | None:
    return None if row == [-1] else list(zip(row[::2], row[1::2]))
