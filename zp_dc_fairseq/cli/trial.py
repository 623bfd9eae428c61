"""Find out which methods help your checkpoint, and export the winner.

Each method and its control are tuned on --valid and scored once on --test. FOLDER gets report.html,
report.json and export. Run it again to resume, or with more flags: what is done is kept. After --,
give flags of fairseq-train that are to override the checkpoint's, or the tasks' own.

example:
  zp-dc trial data-bin --path model.pt --valid dev.tsv --test test.tsv --out trial
"""

from __future__ import annotations

import argparse
import math
from pathlib import Path

from zp_dc_fairseq.cli import arguments, flags, running
from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.settings import as_flag, resolve
from zp_dc_fairseq.translation.settings import SETTINGS, TRANSLATION, TextSettings
from zp_dc_fairseq.workflows.experiments.trial.methods import METHODS
from zp_dc_fairseq.workflows.experiments.trial.options import LENGTH_PENALTIES, Options

TAKES_REST = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="the checkpoint's data folder")
    parser.add_argument(
        "--path", required=True, metavar="M.pt", help="the checkpoint, or an ensemble as A.pt:B.pt"
    )
    for name, meaning in (
        ("valid", "to choose settings on; up to 1,000 pairs are used"),
        ("test", "for the verdicts; 2,000 pairs are about enough"),
        ("train", "to train a resolver on, and to fine-tune on in place of DATA's train split"),
    ):
        parser.add_argument(
            f"--{name}",
            nargs="+",
            action="extend",
            required=name != "train",
            metavar="CORPUS",
            help=meaning,
        )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="FOLDER", help="for the runs and the report"
    )
    arguments.add_encoding(parser)
    arguments.add_columns(parser)

    tried = parser.add_argument_group("what to try")
    tried.add_argument(
        "--updates",
        type=arguments.positive,
        metavar="N",
        help="also fine-tune for N updates with the paper's task, beside a control",
    )
    tried.add_argument("--resolver", metavar="FOLDER", help="try this one, and train none")
    tried.add_argument(
        "--encoder",
        default=Options.encoder,
        metavar="NAME_OR_FOLDER",
        help="of a new resolver (default: %(default)s)",
    )
    meanings = "; ".join(f"{name}: {method.meaning}" for name, method in METHODS.items())
    tried.add_argument(
        "--methods",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="A,B",
        help=f"only these. {meanings} (default: all that apply, but joined)",
    )
    tried.add_argument(
        "--seeds",
        type=arguments.positive,
        default=Options.seeds,
        metavar="N",
        help="train each system N times, so that its interval covers their luck (default: 1)",
    )
    tried.add_argument(
        "--lenpens",
        "--lenpen",
        type=_numbers,
        default=LENGTH_PENALTIES,
        metavar="A,B",
        help=f"the length penalties to try (default: {','.join(map(str, LENGTH_PENALTIES))})",
    )

    running.add_arguments(parser)
    shared = "whole_lines speaker_pronouns beam max_len_a max_len_b unkpen engine precision"
    groups = {
        "for the resolver": flags.only(SETTINGS.values(), "min_confidence"),
        "for every system": flags.only(SETTINGS.values(), shared),
        "your setup": TRANSLATION["your setup"],
    }
    flags.add_settings(parser, groups)


def run(args: argparse.Namespace) -> None:
    settings = flags.given_settings(args)
    min_confidence = resolve(TextSettings, settings, as_flag).min_confidence
    settings.pop("min_confidence", None)
    options = Options(
        data=args.data,
        path=args.path,
        valid=args.valid,
        test=args.test,
        out=args.out,
        train=args.train or (),
        updates=args.updates or 0,
        methods=args.methods or (),
        resolver=args.resolver,
        min_confidence=min_confidence,
        encoder=args.encoder,
        seeds=args.seeds,
        lenpens=args.lenpens,
        jobs=args.jobs,
        encoding=args.encoding,
        columns=args.columns,
        settings=settings,
        training_flags=args.rest,
    )
    mend_host()
    from zp_dc_fairseq.workflows.experiments.trial.trial import Trial

    trial = Trial(options)
    if report := running.carry_out(trial, args):
        plots = f"Plots and examples are in {args.out / 'report.html'}."
        print("", *report.lines(), plots, sep="\n", file=running.report_stream(args))


def _numbers(text: str) -> list[float]:
    try:
        numbers = [float(number) for number in text.split(",")]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of numbers, such as 1,1.5")
    return numbers
