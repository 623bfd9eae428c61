"""Search the zero-pronoun paper's four dropouts, label smoothing and learning rate on dev BLEU.

After --, give fairseq-train's other flags. Run it again to resume. It needs optuna.

example:
  zp-dc tune data-bin --out search -- --arch transformer --optimizer adam --max-tokens 4096 \\
      --lr-scheduler inverse_sqrt --max-update 50000
"""

from __future__ import annotations

import argparse
from pathlib import Path

from zp_dc_fairseq.cli import running
from zp_dc_fairseq.cli.arguments import positive
from zp_dc_fairseq.cli.printing import print_table
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.hooks import mend_host

TAKES_REST = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="the data folder")
    parser.add_argument(
        "--out",
        required=True,
        type=Path,
        metavar="FOLDER",
        help="for the study and its checkpoints",
    )
    parser.add_argument(
        "--trials", type=positive, default=10, metavar="N", help="trainings in all (default: 10)"
    )
    parser.add_argument(
        "--seed", type=positive, default=1, metavar="N", help="of the search (default: 1)"
    )
    running.add_arguments(parser, jobs=False)


def run(args: argparse.Namespace) -> None:
    if not any(
        flag.startswith(("--max-update", "--max-epoch", "--patience")) for flag in args.rest
    ):
        raise UserError(
            "After --, give fairseq-train's flags, with --max-update, --max-epoch or --patience "
            "so that a trial ends."
        )
    mend_host()
    from zp_dc_fairseq.workflows.experiments.runs import BEST
    from zp_dc_fairseq.workflows.experiments.tune import Tuning

    tuning = Tuning(args.data, args.out, args.rest, args.trials, args.seed)
    if trials := running.carry_out(tuning, args):
        rows = [["dev BLEU", *trials[0].parameters, "checkpoint"]]
        for trial in trials:
            values = (f"{value:.3g}" for value in trial.parameters.values())
            rows.append(
                [f"{trial.bleu:.2f}", *values, str(args.out / trial.run.folder.name / BEST)]
            )
        print_table(rows, running.report_stream(args))
