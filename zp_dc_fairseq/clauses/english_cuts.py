"""Where an English sentence may be cut without breaking a phrase or parting subject and verb.

A cut needs a sign of its own: punctuation, or a connective that opens a clause. A chunk is the
words between two commas.
"""

from __future__ import annotations

import enum
from typing import Sequence

from zp_dc_fairseq.clauses import english_words as english
from zp_dc_fairseq.text.sentences import LEADING, TRAILING


class Strength(enum.IntEnum):
    FORBIDDEN = 0
    WEAK = 1
    """Worth making only in a long stretch."""
    CONNECTIVE = 2
    COMMA = 3
    CLAUSE = 4
    """A comma and a connective."""
    STOP = 5


_MARKS = ",.;:!?\"'()“”‘’" + LEADING + TRAILING
_CLOSERS = "\"'”’)]" + TRAILING
_DASHES = frozenset(("--", "–", "—"))
_ONLY_ENGLISH = frozenset(
    (
        "the and that which who with from this his she they you it were would because have their "
        "your our when what there been"
    ).split()
)
_ALSO_FOREIGN = frozenset("i a to of is was he we my for at be are has had not but will".split())
_TIME_NOUNS = frozenset(
    "time times day days year years period era age moment case cases occasion point stage".split()
)
_OPENS_CLAUSE = english.COORDINATORS | english.SUBORDINATORS | english.TIME_WORDS | {"that", "in"}
_OPENS_ADJUNCT = english.SUBORDINATORS | english.TIME_WORDS | english.PREPOSITIONS
_OPENS_AFTERTHOUGHT = (_OPENS_ADJUNCT | {"such", "i.e", "e.g"}) - {"of", "by", "to", "from"}
_OBJECTS = frozenset("me him us them it".split())
_MONTHS = frozenset(
    "january february march april may june july august september october november december".split()
)
_DANGLING = english.COORDINATORS | english.SUBORDINATORS | english.RELATIVES | {"that"}
# How far a rule looks, in words, so that time stays linear
_REACH = 40
_NEARBY_CHUNKS = 6


def is_english(words: Sequence[str]) -> bool:
    """Whether these rules apply: one word that only English has is enough, or two common ones."""
    lowered = set(map(str.lower, words))
    return bool(lowered & _ONLY_ENGLISH) or len(lowered & _ALSO_FOREIGN) >= 2


def strengths(words: Sequence[str]) -> list[Strength]:
    """For each word, how good a cut before it would be. `words` are split at white space."""
    bare = [_bare(word) for word in words]
    marks = [_last_mark(word) for word in words]
    starts = [0, *(i + 1 for i, mark in enumerate(marks[:-1]) if mark)]
    ends = [*starts[1:], len(words)]
    chunks = [[word for word in bare[start:end] if word] for start, end in zip(starts, ends)]

    result = [Strength.FORBIDDEN] * len(words)
    for number, (start, end) in enumerate(zip(starts, ends)):
        if number and chunks[number] and chunks[number - 1]:
            if marks[start - 1] == ",":
                place = start - _trailing_adjunct(bare[starts[number - 1] : start], chunks[number])
                result[place] = max(result[place], _at_comma(chunks, number))
            elif marks[start - 1] in ";:" or _opens_clause(chunks[number]):
                result[start] = Strength.STOP
        for index in range(start + 1, end - 1):
            if bare[index] in _OPENS_CLAUSE:
                before = bare[max(start, index - _REACH) : index]
                cut = _at_connective(before, bare[index : min(end, index + _REACH)])
                # "even if", "only when"
                place = index - 1 if before[-1] in ("even", "only", "just", "especially") else index
                result[place] = max(result[place], cut)

    for number in range(1, len(chunks)):
        if marks[starts[number] - 1] not in ";:" and _starts_with_verb(chunks[number]):
            subject = _subject_chunk(chunks, number)
            for index in range(starts[subject] + 1, starts[number] + 1):
                result[index] = Strength.FORBIDDEN
    return result


def _bare(word: str) -> str:
    """Without punctuation, and in lower case unless that would make a name an auxiliary."""
    bare = word.strip(_MARKS)
    return bare if bare in ("May", "Will") else bare.lower()


def _last_mark(word: str) -> str:
    """The comma, colon, semicolon or dash (as "-") that ends the word, if any."""
    if word in _DASHES:
        return "-"
    last = word.rstrip(_CLOSERS)[-1:]
    return last if last in ",;:" else ""


