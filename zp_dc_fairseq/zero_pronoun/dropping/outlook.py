"""What to expect of dropping. It teaches a model to fill gaps that its corpus never showed it."""

from __future__ import annotations

import math
from typing import Callable

from zp_dc_fairseq.host.codec import Codec
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper
from zp_dc_fairseq.zero_pronoun.english import SUBJECT
from zp_dc_fairseq.zero_pronoun.omission import find_omissions

_SAMPLE = 2000
# Each holds below a share of pairs that omit a subject. The limits lie between the points of the
# curve in docs/results.md: 0%, 4.5% and 16%.
_EXPECTATIONS = {
    0.02: "With so few omissions, our small models gained clearly in pronoun F1.",
    0.1: "With about that many omissions, our small models gained little.",
    math.inf: "With that many omissions, our small models lost a little pronoun F1.",
}


def omits_subject(japanese: str, english: str) -> bool:
    return any(omission.role == SUBJECT for omission in find_omissions(japanese, english))


def outlook(
    pair_at: Callable[[int], tuple[Ids, Ids]], count: int, codec: Codec, dropper: Dropper
) -> str:
    """For `count` Japanese and English training pairs, from a sample that is spread over them."""
    rows = range(0, count, math.ceil(count / _SAMPLE))
    sample = [(codec.source.decode(ja), codec.display(en)) for ja, en in map(pair_at, rows)]
    omitting = sum(omits_subject(*pair) for pair in sample)
    changed = sum(bool(dropper.find(japanese)) for japanese, _ in sample)
    size = len(sample)
    expected = next(text for limit, text in _EXPECTATIONS.items() if omitting / size < limit)
    return (
        f"Of {size:,} sampled training pairs, {omitting:,} ({omitting / size:.1%}) omit a subject, "
        f"and dropping changes {changed:,} ({changed / size:.1%}). {expected}"
    )
