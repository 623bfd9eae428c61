"""Turn raw parallel text into a SentencePiece model, a data-bin and document ids.

A corpus is the prefix of a pair of files (corpus.ja and corpus.en), a TSV or CSV file, or BSD JSON.

example:
  zp-dc prepare -s ja -t en --train tanaka.tsv train.json --valid dev.json --out data-bin
"""

from __future__ import annotations

import argparse
import sys

from zp_dc_fairseq.cli.arguments import add_encoding, positive

_SPLITS = ("train", "valid", "test")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-s", "--source-lang", required=True, metavar="LANG")
    parser.add_argument("-t", "--target-lang", required=True, metavar="LANG")
    for split in _SPLITS:
        parser.add_argument(
            f"--{split}", nargs="+", action="extend", metavar="CORPUS", help="one or more corpora"
        )
    parser.add_argument("--out", required=True, metavar="DATA", help="the folder to make")
    parser.add_argument(
        "--vocab-size", type=positive, default=16000, help="joint pieces, at most (default: 16000)"
    )
    parser.add_argument("--workers", type=positive, default=1, help="processes that binarise")
    add_encoding(parser)
    reuse = parser.add_argument_group("reusing an existing setup")
    reuse.add_argument("--sentencepiece-model", metavar="FILE", help="instead of learning one")
    reuse.add_argument("--target-subword-model", metavar="FILE", help="if the target has its own")
    reuse.add_argument("--srcdict", metavar="FILE", help="the source dictionary")
    reuse.add_argument("--tgtdict", metavar="FILE", help="default: the source dictionary")


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.workflows.prepare import Reuse, prepare

    counts = prepare(
        {split: getattr(args, split) for split in _SPLITS if getattr(args, split)},
        (args.source_lang, args.target_lang),
        args.out,
        args.vocab_size,
        Reuse(args.sentencepiece_model, args.target_subword_model, args.srcdict, args.tgtdict),
        args.encoding,
        args.workers,
    )
    summary = ", ".join(f"{split} {count:,}" for split, count in counts.items())
    print(f"Wrote {args.out}. Pairs: {summary}", file=sys.stderr)
