"""Name the clauses that a translation seems to leave out or to repeat, by their drafts' content."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple, Sequence

import regex

from zp_dc_fairseq.text.script import is_japanese

# A kanji, two katakana, or a word
_UNIT = regex.compile(r"\p{Han}|[\p{Katakana}ー]{1,2}|[^\W_\p{Han}\p{Hiragana}\p{Katakana}ー]+")
_STEM = 5
_FUNCTION_WORDS = frozenset(
    (
        "the a an of to in on at by for with and or but is are was were be been it that this as "
        "from which who he she they his her their its has have had also"
    ).split()
)
# A draft with little content proves little: it counts as if half of two more units were found.
_PRIOR_UNITS = 2
_LENGTH_WEIGHT = 0.4
# Chosen on Kyoto dev, so that fewer than a tenth of the references have a clause below it
_JAPANESE_THRESHOLD, _OTHER_THRESHOLD = 0.53, 0.46
_MIN_EXCESS, _EXCESS_SHARE = 3, 0.7


class Coverage(NamedTuple):
    omitted: bool
    repeated: bool


def check_coverage(drafts: Sequence[str], translation: str) -> list[Coverage]:
    """For each clause's draft, whether `translation` lacks its content, or has it twice.

    It is evidence, not proof: a translation may say the same in other words.
    """
    contents = [Counter(_units(draft)) for draft in drafts]
    written, drafted = Counter(_units(translation)), sum(contents, Counter())
    sharers = Counter(unit for content in contents for unit in content)
    length_ratio = min(1, len(translation) / max(1, sum(map(len, drafts))))
    threshold = _JAPANESE_THRESHOLD if is_japanese("".join(drafts)) else _OTHER_THRESHOLD
    coverages = []
    for content in contents:
        # What other drafts have too says little about this one.
        weights = {unit: 1 / sharers[unit] ** 2 for unit in content}
        covered = sum(weight * min(1, written[u] / sharers[u]) for u, weight in weights.items())
        share = (covered + _PRIOR_UNITS / 2) / (sum(weights.values()) + _PRIOR_UNITS)
        excess = sum(max(0, written[unit] - drafted[unit]) for unit in content)
        coverages.append(
            Coverage(
                omitted=share + _LENGTH_WEIGHT * length_ratio < threshold,
                repeated=excess >= max(_MIN_EXCESS, _EXCESS_SHARE * sum(content.values())),
            )
        )
    return coverages


def _units(text: str) -> list[str]:
    return [unit[:_STEM] for unit in _UNIT.findall(text.lower()) if unit not in _FUNCTION_WORDS]
