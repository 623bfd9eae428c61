"""Notice a corpus whose sides have slipped by a few lines, from the lengths of its sentences."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora.pairs import Pair

_BLOCK, _MAX_SHIFT = 50, 5
# Translations correlate at about 0.8, and neighbours seldom above 0.4.
_CORRELATED, _CLEARLY_BETTER = 0.65, 0.4


def check_in_line(name: str, pairs: Sequence[Pair]) -> None:
    """Refuse a stretch in which each source goes with a neighbour's translation, not its own."""
    sources = np.log1p([len(pair.source) for pair in pairs])
    targets = np.log1p([len(pair.target) for pair in pairs])
    for start in range(_MAX_SHIFT, len(pairs) - _BLOCK - _MAX_SHIFT + 1, _BLOCK):
        block = sources[start : start + _BLOCK]
        correlations = {
            shift: _correlation(block, targets[start + shift : start + shift + _BLOCK])
            for shift in range(-_MAX_SHIFT, _MAX_SHIFT + 1)
        }
        shift = max(correlations, key=correlations.__getitem__)
        if correlations[shift] > max(_CORRELATED, correlations[0] + _CLEARLY_BETTER):
            raise UserError(
                f"{name}: near pair {start + _BLOCK // 2:,}, each source goes with the translation "
                f"{abs(shift)} line(s) {'below' if shift > 0 else 'above'} its own. Find the line "
                "that one side lacks, there or earlier."
            )


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    if not np.ptp(first) or not np.ptp(second):
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])
