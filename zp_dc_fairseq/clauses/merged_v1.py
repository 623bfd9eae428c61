"""Version 1 of the `merged` split, whose steps version 2 also uses.

Stored models were trained on its segments, so its results must never change.
"""

from __future__ import annotations

import bisect
import itertools
import re
from typing import Callable, Sequence

CONNECTIVES = frozenset(
    (
        "and but or nor so yet then that which who whom whose where when while whereas "
        "because since although though if unless until whether as after before once however "
        "therefore thus how why what"
    ).split()
)
_PREPOSITIONS = frozenset(("in on at by for of to with from during through without even").split())
_OPENING = "([{“‘$#"


def merged_cuts(text: str, boundaries: list[int], min_words: int) -> list[int]:
    """Section 4.3's complaint, mended: each segment is something that model 1 can translate."""
    matches = list(re.finditer(r"\S+", text))
    starts, words = [match.start() for match in matches], [match[0] for match in matches]
    nested = _in_brackets(words)
    moved = (tidy(words, word_at(text, starts, words, edge)) for edge in boundaries)
    indices = sorted({i for i in moved if 0 < i < len(words) and not nested[i]})
    sizes = [int(has_letters(word)) for word in words]
    kept = join_short(words, sizes, indices, min_words, lambda i: firmness(words, i))
    return [starts[i] for i in kept]


def join_short(
    words: list[str],
    sizes: Sequence[float],
    indices: list[int],
    min_words: int,
    strength: Callable[[int], int],
) -> list[int]:
    """Those cuts, of the ones before `words[i]` for i in `indices`, that leave no segment short.

    A segment of connectives alone is short at any size.
    """
    kept = [0, *indices, len(words)]
    totals = [0, *itertools.accumulate(sizes)]
    content = [0, *itertools.accumulate(map(_is_content, words))]

    def size(segment: int) -> float:
        first, end = kept[segment], kept[segment + 1]
        return totals[end] - totals[first] if content[end] > content[first] else 0

    segment = 0
    while len(kept) > 2 and segment < len(kept) - 1:
        if size(segment) >= min_words:
            segment += 1
            continue
        # A short segment gives up its weaker boundary; between equals, the later one.
        inner = [i for i in (segment + 1, segment) if 0 < i < len(kept) - 1]
        weakest = min(inner, key=lambda i: strength(kept[i]))
        del kept[weakest]
        segment = weakest - 1
    return kept[1:-1]


def word_at(text: str, starts: list[int], words: list[str], offset: int) -> int:
    """The word that a cut at `offset` stands before; 0 if it falls among a word's letters."""
    index = bisect.bisect_right(starts, offset) - 1
    if not has_letters(text[starts[index] : offset]):
        return index
    return 0 if has_letters(words[index][offset - starts[index] :]) else index + 1


def tidy(words: list[str], index: int) -> int:
    """Closing punctuation ends the earlier segment; a connective begins the later one."""
    while 0 < index < len(words) and not has_letters(words[index]):
        if words[index][0] in _OPENING:
            break
        index += 1
    while index > 0 and (
        words[index - 1].lower() in CONNECTIVES
        or words[index - 1].lower() in _PREPOSITIONS
        or words[index - 1] in _OPENING
    ):
        index -= 1
    return index


def firmness(words: list[str], index: int) -> int:
    """How firmly punctuation and a connective mark the cut before `words[index]`."""
    before = words[index - 1].rstrip("\"'”’)")
    punctuation = 4 * before.endswith(tuple(".;:!?")) + 2 * before.endswith(",")
    return punctuation + (words[index].lower() in CONNECTIVES)


def _in_brackets(words: list[str]) -> list[bool]:
    """For each word, whether a bracket that does close later is open before it."""
    change, opened = [0] * (len(words) + 1), []
    for index, word in enumerate(words):
        for char in word:
            if char in "([":
                opened.append(index)
            elif char in ")]" and opened:
                change[opened.pop() + 1] += 1
                change[index + 1] -= 1
    for index in range(len(words)):
        change[index + 1] += change[index]
    return [depth > 0 for depth in change]


def has_letters(text: str) -> bool:
    """Digits count as letters."""
    return text.isalnum() or any(map(str.isalnum, text))


def _is_content(word: str) -> bool:
    return has_letters(word) and word.strip(",.;:!?\"'()").lower() not in CONNECTIVES
