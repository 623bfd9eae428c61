"""The rows of a text table: its separator, and whether its quotes are syntax or text."""

from __future__ import annotations

import csv
import functools
import itertools
import re
from collections import Counter
from typing import Iterable, Iterator

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora.files import CorpusFile
from zp_dc_fairseq.text.corpora.header import is_rule
from zp_dc_fairseq.text.corpora.pairs import Row
from zp_dc_fairseq.text.corpora.sampling import SAMPLE_SIZE
from zp_dc_fairseq.text.corpora.table import Table
from zp_dc_fairseq.text.lines import check_line_ends

_BARS = "|||"
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
_CELL = rf'(?: *{_QUOTED.pattern} *|[^"\t]*)'
_WELL_QUOTED_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*")
_NUMBER = re.compile(r"[-+.\de ]*")
_OTHER_QUOTES = re.compile("[「『“„«]")
_MAX_LINES_IN_CELL = 50
_DECISIVE_LEAD = 100


def delimited_table(file: CorpusFile) -> Table:
    """A table with tabs or `|||` between its cells, or a CSV with commas, semicolons or `|`."""
    head = list(itertools.islice(filter(str.strip, file.lines()), SAMPLE_SIZE))
    check_line_ends(file.name, head)
    separator = _separator(file.name, head)
    is_markdown = separator == "|" and any(is_rule(line.split("|")) for line in head)
    if is_markdown:
        return Table(file.name, functools.partial(_markdown_rows, file))
    if separator == _BARS or (separator == "\t" and not _is_quoted(file.lines())):
        return Table(file.name, functools.partial(_plain_rows, file, separator))
    return Table(file.name, functools.partial(_csv_rows, file, separator))


def _separator(name: str, lines: list[str]) -> str:
    for separator in ("\t", _BARS):
        if 2 * sum(separator in line for line in lines) >= len(lines):
            return separator
    unquoted = [line for line in _QUOTED.sub("x", "\n".join(lines)).split("\n") if line]
    counts = {mark: [line.count(mark) for line in unquoted if mark in line] for mark in "\t;|,"}
    # A separator comes as often in every row; punctuation does not.
    best = max(counts, key=lambda mark: max(Counter(counts[mark]).values(), default=0))
    if 2 * len(counts[best]) < len(unquoted):
        raise UserError(
            f"{name}, line 1: no columns found. Separate the two languages with a tab, "
            "or give the prefix of a pair of files."
        )
    return best


def _plain_rows(file: CorpusFile, separator: str) -> Iterator[Row]:
    return enumerate((line.split(separator) for line in file.lines()), 1)


def _markdown_rows(file: CorpusFile) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        yield number, [cell.replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)]


def _csv_rows(file: CorpusFile, separator: str) -> Iterator[Row]:
    reader = csv.reader(
        (line.replace("\r", " ").replace("\0", " ") + "\n" for line in file.lines()),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{file.name}, line {line}: {error}. Check its quotes.") from None


def _is_quoted(lines: Iterable[str]) -> bool:
    """Whether a program quoted this TSV. In a plain one a quote is text, and may begin a sentence.

    A program leaves no quote outside a quoted cell, and has a reason for each cell that it quotes.
    """
    stray = escaped = 0
    any_quoted = False
    all_text_is_quoted = True  # as by pandas' QUOTE_NONNUMERIC, or R
    commas_decide = True  # as in Excel
    for row in _joined_rows(lines):
        if '"' not in row:
            commas_decide = commas_decide and "," not in row
            all_text_is_quoted = all_text_is_quoted and _has_no_text(row)
            continue
        quoted = _QUOTED.findall(row)
        # Two rows whose quotes happen to pair up look like a cell with a line break and a tab.
        if not _WELL_QUOTED_ROW.fullmatch(row) or any("\n" in x and "\t" in x for x in quoted):
            stray += 1
        else:
            bare = _QUOTED.sub("", row)
            any_quoted = True
            if "\t" in bare and any(re.search('["\t\n]', cell[1:-1]) for cell in quoted):
                escaped += 1
            all_text_is_quoted = all_text_is_quoted and _has_no_text(bare)
            if "," in bare or _OTHER_QUOTES.search(bare) or not all("," in x for x in quoted):
                commas_decide = False
        if abs(stray - escaped) >= _DECISIVE_LEAD:
            break
    if stray or escaped:
        return escaped > stray
    return any_quoted and (all_text_is_quoted or commas_decide)


def _has_no_text(row: str) -> bool:
    return all(map(_NUMBER.fullmatch, row.split("\t")))


def _joined_rows(lines: Iterable[str]) -> Iterator[str]:
    """The lines, with those joined that an open quote runs over."""
    lines = iter(lines)
    for line in lines:
        parts, quotes = [line], line.count('"')
        while quotes % 2 and len(parts) < _MAX_LINES_IN_CELL:
            parts.append(next(lines, ""))
            quotes += parts[-1].count('"')
        yield "\n".join(parts)
