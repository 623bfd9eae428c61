"""Sentence pairs from rows of cells. One rule serves TSV, CSV, JSON records and workbooks."""

from __future__ import annotations

import itertools
import logging
from collections import Counter
from dataclasses import dataclass
from typing import Callable, Iterator, List, NamedTuple, Sequence, Tuple

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora import header
from zp_dc_fairseq.text.corpora.blocks import are_documents, number_blocks
from zp_dc_fairseq.text.corpora.document_columns import choose_documents
from zp_dc_fairseq.text.corpora.languages import check_languages
from zp_dc_fairseq.text.corpora.pairs import Pair, Wanted, one_line
from zp_dc_fairseq.text.corpora.sampling import judge
from zp_dc_fairseq.text.corpora.sentence_columns import Column, NoSentences, choose_sentences
from zp_dc_fairseq.text.documents import sentence_number

logger = logging.getLogger(__name__)

Row = Tuple[int, List[str]]
"""A row's number in its file, and its cells."""

_MAX_TITLE_ROWS = 10
_MAX_BROKEN_SHARE = 0.01
_NAMED_BROKEN_ROWS = 5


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
    names, start = _find_header(table, wanted)

    def body() -> Iterator[Row]:
        return itertools.dropwhile(lambda row: row[0] < start, table.rows())

    def filled_rows() -> Iterator[list[str]]:
        return (cells for _, cells in body() if _has_text(cells))

    if next(filled_rows(), None) is None:
        return iter(())
    layout = judge(filled_rows, lambda sample: _lay_out(table.name, names, sample, wanted))
    logger.info("%s: %s", table.name, layout.describe(wanted.languages))
    pairs = _pairs(table, body(), names, layout, wanted.skip_broken_rows)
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


def _find_header(table: Table, wanted: Wanted) -> tuple[list[str], int]:
    """The columns' names, if any, and the number of the first row below them."""
    if table.names is not None:
        return list(table.names), 0
    filled = (
        (line, [x.strip() for x in cells]) for line, cells in table.rows() if _has_text(cells)
    )
    top = list(itertools.islice(filled, 60))
    given = {column for column in wanted.columns if not column.isdecimal()}
    # Whatever stands above a header is a title.
    for line, cells in top[:_MAX_TITLE_ROWS]:
        if (given and given <= set(cells)) or header.names_both_sides(cells, wanted.languages):
            return cells, line + 1
    titles = list(itertools.takewhile(lambda row: sum(map(bool, row[1])) == 1, top))
    if len(titles) == len(top):
        return [], 0
    (line, cells), *below = top[len(titles) :]
    if header.looks_like_header(cells, [cells for _, cells in below]):
        return cells, line + 1
    for title_line, title in titles:
        if not title[0].startswith(("#", "sep=")):  # a comment, or a hint for Excel
            raise NoSentences(
                f"{table.name}, {table.unit} {title_line}: only one column has text. If it is a "
                "title, remove it or put a header row below it that names the columns "
                f"{' and '.join(wanted.languages)}."
            )
    return [], line


def _lay_out(name: str, names: list[str], sample: list[list[str]], wanted: Wanted) -> _Layout:
    usual_width = Counter(map(_width, sample)).most_common(1)[0][0]
    if names:
        max_width = len(names)
        usual_width = min(usual_width, max_width)
    else:
        max_width = max(Counter(map(len, sample)).most_common(1)[0][0], 2)
    rows = [cells for cells in sample if _is_whole(cells, usual_width, max_width)] or sample
    columns = [
        Column(
            place,
            names[place] if names else "",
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


def _pairs(
    table: Table, rows: Iterator[Row], names: list[str], layout: _Layout, skip_broken_rows: bool
) -> Iterator[Pair]:
    """A blank row gives a pair with no text."""
    broken = _BrokenRows(table, skip_broken_rows)
    count = wordless = 0
    speakers = header.speaker_column(names)
    for count, (line, cells) in enumerate(rows, 1):
        if not _is_whole(cells, layout.min_width, layout.max_width):
            if _has_text(cells):
                broken.add(
                    line,
                    f"{len(cells)} column(s) where {layout.max_width} are expected. Each row needs "
                    "both sentences, and no separator inside a sentence.",
                    count,
                )
            else:
                yield Pair("", "")
            continue
        # Files joined with `cat` repeat their header.
        if names and [cell.strip() for cell in cells] == names:
            continue
        source, target = one_line(cells[layout.source.place]), one_line(cells[layout.target.place])
        if not source and not target and _has_text(cells):
            wordless += 1
        document = number = None
        if layout.document:
            document = cells[layout.document.place].strip() or None
        if layout.number and document and (source or target):
            number = sentence_number(cells[layout.number.place])
            if number is None:
                cell = cells[layout.number.place].strip()
                broken.add(line, f"the sentence number {cell!r} is no integer.", count)
                continue
        speaker = cells[speakers].strip() if speakers is not None and speakers < len(cells) else ""
        yield Pair(source, target, document, number, speaker or None)
    broken.finish(count)
    if wordless:
        logger.warning("%s: left out %d row(s) with neither sentence", table.name, wordless)


class _BrokenRows:
    """Refuses a broken row; or, where rows may be skipped, more of them than noise explains."""

    def __init__(self, table: Table, may_skip: bool) -> None:
        self._table, self._may_skip = table, may_skip
        self._count = 0
        self._faults: list[str] = []

    def add(self, line: int, fault: str, rows_read: int) -> None:
        self._count += 1
        if len(self._faults) < _NAMED_BROKEN_ROWS:
            self._faults.append(f"{self._table.name}, {self._table.unit} {line}: {fault}")
        if not self._may_skip:
            raise UserError(self._faults[0])
        if self._count >= 1000:  # no need to read to the end
            self._check_share(rows_read)

    def finish(self, rows_read: int) -> None:
        self._check_share(rows_read)
        for fault in self._faults:
            logger.warning("%s", fault)
        if self._count:
            logger.warning("%s: left out %d broken row(s)", self._table.name, self._count)

    def _check_share(self, rows_read: int) -> None:
        if self._count > _MAX_BROKEN_SHARE * rows_read:
            raise UserError(f"{self._faults[0]} {self._count} of {rows_read} rows are broken.")
