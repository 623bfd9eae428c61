"""Quoted titles and terms, whose English is a fixed name, as against quoted speech."""

from __future__ import annotations

import re
from typing import Sequence

from zp_dc_fairseq.zero_pronoun.morphology import EDGE, Word

_TITLE = re.compile("『[^『』]*』|《[^《》]*》|〈[^〈〉]*〉|【[^【】]*】")
_QUOTATION = re.compile('「[^「」]*」|｢[^｢｣]*｣|“[^“”]*”|〝[^〝〟]*〟|"[^"]*"')
_NAMES_IT = re.compile("(と|って)(いう|言う[^。とのなだ]|云う|題|呼|名|称|[「｢“])")


def title_offsets(text: str, words: Sequence[Word]) -> set[int]:
    """The offsets of the characters inside titles. `words` is the analysis of `text`."""
    spans = [title.span() for title in _TITLE.finditer(text)]
    quotations = [quotation.span() for quotation in _QUOTATION.finditer(text)]
    if quotations:
        starting = {word.start: word for word in words}
        ending = {word.end: word for word in words}
        for start, end in quotations:
            before, after = ending.get(start, EDGE), starting.get(end, EDGE)
            if _is_used_as_noun(before, after) or _NAMES_IT.match(text, end):
                spans.append((start, end))
    return {offset for start, end in spans for offset in range(start, end)}


def _is_used_as_noun(before: Word, after: Word) -> bool:
    """映画「…」, 「…」を. Speech stands alone, or is followed by と or って."""
    if before.is_a("名詞"):
        return True
    return after.is_a("助詞", "助動詞", "接尾辞") and after.text not in ("と", "って")
