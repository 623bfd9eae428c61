"""Speakers whom the user knows: a shop is "we" and its customer "I", which no model can tell."""

from __future__ import annotations

from typing import Iterable

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS
from zp_dc_fairseq.zero_pronoun.resolver.deferring import Probabilities
from zp_dc_fairseq.zero_pronoun.resolver.writing import sentences_of

OWN_SIDE = ("I", "we")
# The speaker's other pronoun keeps this share, so it stays where the model clearly prefers it.
_OTHER_SHARE = 0.1


def split_speaker(line: str) -> tuple[str | None, str]:
    """The speaker and the text. A line with no tab has no speaker."""
    speaker, tab, text = line.partition("\t")
    return (speaker, text) if tab else (None, line)


def speaker_key(name: str | None) -> str:
    """Names are the same in any letter case."""
    return (name or "").strip().casefold()


def parse_speaker_pronouns(settings: Iterable[str], spelling: str) -> dict[str, str]:
    """Each `NAME=we` or `NAME=I`, by `speaker_key`. `spelling` is the setting's, for messages."""
    known = {pronoun.lower(): pronoun for pronoun in OWN_SIDE}
    pronouns = {}
    for setting in settings:
        name, _, pronoun = map(speaker_key, setting.rpartition("="))
        if not name or pronoun not in known:
            raise UserError(f"{spelling} has {setting!r}; give a speaker's name with I or we.")
        pronouns[name] = known[pronoun]
    return pronouns


def may_speak_for_side(text: str) -> bool:
    """Whether a speaker's pronoun could be its subject. A shop's clerk still says "I am Tanaka"."""
    return any(one.has_room() and not one.says_who() for one in sentences_of(text))


def introduces(text: str) -> bool:
    return any(one.says_who() for one in sentences_of(text))


def for_speaker(probabilities: Probabilities, pronoun: str) -> Probabilities:
    """What was likely for I and for we together is now likely for the speaker's `pronoun`."""
    own_side = sum(probabilities[x] for x in OWN_SIDE)
    shares = {x: 1 - _OTHER_SHARE if x == pronoun else _OTHER_SHARE for x in OWN_SIDE}
    return {x: own_side * shares[x] if x in shares else p for x, p in probabilities.items()}


def certain(subject: str) -> Probabilities:
    """Where no resolver has a say, the plain translation's subject says which side is meant."""
    return {x: float(x == subject) for x in (None, *PRONOUNS)}
