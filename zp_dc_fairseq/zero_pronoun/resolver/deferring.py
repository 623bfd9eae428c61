"""The resolver defers to the translator: both have a say in which translation is kept.

A subject is a pronoun, or None for a sentence that omits none.
"""

from __future__ import annotations

import math
from typing import Mapping, NamedTuple, Optional, Sequence

from zp_dc_fairseq.zero_pronoun.english import PRONOUNS, SUBJECT
from zp_dc_fairseq.zero_pronoun.omission import find_omissions

Probabilities = Mapping[Optional[str], float]
"""Of each subject."""

_TRANSLATOR_WEIGHT = 0.2
_LEAST_PROBABILITY = 1e-6


class Candidate(NamedTuple):
    """A translation, judged under the source as the user wrote it."""

    subject: str | None
    """The one that it has, and the source omits."""
    log_probability: float
    """The translator's, of all its tokens."""
    length: int
    """In tokens, with the end of the sentence."""


def omitted_subject(japanese: str, english: str) -> str | None:
    """The first, as in the resolver's training."""
    return next((x.pronoun for x in find_omissions(japanese, english) if x.role == SUBJECT), None)


def subject_to_try(
    probabilities: Probabilities, plain: str | None, min_confidence: float
) -> str | None:
    """The pronoun that is worth a second translation, where the `plain` one has another."""
    pronoun = max(PRONOUNS, key=lambda x: probabilities[x])
    return pronoun if pronoun != plain and probabilities[pronoun] >= min_confidence else None


def choose(probabilities: Probabilities, candidates: Sequence[Candidate]) -> int:
    """The index of the translation to keep.

    The first candidate is the plain translation. The plain search's others follow, and then any
    translation of the restored source. The translator has chosen among those with one subject
    already, so another takes the first's place only for its subject.
    """
    plain = candidates[0]

    def merit(index: int) -> float:
        one = candidates[index]
        if index and one.subject == plain.subject:
            return -math.inf
        fluency = one.log_probability / one.length * plain.length
        belief = math.log(max(probabilities[one.subject], _LEAST_PROBABILITY))
        return _TRANSLATOR_WEIGHT * fluency + belief

    return max(range(len(candidates)), key=merit)
