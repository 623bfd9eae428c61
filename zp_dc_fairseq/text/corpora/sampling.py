"""Judge a corpus of any size by a sample of bounded size."""

from __future__ import annotations

import itertools
from typing import Callable, Iterable, TypeVar

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import chunks

SAMPLE_SIZE = 1000
_RUN = 20

Item = TypeVar("Item")
Verdict = TypeVar("Verdict")


def judge(read: Callable[[], Iterable[Item]], verdict: Callable[[list[Item]], Verdict]) -> Verdict:
    """The `verdict` on the first items; if it refuses those, on runs from all over the corpus.

    A sorted web corpus begins with thousands of lines of numbers and symbols.
    """
    head = list(itertools.islice(read(), SAMPLE_SIZE))
    try:
        return verdict(head)
    except UserError:
        if len(head) < SAMPLE_SIZE:
            raise
    return verdict(_spread(read()))


def _spread(items: Iterable[Item]) -> list[Item]:
    runs: list[list[Item]] = []
    stride = 1
    for place, run in enumerate(chunks(items, _RUN)):
        if place % stride == 0:
            runs.append(run)
        if len(runs) * _RUN >= 2 * SAMPLE_SIZE:
            runs, stride = runs[::2], 2 * stride
    return [item for run in runs for item in run]
