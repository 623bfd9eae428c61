"""Build a contrastive set from the natural omissions of a parallel corpus."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.zero_pronoun.earlier_pairs import with_earlier
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS, ROLES, SUBJECT
from zp_dc_fairseq.zero_pronoun.morphology import analyse
from zp_dc_fairseq.zero_pronoun.omission import Reading, predicates_of, read_pronouns
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item
from zp_dc_fairseq.zero_pronoun.test_sets.variants import replace_pronoun

_MIN_WRONG = 3
# A faithful translation has about one English word for two Japanese characters.
_MAX_WORDS_PER_CHARACTER = 0.7
_SPARE_WORDS = 2
_ENDS_IN_A_PARTICLE = re.compile(
    r"([一-龥ァ-ヶ][がをな]|[^いまてで]には|[一-龥ァ-ヶ]は)[.…‥\sー〜]*$"
)
_TRAILS_OFF = re.compile(r"(\.\.\.|…|--)\s*$")


def build_items(pairs: Iterable[Pair], context: int) -> Iterator[Item]:
    """For each distinct pair, an item for its first omission in each role.

    The mentions of one person change together, so each person has one item at most.
    """
    seen = set()
    for pair, earlier in with_earlier(pairs, context):
        if (pair.source, pair.target) in seen:
            continue
        for item in _items(pair.source, pair.target):
            seen.add((pair.source, pair.target))
            yield item._replace(context=[turn.source for turn in earlier])


def _items(japanese: str, english: str) -> Iterator[Item]:
    reading = read_pronouns(japanese, english)
    if not reading.omitted or _is_cut_off(japanese, english) or _says_more(reading, japanese):
        return
    # Where a third person is omitted once and named once, the two may be one.
    passed = {mention.pronoun for mention in reading.overt}
    for role in ROLES:
        for pronoun in [mention.pronoun for mention in reading.omitted if mention.role == role]:
            if pronoun in passed:
                continue
            passed.add(pronoun)
            mentions = [m for m in (*reading.omitted, *reading.bound) if m.pronoun == pronoun]
            others = (other for other in PRONOUNS if other != pronoun)
            variants = (replace_pronoun(reading.english, mentions, other) for other in others)
            wrong = [variant for variant in variants if variant]
            if len(wrong) >= _MIN_WRONG:
                yield Item(japanese, english, wrong, pronoun=pronoun, role=role)
                break


def _is_cut_off(japanese: str, english: str) -> bool:
    """Whether the pair is part of a sentence, as in subtitles: the rest may hold the clause."""
    if _ENDS_IN_A_PARTICLE.search(japanese):
        return True
    return bool(_TRAILS_OFF.search(english)) and not _TRAILS_OFF.search(japanese)


def _says_more(reading: Reading, japanese: str) -> bool:
    """Whether the translation has so much more that any of its clauses may be the translator's."""
    words = sum(word[0].isalnum() for word in reading.english.words)
    characters = sum(character.isalnum() for character in japanese)
    if words > _MAX_WORDS_PER_CHARACTER * characters + _SPARE_WORDS:
        return True
    clauses = {m.head for m in (*reading.omitted, *reading.overt) if m.role == SUBJECT and m.head}
    return len(clauses) > max(len(predicates_of(analyse(japanese))), 1)
