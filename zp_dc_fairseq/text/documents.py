"""Document boundaries: `SPLIT.docids`, one `id` or `id<TAB>number` for each source line."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import Iterator, NamedTuple

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import name_of, read_lines

_HEADERS = {"id", "docid", "doc_id", "doc id", "document_id", "document id"}
_NUMBER_HEADERS = {"no", "number"}
_TOP = 5
_WITH_NUMBER = re.compile(r"(.*)[,;] *(\d+|no|number) *", re.I)
_INTEGER = re.compile(r"(\d{1,18})(?:[.,]0*)?")


class DocumentId(NamedTuple):
    document: str
    number: int | None

    def follows(self, other: DocumentId) -> bool:
        """Whether `other`, the line above, is the sentence just before this one."""
        if self.number is None:
            return self == other
        return other == (self.document, self.number - 1)


def sentence_number(cell: str) -> int | None:
    """None if it is no integer. pandas writes `3.0` in a column that has a gap."""
    match = _INTEGER.fullmatch(cell.strip())
    return int(match[1]) if match else None


def read_predecessors(path: Path, count: int) -> bytearray:
    """For each of `count` lines, whether the line above is the sentence just before it."""
    if str(path) != "-" and not Path(path).exists():
        raise UserError(
            f"Context needs {path}: a document id for each source line, with a tab and the "
            "sentence's number if there are gaps. zp-dc prepare writes it for a corpus that has "
            "documents."
        )
    follows = bytearray()
    previous = None
    for current in read_document_ids(path):
        follows.append(previous is not None and current.follows(previous))
        previous = current
    check_id_count(path, len(follows), count)
    return follows


def check_id_count(path: Path, ids: int, lines: int) -> None:
    """Refuse a file of document ids that does not have one for each source line."""
    if ids != lines:
        raise UserError(
            f"{name_of(path)} has {ids} ids for {lines} source lines, so line "
            f"{min(ids, lines) + 1} has no partner. Give each line an id."
        )


def read_document_ids(path: Path) -> Iterator[DocumentId]:
    """Yield the ids in order. A title, a header and blank lines give none."""
    for line, run in itertools.groupby(_id_lines(path), key=lambda numbered: numbered[1]):
        line_numbers = [line_number for line_number, _ in run]
        repeats = len(line_numbers)
        document, number = _cells(line)
        # "talk,1" twice running is one id, not an id and a number.
        if repeats > 1 and "\t" not in line:
            document, number = line, ""
        if number and sentence_number(number) is None:
            raise UserError(
                f"{name_of(path)}, line {line_numbers[0]}: {number!r} is not a sentence number. "
                "Write the document id alone, or the id, a tab and an integer."
            )
        yield from itertools.repeat(DocumentId(document, sentence_number(number)), repeats)


def _id_lines(path: Path) -> Iterator[tuple[int, str]]:
    cleaned = (line.replace('"', "").strip().strip(" \t,;") for line in read_lines(path))
    numbered = enumerate(cleaned, 1)
    top: list[tuple[int, str]] = []
    for line_number, line in itertools.islice(numbered, _TOP):
        top.append((line_number, line))
        if line.lower() in _HEADERS or _cells(line)[1].lower() in _NUMBER_HEADERS:
            top.clear()  # whatever stands above a header is a title
    return ((number, line) for number, line in itertools.chain(top, numbered) if line)


def _cells(line: str) -> tuple[str, str]:
    document, tab, number = line.partition("\t")
    if not tab and (match := _WITH_NUMBER.fullmatch(line)):
        document, number = match.groups()
    return document.strip(), number.strip()
