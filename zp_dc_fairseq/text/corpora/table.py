"""Sentence pairs from rows of cells. One rule serves TSV, CSV, JSON records and workbooks."""

from __future__ import annotations

import itertools
import logging
from collections import Counter
from dataclasses import dataclass
from typing import Callable, Iterator, NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora import header
from zp_dc_fairseq.text.corpora.blocks import are_documents, number_blocks
from zp_dc_fairseq.text.corpora.broken_rows import Broken, sound_pairs
from zp_dc_fairseq.text.corpora.document_columns import choose_documents
from zp_dc_fairseq.text.corpora.languages import check_languages
from zp_dc_fairseq.text.corpora.pairs import Pair, Row, Wanted, one_line
from zp_dc_fairseq.text.corpora.sampling import judge
from zp_dc_fairseq.text.corpora.sentence_columns import Column, choose_sentences
from zp_dc_fairseq.text.corpora.top_rows import TOP_ROWS, Top, find_header
from zp_dc_fairseq.text.documents import sentence_number

logger = logging.getLogger(__name__)


class Nested(str):
    """A cell that holds several values, of which this text is the first."""


class Table(NamedTuple):
    name: str
    rows: Callable[[], Iterator[Row]]
    """Reads from the top at each call."""
    names: Sequence[str] | None = None
    """The columns' names, if the format keeps them apart from the rows."""
    unit: str = "line"


@dataclass(frozen=True)
class _Layout:
    source: Column
    target: Column
    document: Column | None
    number: Column | None
    min_width: int
    """A row with fewer cells has lost one."""
    max_width: int
    """A row with more, and text past `min_width`, has a separator inside a sentence."""

    def describe(self, languages: tuple[str, str]) -> str:
        parts = [f"{languages[0]} is {self.source}", f"{languages[1]} is {self.target}"]
        if self.document:
            parts.append(f"the document is {self.document}")
        if self.number:
            parts.append(f"the sentence's number is {self.number}")
        return ", ".join(parts)


def read_table(table: Table, wanted: Wanted) -> Iterator[Pair]:
    """Choose and check the columns at once, and return the pairs to be read as they are needed."""
    names, start = _top(table, wanted)

    def body() -> Iterator[Row]:
        return itertools.dropwhile(lambda row: row[0] < start, table.rows())

    def filled_rows() -> Iterator[list[str]]:
        return (cells for _, cells in body() if _has_text(cells) and not _is_frame(cells, names))

    if next(filled_rows(), None) is None:
        return iter(())
    layout = judge(filled_rows, lambda sample: _lay_out(table.name, names, sample, wanted))
    logger.info("%s: %s", table.name, layout.describe(wanted.languages))
    pairs = sound_pairs(table.name, table.unit, _pairs(table, body(), names, layout), wanted)
    if layout.document is None:
        filled = (_has_text(cells) for _, cells in body())
        if are_documents(table.name, filled, min_breaks=2):
            return number_blocks(pairs)
    return (pair for pair in pairs if pair.source or pair.target)


