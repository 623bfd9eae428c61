"""Learn from a Japanese-English corpus which subject a Japanese sentence omits.

The English side gives the labels. A corpus is as for zp-dc prepare; its documents and speakers are
used if it has them. If the command is stopped, run it again to resume.

example:
  zp-dc train-resolver train.json --valid dev.json --out resolver

  # Better: a large general corpus first, and then your own dialogue
  zp-dc train-resolver general.tsv --valid dev.json --epochs 1 --out general
  zp-dc train-resolver train.json --valid dev.json --epochs 1 --encoder general --out resolver
"""

from __future__ import annotations

import argparse
import sys

from zp_dc_fairseq.cli import arguments, flags
from zp_dc_fairseq.settings import as_flag, declared, resolve
from zp_dc_fairseq.zero_pronoun.resolver.settings import Training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_corpora(parser)
    parser.add_argument(
        "--valid", required=True, action="append", metavar="CORPUS", help="for the dev score"
    )
    parser.add_argument("--out", required=True, metavar="FOLDER", help="the folder to make")
    parser.add_argument("--cpu", action="store_true", help="do not use a GPU")
    flags.add_settings(parser, {"training": declared(Training)})


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.workflows.train_resolver import train_resolver

    settings = resolve(Training, flags.given_settings(args), as_flag)
    device = "cpu" if args.cpu else None
    train_resolver(
        args.corpora, args.valid, args.out, settings, args.encoding, args.columns, device
    )
    print(f"Wrote {args.out}. Try it: zp-dc restore --resolver {args.out}", file=sys.stderr)
