"""Run both methods end to end on a synthetic sample. It downloads nothing.

example:
  zp-dc demo --out demo
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

from zp_dc_fairseq.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="FOLDER", help="keep the data, models and logs in this folder"
    )


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.workflows.demo import Demo

    folder = Path(args.out or tempfile.mkdtemp(prefix="zp-dc-demo-")).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{args.out} already exists. Remove it or choose another --out.")
    for text in Demo(folder).run():
        print(text, flush=True)
    # After a failure the folder stays, for its logs.
    if args.out:
        print(f"The data, models and logs are in {args.out}.")
    else:
        shutil.rmtree(folder)
