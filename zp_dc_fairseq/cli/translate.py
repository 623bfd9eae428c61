"""Translate raw text with any checkpoint, or with an exported folder.

The checkpoint's own settings hold unless a flag changes them. A blank line starts a new document.

example:
  zp-dc translate data-bin --path model2.pt --model1 model1.pt --trace trace.jsonl input.en
"""

from __future__ import annotations

import argparse
import contextlib

from zp_dc_fairseq.cli import arguments, model_flags
from zp_dc_fairseq.storage.atomic import atomic_file
from zp_dc_fairseq.text.lines import checked_lines, to_json_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="the data folder, or an exported one")
    arguments.add_input(parser)
    parser.add_argument("--path", help="the checkpoint, or an ensemble as A.pt:B.pt")
    parser.add_argument("--trace", metavar="FILE", help="write segments and drafts, as JSON Lines")
    parser.add_argument("--trees", metavar="FILE", help="a bracketed tree for each line")
    arguments.add_buffer_size(parser)
    model_flags.add_flags(parser, "search", [*model_flags.SEARCH, "--context"])
    choices = ["--kbest", "--merge", "--min-length"]
    model_flags.add_flags(parser, "divide and conquer", model_flags.DRAFTING + choices)
    model_flags.add_flags(parser, "your setup", model_flags.SETUP)


def run(args: argparse.Namespace) -> int:
    from zp_dc_fairseq.clauses.parsers import choose_parser

    arguments.check_not_an_input(args.trace, args.file, args.trees, args.path)
    lines, count = checked_lines(args.file, args.encoding, counted=bool(args.trees))
    vars(args)["--dc-parser"] = choose_parser(vars(args)["--dc-parser"], args.trees)

    from zp_dc_fairseq.workflows.loading import load_system
    from zp_dc_fairseq.workflows.translate import Translator

    refusals, size = arguments.Refusals(args.file), arguments.buffer_size(args)
    with contextlib.ExitStack() as stack:
        trace = None
        if args.trace:
            temporary = stack.enter_context(atomic_file(args.trace))
            trace = stack.enter_context(open(temporary, "w", encoding="utf-8"))
        system = load_system(args.data, args.path, model_flags.forwarded(args))
        translator = Translator(system, args.trees)
        for number, result in enumerate(translator.stream(lines, count, size), 1):
            refusals.note(result.refusal)
            print(result.text, flush=number % size == 0)
            if trace:
                print(to_json_line(translator.describe(number, result)), file=trace)
    return refusals.exit_status()
