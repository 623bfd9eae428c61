"""Find a parser's words, or a model's segments, in the text that they came from."""

from __future__ import annotations

import difflib
import itertools
import unicodedata
from typing import Sequence

_QUOTES = str.maketrans("“”„‘’`", "\"\"\"'''")
_MIN_MATCH = 0.6
_MAX_FUZZY_CHARS = 20_000


def locate(words: Sequence[str], text: str) -> list[int] | None:
    """Where each word starts in `text`; None if these are not its words.

    Tokenisers respell quotes and widths, and text rebuilt from ids has lost its unknown characters.
    """
    folded = [[c for char in word for c in _fold(char)] for word in words]
    places = [(c, i) for i, char in enumerate(text) for c in _fold(char)]
    ours, theirs = [c for word in folded for c in word], [c for c, _ in places]
    firsts = [0, *itertools.accumulate(map(len, folded))][:-1]
    if ours != theirs:
        if max(len(ours), len(theirs)) > _MAX_FUZZY_CHARS:
            return None  # the search is quadratic at worst
        matcher = difflib.SequenceMatcher(None, ours, theirs, autojunk=len(theirs) > 2000)
        if matcher.ratio() < _MIN_MATCH:
            return None
        moved = [
            min(j1 + i - i1, j2)
            for _, i1, i2, j1, j2 in matcher.get_opcodes()
            for i in range(i1, i2)
        ]
        firsts = [moved[i] if i < len(moved) else len(theirs) for i in firsts]
    return [places[i][1] if i < len(places) else len(text) for i in firsts]


def _fold(char: str) -> str:
    if char.isspace():
        return ""
    return unicodedata.normalize("NFKD", char).casefold().translate(_QUOTES).replace(" ", "")
