"""What an English word can be, from LemmInflect's dictionary and the closed classes."""

from __future__ import annotations

import functools
import gzip
import importlib.util
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from zp_dc_fairseq.errors import UserError


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


MODALS = word_set(
    "can can't cannot could couldn't will won't would wouldn't shall should shouldn't must mustn't "
    "might may did didn't had hadn't ought"
)
BE = word_set("am is are was were isn't aren't wasn't weren't ain't")
AUXILIARIES = MODALS | BE | word_set("have has haven't hasn't do does don't doesn't")
DETERMINERS = word_set(
    "a an the this that these those some any no every each all another my your our his her their"
)
PREPOSITIONS = word_set(
    "to for with from of about at on in by without into onto over around behind near beside toward "
    "towards against among between under upon through up down out off away back"
)
CONJUNCTIONS = word_set(
    "and but or so if when because that while since before after until till once unless as than "
    "what where why how who whom which whether though although whenever whatever wherever then"
)
QUESTION_WORDS = word_set("what where why how who whom which when whose")
_ADVERBS = word_set(
    "just also still never always often already even only sometimes now first then almost ever "
    "not so very quite too sure kinda once rather seldom soon maybe perhaps somehow again really"
)
_OTHERS = word_set("i you we they he she it there yes yeah oh ah ok okay hey during don didn")


class Verb(NamedTuple):
    """One reading of a word as a verb."""

    base: str
    form: str
    """`base`, `past`, `participle`, `gerund` or `third`."""


class _Dictionary(NamedTuple):
    verbs: dict[str, list[Verb]]
    third_person: dict[str, str]
    plurals: set[str]
    categories: dict[str, set[str]]


@functools.lru_cache(maxsize=None)
def _dictionary() -> _Dictionary:
    # Importing LemmInflect imports spaCy, and so torch, for seconds. Only its table is read.
    package = importlib.util.find_spec("lemminflect")
    if package is None or package.origin is None:
        raise UserError("Reading English pronouns needs lemminflect: pip install lemminflect")
    path = Path(package.origin).parent / "resources" / "infl_lu.csv.gz"
    dictionary = _Dictionary(defaultdict(list), {}, set(), defaultdict(set))
    with gzip.open(path, "rt", encoding="utf-8") as rows:
        for row in rows:
            base, category, *cells = row.strip().split(",")
            spellings = [cell.split("/") if cell else [] for cell in cells]
            dictionary.categories[category].add(base)
            if category == "noun" and spellings:
                dictionary.plurals.update(word for word in spellings[0] if word != base)
            elif category == "verb" and len(spellings) == 4 and spellings[3]:
                past, participle, gerund, third = spellings
                dictionary.third_person[base] = third[0]
                forms = {"base": [base], "past": past, "participle": participle or past}
                for form, words in {**forms, "gerund": gerund, "third": third}.items():
                    for word in words:
                        dictionary.verbs[word].append(Verb(base, form))
    dictionary.plurals.add("people")
    return dictionary


def verb_readings(word: str) -> list[Verb]:
    """Every verb of which the lower-case `word` is a form; none for a function word."""
    if word in PREPOSITIONS or word in _ADVERBS or word in DETERMINERS or word in CONJUNCTIONS:
        return []
    if word in ("well", "right", "please", "last"):  # next to a pronoun, hardly ever verbs
        return []
    return _dictionary().verbs.get(word, [])


def verb_forms(word: str) -> set[str]:
    return {verb.form for verb in verb_readings(word)}


def verb_base(word: str) -> str:
    """`know` for "knew"; any other word as it is."""
    readings = verb_readings(word)
    inflected = [verb.base for verb in readings if verb.form != "base"]
    return inflected[0] if inflected else word


def third_person(base: str) -> str:
    return _dictionary().third_person[base]


def is_plural(word: str) -> bool:
    return word in _dictionary().plurals


def is_noun(word: str) -> bool:
    return word in _dictionary().categories["noun"] or is_plural(word)


def is_adjective(word: str) -> bool:
    return word in _dictionary().categories["adj"]


def is_adverb(word: str) -> bool:
    """Of the kind that may stand between a subject and its verb."""
    return word in _ADVERBS or (word.endswith("ly") and word in _dictionary().categories["adv"])


def is_known(word: str) -> bool:
    """False for most names."""
    closed = (AUXILIARIES, DETERMINERS, PREPOSITIONS, CONJUNCTIONS, _ADVERBS, _OTHERS)
    classes = (*closed, _dictionary().verbs, *_dictionary().categories.values())
    return is_plural(word) or any(word in words for words in classes)
