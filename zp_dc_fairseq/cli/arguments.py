"""Arguments that several commands share."""

from __future__ import annotations

import argparse
import os
import sys

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import name_of


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of the input text (default: utf-8)")


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="default: standard input")
    add_encoding(parser)


def add_buffer_size(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--buffer-size",
        type=positive,
        metavar="N",
        help="lines read before any is answered (default: 1000, or 1 from a terminal)",
    )


def buffer_size(args: argparse.Namespace) -> int:
    return args.buffer_size or (1 if args.file is None and sys.stdin.isatty() else 1000)


def check_not_an_input(output: str | None, *inputs: str | None) -> None:
    for path in filter(None, inputs if output and os.path.isfile(output) else ()):
        if os.path.exists(path) and os.path.samefile(path, str(output)):
            raise UserError(f"{output} is an input of this command. Write to another file.")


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
        if self.count:
            print(f"{self.count} line(s) refused; each keeps its place.", file=sys.stderr)
        return int(self.count > 0)
