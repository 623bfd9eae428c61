"""Part the first rows of a table into titles, a header and the rows that hold pairs."""

from __future__ import annotations

import itertools
import logging
from collections import Counter
from typing import NamedTuple, Sequence

from zp_dc_fairseq.text.corpora import header
from zp_dc_fairseq.text.corpora.languages import japanese_density, japanese_side
from zp_dc_fairseq.text.corpora.pairs import Row, Wanted, excerpt
from zp_dc_fairseq.text.corpora.sentence_columns import NoSentences
from zp_dc_fairseq.text.script import LETTER

logger = logging.getLogger(__name__)

TOP_ROWS = 60
_MAX_TITLE_ROWS = 10


class Top(NamedTuple):
    names: list[str]
    """The header's cells; none if there is no header."""
    start: int
    """The number of the first row that may hold a pair."""


def find_header(place: str, rows: Sequence[Row], wanted: Wanted) -> Top:
    """`rows` are the first `TOP_ROWS` with text. `place` and a row's number name that row."""
    top = _named_header(rows, wanted) or _unnamed_header(place, rows, wanted)
    for line, cells in rows:
        is_known = header.names_two_sides(cells) or _has_given_columns(cells, wanted)
        if line < top.start and _worded_cells(cells) > 1 and not is_known:
            logger.warning(
                "%s %d: left out %s as a header or title. If it is a pair, put a header row above "
                "it that names the columns %s.",
                *(place, line, excerpt(" | ".join(cells)), " and ".join(wanted.languages)),
            )
    return top


def _named_header(rows: Sequence[Row], wanted: Wanted) -> Top | None:
    """Titles may stand above it. So may pairs, as in joined files, if it cannot be one itself."""
    constants = _constant_cells(rows)
    for index, (line, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        labels = [cell for column, cell in enumerate(cells) if (column, cell) not in constants]
        pairs_above = [
            number for number, above in rows[:index] if _could_be_pair(above, cells, wanted)
        ]
        if header.names_two_sides(labels) or _has_given_columns(labels, wanted):
            return Top(cells, min([*pairs_above, line + 1]))
        if not pairs_above and header.may_name_both_sides(labels, wanted.languages):
            return Top(cells, line + 1)
    return None


def _unnamed_header(place: str, rows: Sequence[Row], wanted: Wanted) -> Top:
    titles = list(itertools.takewhile(lambda row: sum(map(bool, row[1])) == 1, rows))
    if len(titles) == len(rows):
        return Top([], 0)
    (line, cells), *below = rows[len(titles) :]
    if header.looks_like_header(cells, [cells for _, cells in below]):
        return Top(cells, line + 1)
    for title_line, title in titles:
        if not title[0].startswith(("#", "sep=")):  # a comment, or a hint for Excel
            raise NoSentences(
                f"{place} {title_line}: only one column has text. If it is a title, remove it or "
                "put a header row below it that names the columns "
                f"{' and '.join(wanted.languages)}."
            )
    return Top([], line)


def _constant_cells(rows: Sequence[Row]) -> set[tuple[int, str]]:
    """Those in most rows of their column, such as each pair's language codes, name no column."""
    counts = Counter(cell for _, cells in rows for cell in enumerate(cells))
    return {cell for cell, count in counts.items() if count > max(len(rows) / 2, 1)}


def _has_given_columns(cells: Sequence[str], wanted: Wanted) -> bool:
    given = {column for column in wanted.columns if not column.isdecimal()}
    return bool(given) and given <= set(cells)


def _could_be_pair(cells: Sequence[str], names: Sequence[str], wanted: Wanted) -> bool:
    """Whether a row above a header has its width, and words for both sides."""
    if len(cells) < len(names) or _worded_cells(cells) < 2:
        return False
    if japanese_side(wanted.languages) is None:
        return True
    densities = [japanese_density([cell]) for cell in cells if LETTER.search(cell)]
    return min(densities) < 0.5 and max(densities) > 0


def _worded_cells(cells: Sequence[str]) -> int:
    return sum(bool(LETTER.search(cell)) for cell in cells)
