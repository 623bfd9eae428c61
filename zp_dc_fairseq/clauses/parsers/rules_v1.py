"""Version 1 of the `rules` parser: clauses from connectives and punctuation alone.

Stored models were trained on its segments, so its results must never change.
"""

from __future__ import annotations

import re
from typing import Sequence

from zp_dc_fairseq.clauses.parsers.base import EnglishParser, Parse
from zp_dc_fairseq.clauses.trees import Clauses

_TOKEN = re.compile(r"\w+(?:[-'’.,]\w+)*|\S")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AUXILIARIES = _words(
    "is are was were am has have had do does did will would can could may might must shall should"
)
_PRONOUNS = _words("i he she we they")
_OBJECTS_TOO = _words("it you there this these")
_DETERMINERS = _words("the a an my your his her its our their this these those some no")
_COORDINATORS = _words("and but or so yet")
_SUBORDINATORS = _words("because although though while whereas when if unless whether where")
_PREPOSITIONS_TOO = _words("that since after before until as once")
_RELATIVES = _words("which who whom")
_REPORTING = _words(
    "think thinks thought say says said believe believes believed know knows knew hope hopes "
    "hear heard suppose guess wish"
)
_PAST = _words(
    "became began came went took made gave got left ran saw sat stood told wrote built won lost "
    "fell held kept met read ate bought"
)
_NO_SUBJECT = _words(", ; : . and or but that which who to")


class RuleParserV1(EnglishParser):
    def identity(self) -> object:
        return ["rules", 1]

    def parse_sentences(self, sentences: Sequence[str]) -> list[Parse]:
        return [Parse(find_clauses(sentence)) for sentence in sentences]


def find_clauses(text: str) -> Clauses:
    """The clauses of a text that is not blank, in order. None holds another."""
    tokens = list(_TOKEN.finditer(text))
    words = [token[0].lower() for token in tokens]
    # Each boundary: where the clause before it ends and where the next begins, in words.
    boundaries = [(0, 0)]
    awaits_comma = False
    for i, word in enumerate(words[:-1]):
        after_comma = i > 0 and words[i - 1] == ","
        starts = _starts_clause(words, i + 1)
        if word in _COORDINATORS:
            if i > 0 and starts and (after_comma or _has_verb(words[max(0, i - 12) : i])):
                boundaries.append((i - after_comma, i + 1))
        elif word in _SUBORDINATORS or (word in _PREPOSITIONS_TOO and starts):
            if words[i + 1] != "of":
                awaits_comma = i == boundaries[-1][1]
                boundaries.append((i + 1, i + 1))
        elif (word in _RELATIVES and i > 0) or (word in _REPORTING and starts):
            boundaries.append((i + 1, i + 1))
        elif word == ";" or (word == "," and awaits_comma):
            boundaries.append((i, i + 1))
            awaits_comma = False
        elif word in ".!?" and len(words[i - 1]) > 3 and tokens[i + 1][0][0].isupper():
            boundaries.append((i + 1, i + 1))
    end = len(words)
    # Only the main clause holds the full stop.
    while len(boundaries) > 1 and end > boundaries[-1][1] and words[end - 1] in ".!?":
        end -= 1
    ends = [stop for stop, _ in boundaries[1:]] + [end]
    spans = zip((start for _, start in boundaries), ends)
    return [(tokens[i].start(), tokens[j - 1].end()) for i, j in spans if i < j]


def _starts_clause(words: list[str], i: int) -> bool:
    """Whether a subject and its verb seem to begin at word `i`."""
    first, rest = re.split("['’]", words[i] + "'")[0], words[i + 1 : i + 7]
    if first in _PRONOUNS:
        return bool(rest) and rest[0].isalpha()
    if first in _OBJECTS_TOO and first != words[i]:  # it's
        return True
    if first in _NO_SUBJECT or _has_verb([first]) or not first.isalnum():
        return False
    for word in rest[: 6 if first in _DETERMINERS else 2]:
        if word in _NO_SUBJECT:
            break
        if _has_verb([word]):
            return True
    return False


def _has_verb(words: Sequence[str]) -> bool:
    return any(
        word in _AUXILIARIES or word in _PAST or word in _REPORTING or word.endswith(("ed", "n't"))
        for word in words
    )