def _at_comma(chunks: list[list[str]], number: int) -> Strength:
    before, after = chunks[number - 1], chunks[number]
    first = after[0]
    ends_adjunct = number > 1 and _is_adjunct(chunks[number - 2])  # "in 1868, however, he"
    if before[-1] in _DANGLING or (_is_filler(before) and not ends_adjunct):
        return Strength.FORBIDDEN  # "and, in 1868, he", "but later, he"
    if first.isdigit() and (before[-1].isdigit() or before[-1].lower() in _MONTHS):
        return Strength.FORBIDDEN
    if first in english.COORDINATORS:
        return _at_coordinator(chunks, number)
    if first in english.SUBORDINATORS:
        return Strength.CLAUSE
    if _opens_relative_clause(after):
        return Strength.COMMA
    rest = _skip_adverbs(after)
    if not rest:  # "it rained, however, we went"
        resumes = any(map(_opens_clause, chunks[number + 1 : number + 2]))
        return Strength.COMMA if resumes and english.has_main_verb(before) else Strength.FORBIDDEN
    if rest[0] in ("of", "to"):
        return Strength.FORBIDDEN
    if _starts_with_verb(after) or english.is_participle(*rest[:2]):
        return Strength.COMMA if len(rest) > 2 else Strength.FORBIDDEN
    if _opens_clause(rest):
        if rest[0] in english.PRONOUNS or not _is_list_item(chunks, number - 1):
            return Strength.COMMA
        return Strength.FORBIDDEN
    if _is_adjunct(before) and english.has_verb(before) and _is_subject(chunks, number):
        return Strength.COMMA
    if rest[0] in _OPENS_AFTERTHOUGHT and _follows_verb(chunks, number):
        return Strength.WEAK
    return Strength.FORBIDDEN


def _trailing_adjunct(before: list[str], after: list[str]) -> int:
    """How many words before a comma belong to the clause after it: "but in this case, it is"."""
    for length in range(3, min(len(before) - 1, 12)):
        if before[-length] in english.COORDINATORS and before[1 - length] in _OPENS_ADJUNCT:
            is_fronted = english.has_verb(before[:-length]) and not _is_adjunct(before)
            opens = after[0] not in _DANGLING and not _is_aside(after) and _opens_clause(after)
            return length if is_fronted and opens else 0
    return 0


def _follows_verb(chunks: list[list[str]], number: int) -> bool:
    """Whether a main clause has had its verb in the chunks just before."""
    earlier = chunks[max(0, number - _NEARBY_CHUNKS) : number]
    return any(english.has_main_verb(chunk) and not _is_aside(chunk) for chunk in earlier)


def _at_coordinator(chunks: list[list[str]], number: int) -> Strength:
    """After a comma. It may join two clauses, two verbs, or the last item to a list."""
    coordinator, *after = chunks[number]
    rest = _skip_adverbs(after)
    if coordinator in ("but", "so", "yet") or not rest or rest[0] in english.PRONOUNS:
        return Strength.CLAUSE
    if _is_further_verb(rest) or rest[0] in english.SUBORDINATORS:
        return Strength.CLAUSE
    if rest[0] in _OPENS_ADJUNCT and _follows_verb(chunks, number):
        return Strength.CLAUSE
    if english.has_main_verb(rest) or _is_subject(chunks, number):
        if number == 1 or not _is_list_item(chunks, number - 1):
            return Strength.CLAUSE
        # "..., and the garden was": after a list, only if the list's clause has had its verb
        if _follows_verb(chunks, number) and (rest[0] in english.DETERMINERS or len(rest) > 8):
            return Strength.COMMA
    elif rest[0] == "that" or english.is_participle(*rest[:2]):
        return Strength.WEAK if _follows_verb(chunks, number) else Strength.FORBIDDEN
    return Strength.FORBIDDEN


def _at_connective(before: list[str], after: list[str]) -> Strength:
    """With no comma. `before` and `after` reach to the chunk's ends; `after[0]` is the word."""
    connective, rest, previous = after[0], after[1:], before[-1]
    if previous in _DANGLING or previous in english.AUXILIARIES or previous in _OPENS_ADJUNCT:
        return Strength.FORBIDDEN
    strength = Strength.FORBIDDEN
    if connective in english.COORDINATORS:
        strength = _at_bare_coordinator(before, connective, _skip_adverbs(rest))
    elif connective in english.SUBORDINATORS:
        is_object = previous in ("ask", "asked", "see", "know", "wonder", "wondering", "check")
        is_relative = connective == "when" and previous in _TIME_NOUNS
        if not (is_object or is_relative or previous == "a" or rest[0] == "of"):
            strength = Strength.CONNECTIVE
    elif connective in english.TIME_WORDS:
        if rest[0] in english.SUBJECTS or (rest[0] in english.PRONOUNS and english.has_verb(rest)):
            is_comparison = connective == "as" and not {"as", "same", "such"}.isdisjoint(before)
            strength = Strength.FORBIDDEN if is_comparison else Strength.CONNECTIVE
    elif connective == "that":
        if previous in english.REPORTING and english.has_verb(rest):
            strength = Strength.WEAK
    elif rest[:2] == ["order", "to"]:
        strength = Strength.WEAK
    return strength if strength and english.has_main_verb(before) else Strength.FORBIDDEN


