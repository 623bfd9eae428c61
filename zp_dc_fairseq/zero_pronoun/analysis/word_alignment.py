"""Step 1 of the paper's section 3.1: links between Japanese and English words."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import List, Sequence, Tuple

from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.text.lines import read_lines

Links = List[Tuple[int, int]]
"""A Japanese word's index and an English word's."""

Tokenised = Sequence[Sequence[str]]


def align(japanese: Tokenised, english: Tokenised) -> list[Links]:
    """Each English word is linked to one Japanese word or to none. eflomal takes no seed."""
    eflomal = require("eflomal", "Aligning words without --alignments")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "links")
        sides = ([" ".join(words) for words in side] for side in (japanese, english))
        eflomal.Aligner().align(*sides, links_filename_fwd=str(path))
        return read_pharaoh(path, japanese, english)


def read_pharaoh(path: str | Path, japanese: Tokenised, english: Tokenised) -> list[Links]:
    """The links of each pair, from lines such as `0-1 2-0`. One that fits no word is refused."""
    lines = list(read_lines(path))
    if len(lines) < len(japanese) or any(line.strip() for line in lines[len(japanese) :]):
        raise UserError(
            f"{path} has {len(lines)} lines for {len(japanese)} pairs. Align the text that "
            "--write-tokens gives, and keep a line for each pair."
        )
    alignments = []
    for number, (line, source, target) in enumerate(zip(lines, japanese, english), 1):
        matches = [re.fullmatch(r"(\d{1,9})-(\d{1,9})", link) for link in line.split()]
        links = [(int(link[1]), int(link[2])) for link in matches if link]
        if len(links) < len(matches) or any(j >= len(source) or e >= len(target) for j, e in links):
            raise UserError(
                f"{path}, line {number}: expected links such as 0-1, from one of {len(source)} "
                f"Japanese words to one of {len(target)} English words. Align the text that "
                "--write-tokens gives."
            )
        alignments.append(links)
    return alignments
