"""Notice the source's and the target's subword models in each other's place."""

from __future__ import annotations

import re
from typing import Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.types import FairseqDictionary
from zp_dc_fairseq.text.script import language_of
from zp_dc_fairseq.text.subwords import Words

_KANA = re.compile("[\u3041-\u30fa]")
# A model may happen to know a few symbols that the right one gave as unknown text.
_MARGIN, _CHANCE = 1.1, 5


def check_sides(
    models: Sequence[Words], dictionaries: Sequence[FairseqDictionary], languages: Sequence[str]
) -> None:
    """Refuse a side whose symbols the other side's model knows better than its own does."""
    if models[0].model == models[1].model:
        return
    for side, other in ((0, 1), (1, 0)):
        counts = _own_symbols(dictionaries[side], dictionaries[other], languages[side])
        right, wrong = (
            sum(count for symbol, count in counts.items() if models[which].knows(symbol))
            for which in (side, other)
        )
        if wrong > _MARGIN * right + _CHANCE:
            names = "source", "target"
            raise UserError(
                f"The {names[other]}'s subword model knows {languages[side]} better than the "
                f"{names[side]}'s does: they seem to be swapped. --sentencepiece-model or "
                f"--bpe-codes is for {languages[0]}, and --target-subword-model for {languages[1]}."
            )


def _own_symbols(
    dictionary: FairseqDictionary, other: FairseqDictionary, language: str
) -> dict[str, int]:
    """The counts of those that only this side has. In a joined dictionary, only kana tell."""
    is_japanese = language_of(language) == "ja"
    return {
        symbol: max(count, 1)
        for symbol, count in zip(dictionary.symbols, dictionary.count)
        if len(symbol) > 1 and (symbol not in other or (is_japanese and _KANA.search(symbol)))
    }
