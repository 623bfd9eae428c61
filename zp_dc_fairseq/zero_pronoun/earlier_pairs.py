"""A corpus's pairs, each with the ones just before it in its document."""

from __future__ import annotations

from collections import deque
from typing import Iterable, Iterator

from zp_dc_fairseq.text.corpus import Pair


def with_earlier(pairs: Iterable[Pair], size: int) -> Iterator[tuple[Pair, list[Pair]]]:
    """Up to `size` earlier pairs, oldest first. They never cross a gap in the numbering."""
    earlier: deque[Pair] = deque(maxlen=size)
    for pair in pairs:
        if earlier and not pair.follows(earlier[-1]):
            earlier.clear()
        yield pair, list(earlier)
        earlier.append(pair)
