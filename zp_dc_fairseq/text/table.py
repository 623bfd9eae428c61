"""Read sentence pairs from a table, as corpora ship it or as a spreadsheet saves it."""

from __future__ import annotations

import csv
import itertools
import re
from collections import Counter
from pathlib import Path
from typing import Iterator, NamedTuple

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import check_line_ends, read_lines
from zp_dc_fairseq.text.script import japanese_share, language_of

_SAMPLE = 1000
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_DOCUMENT_NAMES = {"doc", "docid", "doc_id", "document", "article", "scenario"}
_NUMBER_NAMES = {"no", "number", "sentence", "sentence_id", "turn"}


class _Columns(NamedTuple):
    source: int
    target: int
    document: int | None = None
    number: int | None = None


def read_table(
    path: Path, source_lang: str, target_lang: str, encoding: str
) -> Iterator[tuple[str, str, str | None, int | None]]:
    """Yield source, target, document and number for each row; a blank row has empty texts."""
    rows = _rows(path, encoding)
    head = list(itertools.islice(rows, _SAMPLE))
    filled = [cells for _, cells in head if any(cells)]
    if not filled:
        return
    languages = language_of(source_lang), language_of(target_lang)
    # Whatever stands above a header is a title.
    for place, (_, cells) in enumerate(head[:10]):
        columns = _from_header(cells, languages)
        if columns:
            head, width = head[place + 1 :], _width(cells)
            break
    else:
        width = max(2, Counter(map(_width, filled)).most_common(1)[0][0])
        columns = _from_content(path, [c for c in filled if _width(c) == width], width, languages)
        line = next(line for line, cells in head if any(cells))
        if sum(map(bool, filled[0])) == 1:
            raise UserError(
                f"{path}, line {line}: only one column has text. If it is a title, remove it or "
                f"put a header row below it that names the columns {' and '.join(languages)}."
            )
    for line, cells in itertools.chain(head, rows):
        if not any(cells):
            yield "", "", None, None
            continue
        if not _width(cells) <= width <= len(cells):
            raise UserError(
                f"{path}, line {line}: {len(cells)} column(s) where {width} are expected. "
                "Each row needs both sentences, and no separator inside a sentence."
            )
        number = None if columns.number is None else cells[columns.number]
        if number is not None and not number.isdecimal():
            raise UserError(f"{path}, line {line}: the sentence number {number!r} is no integer.")
        document = None if columns.document is None else cells[columns.document]
        place_in_document = None if number is None else int(number)
        yield cells[columns.source], cells[columns.target], document, place_in_document


def _width(cells: list[str]) -> int:
    """Spreadsheets pad rows with empty cells."""
    return max(i for i, cell in enumerate(cells, 1) if cell)


def _rows(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    lines = read_lines(path, encoding)
    head = list(itertools.islice(lines, _SAMPLE))
    filled = [line for line in head if line.strip()]
    check_line_ends(path, filled)
    separator = _separator(path, filled)
    everything = itertools.chain(head, lines)
    if separator == "\t" and not _is_quoted(filled):
        for number, line in enumerate(everything, 1):
            yield number, [cell.strip() for cell in line.split("\t")]
        return
    reader = csv.reader(
        (line.replace("\r", " ") + "\n" for line in everything),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from None


def _separator(path: Path, lines: list[str]) -> str:
    def rows_with(separator: str) -> int:
        return sum(separator in _QUOTED.sub("", line) for line in lines)

    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"
    best = max(";|,", key=rows_with)
    if 2 * rows_with(best) < len(lines):
        raise UserError(
            f"{path}, line 1: no columns found. Separate the two languages with a tab, "
            "or give the prefix of a pair of files."
        )
    return best


def _is_quoted(lines: list[str]) -> bool:
    """In a plain TSV a quote is text, and sentences do begin with one."""
    cells = [cell for line in lines for cell in line.split("\t") if cell and not cell.isdecimal()]
    with_quotes = [cell for cell in cells if '"' in cell]
    return all(map(_QUOTED.fullmatch, with_quotes)) and (
        len(with_quotes) == len(cells) or any('""' in cell for cell in with_quotes)
    )


def _from_header(cells: list[str], languages: tuple[str, str]) -> _Columns | None:
    names = [language_of(cell) for cell in cells]

    def find(wanted: set[str]) -> int | None:
        return next((i for i, name in enumerate(names) if name in wanted), None)

    source, target = find({languages[0], "source", "src"}), find({languages[1], "target", "tgt"})
    # "Japanese" beside 日本語 is a sentence pair: both name one language, so one side is missing.
    if source is None or target is None:
        return None
    document = find(_DOCUMENT_NAMES)
    return _Columns(source, target, document, None if document is None else find(_NUMBER_NAMES))


def _from_content(
    path: Path, rows: list[list[str]], width: int, languages: tuple[str, str]
) -> _Columns:
    """The sentences are the last two columns; before them, a document and its numbering."""
    source, target = width - 2, width - 1
    shares = [japanese_share(row[column] for row in rows) for column in (source, target)]
    if "ja" in languages:
        numeric = any(rows and all(r[c].isdecimal() for r in rows) for c in (source, target))
        if width > 4 or (width > 2 and (numeric or (shares[0] > 0.5) == (shares[1] > 0.5))):
            raise UserError(
                f"{path}, line 1: cannot tell which of the {width} columns hold the sentences. "
                f"Add a header row that names them {languages[0]} and {languages[1]}."
            )
        if shares[languages.index("ja")] < shares[1 - languages.index("ja")]:
            source, target = target, source
    return _Columns(source, target, 0 if width > 2 else None, 1 if width > 3 else None)
