"""Translate raw text with any checkpoint, or with an exported folder.

Each line is split into sentences, and gives one line. A blank line starts a new document.
The checkpoint's own settings hold unless a flag changes them.

example:
  zp-dc translate data-bin --path model.pt --merge guided --trace trace.jsonl input.en
"""

from __future__ import annotations

import argparse
import contextlib
import sys
from pathlib import Path

from zp_dc_fairseq.clauses.parsers import choose_parser
from zp_dc_fairseq.cli import arguments, flags
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.storage.atomic import atomic_file
from zp_dc_fairseq.text.documents import read_predecessors
from zp_dc_fairseq.text.lines import checked_chunks
from zp_dc_fairseq.translation.settings import TRANSLATION
from zp_dc_fairseq.zero_pronoun.resolver.speakers import speaker_key


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_system(parser)
    arguments.add_input(parser)
    parser.add_argument("--trace", metavar="FILE", help="write segments and drafts, as JSON Lines")
    parser.add_argument("--trees", metavar="FILE", help="a bracketed tree for each line")
    parser.add_argument("--docids", metavar="FILE", help="a document id for each line, for context")
    arguments.add_speakers(parser)
    arguments.add_buffer_size(parser)
    flags.add_settings(parser, TRANSLATION)


def run(args: argparse.Namespace) -> int:
    arguments.check_not_an_input(args.trace, args.file, args.trees, args.docids, args.path)
    given = flags.given_settings(args)
    given["parser"] = choose_parser(given.get("parser"), args.trees)
    if given.get("speaker_pronouns") and not args.speakers:
        raise UserError("--speaker-pronoun needs each line's speaker. Add --speakers.")
    counted = bool(args.trees or args.docids)
    chunks, count = checked_chunks(args.file, args.encoding, args.buffer_size, counted)
    if args.speakers:
        chunks = arguments.with_speakers(chunks, args.file)
    follows = read_predecessors(Path(args.docids), count or 0) if args.docids else bytearray()

    mend_host()
    from zp_dc_fairseq.translation.loading import read_system
    from zp_dc_fairseq.translation.trace import trace_line
    from zp_dc_fairseq.translation.translator import Translator

    refusals, number = arguments.Refusals(args.file), 0
    clauses = omitted = repeated = unnamed = 0
    heard: set[str] = set()
    with contextlib.ExitStack() as stack:
        trace = None
        if args.trace:
            temporary = stack.enter_context(atomic_file(args.trace))
            trace = stack.enter_context(open(temporary, "w", encoding="utf-8"))
        translator = Translator.of(read_system(args.data, args.path, given), args.trees)
        for results in translator.stream(chunks, count, follows, args.speakers):
            for result in results:
                number += 1
                refusals.note(result.refusal)
                print(result.text if result.speaker is None else f"{result.speaker}\t{result.text}")
                heard.add(speaker_key(result.speaker))
                unnamed += result.speaker is None and bool(result.source.strip())
                clauses += len(result.clauses)
                omitted += sum(clause.omitted for clause in result.clauses)
                repeated += sum(clause.repeated for clause in result.clauses)
                if trace:
                    print(trace_line(number, result), file=trace)
            sys.stdout.flush()
    known = translator.pipeline.setup.speaker_pronouns.keys()
    if known and not args.speakers:
        print("The export knows speakers. If each line names one, add --speakers.", file=sys.stderr)
    elif known - heard:
        print(f"No line has the speaker {', '.join(sorted(known - heard))}.", file=sys.stderr)
    if args.speakers and unnamed:
        print(f"{unnamed} line(s) have no tab, and so no speaker.", file=sys.stderr)
    if clauses:
        print(
            f"Of {clauses} clause(s), {omitted} seem to be left out and {repeated} repeated; "
            "--trace names them.",
            file=sys.stderr,
        )
    return refusals.exit_status()
