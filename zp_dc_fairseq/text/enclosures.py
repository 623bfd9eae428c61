"""Find the brackets and quotations of a text, in any script."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple

_BRACKETS = dict(zip("([{（［｛【〔〈《「『｢", ")]})]}】〕〉》」』｣"))
_FULL_WIDTH = str.maketrans("）］｝", ")]}")
# Each opening quotation mark, with those that may close it. German closes „ with “.
_QUOTES = {"“": '”"', "„": "“”", "«": "»", "‘": "’'", '"': '"”', "'": "'’"}
_CLOSERS = {**_BRACKETS, **_QUOTES}
_OPENERS = {
    closer: [opener for opener, closers in _CLOSERS.items() if closer in closers]
    for closer in "".join(_CLOSERS.values())
}
_MARK = re.compile("[" + re.escape("".join({**_CLOSERS, **_OPENERS})) + "）］｝]")
_LATIN = re.compile(r"[0-9A-Za-z\u00c0-\u052f]")
# 's, 'll, 'em and '90s, which a tokeniser may have set apart
_CLITIC = re.compile(r"['‘] ?(?:s|t|d|m|re|ve|ll|em|til|cause|\d\ds?)\b")

OPENING = "".join(_CLOSERS) + "¿¡"


class Span(NamedTuple):
    start: int
    end: int


def enclosures(text: str) -> list[Span]:
    """The outermost brackets and quotations, marks included, in order.

    A mark without a partner encloses nothing, and an apostrophe is no mark.
    """
    unclosed: dict[str, list[int]] = {}
    pairs = []
    for match in _MARK.finditer(text):
        mark, offset = match[0].translate(_FULL_WIDTH), match.start()
        may_open, may_close = _roles(text, offset)
        waiting = [unclosed[opener] for opener in _OPENERS.get(mark, ()) if unclosed.get(opener)]
        if may_close and waiting:
            pairs.append(Span(max(waiting, key=lambda starts: starts[-1]).pop(), offset + 1))
        elif may_open and mark in _CLOSERS:
            unclosed.setdefault(mark, []).append(offset)
    return _outermost(pairs)


def _outermost(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that overlap made one."""
    united: list[Span] = []
    for span in sorted(spans):
        if united and span.start < united[-1].end:
            united[-1] = Span(united[-1].start, max(united[-1].end, span.end))
        else:
            united.append(span)
    return united


def _roles(text: str, offset: int) -> tuple[bool, bool]:
    """Whether the mark may open, and whether it may close."""
    mark = text[offset]
    if mark not in "\"'‘’“":
        return True, True
    before, after = text[offset - 1 : offset] or " ", text[offset + 1 : offset + 2] or " "
    if _CLITIC.match(text, offset):
        return False, False
    if before.isspace() and after.isspace():  # tokenised text
        return mark != "'", mark != "'"
    may_open = not after.isspace() and not _LATIN.match(before)
    may_close = not before.isspace() and not _LATIN.match(after)
    return may_open, may_close
