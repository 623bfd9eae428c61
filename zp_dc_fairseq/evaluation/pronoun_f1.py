"""Are omitted pronouns right in the model's real output, and not only in contrastive scores?"""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from zp_dc_fairseq.evaluation.significance import Bootstrap
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS
from zp_dc_fairseq.zero_pronoun.omission import omitted_pronouns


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

    def score(self, hypotheses: Sequence[str]) -> dict[str, Any]:
        """Later outputs are tested against the first."""
        statistics = self.statistics(hypotheses)
        right, written, expected = np.split(statistics[self._rows].sum(axis=0), 3)
        report: dict[str, Any] = {"sentences": len(self)}
        report["by_pronoun"] = {
            pronoun: {
                "count": int(expected[i]),
                "precision": float(right[i] / max(written[i], 1)),
                "recall": float(right[i] / expected[i]),
                "f1": float(2 * right[i] / (written[i] + expected[i])),
            }
            for i, pronoun in enumerate(PRONOUNS)
            if expected[i]
        }
        for name, own in self.resample(statistics).items():
            report[name] = own.estimate()._asdict()
            if self._baseline.setdefault(name, own) is not own:
                report[name]["difference"] = own.minus(self._baseline[name])._asdict()
        return report

    def resample(self, statistics: np.ndarray) -> dict[str, Bootstrap]:
        return {
            "f1": Bootstrap(statistics[self._rows], _micro),
            "macro_f1": Bootstrap(statistics[self._rows], _macro),
            "all_sentences_f1": Bootstrap(statistics, _micro),
        }

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """For each sentence, the pronouns that are right, those written and those expected."""
        found = self._mark(hypotheses)
        return np.hstack([found & self._expected, found, self._expected])

    def _mark(self, translations: Sequence[str]) -> np.ndarray:
        omitted = map(omitted_pronouns, self._sources, translations)
        return np.array([[pronoun in own for pronoun in PRONOUNS] for own in omitted], dtype=bool)


def _micro(sums: np.ndarray) -> float:
    right, written, expected = (part.sum() for part in np.split(sums, 3))
    return float(2 * right / max(written + expected, 1))


def _macro(sums: np.ndarray) -> float:
    right, written, expected = np.split(sums, 3)
    return float((2 * right[expected > 0] / (written + expected)[expected > 0]).mean())
