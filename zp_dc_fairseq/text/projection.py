"""Guess the place in a translation that answers to a place in its source, with no alignment."""

from __future__ import annotations

import bisect

import regex

from zp_dc_fairseq.text.enclosures import Span
from zp_dc_fairseq.text.script import KANA_AND_KANJI

_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{KANA_AND_KANJI}]]++"
# A Japanese word keeps its endings and particles.
_WORD = regex.compile(
    r"(?:<unk>|(?:\d*+[\p{Han}\p{Katakana}ー]++)++"
    rf"|{_LETTERS}(?:['’.,:/&-]{_LETTERS})*+|\p{{Hiragana}})"
    r"[\p{Hiragana}ー]*+",
    regex.VERSION1,
)
_PAUSE = regex.compile(r"[,;:](?!\d)|[、，；：]")
_PUNCTUATION = regex.compile(r"(?: ?[\p{Terminal_Punctuation}\p{Pe}\p{Pf}]){0,20}+")


class Projection:
    """Places are proportional, clause by clause if both texts have as many commas.

    None falls inside a word of the translation.
    """

    def __init__(self, source: str, translation: str) -> None:
        self._source, self._translation = source, translation
        words = [Span(*match.span()) for match in _WORD.finditer(translation)]
        self._starts = [word.start for word in words] or [0]
        self._ends = [word.end for word in words] or [len(translation)]
        source_end = max((match.end() for match in _WORD.finditer(source)), default=len(source))
        source_pauses = [match.start() for match in _PAUSE.finditer(source, 0, source_end)]
        pauses = [match.start() for match in _PAUSE.finditer(translation, 0, self._ends[-1])]
        if len(source_pauses) != len(pauses):
            source_pauses = pauses = []
        self._source_anchors = [0, *source_pauses, source_end]
        self._anchors = [0, *pauses, self._ends[-1]]

    def before_word(self, offset: int) -> int:
        """The place for something that stood before a word, at `offset` in the source."""
        return _nearest(self._starts, self._scaled(offset))

    def after_word(self, offset: int) -> int:
        """The place for something that stood after a word, or after that word's punctuation."""
        place = _nearest(self._ends, self._scaled(offset))
        if self._source[max(0, offset - 2) : offset].rstrip()[-1:].isalnum():
            return place
        return int(_PUNCTUATION.match(self._translation, place).end())

    def around(self, span: Span) -> Span:
        """The same words if the translation copies them; else the words in their place."""
        words = self._source[span.start : span.end].strip()
        start = self._translation.find(words) if words else -1
        if start >= 0 and start == _nearest(self._starts, start):
            end = start + len(words)
            if not regex.match(r"[\p{Latin}\p{N}]", self._translation, pos=end):
                return Span(start, end)
        start = self.before_word(span.start)
        if not words:
            return Span(start, start)
        first_end = self._ends[min(bisect.bisect_right(self._ends, start), len(self._ends) - 1)]
        return Span(start, max(first_end, self.after_word(span.end)))

    def _scaled(self, offset: int) -> float:
        index = bisect.bisect_right(self._source_anchors, offset)
        if index == len(self._anchors):
            return self._anchors[-1]
        source_start, source_end = self._source_anchors[index - 1 : index + 1]
        start, end = self._anchors[index - 1 : index + 1]
        return start + (end - start) * (offset - source_start) / (source_end - source_start)


def _nearest(offsets: list[int], target: float) -> int:
    index = bisect.bisect_left(offsets, target)
    return min(offsets[max(0, index - 1) : index + 1], key=lambda offset: abs(offset - target))
