"""What comes out of the pipeline."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, Sequence, TypeVar

from zp_dc_fairseq.clauses.merging.base import Merged
from zp_dc_fairseq.decoding.decoder import BLANK
from zp_dc_fairseq.decoding.engine import Hypothesis
from zp_dc_fairseq.text.items import without_items
from zp_dc_fairseq.text.numbers import missing_numbers
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.zero_pronoun.resolver.utterance import RestoredPronoun

_T = TypeVar("_T")


class Decoded(NamedTuple):
    """What the model made of one sentence."""

    request: Request
    """As the model read it, with any pronoun written in."""
    hypotheses: Sequence[Merged] = (Merged(BLANK, "copied"),)
    refusal: str | None = None
    pronouns: Sequence[RestoredPronoun] = ()


@dataclass(frozen=True)
class Alternative:
    """One of a line's n best translations."""

    text: str
    score: float
    """The natural-log probability, over the length to the power of `lenpen`."""
    hypothesis: Hypothesis = field(repr=False)
    """Its ids and their scores."""


@dataclass(frozen=True)
class Clause:
    """A segment of the source, in the user's own characters, and model 1's draft of it."""

    text: str
    draft: str
    omitted: bool
    """Whether the translation seems to leave it out."""
    repeated: bool


@dataclass(frozen=True)
class Sentence:
    """A sentence of a line, with its best translation."""

    source: str
    text: str
    score: float
    route: str
    """What translated it: `model` with no division, `model1` alone, the merge, or `copied`."""
    clauses: Sequence[Clause] = ()
    pronouns: Sequence[RestoredPronoun] = ()
    """The subjects that it was given, where the plain translation had another or none."""


@dataclass(frozen=True)
class Result:
    """A line's translation. That of a blank or a refused line is empty."""

    source: str
    alternatives: Sequence[Alternative]
    """The n best, the best first. There may be fewer than were asked for."""
    sentences: Sequence[Sentence] = ()
    refusal: str | None = None
    """Why the line was not translated."""
    speaker: str | None = None

    @property
    def text(self) -> str:
        return self.alternatives[0].text

    @property
    def score(self) -> float:
        return self.alternatives[0].score

    @property
    def clauses(self) -> list[Clause]:
        """Those of all its sentences."""
        return [clause for sentence in self.sentences for clause in sentence.clauses]

    @property
    def pronouns(self) -> list[RestoredPronoun]:
        """Those restored in all its sentences, each with its `role` and `confidence`."""
        return [pronoun for sentence in self.sentences for pronoun in sentence.pronouns]

    @property
    def missing_numbers(self) -> list[str]:
        """The numbers of each sentence that its translation lacks."""
        return [
            number
            for one in self.sentences
            for number in missing_numbers(without_items(one.source), one.text)
        ]


def nth_or_last(ranked: Sequence[_T], rank: int) -> _T:
    return ranked[min(rank, len(ranked) - 1)]
