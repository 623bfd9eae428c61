"""BLEU, chrF and length ratio by source length, as in the clause paper's Tables 1 and 2."""

from __future__ import annotations

import logging
import math
from typing import Any, Sequence

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from zp_dc_fairseq.errors import require
from zp_dc_fairseq.evaluation.significance import Bootstrap

BUCKETS = {
    "all": (0, math.inf),
    "1-20": (0, 20),
    "21-40": (21, 40),
    "41-60": (41, 60),
    "61+": (61, math.inf),
}


class Quality:
    """The scores are sacrebleu's, from its statistics for each sentence."""

    def __init__(self, references: Sequence[str], lengths: Sequence[int], japanese: bool) -> None:
        if japanese:
            require("ipadic", "BLEU for Japanese", "'sacrebleu[ja]'")
        logging.getLogger("sacrebleu").setLevel(logging.ERROR)
        self._metrics: dict[str, Any] = {
            "bleu": BLEU(tokenize="ja-mecab" if japanese else "13a", references=[references]),
            "chrf": CHRF(references=[references]),
        }
        sizes = np.array(lengths)
        self.rows = {
            name: (low <= sizes) & (sizes <= high) for name, (low, high) in BUCKETS.items()
        }
        self._baseline: dict[tuple[str, str], Bootstrap] = {}

    def signatures(self) -> dict[str, str]:
        return {name: str(metric.get_signature()) for name, metric in self._metrics.items()}

    def score(self, hypotheses: Sequence[str]) -> tuple[dict[str, Any], list[float]]:
        """Figures by bucket, and each sentence's chrF. The first output is the baseline."""
        report: dict[str, Any] = {name: {} for name, rows in self.rows.items() if rows.any()}
        statistics = {name: self.statistics(name, hypotheses) for name in self._metrics}
        for bucket, figures in report.items():
            for name in self._metrics:
                own = Bootstrap(statistics[name][self.rows[bucket]], self.scorer(name))
                figures[name] = own.estimate()._asdict()
                baseline = self._baseline.setdefault((bucket, name), own)
                if baseline is not own:
                    figures[name]["difference"] = own.minus(baseline)._asdict()
            output, reference = statistics["bleu"][self.rows[bucket], :2].sum(axis=0)
            figures["length_ratio"] = float(output / max(reference, 1))
        return report, list(map(self.scorer("chrf"), statistics["chrf"]))

    def statistics(self, name: str, hypotheses: Sequence[str]) -> np.ndarray:
        return np.array(self._metrics[name]._extract_corpus_statistics(hypotheses, None))

    def scorer(self, name: str) -> Any:
        compute = self._metrics[name]._compute_score_from_stats
        return lambda sums: float(compute([int(value) for value in sums]).score)
