"""How well lines are split into sentences, on files that have one sentence a line.

Four consecutive sentences are joined, and should come back exactly; headings and other lines
without a final stop are left out of that. Each line alone should stay whole.
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path

from small_model import print_markdown

from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.text.script import language_of
from zp_dc_fairseq.text.sentences import split_sentences

_STOPS = tuple(".?!。？！")
_CLOSERS = "\"'”’)」）"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="named for their language: test.en")
    rows = [["File", "Four sentences come back", "One line is split", "Lines/s"]]
    for file in parser.parse_args().files:
        language = language_of(file.suffix[1:])
        lines = [line.strip() for line in read_lines(file)]
        start = time.process_time()
        split = sum(len(split_sentences(line, language)) > 1 for line in lines)
        speed = len(lines) / (time.process_time() - start)
        sentences = [line for line in lines if line.rstrip(_CLOSERS).endswith(_STOPS)]
        groups = [sentences[first : first + 4] for first in range(0, len(sentences) - 3, 4)]
        space = "" if language == "ja" else " "
        exact = sum(split_sentences(space.join(group), language) == group for group in groups)
        recovered = f"{exact / len(groups):.1%} of {len(groups):,}"
        rows.append(
            [file.name, recovered, f"{split / len(lines):.2%} of {len(lines):,}", f"{speed:,.0f}"]
        )
    print_markdown(rows)


if __name__ == "__main__":
    main()
