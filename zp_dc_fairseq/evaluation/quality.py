"""BLEU, chrF and length ratio by source length, as in the clause paper's Tables 1 and 2."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable, Sequence

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from zp_dc_fairseq.errors import require
from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.significance import Bootstrap, Score
from zp_dc_fairseq.text.lines import chunks

_CHUNK = 500
BUCKETS = {
    "all": (0, math.inf),
    "1-20": (0, 20),
    "21-40": (21, 40),
    "41-60": (41, 60),
    "61+": (61, math.inf),
}


@dataclass(frozen=True)
class BucketScores:
    """One output on the sentences of one range of lengths. BLEU and chrF are out of 100."""

    bleu: Score
    chrf: Score
    length_ratio: float

    def to_json(self) -> JsonObject:
        return {
            "bleu": self.bleu.to_json(),
            "chrf": self.chrf.to_json(),
            "length_ratio": self.length_ratio,
        }


class Quality:
    """The scores are sacrebleu's, from its statistics for each sentence.

    It has no public way to those, so `statistics` and `scorer` each call a private method.
    """

    def __init__(self, references: Sequence[str], lengths: Sequence[int], japanese: bool) -> None:
        """`lengths` are the sources'. `japanese` is whether the references are."""
        if japanese:
            require("ipadic", "BLEU for Japanese", "'sacrebleu[ja]'")
        self._references = references
        bleu = BLEU(tokenize="ja-mecab" if japanese else "13a")
        self._metrics = {"bleu": bleu, "chrf": CHRF()}
        sizes = np.array(lengths)
        self.rows = {
            name: (low <= sizes) & (sizes <= high) for name, (low, high) in BUCKETS.items()
        }
        self._baseline: dict[tuple[str, str], Bootstrap] = {}

    def signatures(self) -> dict[str, str]:
        """sacrebleu's description of each metric's settings, once an output has been scored."""
        return {name: str(metric.get_signature()) for name, metric in self._metrics.items()}

    def score(self, hypotheses: Sequence[str]) -> tuple[dict[str, BucketScores], list[float]]:
        """Each filled bucket's scores, and each sentence's chrF.

        The first output that is scored is the baseline of the later ones.
        """
        bleu, chrf = self.statistics("bleu", hypotheses), self.statistics("chrf", hypotheses)
        buckets = {}
        for bucket, rows in self.rows.items():
            if rows.any():
                buckets[bucket] = BucketScores(
                    self._resampled(bucket, "bleu", bleu[rows]),
                    self._resampled(bucket, "chrf", chrf[rows]),
                    length_ratio(bleu[rows].sum(axis=0)),
                )
        return buckets, list(map(self.scorer("chrf"), chrf))

    def statistics(self, metric: str, hypotheses: Sequence[str]) -> np.ndarray:
        """A row of counts for each sentence. BLEU's begin with its length and its reference's."""
        measure = self._metrics[metric]
        rows: list[np.ndarray] = []
        # A few at a time, since sacrebleu's n-grams of one reference take 20 KB.
        for ours, theirs in zip(chunks(hypotheses, _CHUNK), chunks(self._references, _CHUNK)):
            measure._force = metric != "bleu" or bool(rows)  # one warning of tokenised text will do
            rows.append(np.array(measure._extract_corpus_statistics(ours, [theirs])))
        return np.concatenate(rows)

    def scorer(self, metric: str) -> Callable[[np.ndarray], float]:
        """The function from a sum of rows of `statistics` to the score."""
        compute = self._metrics[metric]._compute_score_from_stats
        return lambda sums: float(compute([int(value) for value in sums]).score)

    def _resampled(self, bucket: str, metric: str, statistics: np.ndarray) -> Score:
        resampled = Bootstrap(statistics, self.scorer(metric))
        return resampled.against(self._baseline.setdefault((bucket, metric), resampled))


def length_ratio(sums: np.ndarray) -> float:
    """The output's length over the reference's, from a sum of rows of BLEU's statistics."""
    return float(sums[0] / max(sums[1], 1))
