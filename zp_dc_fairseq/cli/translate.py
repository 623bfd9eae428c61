"""Translate raw text with any checkpoint, or with an exported folder.

The checkpoint's own settings hold unless a flag changes them. A blank line starts a new document.

example:
  zp-dc translate data-bin --path model2.pt --model1 model1.pt --trace trace.jsonl input.en
"""

from __future__ import annotations

import argparse
import contextlib
import sys

from zp_dc_fairseq.clauses.parsers import choose_parser
from zp_dc_fairseq.cli import arguments, flags
from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.storage.atomic import atomic_file
from zp_dc_fairseq.text.lines import checked_chunks
from zp_dc_fairseq.translation.settings import TRANSLATION


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="the data folder, or an exported one")
    arguments.add_input(parser)
    parser.add_argument("--path", help="the checkpoint, or an ensemble as A.pt:B.pt")
    parser.add_argument("--trace", metavar="FILE", help="write segments and drafts, as JSON Lines")
    parser.add_argument("--trees", metavar="FILE", help="a bracketed tree for each line")
    arguments.add_buffer_size(parser)
    flags.add_settings(parser, TRANSLATION)


def run(args: argparse.Namespace) -> int:
    arguments.check_not_an_input(args.trace, args.file, args.trees, args.path)
    given = flags.given_settings(args)
    given["parser"] = choose_parser(given.get("parser"), args.trees)
    chunks, count = checked_chunks(args.file, args.encoding, args.buffer_size, bool(args.trees))

    mend_host()
    from zp_dc_fairseq.translation.loading import read_system
    from zp_dc_fairseq.translation.trace import trace_line
    from zp_dc_fairseq.translation.translator import Translator

    refusals, number = arguments.Refusals(args.file), 0
    with contextlib.ExitStack() as stack:
        trace = None
        if args.trace:
            temporary = stack.enter_context(atomic_file(args.trace))
            trace = stack.enter_context(open(temporary, "w", encoding="utf-8"))
        translator = Translator.of(read_system(args.data, args.path, given), args.trees)
        for results in translator.stream(chunks, count):
            for result in results:
                number += 1
                refusals.note(result.refusal)
                print(result.text)
                if trace:
                    print(trace_line(number, result), file=trace)
            sys.stdout.flush()
    return refusals.exit_status()
