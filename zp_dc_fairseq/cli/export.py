"""Write one folder that translates wherever it is moved, without the training data.

Settings given here become the folder's defaults.

example:
  zp-dc export data-bin --path model2.pt --model1 model1.pt --out en-ja
"""

from __future__ import annotations

import argparse
import sys

from zp_dc_fairseq.cli import model_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--path", required=True, help="the checkpoint, or A.pt:B.pt")
    parser.add_argument("--out", required=True, metavar="FOLDER", help="the folder to make")
    model_flags.add_flags(parser, "search", model_flags.SEARCH)
    settings = [name for name in model_flags.DRAFTING if name not in ("--workers", "--cache-dir")]
    model_flags.add_flags(parser, "divide and conquer", [*settings, "--kbest", "--min-length"])
    model_flags.add_flags(parser, "your setup", model_flags.SETUP)


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.workflows.export import export

    export(args.data, args.path, args.out, model_flags.forwarded(args))
    print(f"Wrote {args.out}.", file=sys.stderr)
