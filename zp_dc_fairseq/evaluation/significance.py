"""95% intervals and paired tests."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from typing import Callable, NamedTuple, Sequence

import numpy as np

from zp_dc_fairseq.errors import require
from zp_dc_fairseq.evaluation.reports import JsonObject

RESAMPLES = 1000
_SEED = 12345
_Z = 1.959964


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


class Difference(NamedTuple):
    """One score minus another, its 95% interval, and the two-sided p-value."""

    value: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Score:
    """An estimate and, unless it is the baseline's, its difference from that."""

    value: float
    low: float
    high: float
    difference: Difference | None = None

    def to_json(self) -> JsonObject:
        fields: JsonObject = {"value": self.value, "low": self.low, "high": self.high}
        if self.difference:
            fields["difference"] = self.difference._asdict()
        return fields


def wilson(successes: int, count: int) -> Estimate:
    """A share with Wilson's interval; `count` is at least 1."""
    # scipy has this only in scipy.stats, which takes most of a second to import.
    share, weight = successes / count, _Z**2 / count
    centre = (share + weight / 2) / (1 + weight)
    half = _Z * math.sqrt(share * (1 - share) / count + weight / count / 4) / (1 + weight)
    return Estimate(share, min(share, max(0.0, centre - half)), max(share, min(1.0, centre + half)))


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the items on which two systems disagree."""
    count = only_first + only_second
    if only_first == only_second:
        return 1.0
    binomial_cdf = require("scipy.special", "A paired test", "scipy").bdtr
    return min(1.0, 2 * float(binomial_cdf(min(only_first, only_second), count, 0.5)))


class Bootstrap:
    """A corpus score over resampled rows of per-sentence statistics.

    The resamples depend only on the number of rows, so two of equal length are paired.
    """

    def __init__(self, statistics: np.ndarray, score: Callable[[np.ndarray], float]) -> None:
        statistics, random = statistics.astype(np.float64), np.random.default_rng(_SEED)
        count, self._statistics = len(statistics), statistics
        self.value = score(statistics.sum(axis=0))
        draws = (random.integers(count, size=count) for _ in range(RESAMPLES))
        self.samples = np.array(
            [score(np.bincount(rows, minlength=count) @ statistics) for rows in draws]
        )

    @staticmethod
    def over_seeds(runs: Sequence[Bootstrap]) -> Bootstrap:
        """The mean of trainings that differ in their seed. Each resample draws the seeds too."""
        mean = copy.copy(runs[0])
        mean.value = float(np.mean([run.value for run in runs]))
        drawn = np.random.default_rng(_SEED).integers(len(runs), size=(len(runs), RESAMPLES))
        samples = np.array([run.samples for run in runs])
        mean.samples = np.take_along_axis(samples, drawn, axis=0).mean(axis=0)
        mean._statistics = np.mean([run._statistics for run in runs], axis=0)
        return mean

    def mean_with(self, other: Bootstrap) -> Bootstrap:
        """The mean of two measures of one output."""
        mean = copy.copy(self)
        mean.value, mean.samples = (
            (self.value + other.value) / 2,
            (self.samples + other.samples) / 2,
        )
        mean._statistics = np.hstack([self._statistics, other._statistics])
        return mean

    def in_percent(self) -> Bootstrap:
        """Of a share."""
        percent = copy.copy(self)
        percent.value, percent.samples = 100 * self.value, 100 * self.samples
        return percent

    def estimate(self) -> Estimate:
        """The score of all rows, with the resamples' percentile interval."""
        return Estimate(self.value, *_interval(self.samples))

    def against(self, baseline: Bootstrap) -> Score:
        """The estimate, tested against `baseline` unless this is it."""
        return Score(*self.estimate(), None if baseline is self else self.minus(baseline))

    def minus(self, other: Bootstrap) -> Difference:
        """Paired: `other` has a row for each of the same sentences."""
        observed, samples = self.value - other.value, self.samples - other.samples
        # From the interval's own percentiles, so that the two agree on skewed resamples too.
        extreme = 2 * int(min((samples <= 0).sum(), (samples >= 0).sum()))
        # No paired test can be surer than this, which resampling a few rows would overlook.
        differing = int((self._statistics != other._statistics).any(axis=1).sum())
        p_value = min(1.0, max((extreme + 1) / (RESAMPLES + 1), 2 * 0.5**differing))
        return Difference(observed, *_interval(samples), p_value)


def _interval(samples: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(samples, [2.5, 97.5])
    return float(low), float(high)
