"""Clauses from connectives and punctuation, and long stretches cut further. It needs no model."""

from __future__ import annotations

import bisect
import re
from typing import Iterator, Sequence

from zp_dc_fairseq.clauses import english_cuts
from zp_dc_fairseq.clauses.english_words import has_main_verb
from zp_dc_fairseq.clauses.parsers.base import EnglishParser, Parse
from zp_dc_fairseq.clauses.parsers.rules_v1 import find_clauses
from zp_dc_fairseq.clauses.trees import Clauses
from zp_dc_fairseq.clauses.words import split_words

_RULES_VERSION = 2
_LONG_STRETCH = 20
_SHORTEST_PART = 5
_AND = re.compile(r"\s*(,?)\s*(?:and|or)\s+", re.IGNORECASE)
_SUBJECT = re.compile(r"(?:I|he|she|we|they|it|you|there|this|then)\b", re.IGNORECASE)
_WORD = re.compile(r"[\w'’-]+")
_LOOK_BACK = 300


class RuleParser(EnglishParser):
    def identity(self) -> object:
        return ["rules", _RULES_VERSION]

    def parse_sentences(self, sentences: Sequence[str]) -> list[Parse]:
        return [Parse(_clauses(sentence)) for sentence in sentences]


def _clauses(text: str) -> Clauses:
    clauses = _rejoin_nouns(text, find_clauses(text))
    return clauses + [(offset, len(text)) for offset in _long_stretch_cuts(text)]


def _rejoin_nouns(text: str, clauses: Clauses) -> Clauses:
    """Version 1 sees a clause begin in "the temple and its garden were burnt"."""
    joined = clauses[:1]
    for start, end in clauses[1:]:
        gap = _AND.fullmatch(text, joined[-1][1], start)
        if gap and not _SUBJECT.match(text, start):
            before = _WORD.findall(text[max(0, start - _LOOK_BACK) : start].lower())
            if not gap[1] or not has_main_verb(before):
                joined[-1] = joined[-1][0], end
                continue
        joined.append((start, end))
    return joined


def _long_stretch_cuts(text: str) -> Iterator[int]:
    """Cut each long stretch at its strongest place, nearest the middle, and then its parts."""
    if len(text.split()) <= _LONG_STRETCH:
        return
    words = split_words(text)
    strengths = english_cuts.strengths(words.texts)
    places = [i for i, strength in enumerate(strengths) if strength and not words.enclosed[i]]
    stretches = [(0, len(strengths))]
    while stretches:
        first, end = stretches.pop()
        low = bisect.bisect_left(places, first + _SHORTEST_PART)
        high = bisect.bisect_right(places, end - _SHORTEST_PART)
        if end - first > _LONG_STRETCH and low < high:
            best = max((strengths[i], -abs(first + end - 2 * i), i) for i in places[low:high])[-1]
            stretches += [(first, best), (best, end)]
            yield words.starts[best]
