"""Search the zero-pronoun paper's four dropouts, label smoothing and learning rate on dev BLEU.

After --, give fairseq-train's other flags. Run it again to resume. It needs optuna.

example:
  zp-dc tune data-bin --out search -- --arch transformer --optimizer adam --max-tokens 4096 \\
      --lr-scheduler inverse_sqrt --max-update 50000
"""

from __future__ import annotations

import argparse
from pathlib import Path

from zp_dc_fairseq.cli.arguments import positive
from zp_dc_fairseq.cli.printing import print_table
from zp_dc_fairseq.errors import UserError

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


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.workflows.experiments.tune import tune

    if not any(
        flag.startswith(("--max-update", "--max-epoch", "--patience")) for flag in args.rest
    ):
        raise UserError(
            "After --, give fairseq-train's flags, with --max-update, --max-epoch or --patience "
            "so that a trial ends."
        )
    trials = tune(args.data, args.out, args.rest, args.trials, args.seed)
    rows = [["dev BLEU", *trials[0].parameters, "checkpoint"]]
    for trial in trials:
        values = (f"{value:.3g}" for value in trial.parameters.values())
        rows.append([f"{trial.bleu:.2f}", *values, trial.checkpoint])
    print_table(rows)
