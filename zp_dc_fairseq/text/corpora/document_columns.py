"""Choose the columns that give a pair's document, and its number in that document."""

from __future__ import annotations

import re
from typing import Sequence

from zp_dc_fairseq.text.corpora import header
from zp_dc_fairseq.text.corpora.sampling import SAMPLE_SIZE
from zp_dc_fairseq.text.corpora.sentence_columns import URL, Column
from zp_dc_fairseq.text.documents import sentence_number

_SCORE = re.compile(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?%?|\d+%|-\d+", re.I)
_YEAR, _MONTH = r"(19|20)\d\d", "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAYS = (
    rf"{_YEAR}[-/.年]\d\d?([-/.月]\d\d?)?[月日]?",
    rf"{_YEAR}[01]\d[0-3]\d",
    r"\d\d?([-/.]\d\d?[-/.]\d{2,4}|/\d\d?|月\d\d?日)",
    rf"(\d\d?[- ])?{_MONTH}[-,. \d]+",
)
_DATE = re.compile(rf"({'|'.join(_DAYS)})([ T]\d\d?:\d\d.*)?", re.I)
_NO_DOCUMENT = _SCORE, _DATE, URL


def choose_documents(
    columns: Sequence[Column], sentences: tuple[Column, Column]
) -> tuple[Column | None, Column | None]:
    """The document's column and the number's, or None for one that the table lacks."""
    others = [column for column in columns if column not in sentences]
    names = [column.name for column in others]
    named, named_number = header.document_column(names), header.number_column(names)

    def numbering(document: Column) -> Column | None:
        if named_number is not None:
            return others[named_number]
        following = next((c for c in columns[document.place + 1 :] if c.filled), None)
        if (
            following
            and following in others
            and _is_integer(following)
            and _varies(document, following)
        ):
            return following
        return None

    if named is not None:
        return others[named], numbering(others[named])
    if any(column.name for column in columns):
        candidates = [column for column in others if header.may_name_documents(column.name)]
    else:
        candidates = others
        if sum(column.is_text for column in others) > 1:  # speakers, in each language
            candidates = [c for c in others if not c.is_text or numbering(c)]
    documents = [c for c in candidates if _holds_documents(c, numbering(c), sentences)]
    if not documents:
        return None, None
    # Of a genre and a document's id, the id has more values.
    document = max(reversed(documents), key=lambda column: len(set(column.filled)))
    return document, numbering(document)


def _holds_documents(
    column: Column, numbers: Column | None, sentences: tuple[Column, Column]
) -> bool:
    """Whether each value stands beside one run of different sentences."""
    cells = column.cells
    unfit = sum(not x or any(kind.fullmatch(x) for kind in _NO_DOCUMENT) for x in cells)
    if 2 * unfit >= len(cells):
        return False
    repeats = _repeats(column)
    values = len(set(cells))
    if values < 0.9 * (len(cells) - len(repeats)):  # they come back, as speakers and labels do
        return False
    # A sentence's own id repeats when the sentence has several translations.
    continued = [i for i in repeats if all(x.cells[i] != x.cells[i - 1] for x in sentences)]
    if 2 * len(continued) <= len(repeats):
        return False
    if numbers is not None:
        return True
    comes_first = column.place < min(sentence.place for sentence in sentences)
    is_a_label = values == 1 and (len(cells) >= SAMPLE_SIZE or column.place > 0)
    return comes_first and not is_a_label and 5 * len(continued) >= len(cells)


def _repeats(column: Column) -> list[int]:
    """The rows that have the value of the row above."""
    return [i for i in range(1, len(column.cells)) if column.cells[i] == column.cells[i - 1]]


def _is_integer(column: Column) -> bool:
    integers = sum(sentence_number(cell) is not None for cell in column.cells)
    return integers >= 0.9 * len(column.cells)


def _varies(document: Column, numbers: Column) -> bool:
    """Whether the numbers change within a document, as a score that they share would not."""
    repeats = _repeats(document)
    return 2 * sum(numbers.cells[i] != numbers.cells[i - 1] for i in repeats) >= len(repeats)
