"""Join text that is still in subwords. Their marks say exactly how, so no model is needed."""

from __future__ import annotations

import logging
import re
from typing import Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.subwords import WORD_START

logger = logging.getLogger(__name__)

_PIECE = re.compile(f"^{WORD_START}(?!{WORD_START})| {WORD_START}(?!{WORD_START})")
_BYTES = re.compile("(?:<0x[0-9A-F]{2}>)+")
_BPE = re.compile(r"[^\s@]@@ \S")
_WORDPIECE = re.compile(r"\w ##[a-zぁ-鿿]")
_BYTE_LEVEL = re.compile(r" Ġ[a-z]")
# A large vocabulary leaves most short sentences with no split word, and so with no mark.
_FEW_LINES = 0.03


def join_subwords(path: str, lines: Sequence[str]) -> list[str]:
    """The lines as they were before a subword model split them; any other text is unchanged."""
    if _share(_PIECE, lines) > 0.5:
        logger.info("%s: joining SentencePiece's pieces", path)
        return [_join_pieces(line) for line in lines]
    if _share(_BPE, lines) > _FEW_LINES:
        logger.info("%s: joining BPE's subwords at '@@ '", path)
        return [re.sub("@@( |$)", "", line) for line in lines]
    if _share(_WORDPIECE, lines) > _FEW_LINES:
        logger.info("%s: joining WordPiece's subwords at ' ##'", path)
        return [line.replace(" ##", "") for line in lines]
    if _share(_BYTE_LEVEL, lines) > 0.5:
        raise UserError(f"{path} is in byte-level BPE (Ġ). Decode it with the model's tokeniser.")
    return list(lines)


def _share(mark: re.Pattern[str], lines: Sequence[str]) -> float:
    filled = [line for line in lines if line.strip()]
    return sum(bool(mark.search(line)) for line in filled) / max(len(filled), 1)


def _join_pieces(line: str) -> str:
    def decode(run: re.Match[str]) -> str:
        return bytes.fromhex(re.sub("<0x|>", "", run[0])).decode("utf-8", "replace")

    return _BYTES.sub(decode, line.replace(" ", "")).replace(WORD_START, " ").strip(" ")
