"""Cut English lines at their clause boundaries, and join the segments with " ||| ".

example:
  echo 'I think it is good.' | zp-dc segment --parser rules --split paper
"""

from __future__ import annotations

import argparse
import sys

from zp_dc_fairseq.cli.arguments import (
    Refusals,
    add_buffer_size,
    add_input,
    buffer_size,
    positive,
)
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import checked_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument("--parser", help="stanza (default), spacy, rules or trees")
    parser.add_argument("--parser-model", metavar="PATH", help="Stanza's folder, or spaCy's model")
    parser.add_argument("--trees", metavar="FILE", help="a bracketed tree for each line")
    parser.add_argument("--split", help="merged (default), paper or none")
    parser.add_argument("--preset", choices=["paper"], help="the same as --split paper")
    parser.add_argument("--min-words", type=positive, help="of a merged segment (default: 4)")
    parser.add_argument("--linearize", action="store_true", help="print the tree instead")
    parser.add_argument("--workers", type=positive, default=1, help="processes that parse")
    parser.add_argument("--cpu", action="store_true", help="do not use a GPU")
    add_buffer_size(parser)


def run(args: argparse.Namespace) -> int:
    from zp_dc_fairseq.clauses.parsers import build_parser, choose_parser
    from zp_dc_fairseq.clauses.segmenter import segment_lines
    from zp_dc_fairseq.clauses.settings import Settings

    settings = Settings(
        parser=choose_parser(args.parser, args.trees) or Settings.parser,
        split=args.split or args.preset or Settings.split,
        min_words=args.min_words or Settings.min_words,
    )
    lines, count = checked_lines(args.file, args.encoding, counted=bool(args.trees))
    parser = None
    if settings.split != "none" or args.linearize:
        parser = build_parser(
            settings.parser, args.parser_model, args.trees, not args.cpu, args.workers
        )
        if args.linearize and not parser.makes_trees:
            raise UserError(
                "--linearize needs a constituency tree: use the stanza or trees parser."
            )
        if count is not None:
            parser.expect(count)
    refusals = Refusals(args.file)
    total = segments = unparsed = 0
    size = buffer_size(args)
    for result in segment_lines(lines, parser, settings.split, settings.min_words, size):
        refusals.note(result.refusal)
        total += 1
        segments += len(result.segments) if result.line.strip() else 0
        unparsed += result.parse.clauses is None and not result.refusal
        if args.linearize:
            text = result.parse.tree.linearize() if result.parse.tree else result.line
        else:
            text = " ||| ".join(result.segments)
        print(text, flush=total % size == 0)
    print(
        f"{total} lines, {segments} segments; {unparsed} failed to parse and stay whole.",
        file=sys.stderr,
    )
    return refusals.exit_status()
