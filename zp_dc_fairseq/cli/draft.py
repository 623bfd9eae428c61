"""Fill the parse and draft caches ahead of training model 2.

Give it the settings that training will have. It resumes after a kill, and shards can run at once.

example:
  zp-dc draft data-bin --model1 model1.pt --num-shards 8 --shard-id 0
"""

from __future__ import annotations

import argparse

from zp_dc_fairseq.cli import model_flags
from zp_dc_fairseq.cli.arguments import positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--model1", required=True, help="model 1's checkpoint")
    parser.add_argument("--subsets", default="train,valid", help="default: train,valid")
    parser.add_argument("--num-shards", type=positive, default=1)
    parser.add_argument("--shard-id", type=int, default=0, help="counted from 0")
    settings = [name for name in model_flags.DRAFTING if name != "--model1"]
    model_flags.add_flags(parser, "settings", [*settings, "--nbest", "--kbest"])
    model_flags.add_flags(parser, "your setup", [*model_flags.SETUP, "--dataset-impl"])


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.workflows.draft import draft

    flags = model_flags.forwarded(args)
    draft(args.data, args.model1, args.subsets.split(","), flags, args.num_shards, args.shard_id)
