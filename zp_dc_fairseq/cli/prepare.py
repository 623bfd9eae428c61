"""Turn raw parallel text into a SentencePiece model, a data-bin and document ids.

A corpus is the prefix of a pair of files (corpus.ja and corpus.en), a table (TSV, CSV, ||| or
xlsx), JSON Lines, BSD JSON or TMX. It may be compressed, or a pipe; - is standard input.

example:
  zp-dc prepare -s ja -t en --train tanaka.tsv train.json --valid dev.json --out data-bin
"""

from __future__ import annotations

import argparse
import sys

from zp_dc_fairseq.cli.arguments import add_columns, add_encoding, positive

_SPLITS = ("train", "valid", "test")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-s", "--source-lang", required=True, metavar="LANG", help="such as ja")
    parser.add_argument("-t", "--target-lang", required=True, metavar="LANG", help="such as en")
    for split in _SPLITS:
        parser.add_argument(
            f"--{split}",
            nargs="+",
            action="extend",
            metavar="CORPUS",
            help=f"one or more corpora, for the {split} split",
        )
    parser.add_argument("--out", required=True, metavar="DATA", help="the folder to make")
    parser.add_argument(
        "--vocab-size",
        type=positive,
        default=16000,
        metavar="N",
        help="joint pieces to learn, at most; rare characters are added (default: 16000)",
    )
    parser.add_argument(
        "--workers",
        type=positive,
        default=1,
        metavar="N",
        help="processes that binarise (default: 1)",
    )
    add_encoding(parser)
    add_columns(parser)
    reuse = parser.add_argument_group("reusing an existing setup")
    reuse.add_argument("--sentencepiece-model", metavar="FILE", help="instead of learning one")
    reuse.add_argument("--target-subword-model", metavar="FILE", help="if the target has its own")
    reuse.add_argument("--srcdict", metavar="FILE", help="the source dictionary")
    reuse.add_argument(
        "--tgtdict", metavar="FILE", help="the target dictionary (default: the source's)"
    )


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.workflows.prepare import Reuse, prepare

    reports = prepare(
        {split: getattr(args, split) for split in _SPLITS if getattr(args, split)},
        (args.source_lang, args.target_lang),
        args.out,
        args.vocab_size,
        Reuse(args.sentencepiece_model, args.target_subword_model, args.srcdict, args.tgtdict),
        args.encoding,
        args.workers,
        args.columns,
    )
    for split, report in reports.items():
        rates = ", ".join(
            f"{lang} {side.unknown_rate:.2%} ({side.unknown:,} of {side.pieces:,})"
            for lang, side in report.sides.items()
        )
        print(f"{split}: unknown pieces: {rates}", file=sys.stderr)
    summary = ", ".join(f"{split} {report.pairs:,}" for split, report in reports.items())
    print(f"Wrote {args.out}. Pairs: {summary}", file=sys.stderr)
