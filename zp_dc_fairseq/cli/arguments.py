"""Arguments that several commands share."""

from __future__ import annotations

import argparse
import os
import sys
from typing import Iterable, Iterator

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import Arrival, name_of

BUFFER_SIZE = 4000

_TITLE_LINES = 3


def positive(text: str) -> int:
    """An argparse type."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def add_encoding(parser: argparse.ArgumentParser) -> None:
    """`--encoding`, for the text that a command works on."""
    parser.add_argument(
        "--encoding", default="utf-8", metavar="NAME", help="of the input text (default: utf-8)"
    )


def add_columns(parser: argparse.ArgumentParser) -> None:
    """`--columns`, whose values go to `read_corpus` or `read_corpora` as they are."""
    parser.add_argument(
        "--columns",
        action="append",
        default=[],
        metavar="SRC,TGT",
        help="the source and target columns of each table, by name or counted from 1, and then "
        "perhaps the document and the sentence's number; CORPUS=SRC,TGT is for one table "
        "(default: told by the header and the content)",
    )


def add_system(parser: argparse.ArgumentParser) -> None:
    """A data folder and its checkpoint, or an export."""
    parser.add_argument("data", metavar="DATA", help="the data folder, or an exported one")
    parser.add_argument(
        "--path",
        metavar="M.pt",
        help="the checkpoint, or an ensemble as A.pt:B.pt; an export needs none",
    )


def add_corpora(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpora", nargs="+", metavar="CORPUS", help="Japanese and English, as for zp-dc prepare"
    )
    add_encoding(parser)
    add_columns(parser)


def add_input(parser: argparse.ArgumentParser) -> None:
    """An optional file of lines, and its encoding."""
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="the lines to read (default: standard input)"
    )
    add_encoding(parser)


def add_buffer_size(parser: argparse.ArgumentParser) -> None:
    """Fewer lines are answered as soon as a pipe or a terminal pauses."""
    parser.add_argument(
        "--buffer-size",
        type=positive,
        default=BUFFER_SIZE,
        metavar="N",
        help=f"the most lines that are answered together (default: {BUFFER_SIZE})",
    )


def check_not_an_input(output: str | None, *inputs: str | None) -> None:
    """Refuse to write over a file that the command reads."""
    if not output or not os.path.isfile(output):
        return
    for path in filter(None, inputs):
        if os.path.exists(path) and os.path.samefile(path, output):
            raise UserError(f"{output} is an input of this command. Write to another file.")


def add_speakers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--speakers",
        action="store_true",
        help="each line is a speaker, a tab and the text; the output keeps the speaker",
    )


def with_speakers(arrivals: Iterable[Arrival], file: str | None) -> Iterator[Arrival]:
    """The input of `--speakers`, refused if it has another separator. A title may have none."""
    filled = tabbed = 0
    for arrival in arrivals:
        tabbed += sum("\t" in line for line in arrival.lines)
        filled += sum(bool(line.strip()) for line in arrival.lines)
        if not tabbed and filled > (0 if arrival.last else _TITLE_LINES):
            raise UserError(
                f"No line of {name_of(file)} has a tab. With --speakers, put one between each "
                "speaker and the text."
            )
        yield arrival


class Refusals:
    """Lines past a limit: each is named at once, and the command fails at the end."""

    def __init__(self, file: str | None) -> None:
        self._name, self.count = name_of(file), 0

    def note(self, refusal: str | None) -> None:
        if refusal:
            self.count += 1
            where = f"{self._name}, " if refusal.startswith("line ") else ""
            print(f"refused: {where}{refusal}", file=sys.stderr)

    def exit_status(self) -> int:
        if not self.count:
            return 0
        print(f"{self.count} line(s) refused; each keeps its place.", file=sys.stderr)
        return 1
