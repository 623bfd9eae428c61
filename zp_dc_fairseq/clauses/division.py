"""A source divided into segments, with model 1's drafts of each."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Sequence

from zp_dc_fairseq.host.vocabulary import Ids

# The head of a cached row. The sizes of model 2's inputs are read from it without decoding.
PARSED, TOO_LONG, RANKS, SIZES = range(4)


@dataclass
class Division:
    segments: list[Ids]
    parsed: bool = True
    drafts: list[list[Ids]] = field(default_factory=list)
    """`drafts[rank][segment]`."""
    too_long: bool = False
    """For model 1, so that it has no drafts."""
    refusal: str | None = None
    """A mistake in the user's tree for this line. It is never cached."""

    def size(self, rank: int) -> int:
        """Of model 2's input: each segment, each draft and one symbol after each."""
        return sum(len(part) + 1 for part in (*self.segments, *self.drafts[rank]))

    def to_row(self, ranks: int) -> list[int]:
        """For a cache that holds this many ranks of drafts."""
        sizes = [self.size(rank) if self.drafts else 0 for rank in range(ranks)]
        row = [self.parsed, self.too_long, ranks, *sizes, len(self.segments)]
        for part in (*self.segments, *(draft for rank in self.drafts for draft in rank)):
            row += [len(part), *part]
        return row

    @classmethod
    def from_row(cls, row: Sequence[int]) -> Division:
        position = SIZES + row[RANKS] + 1
        count, parts = row[position - 1], []
        while position < len(row):
            parts.append(list(row[position + 1 : position + 1 + row[position]]))
            position += 1 + row[position]
        drafts = [parts[i : i + count] for i in range(count, len(parts), count or 1)]
        return cls(parts[:count], bool(row[PARSED]), drafts, bool(row[TOO_LONG]))
