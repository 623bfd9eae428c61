"""English personal pronouns, and the set phrases in which they refer to no one in particular."""

from __future__ import annotations

import re
from typing import NamedTuple


class Forms(NamedTuple):
    subject: str
    object: str
    determiner: str
    possessive: str
    reflexive: str


PRONOUNS = {
    forms.subject: forms
    for forms in (
        Forms("I", "me", "my", "mine", "myself"),
        Forms("you", "you", "your", "yours", "yourself"),
        Forms("we", "us", "our", "ours", "ourselves"),
        Forms("they", "them", "their", "theirs", "themselves"),
        Forms("he", "him", "his", "his", "himself"),
        Forms("she", "her", "her", "hers", "herself"),
    )
}
"""`it` is left out: most of its uses are dummies, and the rest are not people."""

_OWNER = {form.lower(): name for name, forms in PRONOUNS.items() for form in forms}
_OWNER["yourselves"] = "you"

WORD = re.compile(r"[A-Za-z0-9]+(?:['’-][A-Za-z0-9]+)*|[^\sA-Za-z0-9]")

_IDIOM_PATTERNS = (
    r"thank(s| you)( to you)?( (so|very) much)?( for (your|having|letting)( \w+)?)?",
    r"you('re| are) (\w+ )?(welcome|right|kidding)|you never know|i apologi[sz]e",
    r"you (know|see|bet)(?= ?[,.?!]|$)|you know what|as you (know|can see)",
    r"(^|(?<=[,.!] ))(i'll )?(see|talk to|catch) you",
    r"(meet|see|hear from|meeting) you(?= ?[,.!]|$| too| again)",
    r"(here|there) (you|we) (are|go)|(how|what) about you",
    r"how (are|do|have) you( do| doing| been)?(?= ?[,.?]| today|$)",
    r"if you (like|will|don't mind|ask me)|if i (were|was) you",
    r"(^|(?<=[,.!] ))i mean",
    r"i (see|mean|know|bet|got it|get it)(?= ?[,.?!]|$)",
    r"i('m| am) (so |very |really |terribly )?(sorry|afraid)",
    r"i beg your pardon|(excuse|pardon) (me|us)|let me (see|think)|believe me|they say",
    r"my (god|goodness|pleasure|bad)|oh my|bless you|mind you",
    r"hope you have an? \w+ \w+|(may|can) (i|we) help you",
)
_IDIOMS = re.compile(rf"\b({'|'.join(_IDIOM_PATTERNS)})\b")


def normalise(word: str) -> str:
    return word.lower().replace("’", "'")


def pronoun_of(word: str) -> str | None:
    """`I` for "my" or "I'll"; None for any other word, "US" among them."""
    return None if word == "US" else _OWNER.get(normalise(word).split("'")[0])


def idiom_spans(sentence: str) -> list[tuple[int, int]]:
    plain = "".join(normalise(char)[0] for char in sentence)
    return [found.span() for found in _IDIOMS.finditer(plain)]


def pronouns_in(sentence: str) -> set[str]:
    """The pronouns that it uses, in any form, outside set phrases."""
    fixed = {i for start, end in idiom_spans(sentence) for i in range(start, end)}
    found = (pronoun_of(m[0]) for m in WORD.finditer(sentence) if m.start() not in fixed)
    return set(filter(None, found))


def replacement_in(correct: str, variant: str, pronoun: str) -> str | None:
    """The pronoun that `variant` has where `correct` has `pronoun`."""
    ours, theirs = ([*filter(None, map(pronoun_of, WORD.findall(s)))] for s in (correct, variant))
    changes = [(old, new) for old, new in zip(ours, theirs) if old != new]
    wanted = [new for old, new in changes if old == pronoun_of(pronoun)]
    return next(iter(wanted + [new for _, new in changes]), None)
