"""What a word list can tell of English grammar. Words are bare and in lower case."""

from __future__ import annotations

from typing import Sequence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COORDINATORS = _words("and but or nor so yet")
SUBORDINATORS = _words("because although though while whereas when whenever if unless")
# These are prepositions as well.
TIME_WORDS = _words("since after before until once as")
RELATIVES = _words("which who whom whose where whereby wherein")
SUBJECTS = _words("i he she we they")
PRONOUNS = SUBJECTS | _words("it you there this these")
DETERMINERS = _words("the a an my your his her its our their these those some no each every")
PREPOSITIONS = _words(
    "in on at by for of to with from during through without into under among between against "
    "despite upon within like unlike via due according about over around along throughout"
)
ADVERBS = _words(
    "also then later thus therefore however often still now never always soon sometimes first "
    "hence thereby instead moreover furthermore meanwhile nevertheless afterwards thereafter "
    "today even only just not again"
)
AUXILIARIES = _words(
    "is are was were am has have had do does did will would can could may might must shall should "
    "cannot"
)
REPORTING = _words(
    "say says said think thinks thought believe believes believed know knows knew known show shows "
    "showed shown suggest suggests suggested suggesting indicate indicates indicated indicating "
    "found find reported states stated demonstrate demonstrates demonstrated revealed reveals "
    "argued claimed considered assumed concluded means heard hope announced insisted told "
    "confirmed observed noted written recorded explained decided propose proposed"
)
_PAST = _words(
    "became began came went took made gave got left ran saw sat stood told wrote built won lost "
    "fell held kept met ate bought brought sent spent led fought fled grew rose drew chose spoke "
    "taught sought caught felt found heard knew thought said paid sold meant put threw broke "
    "underwent undertook withdrew arose bore wore drove sang slept struck understood"
)
# Verbs that are seldom nouns
_PRESENT_STEMS = _words(
    "include contain suggest indicate consist refer become seem appear remain exist require "
    "provide allow make take give get come know think believe say tell want serve represent "
    "belong occur involve encode depend differ describe receive continue begin follow bring keep "
    "reveal demonstrate produce enable lead tend vary explain regulate induce perform develop "
    "create send ask see hear speak write meet eat sell buy learn understand mean show stand"
)
_PRESENT = _PRESENT_STEMS | {stem + "s" for stem in _PRESENT_STEMS} | _words("goes varies lies")
_FINITE = AUXILIARIES | _PAST | _PRESENT
_PARTICIPLES = _words(
    "known called named located based situated written given taken born seen shown followed "
    "compared entitled titled related"
)
_NOT_VERBS = _words(
    "hundred sacred indeed red bed speed seed infrared during morning evening spring king "
    "thing nothing something anything everything building painting ceiling according beijing"
)
_BEFORE_NOUN = DETERMINERS | PREPOSITIONS
_CONTRACTIONS = ("n't", "n’t", "'re", "’re", "'ll", "’ll", "'ve", "’ve", "'m", "’m")
_EMBEDDING = RELATIVES | {"that", "when"}


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.endswith("ly") and word not in ("family", "july", "early"))


def is_finite(word: str, following: str = "") -> bool:
    """Whether `word` looks like a verb with a tense, given the word after it."""
    if word in _FINITE or word.endswith(_CONTRACTIONS) or word in ("it's", "that's", "there's"):
        return following != "by" or word in AUXILIARIES
    return _is_regular_past(word) and word not in _PARTICIPLES and following != "by"


def is_participle(word: str, following: str = "") -> bool:
    """Whether `word` looks like a verb without a tense: "using", "known", "built by"."""
    if word.endswith("ing"):
        return len(word) > 4 and word not in _NOT_VERBS and "-" not in word
    return word in _PARTICIPLES or (following == "by" and (word in _PAST or _is_regular_past(word)))


def has_verb(words: Sequence[str]) -> bool:
    """Whether the words seem to hold a finite verb."""
    return any(_is_verb_at(words, index) for index in range(len(words)))


def has_main_verb(words: Sequence[str]) -> bool:
    """Whether they seem to hold one that no relative clause accounts for."""
    embedded = 0
    last_verb = -3
    for index, word in enumerate(words):
        if word in _EMBEDDING and index > 0:
            embedded += 1
        elif _is_verb_at(words, index):
            # "had been built" and "came and saw" count once.
            if index - last_verb > 2 and (last_verb < 0 or words[index - 1] not in COORDINATORS):
                if not embedded:
                    return True
                embedded -= 1
            last_verb = index
    return False


def _is_verb_at(words: Sequence[str], index: int) -> bool:
    word, previous = words[index], words[index - 1] if index else ""
    if previous in SUBJECTS or word in AUXILIARIES:
        return previous != "to"
    following = words[index + 1] if index + 1 < len(words) else ""
    return is_finite(word, following) and (previous not in _BEFORE_NOUN or previous == "these")


def _is_regular_past(word: str) -> bool:
    return word.endswith("ed") and word not in _NOT_VERBS and "-" not in word
