"""Stretches between punctuation marks, in any language and script."""

from __future__ import annotations

from typing import Sequence

import regex

from zp_dc_fairseq.clauses.parsers.base import Parse, Parser
from zp_dc_fairseq.clauses.trees import Clauses
from zp_dc_fairseq.text.sentences import blank_items, sentence_starts

_RULES_VERSION = 1
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー」』]"
# SentencePiece turns a full-width comma into ASCII's, with no space after it.
_PAUSE = regex.compile(
    rf"[,;:][\"'”’»]?(?=\s|{_UNSPACED})|(?<={_UNSPACED})[,;:]|\s[-–—]++(?=\s)"
    r"|(?<!\d)[、，；：،؛፣፤၊]|[、，；：،؛፣፤၊](?!\d)"
)
_LETTER = regex.compile(r"[\p{L}\p{N}\ue000]")


class PunctuationParser(Parser):
    english_only = False

    def identity(self) -> object:
        return ["punctuation", _RULES_VERSION]

    def parse(self, lines: Sequence[str], first: int = 0) -> list[Parse]:
        return [Parse(_stretches(line)) for line in lines]


def _stretches(line: str) -> Clauses:
    """Each has a letter or a digit, and ends with its punctuation."""
    pauses = [match.end() for match in _PAUSE.finditer(blank_items(line))]
    ends = sorted({*pauses, *sentence_starts(line, "en"), len(line)})
    stretches: Clauses = []
    for start, end in zip([0, *ends], ends):
        if _LETTER.search(line, start, end):
            stretches.append((start if stretches else 0, end))
        elif stretches:
            stretches[-1] = stretches[-1][0], end
    return stretches
