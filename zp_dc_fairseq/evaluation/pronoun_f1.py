"""Are omitted pronouns right in the model's real output, and not only in contrastive scores?"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Sequence

import numpy as np

from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.significance import Bootstrap, Score
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS
from zp_dc_fairseq.zero_pronoun.omission import omitted_pronouns


@dataclass(frozen=True)
class PrecisionRecall:
    """For one pronoun, which `count` references have and their sources omit."""

    count: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class PronounScores:
    """One output's figures, each from 0 to 1. `sentences` counts those with an omission."""

    sentences: int
    by_pronoun: dict[str, PrecisionRecall]
    f1: Score
    macro_f1: Score
    all_sentences_f1: Score

    def to_json(self) -> JsonObject:
        return {
            "sentences": self.sentences,
            "by_pronoun": {name: asdict(row) for name, row in self.by_pronoun.items()},
            "f1": self.f1.to_json(),
            "macro_f1": self.macro_f1.to_json(),
            "all_sentences_f1": self.all_sentences_f1.to_json(),
        }


class PronounF1:
    """Over the sentences whose reference has a pronoun that the source omits.

    A pronoun counts once for a sentence, in any of its forms. Writing more pronouns raises that F1,
    so its control is the F1 over all sentences, where a needless one costs precision.
    """

    def __init__(self, sources: Sequence[str], references: Sequence[str]) -> None:
        self._sources = sources
        self._expected = self._mark(references)
        self._rows = self._expected.any(axis=1)
        self._baseline: dict[str, Bootstrap] = {}

    def __len__(self) -> int:
        return int(self._rows.sum())

    def score(self, hypotheses: Sequence[str]) -> PronounScores:
        """Later outputs are tested against the first. There must be an omission to score."""
        statistics = self.statistics(hypotheses)
        right, written, expected = np.split(statistics[self._rows].sum(axis=0), 3)
        by_pronoun = {
            pronoun: PrecisionRecall(
                count=int(expected[i]),
                precision=float(right[i] / max(written[i], 1)),
                recall=float(right[i] / expected[i]),
                f1=float(2 * right[i] / (written[i] + expected[i])),
            )
            for i, pronoun in enumerate(PRONOUNS)
            if expected[i]
        }
        scores = {
            name: resampled.against(self._baseline.setdefault(name, resampled))
            for name, resampled in self.resample(statistics).items()
        }
        return PronounScores(len(self), by_pronoun, **scores)

    def resample(self, statistics: np.ndarray) -> dict[str, Bootstrap]:
        """The three F1 scores, under their names in `PronounScores`."""
        return {
            "f1": Bootstrap(statistics[self._rows], _micro),
            "macro_f1": Bootstrap(statistics[self._rows], _macro),
            "all_sentences_f1": Bootstrap(statistics, _micro),
        }

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """For each sentence, the pronouns that are right, those written and those expected."""
        written = self._mark(hypotheses)
        return np.hstack([written & self._expected, written, self._expected])

    def _mark(self, translations: Sequence[str]) -> np.ndarray:
        omitted = map(omitted_pronouns, self._sources, translations)
        return np.array([[pronoun in row for pronoun in PRONOUNS] for row in omitted], dtype=bool)


def _micro(sums: np.ndarray) -> float:
    right, written, expected = (part.sum() for part in np.split(sums, 3))
    return float(2 * right / max(written + expected, 1))


def _macro(sums: np.ndarray) -> float:
    right, written, expected = np.split(sums, 3)
    return float((2 * right[expected > 0] / (written + expected)[expected > 0]).mean())
