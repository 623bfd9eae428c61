"""The `merged` split: segments that a model trained on sentences can translate.

Each sentence's end is a cut. Within a sentence the parser proposes cuts, and those that would
break a phrase, part a subject from its verb or leave a short segment are dropped.
"""

from __future__ import annotations

import bisect
import itertools
import re

from zp_dc_fairseq.clauses import english_cuts
from zp_dc_fairseq.clauses.english_cuts import Strength
from zp_dc_fairseq.clauses.merged_v1 import (
    CONNECTIVES,
    firmness,
    has_letters,
    join_short,
    tidy,
    word_at,
)
from zp_dc_fairseq.clauses.words import Words, split_words
from zp_dc_fairseq.text.sentences import sentence_starts
from zp_dc_fairseq.text.subwords import UNKNOWN
from zp_dc_fairseq.text.verbatim import spans

LONG_SEGMENT = 25
"""In words. A weak cut is made only where the segment would be longer without it."""

_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30ff\u3400-\u9fff]")
_LETTERS = re.compile(r"\w+")
_CHARACTERS_PER_WORD = 2
_CLOSING_MARKS = re.compile(r"[、，；：。,;:」』）)]{0,10}")
# In text without spaces, a phrase ends with hiragana or punctuation.
_PHRASE_END = re.compile(r"[\u3041-\u3096、，；：,;:」』）)၊]")
# A Japanese topic, subject or object, whose verb is yet to come
_AWAITS_VERB = re.compile(r"(?:[はをやのへ]|[^てでど]も|[^ただするいんうくつむぶぬ]が)[、，,]$")
_HIRAGANA = re.compile("[\u3041-\u3096]")
_COMMA = re.compile("[、，,]")
_NEARBY_CHARACTERS = 30


def merged_cuts(text: str, boundaries: list[int], min_words: int, language: str) -> list[int]:
    """The offsets of the cuts, given the parser's clause `boundaries` in order."""
    text = text.replace(UNKNOWN, "X")
    sentences = _sentence_cuts(text, language)
    if not boundaries:
        return sentences
    breaks = set(sentences)
    if _UNSPACED.search(text):
        boundaries = [_past_marks(text, boundary) for boundary in boundaries]
        breaks.update(_phrase_breaks(text, boundaries))
    words = split_words(text, breaks)
    moved = {
        word_at(text, words.starts, words.texts, edge) for edge in boundaries if edge < len(text)
    }
    proposed = sorted({tidy(words.texts, index) for index in moved})

    firsts = [bisect.bisect_left(words.starts, start) for start in [0, *sentences, len(text)]]
    offsets = list(sentences)
    for first, end in zip(firsts, firsts[1:]):
        inner = proposed[bisect.bisect_right(proposed, first) : bisect.bisect_left(proposed, end)]
        indices = [index - first for index in inner if not words.enclosed[index]]
        if indices:
            sentence = Words(words.starts[first:end], words.texts[first:end], [])
            kept = _choose(text, sentence, indices, min_words)
            offsets += [sentence.starts[index] for index in kept]
    return sorted(offsets)


def _sentence_cuts(text: str, language: str) -> list[int]:
    """Where sentences begin. Stray connectives in lower case are no sentence."""
    starts = sentence_starts(text, language)
    if not starts:
        return []
    worded = [
        start
        for start, end in zip([0, *starts], [*starts, len(text)])
        if not CONNECTIVES.issuperset(_LETTERS.findall(text, start, end))
    ]
    return worded[1:]


def _choose(text: str, sentence: Words, indices: list[int], min_words: int) -> list[int]:
    """Which of the proposed cuts of one sentence to make."""
    words = sentence.texts
    strengths: dict[int, int] = {}
    if english_cuts.is_english(words):
        rated = english_cuts.strengths(words)
        strengths = {index: rated[index] for index in indices if rated[index]}
    else:
        for index in indices:
            if not _breaks_japanese_phrase(text, sentence.starts[index]):
                strengths[index] = Strength.CONNECTIVE + firmness(words, index)
    if not strengths:
        return []
    sizes = [_size(text[start : start + len(word)]) for start, word in zip(sentence.starts, words)]
    kept = join_short(words, sizes, list(strengths), min_words, strengths.__getitem__)

    totals = [0, *itertools.accumulate(sizes)]
    needed = [0]
    for index, end in zip(kept, [*kept[1:], len(words)]):
        if strengths[index] > Strength.WEAK or totals[end] - totals[needed[-1]] > LONG_SEGMENT:
            needed.append(index)
    return needed[1:]


def _breaks_japanese_phrase(text: str, offset: int) -> bool:
    before = text[max(0, offset - _NEARBY_CHARACTERS) : offset].replace(" ", "")
    after = text[offset : offset + _NEARBY_CHARACTERS]
    if not (_COMMA.match(before[-1:]) and _HIRAGANA.search(before + after)):
        return False
    # A list of nouns: no particle or ending, before the comma or in a neighbouring item
    items = _COMMA.split(before)[-2], _COMMA.split(after)[0]
    in_list = not _HIRAGANA.match(before[-2:]) and not all(map(_HIRAGANA.search, items))
    return in_list or bool(_AWAITS_VERB.search(before))


def _size(word: str) -> float:
    """In words. Text without spaces is counted by its characters."""
    unspaced = len(_UNSPACED.findall(word))
    return max(unspaced / _CHARACTERS_PER_WORD, 1 if has_letters(word) else 0)


def _past_marks(text: str, offset: int) -> int:
    marks = _CLOSING_MARKS.match(text, offset)
    return marks.end() if marks else offset


def _phrase_breaks(text: str, boundaries: list[int]) -> set[int]:
    """The boundaries that end a phrase although no space follows it."""
    inside_items = {offset for start, end in spans(text) for offset in range(start + 1, end)}
    return {
        offset
        for offset in boundaries
        if offset not in inside_items
        and _PHRASE_END.match(text, offset - 1)
        and (
            text[offset - 1] in "、，；：" or _UNSPACED.search(text, max(0, offset - 3), offset + 1)
        )
    }
