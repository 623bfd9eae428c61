"""Cut a sentence at its clause boundaries (step 2 of the paper's Figure 1)."""

from __future__ import annotations

import bisect
import re

from zp_dc_fairseq.clauses.trees import Clauses

SPLIT_VERSION = 1
"""Raise it when a split's results change, so that cached drafts are made again."""

MAX_SEGMENTS = 2000

CONNECTIVES = frozenset(
    (
        "and but or nor so yet then that which who whom whose where when while whereas "
        "because since although though if unless until whether as after before once however "
        "therefore thus how why what"
    ).split()
)
_PREPOSITIONS = frozenset(("in on at by for of to with from during through without even").split())
_OPENING = "([{“‘$#"


def cuts(text: str, clauses: Clauses, split: str, min_words: int) -> list[int]:
    """The offsets at which segments begin, after the first."""
    if split == "none":
        return []
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    # The paper: the start and the end of every clause, nested ones too.
    edges = {_skip_spaces(text, edge) for clause in clauses for edge in clause}
    boundaries = sorted(edge for edge in edges if first < edge < last)
    return boundaries if split == "paper" else _merged(text, boundaries, min_words)


def segments(text: str, offsets: list[int]) -> list[str]:
    pieces = (text[i:j].strip() for i, j in zip([0, *offsets], [*offsets, len(text)]))
    return [piece for piece in pieces if piece]


def between_words(text: str, offsets: list[int]) -> list[int]:
    """For text that is already tokenised, where half a token is no token."""
    return [offset for offset in offsets if text[offset - 1].isspace()]


def _skip_spaces(text: str, offset: int) -> int:
    while offset < len(text) and text[offset].isspace():
        offset += 1
    return offset


def _merged(text: str, boundaries: list[int], min_words: int) -> list[int]:
    """Section 4.3's complaint, mended: each segment is something that model 1 can translate."""
    found = list(re.finditer(r"\S+", text))
    starts, words = [m.start() for m in found], [m[0] for m in found]
    nested = _in_brackets(words)
    moved = (_tidy(words, _word_at(text, starts, words, edge)) for edge in boundaries)
    kept = [0, *sorted({i for i in moved if 0 < i < len(words) and not nested[i]}), len(words)]

    counts, content = [0], [0]
    for word in words:
        bare = word.strip(",.;:!?\"'()").lower()
        counts.append(counts[-1] + _has_letters(word))
        content.append(content[-1] + (_has_letters(word) and bare not in CONNECTIVES))

    def size(segment: int) -> int:
        first, end = kept[segment], kept[segment + 1]
        return counts[end] - counts[first] if content[end] > content[first] else 0

    segment = 0
    while len(kept) > 2 and segment < len(kept) - 1:
        if size(segment) >= min_words:
            segment += 1
            continue
        # A short segment gives up its weaker boundary; between equals, the later one.
        inner = [i for i in (segment + 1, segment) if 0 < i < len(kept) - 1]
        weakest = min(inner, key=lambda i: _strength(words, kept[i]))
        del kept[weakest]
        segment = weakest - 1
    return [starts[i] for i in kept[1:-1]]


def _word_at(text: str, starts: list[int], words: list[str], offset: int) -> int:
    """The word that a cut at `offset` stands before; 0 if it falls among a word's letters."""
    index = bisect.bisect_right(starts, offset) - 1
    if not _has_letters(text[starts[index] : offset]):
        return index
    return 0 if _has_letters(words[index][offset - starts[index] :]) else index + 1


def _tidy(words: list[str], index: int) -> int:
    """Closing punctuation ends the earlier segment; a connective begins the later one."""
    while 0 < index < len(words) and not _has_letters(words[index]):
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


def _strength(words: list[str], index: int) -> int:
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


def _has_letters(text: str) -> bool:
    return any(char.isalnum() for char in text)
