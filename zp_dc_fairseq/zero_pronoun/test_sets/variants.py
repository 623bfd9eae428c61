"""Put another pronoun in the place of one, and keep the English grammatical.

There is no parser here. Where the words around a pronoun do not settle its case or its verb, the
variant is given up: a set can do with fewer candidates, but not with broken ones.
"""

from __future__ import annotations

import re
from typing import Sequence

from zp_dc_fairseq.zero_pronoun import english_words as lexicon
from zp_dc_fairseq.zero_pronoun.english import (
    OBJECT,
    PRONOUNS,
    STOPS,
    SUBJECT,
    English,
    Mention,
    pronoun_of,
)
from zp_dc_fairseq.zero_pronoun.english_words import word_set


class _Unsure(Exception):
    pass


# Each row: with I, with he or she, with the rest.
_AGREEING = [
    ("am", "is", "are"),
    ("'m", "'s", "'re"),
    ("was", "was", "were"),
    ("wasn't", "wasn't", "weren't"),
    ("aren't", "isn't", "aren't"),
    ("have", "has", "have"),
    ("haven't", "hasn't", "haven't"),
    ("do", "does", "do"),
    ("don't", "doesn't", "don't"),
]
_ROW = {form: row for row in _AGREEING for form in row}
_PERFECT = ("'ve", "'s", "'ve")
_COLUMN = {"I": 0, "he": 1, "she": 1, "you": 2, "we": 2, "they": 2}
_COPULAS = lexicon.BE | word_set("'m 're 's be been being become became")
_COORDINATORS = word_set("and but or so then ,")
_NEEDS_PLURAL = re.compile(
    r"\b(together|each other|one another|both|(of|between|among) (us|them))\b"
)
# Wording that no other pronoun could keep
_FIXED = re.compile(
    r"\b(yourselves|gotta|wanna|ain't|shall|(may|might) (i|we)|(?P<twice>\w+) (?P=twice)"
    r"|(we|you|they|us|them)( '\w+|'\w+| are| were)? (all|guys|two|three|each|folks|people|both)"
    r"|(all|any|one|some|each|none|both|most|many|either|two|three) of (us|you|them)"
    r"|(and|or) (i|me) (are|were|both)|(i|you|we|he|she|they) (and|or)|(i|you|we|they) better)\b"
)


def replace_pronoun(english: English, mentions: Sequence[Mention], new: str) -> str | None:
    """The line with `new` for each of `mentions`, which share a pronoun, and their verbs to match.

    No other pronoun changes. None if the result might not be grammatical.
    """
    changes: dict[int, str] = {}
    try:
        for mention in mentions:
            _check_fit(english, mention, new)
            changes[mention.position] = getattr(PRONOUNS[new], mention.case)
            if mention.role == SUBJECT:
                _agree(english, mention, new, changes)
    except _Unsure:
        return None
    text = english.text
    for i in sorted(changes, reverse=True):
        token, word = english.tokens[i], changes[i]
        opens = english.at(i - 1) in (*STOPS, '"', "“", "…", "「", "(")
        if token[0][0].isupper() and (opens or pronoun_of(token[0]) != "I"):
            word = word[0].upper() + word[1:]
        if token[0].isupper() and len(token[0]) > 1:
            word = word.upper()
        if "’" in english.text:
            word = word.replace("'", "’")
        text = text[: token.start()] + word + text[token.end() :]
    return text


def _check_fit(english: English, mention: Mention, new: str) -> None:
    sentence = " ".join(english.at(i) for i in english.sentence_around(mention.position))
    if not mention.certain or _FIXED.search(sentence):
        raise _Unsure
    if _NEEDS_PLURAL.search(sentence) and new in ("I", "he", "she") and mention.pronoun != "I":
        raise _Unsure
    if any(_overlap(new, other) for other in _co_arguments(english, mention)):
        raise _Unsure


def _overlap(first: str, second: str) -> bool:
    """Whether one clause cannot have both: "you call you", "we call me". Two hes may differ."""
    return {first, second} <= {"I", "we"} or first == second == "you"


def _co_arguments(english: English, mention: Mention) -> list[str]:
    """The objects of a subject, or the subject of an object: "you" in an order."""
    sentence = english.sentence_around(mention.position)
    others = [m for m in english.mentions if m.position in sentence and m is not mention]
    if mention.role == SUBJECT:
        objects = []
        for other in (m for m in others if m.position > mention.position):
            if other.role == SUBJECT:
                break
            if other.case == "object":
                objects.append(other.pronoun)
        return objects
    if mention.case == "object":
        earlier = [
            m for m in others if m.position < mention.position and m.role in (SUBJECT, OBJECT)
        ]
        before = english.words[sentence.start : mention.position]
        if "let's" in before:
            return ["we"]
        is_order = "please" in before or any(
            english.at(i - 1) in (*STOPS, ",", "don't", "just", "so", "then")
            and "base" in lexicon.verb_forms(english.at(i))
            for i in range(sentence.start, mention.position)
        )
        return [m.pronoun for m in earlier[-2:]] + (["you"] if is_order else [])
    return []


