"""Fill the parse and draft caches ahead of training model 2.

Give it the settings that training will have. It resumes after a kill, and shards can run at once.

example:
  zp-dc draft data-bin --model1 model1.pt --num-shards 8 --shard-id 0
"""

from __future__ import annotations

import argparse

from zp_dc_fairseq.clauses.settings import Settings
from zp_dc_fairseq.cli import flags
from zp_dc_fairseq.cli.arguments import positive
from zp_dc_fairseq.decoding.settings import EngineSettings
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.host.settings import HostSettings
from zp_dc_fairseq.settings import declared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="the data folder")
    parser.add_argument(
        "--subsets",
        default="train,valid",
        metavar="LIST",
        help="the splits to draft (default: train,valid)",
    )
    parser.add_argument(
        "--num-shards",
        type=positive,
        default=1,
        metavar="N",
        help="jobs that share the work (default: 1)",
    )
    parser.add_argument(
        "--shard-id", type=int, default=0, metavar="N", help="this job's number, counted from 0"
    )
    parser.add_argument(
        "--parse-only",
        action="store_true",
        help="fill only the parse cache, which needs no model 1",
    )
    groups = {"settings": declared(Settings, EngineSettings), "your setup": declared(HostSettings)}
    flags.add_settings(
        parser, groups, without=("merge", "min_length", "init", "hide", "require_cache")
    )


def run(args: argparse.Namespace) -> None:
    given = flags.given_settings(args)
    if "model1" not in given and not args.parse_only:
        raise UserError("Name model 1's checkpoint with --model1.")
    mend_host()
    from zp_dc_fairseq.workflows.draft import draft

    draft(
        args.data, args.subsets.split(","), given, args.num_shards, args.shard_id, args.parse_only
    )
