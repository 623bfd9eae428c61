"""Blank rows between documents."""

from __future__ import annotations

import logging
from typing import Iterable, Iterator

from zp_dc_fairseq.text.corpora.pairs import Pair

logger = logging.getLogger(__name__)

_MAX_MEAN_SENTENCES = 1000


def are_documents(name: str, filled: Iterable[bool], min_breaks: int) -> bool:
    """Whether the blank rows divide documents, given for each row whether it has text.

    A few blank rows in much text are strays. The more there are, the longer the documents that
    they can vouch for: 10 pairs on average for one, 40 for two, 1,000 for ten or more.
    """
    pairs, blocks, previous = 0, 0, False
    for current in filled:
        if current:
            pairs += 1
            if not previous:
                blocks += 1
        previous = current
    breaks = blocks - 1
    if breaks < 1 or blocks == pairs:  # no blank rows, or double spacing
        return False
    if breaks >= min_breaks and pairs / blocks <= min(10 * breaks**2, _MAX_MEAN_SENTENCES):
        logger.info("%s: blank rows divide it into %d documents", name, blocks)
        return True
    logger.info(
        "%s: %d blank row(s) among %d pairs are too few to divide documents. If it has "
        "documents, name them in a doc column or a .docids file.",
        *(name, breaks, pairs),
    )
    return False


def number_blocks(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """Leave blank pairs out, and call the documents between them `#1`, `#2`, ..."""
    block, started = 1, False
    for pair in pairs:
        if pair.source or pair.target:
            started = True
            yield pair._replace(document=f"#{block}")
        elif started:
            block, started = block + 1, False
