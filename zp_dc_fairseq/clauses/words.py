"""A text's words, as the rules for cutting see them."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple

from zp_dc_fairseq.text.enclosures import enclosures
from zp_dc_fairseq.text.sentences import blank_items
from zp_dc_fairseq.text.subwords import UNKNOWN

_WORD = re.compile(r"\S+")
_NOT_SPACE = re.compile(r"\S")
_ENCLOSURE_END = 2


class Words(NamedTuple):
    starts: list[int]
    texts: list[str]
    """Items are blanked (see `blank_items`), and so is all that brackets or quotations hold."""
    enclosed: list[bool]
    """Whether a cut before the word would fall inside brackets or a quotation."""


def split_words(text: str, breaks: Iterable[int] = ()) -> Words:
    """Split at white space, and also at the offsets in `breaks`, for text without spaces."""
    text = blank_items(text.replace(UNKNOWN, "X"))
    inside = bytearray(len(text))
    parts, position = [], 0
    for start, end in enclosures(text):
        inside[start + 1 : end] = b"\x01" * (end - start - 1)
        # The last characters stay, for the comma in: "Go," he said.
        shown = max(start + 1, end - _ENCLOSURE_END)
        parts += [text[position : start + 1], _NOT_SPACE.sub("X", text[start + 1 : shown])]
        position = shown
    text = "".join([*parts, text[position:]])

    starts, texts = [], []
    offsets = [0, *sorted(breaks), len(text)]
    for start, end in zip(offsets, offsets[1:]):
        matches = list(_WORD.finditer(text, start, end))
        starts += [match.start() for match in matches]
        texts += [match[0] for match in matches]
    return Words(starts, texts, [inside[start] == 1 for start in starts])
