"""Does a system help, against its control? The rule is fixed before any test sentence is read."""

from __future__ import annotations

import enum
import functools
import math
from typing import Mapping, NamedTuple, Sequence

import numpy as np

from zp_dc_fairseq.evaluation.pronoun_f1 import PronounF1, columns_of, micro_f1
from zp_dc_fairseq.evaluation.quality import Quality
from zp_dc_fairseq.evaluation.significance import Bootstrap, Difference
from zp_dc_fairseq.text.script import japanese_share
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS

MIN_SENTENCES = 100
"""With fewer, a bootstrap's interval is too narrow, and chance passes for a change."""


class Measure(NamedTuple):
    """Each is out of 100."""

    title: str
    margin: float
    """A test set whose interval reaches further than this, either way, would miss a real change."""


MEASURES = {
    "bleu": Measure("BLEU", 1.0),
    "chrf": Measure("chrF", 1.0),
    "pronoun_f1": Measure("pronoun F1", 3.0),
}


class Verdict(str, enum.Enum):
    HELPS = "helps"
    NO_CHANGE = "no measurable change"
    HURTS = "hurts"
    TOO_SMALL = "too few sentences to tell"


def rises(change: Difference) -> bool:
    return change.low > 0 and change.p_value < 0.05


def falls(change: Difference) -> bool:
    return change.high < 0 and change.p_value < 0.05


def judge(changes: Mapping[str, Difference], sentences: int) -> Verdict:
    """It hurts if any of the measures falls, and otherwise helps if any rises."""
    if sentences < MIN_SENTENCES:
        return Verdict.TOO_SMALL
    if any(map(falls, changes.values())):
        return Verdict.HURTS
    if any(map(rises, changes.values())):
        return Verdict.HELPS
    if sentences_needed(changes, sentences) > sentences:
        return Verdict.TOO_SMALL
    return Verdict.NO_CHANGE


def sentences_needed(changes: Mapping[str, Difference], sentences: int) -> int:
    """About how many would bring every interval within its measure's margin."""
    widest = max((x.high - x.low) / 2 / MEASURES[name].margin for name, x in changes.items())
    return max(MIN_SENTENCES, math.ceil(sentences * widest**2))


class Scorer:
    """The `MEASURES` on one set of pairs, resampled alike so that any two outputs are paired.

    A pair that comes again is no new evidence, so its copies are drawn together.
    """

    def __init__(self, sources: Sequence[str], references: Sequence[str]) -> None:
        self._sources, self._references = sources, references
        self._quality = Quality(references, [0] * len(sources), japanese_share(references) > 0.5)
        distinct: dict[tuple[str, str], int] = {}
        self._rows = [distinct.setdefault(x, len(distinct)) for x in zip(sources, references)]

    @functools.cached_property
    def _pronouns(self) -> PronounF1:
        return PronounF1(self._sources, self._references)

    def score(self, measure: str, output: Sequence[str]) -> Bootstrap:
        if measure == "pronoun_f1":  # over all sentences, so that a needless pronoun costs
            statistics = self._summed(self._pronouns.statistics(output))
            return Bootstrap(statistics, lambda sums: 100 * micro_f1(sums))
        statistics = self._summed(self._quality.statistics(measure, output))
        return Bootstrap(statistics, self._quality.scorer(measure))

    def f1_by_pronoun(self, output: Sequence[str]) -> dict[str, Bootstrap]:
        """Of each pronoun that the sources omit."""
        statistics = self._summed(self._pronouns.statistics(output))
        own = {pronoun: columns_of(pronoun, statistics) for pronoun in PRONOUNS}
        return {
            pronoun: Bootstrap(columns, micro_f1).in_percent()
            for pronoun, columns in own.items()
            if np.hsplit(columns, 3)[-1].any()
        }

    def _summed(self, statistics: np.ndarray) -> np.ndarray:
        sums = np.zeros((max(self._rows) + 1, statistics.shape[1]))
        np.add.at(sums, self._rows, statistics)
        return sums