def _agree(english: English, subject: Mention, new: str, changes: dict[int, str]) -> None:
    i = subject.position
    clitic = english.at(i)[len(subject.pronoun) :]
    if clitic:
        place = i
    elif _is_inverted(english, subject):
        place = i - 1
    else:
        place = english.after_adverbs(i + 1)
    verb = clitic or english.at(place)
    rest = english.after_adverbs(max(place, i) + 1)
    form = _inflect(verb, english.at(rest), subject.pronoun, new)
    if form == "aren't" and new == "I" and place > i:
        form = "am not"
    if clitic:
        changes[i] += form
    elif form != verb:
        changes[place] = form
    _check_predicate(english, subject, new, verb, rest, inverted=place < i)


def _is_inverted(english: English, subject: Mention) -> bool:
    i = subject.position
    if not english.follows_auxiliary(i):
        return False
    following = english.at(english.after_adverbs(i + 1))
    auxiliary, column = english.at(i - 1), _COLUMN[subject.pronoun]
    if auxiliary in ("is", "was") and auxiliary != _ROW[auxiliary][column]:
        return False  # "The thing is we forgot."
    if english.at(english.sentence_around(i).stop) != "?" or following in lexicon.MODALS:
        raise _Unsure
    return True


def _inflect(verb: str, following: str, old: str, new: str) -> str:
    """The form that `verb`, which agrees with `old`, takes with `new`."""
    column = _COLUMN[new]
    if verb in ("'ll", "'d") or verb in lexicon.MODALS:
        return verb
    if verb == "'ve" or (verb == "'s" and following in ("been", "got")):
        if "participle" not in lexicon.verb_forms(following) and following not in ("been", "got"):
            raise _Unsure  # "I've no idea"
        return _PERFECT[column]
    if verb == "'s" and "participle" in lexicon.verb_forms(following) and column != 1:
        raise _Unsure  # is, or has
    if verb in _ROW:
        return _ROW[verb][column]
    forms = {reading.form: reading.base for reading in lexicon.verb_readings(verb)}
    present = "third" if _COLUMN[old] == 1 else "base"
    if present not in forms:
        if "past" not in forms:
            raise _Unsure
        return verb
    if (column == 1) == (_COLUMN[old] == 1):
        return verb
    if "past" in forms and verb not in ("found", "saw", "fell", "felt", "bore", "lay"):
        raise _Unsure  # "read" and "put" may be either tense
    if "past" in forms:
        return verb
    return lexicon.third_person(forms[present]) if column == 1 else forms[present]


def _check_predicate(
    english: English, subject: Mention, new: str, verb: str, rest: int, inverted: bool
) -> None:
    """Give up on "We are a student", and on a second verb that would have to agree too."""
    old = subject.pronoun
    # After one of these, a second verb is an infinitive.
    is_governed = verb in ("'ll", "'d", *lexicon.MODALS) or (inverted and verb not in lexicon.BE)
    for i in range(rest - 1, english.sentence_around(subject.position).stop):
        if any(
            m.position == i and m.role == SUBJECT and m is not subject for m in english.mentions
        ):
            break
        word = verb if i == rest - 1 else english.at(i)
        following = english.after_adverbs(i + 1)
        second = english.at(following)
        is_subjects_copula = word in _COPULAS and (i == rest - 1 or word not in lexicon.BE)
        if is_subjects_copula and _is_noun_phrase(english, following):
            raise _Unsure
        if word == "as" and second in ("a", "an") and _is_plural(old) != _is_plural(new):
            raise _Unsure
        if word == "to" and "base" in lexicon.verb_forms(second):
            is_governed = True
        if word not in _COORDINATORS or _is_tag(english, following):
            continue
        if second in lexicon.BE or (second in _ROW and not is_governed):
            if second not in _ROW or _ROW[second][_COLUMN[new]] != second:
                raise _Unsure
        elif not is_governed and (_COLUMN[old] == 1) != (_COLUMN[new] == 1):
            present = "third" if _COLUMN[old] == 1 else "base"
            if present in lexicon.verb_forms(second) and second not in ("please", "right", "thank"):
                raise _Unsure


def _is_tag(english: English, i: int) -> bool:
    """Whether the word at `i` is the auxiliary of a question with its own subject."""
    return english.at(i) in lexicon.AUXILIARIES and english.at(i + 1) in map(str.lower, PRONOUNS)


def _is_plural(pronoun: str) -> bool:
    return pronoun in ("we", "they")


def _is_noun_phrase(english: English, i: int) -> bool:
    word = english.at(i)
    if word == "a" and english.at(i + 1) in ("bit", "little", "lot"):
        return False
    if word in lexicon.DETERMINERS or word in ("one", "such") or english.is_name(i):
        return word != "all"
    if word.isalpha() and not lexicon.is_known(word) and not word.endswith(("ed", "ing")):
        return True  # a name in lower case
    is_modifier = lexicon.is_adjective(word) and lexicon.is_plural(english.at(i + 1))
    return is_modifier or lexicon.is_plural(word)
