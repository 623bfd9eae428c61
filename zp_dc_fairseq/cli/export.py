"""Write one folder that translates wherever it is moved, without the training data.

Settings given here become the folder's defaults.

example:
  zp-dc export data-bin --path model2.pt --model1 model1.pt --out en-ja
"""

from __future__ import annotations

import argparse
import sys

from zp_dc_fairseq.cli import arguments, flags
from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.translation.settings import TRANSLATION


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_system(parser)
    parser.add_argument("--out", required=True, metavar="FOLDER", help="the folder to make")
    parser.add_argument(
        "--with-parser-model", action="store_true", help="copy Stanza's or spaCy's model into it"
    )
    flags.add_settings(parser, TRANSLATION, without=("workers",))


def run(args: argparse.Namespace) -> None:
    mend_host()
    from zp_dc_fairseq.workflows.export import export

    export(args.data, args.path, args.out, flags.given_settings(args), args.with_parser_model)
    print(f"Wrote {args.out}.", file=sys.stderr)