def _has_text(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _width(cells: Sequence[str]) -> int:
    """Spreadsheets pad rows with empty cells."""
    return max((i for i, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _top(table: Table, wanted: Wanted) -> Top:
    if table.names is not None:
        return Top(list(table.names), 0)
    rows = (
        (line, [cell.strip() for cell in cells])
        for line, cells in table.rows()
        if _has_text(cells) and not header.is_rule(cells)
    )
    return find_header(
        f"{table.name}, {table.unit}", list(itertools.islice(rows, TOP_ROWS)), wanted
    )


def _lay_out(name: str, names: list[str], sample: list[list[str]], wanted: Wanted) -> _Layout:
    usual_width = Counter(map(_width, sample)).most_common(1)[0][0]
    if names:
        max_width = len(names)
        usual_width = min(usual_width, max_width)
    else:
        max_width = max(Counter(map(len, sample)).most_common(1)[0][0], 2)
    rows = [cells for cells in sample if _is_whole(cells, usual_width, max_width)] or sample
    is_named = any(name and not name.isdecimal() for name in names)
    columns = [
        Column(
            place,
            names[place] if is_named else "",
            [cells[place].strip() if place < len(cells) else "" for cells in rows],
        )
        for place in range(max_width)
    ]
    given = [_given_column(name, columns, column) for column in wanted.columns]
    if given:
        source, target = given[:2]
    else:
        source, target = choose_sentences(name, columns, wanted.languages)
    check_languages(name, list(map(Pair, source.cells, target.cells)), wanted.languages)
    document: Column | None
    if len(given) > 2:
        document = given[2]
        number = given[3] if len(given) > 3 else None
    else:
        document, number = choose_documents(columns, (source, target))
    used = [column.place + 1 for column in (source, target, document, number) if column]
    return _Layout(source, target, document, number, max(usual_width, *used), max_width)


def _given_column(name: str, columns: list[Column], given: str) -> Column:
    for column in columns:
        if given in (column.name, str(column.place + 1)):
            return column
    raise UserError(
        f"--columns names {given}, but {name} has only {', '.join(map(str, columns))}. "
        "To give the columns of one corpus alone, write --columns CORPUS=SOURCE,TARGET."
    )


def _is_whole(cells: list[str], min_width: int, max_width: int) -> bool:
    if len(cells) > max_width:
        return _width(cells) <= min_width
    return len(cells) >= min_width


def _is_frame(cells: list[str], names: list[str]) -> bool:
    """Markdown's rule, or the header again, as in files joined with `cat`."""
    return [cell.strip() for cell in cells] == names or header.is_rule(cells)


def _pairs(
    table: Table, rows: Iterator[Row], names: list[str], layout: _Layout
) -> Iterator[tuple[int, Pair | Broken]]:
    """A blank row gives a pair with no text."""
    left_out: Counter[str] = Counter()
    speakers = header.speaker_column(names)
    for line, cells in rows:
        if not _has_text(cells):
            yield line, Pair("", "")
        elif _is_frame(cells, names):
            left_out["that repeat the header or are only dashes"] += 1
        else:
            row = _pair(cells, layout, speakers)
            if isinstance(row, Pair) and header.is_header_again(row.source, row.target):
                logger.warning(
                    "%s, %s %d: left out a second header, %s and %s",
                    *(table.name, table.unit, line, row.source, row.target),
                )
                continue
            if isinstance(row, Pair) and not row.source and not row.target:
                left_out["with neither sentence"] += 1
            yield line, row
    for kind, count in left_out.items():
        logger.warning("%s: left out %d row(s) %s", table.name, count, kind)


def _pair(cells: list[str], layout: _Layout, speakers: int | None) -> Pair | Broken:
    if not _is_whole(cells, layout.min_width, layout.max_width):
        return Broken(
            f"{len(cells)} column(s) where {layout.max_width} are expected. Each row needs both "
            "sentences, and no separator inside a sentence."
        )
    for column in (layout.source, layout.target):
        if isinstance(cells[column.place], Nested):
            names = [
                f"{c.name}.1" if c is column else c.name for c in (layout.source, layout.target)
            ]
            return Broken(
                f"{column} holds several values, not one sentence. To take the first of a list, "
                f"give --columns {','.join(names)}."
            )
    source, target = one_line(cells[layout.source.place]), one_line(cells[layout.target.place])
    document = number = None
    if layout.document:
        document = cells[layout.document.place].strip() or None
    if layout.number and document and (source or target):
        cell = cells[layout.number.place].strip()
        number = sentence_number(cell)
        if number is None:
            return Broken(f"the sentence number {cell!r} is no integer.")
    speaker = cells[speakers].strip() if speakers is not None and speakers < len(cells) else ""
    return Pair(source, target, document, number, speaker or None)
