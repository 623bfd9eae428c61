"""Document boundaries: `SPLIT.docids`, one `id` or `id<TAB>number` for each source line."""

from __future__ import annotations

from pathlib import Path

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import read_lines

_HEADERS = {"id", "doc", "docid", "doc_id", "document"}


def read_predecessors(path: Path, count: int) -> bytearray:
    """For each of `count` lines, whether the line above is the sentence just before it."""
    if not path.is_file():
        raise UserError(
            f"Context needs {path}: a document id for each source line, with a tab and the "
            "sentence's number if there are gaps. zp-dc prepare writes it for a corpus that has "
            "documents."
        )
    follows, blanks = bytearray(), 0
    previous: tuple[str, int | None] = ("", None)
    for line_number, line in enumerate(read_lines(path), 1):
        document, _, number = (cell.strip() for cell in line.strip().partition("\t"))
        if not document:
            blanks += 1
            previous = ("", None)
        elif follows or document.lower() not in _HEADERS or number.isdecimal():
            if number and not number.isdecimal():
                raise UserError(
                    f"{path}, line {line_number}: {number!r} is not a sentence number. "
                    "Write the document id alone, or the id, a tab and an integer."
                )
            place = int(number) if number else None
            follows.append(previous == (document, None if place is None else place - 1))
            previous = document, place
    if len(follows) != count:
        raise UserError(
            f"{path} has {len(follows)} ids{' and blank lines' * bool(blanks)} for {count} source "
            f"lines, so line {min(len(follows), count) + 1} has no partner. Give each line an id."
        )
    return follows
