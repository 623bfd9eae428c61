"""A small synthetic Japanese-English corpus, from a grammar. It proves nothing about quality.

Sentences of one kind have a pronoun that the verb's ending makes likely, as in the zero-pronoun
paper. Those of the other have two clauses, whose order may differ between the languages.
"""

from __future__ import annotations

import random
import re
from pathlib import Path
from typing import NamedTuple

from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item, write_set


class _Verb(NamedTuple):
    base: str
    past: str
    stem: str
    plain_past: str
    objects: dict[str, str]


_FOOD = {"eel": "うなぎ", "bread": "パン", "rice": "ご飯", "fish": "魚", "cake": "ケーキ"}
_PAPERS = {"a book": "本", "a letter": "手紙", "a report": "報告書", "a map": "地図"}
_VERBS = [
    _Verb("eat", "ate", "食べ", "食べた", _FOOD),
    _Verb("cook", "cooked", "作り", "作った", _FOOD),
    _Verb("buy", "bought", "買い", "買った", {**_FOOD, **_PAPERS}),
    _Verb("check", "checked", "調べ", "調べた", _PAPERS),
    _Verb("write", "wrote", "書き", "書いた", _PAPERS),
    _Verb("carry", "carried", "運び", "運んだ", {**_FOOD, **_PAPERS}),
]
_TIMES = {"": "", " today": "今日", " tomorrow": "明日", " tonight": "今夜", " soon": "すぐに"}
_PEOPLE = {
    "teacher": "先生",
    "doctor": "医者",
    "student": "学生",
    "driver": "運転手",
    "child": "子供",
}
_PRONOUNS = {"I": ("私", "僕"), "you": ("あなた", "君"), "we": ("私たち", "我々")}
_ENDINGS = {"I": "たいな。", "you": "ますよね。", "we": "ましょう。"}
_CUED = 0.5
"""How often the ending is the subject's own; otherwise it is any of the three."""
CLAUSE = re.compile(rf"(?:{'|'.join(_PEOPLE.values())})が\w+?を\w+?[ただ]")
"""A clause about a person, in the Japanese."""
_LINKS = [
    ("{0}, but {1}.", "{0}が、{1}。"),
    ("{0} because {1}.", "{1}ので、{0}。"),
    ("{0} when {1}.", "{1}とき、{0}。"),
    ("{0} after {1}.", "{1}後で、{0}。"),
]


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _plan(chance: random.Random, ending: str) -> tuple[str, str]:
    """The Japanese without its subject, and the English without its."""
    verb, time = chance.choice(_VERBS), chance.choice(list(_TIMES))
    thing = chance.choice(list(verb.objects))
    japanese = f"{_TIMES[time]}{verb.objects[thing]}を{verb.stem}{ending}"
    return japanese, f"will {verb.base} {thing}{time}."


def _clause(chance: random.Random) -> tuple[str, str]:
    verb, person = chance.choice(_VERBS), chance.choice(list(_PEOPLE))
    thing = chance.choice(list(verb.objects))
    japanese = f"{_PEOPLE[person]}が{verb.objects[thing]}を{verb.plain_past}"
    return japanese, f"the {person} {verb.past} {thing}"


def _pair(chance: random.Random) -> Pair:
    kind = chance.random()
    if kind < 0.5:
        pronoun = chance.choice(list(_PRONOUNS))
        cue = pronoun if chance.random() < _CUED else chance.choice(list(_PRONOUNS))
        japanese, english = _plan(chance, _ENDINGS[cue])
        subject = chance.choice(_PRONOUNS[pronoun])
        return Pair(f"{subject}は{japanese}", _capital(f"{pronoun} {english}"))
    first, second = _clause(chance), _clause(chance)
    english, japanese = ("{0}.", "{0}。") if kind < 0.7 else chance.choice(_LINKS)
    return Pair(japanese.format(first[0], second[0]), _capital(english.format(first[1], second[1])))


def pairs(count: int, seed: int) -> list[Pair]:
    chance = random.Random(seed)
    return [_pair(chance) for _ in range(count)]


def contrastive_items(count: int, seed: int) -> list[Item]:
    """Sentences whose subject is left out, as none is in the corpus."""
    chance, items = random.Random(seed), []
    for number in range(count):
        pronoun = list(_PRONOUNS)[number % len(_PRONOUNS)]
        japanese, english = _plan(chance, _ENDINGS[pronoun])
        variants = {p: _capital(f"{p} {english}") for p in _PRONOUNS}
        items.append(Item(japanese, variants.pop(pronoun), list(variants.values()), (), pronoun))
    return items


def write_sample(folder: Path, train: int = 3000, held_out: int = 60) -> None:
    """Write `train`, `valid` and `test` as file pairs, and `contrastive.jsonl`."""
    folder.mkdir(parents=True, exist_ok=True)
    splits = {"valid": pairs(held_out, 2), "test": pairs(held_out, 3)}
    unseen = {*splits["valid"], *splits["test"]}
    splits["train"] = [pair for pair in pairs(2 * train, 1) if pair not in unseen][:train]
    for name, split in splits.items():
        for side, lang in enumerate(("ja", "en")):
            text = "".join(f"{pair[side]}\n" for pair in split)
            (folder / f"{name}.{lang}").write_text(text, encoding="utf-8")
    write_set(folder / "contrastive.jsonl", contrastive_items(150, 4))
