"""Cut lines at their clause boundaries, and join the segments with " ||| ".

example:
  echo 'I think it is good.' | zp-dc segment --parser rules --split paper
"""

from __future__ import annotations

import argparse
import sys

from zp_dc_fairseq.clauses.parsers import build_parser, choose_parser
from zp_dc_fairseq.clauses.segmenter import Segmented, segment_chunks
from zp_dc_fairseq.clauses.settings import PAPER, Settings
from zp_dc_fairseq.cli import flags
from zp_dc_fairseq.cli.arguments import Refusals, add_buffer_size, add_input
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.settings import HostSettings
from zp_dc_fairseq.settings import as_flag, declared, resolve
from zp_dc_fairseq.text.lines import checked_chunks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument("--trees", metavar="FILE", help="a bracketed tree for each line")
    parser.add_argument("--linearize", action="store_true", help="print the tree instead")
    add_buffer_size(parser)
    names = "preset parser parser_model workers split split_version min_words cpu"
    flags.add_settings(parser, {"settings": flags.only(declared(Settings, HostSettings), names)})


def run(args: argparse.Namespace) -> int:
    given = flags.given_settings(args)
    given["parser"] = choose_parser(given.get("parser"), args.trees)
    settings = resolve(Settings, given, as_flag, PAPER if "preset" in given else {})
    chunks, count = checked_chunks(args.file, args.encoding, args.buffer_size, bool(args.trees))
    parser = None
    if settings.split != "none" or args.linearize:
        use_gpu = "cpu" not in given
        parser = build_parser(
            settings.parser,
            settings.parser_model,
            args.trees,
            use_gpu,
            settings.workers,
            settings.split_version,
        )
        if args.linearize and not parser.makes_trees:
            raise UserError(
                "--linearize needs a constituency tree: use the stanza or trees parser."
            )
        if count is not None:
            parser.expect(count)
    refusals = Refusals(args.file)
    lines = segments = unparsed = 0
    for results in segment_chunks(chunks, parser, settings):
        for result in results:
            refusals.note(result.refusal)
            print(_tree(result) if args.linearize else " ||| ".join(result.segments))
        sys.stdout.flush()
        lines += len(results)
        segments += sum(len(result.segments) for result in results if result.line.strip())
        unparsed += sum(result.parse.clauses is None and not result.refusal for result in results)
    print(
        f"{lines} lines, {segments} segments; {unparsed} failed to parse.",
        file=sys.stderr,
    )
    return refusals.exit_status()


def _tree(result: Segmented) -> str:
    return result.parse.tree.linearize() if result.parse.tree else result.line
