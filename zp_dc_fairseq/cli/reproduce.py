"""Train a paper's systems, and write its tables beside the published figures.

PAPER is zero-pronoun (its Table 3) or divide-and-conquer (its Tables 1 and 2). FOLDER gets
table.md, table.tex and report.json. Run it again to resume: a finished run is never trained again.
The settings are the paper's. After --, give flags of fairseq-train that are to override them.

example:
  zp-dc reproduce zero-pronoun data-bin --test-set set.jsonl --out paper -- --fp16
"""

from __future__ import annotations

import argparse
from pathlib import Path

from zp_dc_fairseq.cli import running
from zp_dc_fairseq.cli.arguments import positive
from zp_dc_fairseq.cli.printing import print_table
from zp_dc_fairseq.errors import UserError, check_choice
from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.workflows.experiments.reproduce.options import SENTENCES_IN_SHARD, Options

TAKES_REST = True
_OWN_FLAGS = {"zero-pronoun": ("test_set", "trials"), "divide-and-conquer": ("shards",)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", metavar="PAPER", help=" or ".join(_OWN_FLAGS))
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="from zp-dc prepare, with train, valid and test"
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="FOLDER", help="for the runs and the tables"
    )
    parser.add_argument(
        "--seeds",
        type=positive,
        default=Options.seeds,
        metavar="N",
        help="train each system N times, so that its interval covers their luck (default: 1)",
    )
    first = parser.add_argument_group("zero-pronoun")
    first.add_argument(
        "--test-set",
        type=Path,
        metavar="SET.jsonl",
        help="required: from zp-dc contrastive-set, or a public set",
    )
    first.add_argument(
        "--trials",
        type=positive,
        metavar="N",
        help="tune each system in N trainings, as the paper did in 10; it needs optuna",
    )
    parser.add_argument_group("divide-and-conquer").add_argument(
        "--shards",
        type=positive,
        metavar="N",
        help="runs that share the parsing, and the drafting "
        f"(default: one for {SENTENCES_IN_SHARD:,} pairs)",
    )
    running.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    check_choice("PAPER", args.paper, list(_OWN_FLAGS))
    for paper, names in _OWN_FLAGS.items():
        for name in names:
            if paper != args.paper and getattr(args, name):
                raise UserError(f"--{name.replace('_', '-')} is for {paper}. Leave it out.")
    if args.paper == "zero-pronoun" and not args.test_set:
        raise UserError("Give --test-set. zp-dc contrastive-set makes one from the test corpus.")
    options = Options(
        data=args.data,
        out=args.out,
        test_set=args.test_set,
        seeds=args.seeds,
        trials=args.trials or 0,
        shards=args.shards,
        jobs=args.jobs,
        training_flags=args.rest,
    )
    mend_host()
    from zp_dc_fairseq.workflows.experiments.reproduce import divide_and_conquer, zero_pronoun

    if args.paper == "zero-pronoun":
        report = running.carry_out(zero_pronoun.ZeroPronounPaper(options), args)
    else:
        report = running.carry_out(divide_and_conquer.DivideAndConquerPaper(options), args)
    if report:
        stream = running.report_stream(args)
        for caption, rows in report.tables:
            print(f"\n{caption}", file=stream)
            print_table(rows, stream)
        print("", *report.notes, sep="\n", file=stream)
        print(f"\n{args.out} has table.md, table.tex and report.json.", file=stream)
