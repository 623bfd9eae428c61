"""What every reader of a corpus is asked for, and what it yields."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import List, NamedTuple, Tuple

_SPACES = re.compile(r"(?:[^\S\u3000]|\0)+")

Row = Tuple[int, List[str]]
"""A row's number in its file, and its cells."""


class Pair(NamedTuple):
    source: str
    target: str
    document: str | None = None
    number: int | None = None
    """The sentence's place in its document, where the corpus gives one; it may have gaps."""
    speaker: str | None = None

    def follows(self, other: Pair) -> bool:
        """Whether `other`, the pair above, is the sentence just before this one."""
        if self.document is None or self.document != other.document:
            return False
        return self.number is None or self.number - 1 == other.number


@dataclass(frozen=True)
class Wanted:
    """What to take from a corpus."""

    languages: tuple[str, str]
    """The source's code and the target's, as the user wrote them."""
    columns: tuple[str, ...]
    """Source, target, document and number, by name or counted from 1; empty to have them chosen."""
    skip_broken_rows: bool


def one_line(text: str) -> str:
    """With plain spaces for NUL, and for any other spaces but Japanese's own."""
    # The only printable space is the plain one, so most lines need no substitution.
    if text.isprintable() and "  " not in text:
        return text.strip()
    return _SPACES.sub(" ", text).strip()


def excerpt(text: str, length: int = 60) -> str:
    """The beginning of a text, quoted for a message."""
    text = one_line(text[: length + 1])
    return f'"{text}"' if len(text) <= length else f'"{text[:length]}…"'
