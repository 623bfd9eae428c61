"""Document boundaries: `SPLIT.docids`, one `id` or `id<TAB>number` for each source line."""

from __future__ import annotations

import re
from pathlib import Path

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import read_lines

_HEADERS = {"id", "docid", "doc_id"}
_NUMBER_HEADERS = {"no", "number"}
_TOP = 5


def read_predecessors(path: Path, count: int) -> bytearray:
    """For each of `count` lines, whether the line above is the sentence just before it."""
    if not path.is_file():
        raise UserError(
            f"Context needs {path}: a document id for each source line, with a tab and the "
            "sentence's number if there are gaps. zp-dc prepare writes it for a corpus that has "
            "documents."
        )
    follows = bytearray()
    previous: tuple[str, int | None] = ("", None)
    previous_line = ""
    for line_number, line in enumerate(read_lines(path), 1):
        line = line.replace('"', "").strip(" \t,;")
        document, number = _cells(line)
        if not document:
            continue
        names_columns = number.lower() in _NUMBER_HEADERS or line.lower() in _HEADERS
        if line_number <= _TOP and names_columns:
            follows.clear()  # whatever stands above a header is a title
            continue
        if number and not number.isdecimal():
            raise UserError(
                f"{path}, line {line_number}: {number!r} is not a sentence number. "
                "Write the document id alone, or the id, a tab and an integer."
            )
        place = int(number) if number else None
        # "talk,1" twice running is one id, not an id and a number.
        same_id = line == previous_line and "\t" not in line
        follows.append(same_id or (place is not None and previous == (document, place - 1)))
        previous, previous_line = (document, place), line
    if len(follows) != count:
        raise UserError(
            f"{path} has {len(follows)} ids for {count} source lines, so line "
            f"{min(len(follows), count) + 1} has no partner. Give each line an id."
        )
    return follows


def _cells(line: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.*?)\t(.*)", line, re.S) or re.fullmatch(
        r"(.*)[,;] *(\d+|no|number)", line, re.I
    )
    return (found[1].strip(), found[2].strip()) if found else (line, "")
