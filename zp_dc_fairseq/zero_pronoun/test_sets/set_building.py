"""Build a contrastive set from the natural omissions of a parallel corpus."""

from __future__ import annotations

import re
from collections import deque
from typing import Iterable, Iterator

from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS, idiom_spans
from zp_dc_fairseq.zero_pronoun.morphology import analyse
from zp_dc_fairseq.zero_pronoun.omission import is_overt
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item
from zp_dc_fairseq.zero_pronoun.test_sets.variants import Sentence, Unsure

_MAX_CHARS = 1000
# English adds "I think" as a hedge. Unless the Japanese has such a verb, no subject was omitted.
_HEDGE = re.compile(r"(i|you) (\w+ |don't )?(think|guess|believe|suppose|hope|wonder|feel)\b", re.I)
_THINKING = re.compile("思|おも|考え|気が|感じ|願|信じ|存じ")
_GREETING = re.compile("よろしく|宜しく|お世話|お疲れ|おつかれ|失礼|おめでと|ありがと|申し訳")


def build_items(pairs: Iterable[Pair], context: int) -> Iterator[Item]:
    """An item for each distinct pair whose first subject pronoun the Japanese leaves out."""
    earlier: deque[str] = deque(maxlen=context)
    previous, seen = None, set()
    for pair in pairs:
        if previous is None or not pair.follows(previous):
            earlier.clear()
        found = _variants(pair.source, pair.target) if pair[:2] not in seen else None
        if found:
            seen.add(pair[:2])
            yield Item(pair.source, pair.target, found[1], list(earlier), found[0])
        earlier.append(pair.source)
        previous = pair


def _variants(japanese: str, english: str) -> tuple[str, list[str]] | None:
    if not japanese.strip() or max(len(japanese), len(english)) > _MAX_CHARS:
        return None
    try:
        sentence = Sentence(english)
        subject = sentence.first_subject()
        if subject is None or not _is_omitted(*subject, japanese, english):
            return None
        return subject[0], [sentence.exchange(subject[0], p) for p in PRONOUNS if p != subject[0]]
    except Unsure:
        return None


def _is_omitted(pronoun: str, offset: int, japanese: str, english: str) -> bool:
    if is_overt(pronoun, japanese) or _GREETING.search(japanese):
        return False
    # A variant would change the pronoun of a set phrase: "thank him".
    if idiom_spans(english):
        return False
    if _HEDGE.match(english, offset) and not _THINKING.search(japanese):
        return False
    if pronoun in ("I", "we"):
        return True
    words = analyse(japanese)
    subjects = [
        before
        for before, word in zip(words, words[1:])
        if word.text in ("は", "が", "も", "って") and before.is_a("名詞", "代名詞", "接尾辞")
    ]
    if pronoun == "you":
        return not any(word.is_a("名詞-固有名詞-人名") for word in subjects)
    # A third person may be named by any noun, here or earlier in the English sentence.
    return not subjects and len(english[:offset].split()) <= 3