def _at_bare_coordinator(before: list[str], coordinator: str, rest: list[str]) -> Strength:
    if rest[:1] == ["so"]:  # "and so we"
        rest = rest[1:]
    if len(rest) < 2:
        return Strength.FORBIDDEN
    if rest[0] in english.PRONOUNS and english.has_verb(rest[:4]):
        return Strength.CONNECTIVE
    if coordinator == "so":
        has_subject = rest[0] in english.DETERMINERS and english.has_verb(rest)
        return Strength.CONNECTIVE if has_subject or rest[0] == "that" else Strength.FORBIDDEN
    if coordinator != "or" and _is_further_verb(rest):
        # Not between two verbs that share an object: "built and ran the school"
        shares_object = english.has_verb(before[-1:]) or english.is_participle(before[-1])
        return Strength.FORBIDDEN if shares_object else Strength.WEAK
    if coordinator == "but" and "not" not in before[-8:] and english.has_main_verb(rest):
        return Strength.CONNECTIVE
    if rest[0] in english.SUBORDINATORS or (rest[0] == "that" and "that" in before):
        return Strength.WEAK
    has_subject = rest[0] in english.DETERMINERS and not english.AUXILIARIES.isdisjoint(rest[2:7])
    joins_nouns = not {"between", "both", "that", "when", "if"}.isdisjoint(before[-8:])
    if has_subject and not joins_nouns and english.has_main_verb(rest[:7]):
        return Strength.WEAK
    return Strength.FORBIDDEN


def _subject_chunk(chunks: list[list[str]], verb: int) -> int:
    """The chunk in which the subject of a chunk that starts with its verb begins.

    It is `verb` itself where the verb is one of a row: "he came, saw the city, and left".
    """
    previous = chunks[verb - 1]
    if not _is_aside(previous) and english.has_main_verb(previous) and not _is_adjunct(previous):
        return verb
    number = verb - 1
    while number > max(0, verb - _REACH):
        chunk, earlier = chunks[number], chunks[number - 1]
        if not _is_aside(chunk) and number < verb - 1:
            follows_clause = english.has_verb(earlier) and not _is_aside(earlier)
            if english.has_verb(chunk) or follows_clause or _is_adjunct(earlier):
                break
        number -= 1
    return number


def _is_subject(chunks: list[list[str]], number: int) -> bool:
    """Whether the chunk's verb follows an aside: "the temple, which is old, stands"."""
    return any(map(_starts_with_verb, chunks[number + 2 : number + 4]))


def _starts_with_verb(chunk: list[str]) -> bool:
    rest = _skip_adverbs(chunk)
    return bool(rest) and english.is_finite(*rest[:2])


def _is_further_verb(words: list[str]) -> bool:
    """After "and", a word in -s that has an object is a verb too: "and kills the guard"."""
    has_object = len(words) > 1 and (words[1] in english.DETERMINERS or words[1] in _OBJECTS)
    if has_object and words[0].endswith("s") and words[0] not in _OPENS_ADJUNCT:
        return True
    return english.is_finite(*words[:2])


def _opens_clause(chunk: list[str]) -> bool:
    return english.has_main_verb(chunk) and not _starts_with_verb(chunk)


def _is_aside(chunk: list[str]) -> bool:
    """A relative clause or a participle's phrase."""
    rest = _skip_adverbs(chunk)
    return not rest or _opens_relative_clause(rest) or english.is_participle(*rest[:2])


def _opens_relative_clause(words: list[str]) -> bool:
    """As "which" and "in which" do."""
    if words[0] in english.RELATIVES:
        return True
    return words[0] in english.PREPOSITIONS and not english.RELATIVES.isdisjoint(words[1:3])


def _is_adjunct(chunk: list[str]) -> bool:
    """Whether it says when, where or why, and so is neither a subject nor a main clause."""
    rest = _skip_adverbs(chunk[1:] if chunk and chunk[0] in english.COORDINATORS else chunk)
    return not rest or rest[0] in _OPENS_ADJUNCT or english.is_participle(*rest[:2])


def _is_list_item(chunks: list[list[str]], number: int) -> bool:
    """Whether the chunk is a noun phrase that may belong with the one after it."""
    chunk = chunks[number]
    if english.has_main_verb(chunk) or _is_adjunct(chunk) or _is_aside(chunk):
        return False
    return not (len(chunk) == 1 and chunk[0].isdigit())  # the year of a date


def _is_filler(chunk: list[str]) -> bool:
    return all(word in _DANGLING or english.is_adverb(word) for word in chunk)


def _skip_adverbs(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if not english.is_adverb(word):
            return words[index:]
    return []
