"""Cut a sentence at its clause boundaries (step 2 of the paper's Figure 1)."""

from __future__ import annotations

from zp_dc_fairseq.clauses import merged, merged_v1
from zp_dc_fairseq.clauses.trees import Clauses
from zp_dc_fairseq.errors import UserError

SPLIT_VERSION = 2
"""Raise it when a split's or a parser's results change, and keep the earlier versions working:
a model 2 must read segments of the kind that it was trained on."""

MAX_SEGMENTS = 2000


def cuts(
    text: str,
    clauses: Clauses,
    split: str,
    min_words: int,
    version: int = SPLIT_VERSION,
    language: str = "en",
) -> list[int]:
    """The offsets at which segments begin, after the first.

    `clauses` should come from a parser of the same `version`. `language`, the user's code for the
    text, only chooses the abbreviations after which `merged` sees no sentence end.
    """
    check_version(version)
    if split == "none":
        return []
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    # The paper: the start and the end of every clause, nested ones too.
    edges = {_skip_spaces(text, edge) for clause in clauses for edge in clause}
    boundaries = sorted(edge for edge in edges if first < edge < last)
    if split == "paper":
        return boundaries
    if version == 1:
        return merged_v1.merged_cuts(text, boundaries, min_words)
    return merged.merged_cuts(text, boundaries, min_words, language)


def check_version(version: int) -> None:
    """Refuse a version of the splits that a later release made."""
    if not 1 <= version <= SPLIT_VERSION:
        raise UserError(
            f"These segments are of version {version}, and this release knows versions 1 to "
            f"{SPLIT_VERSION}. Upgrade zp_dc_fairseq."
        )


def segments(text: str, offsets: list[int]) -> list[str]:
    """The parts of `text` between the cuts, stripped. Blank ones are left out."""
    pieces = (text[i:j].strip() for i, j in zip([0, *offsets], [*offsets, len(text)]))
    return [piece for piece in pieces if piece]


def between_words(text: str, offsets: list[int]) -> list[int]:
    """For text that is already tokenised, where half a token is no token."""
    return [offset for offset in offsets if text[offset - 1].isspace()]


def _skip_spaces(text: str, offset: int) -> int:
    while offset < len(text) and text[offset].isspace():
        offset += 1
    return offset
