"""95% intervals and paired tests."""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

import numpy as np

RESAMPLES = 1000
_SEED = 12345
_Z = 1.959964


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Difference(NamedTuple):
    value: float
    low: float
    high: float
    p_value: float


def wilson(successes: int, count: int) -> Estimate:
    share, weight = successes / count, _Z**2 / count
    centre = (share + weight / 2) / (1 + weight)
    half = _Z * math.sqrt(share * (1 - share) / count + weight / count / 4) / (1 + weight)
    return Estimate(share, min(share, max(0.0, centre - half)), max(share, min(1.0, centre + half)))


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the items on which two systems disagree."""
    count = only_first + only_second
    term = tail = 1
    for k in range(min(only_first, only_second)):
        term = term * (count - k) // (k + 1)
        tail += term
    return min(1.0, 2 * tail / 2**count)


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

    def estimate(self) -> Estimate:
        return Estimate(self.value, *_interval(self.samples))

    def minus(self, other: Bootstrap) -> Difference:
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
