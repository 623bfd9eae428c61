"""Does the model prefer the translation with the right pronoun?

An item is right only if its correct translation strictly beats every other; ties are counted apart.
The control scores each item with another's source: it shows how far the English prior alone gets.

example:
  contrastive_zp data-bin --path augmented.pt --compare stock.pt --test-set set.jsonl
"""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from zp_dc_fairseq.cli import arguments, flags
from zp_dc_fairseq.cli.printing import print_table, report_file
from zp_dc_fairseq.evaluation.reports import as_json
from zp_dc_fairseq.evaluation.tables import accuracy_table, confusion_table, difference, role_table
from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.translation.settings import SETTINGS, TRANSLATION
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set

if TYPE_CHECKING:
    from zp_dc_fairseq.evaluation.contrastive import PairedTest, SystemReport


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_system(parser)
    parser.add_argument(
        "--test-set",
        required=True,
        metavar="SET.jsonl",
        help="from zp-dc contrastive-set, or a public set",
    )
    parser.add_argument("--compare", metavar="B.pt", help="a second checkpoint, for a paired test")
    parser.add_argument("--json", metavar="OUT.json", help="write all figures and per-item scores")
    parser.add_argument(
        "--no-control",
        action="store_true",
        help="skip the shuffled sources, and take half the time",
    )
    arguments.add_encoding(parser)
    names = "resolver min_confidence context model1 parser parser_model engine"
    settings = flags.only(SETTINGS.values(), names)
    flags.add_settings(parser, {"the system": settings, "your setup": TRANSLATION["your setup"]})


def run(args: argparse.Namespace) -> int:
    arguments.check_not_an_input(args.json, args.test_set, args.path, args.compare)
    items = read_set(args.test_set, args.encoding)
    with report_file(args.json) as save:
        mend_host()
        from zp_dc_fairseq.workflows.contrastive import load_systems, score_set

        paths = [args.path, *([args.compare] if args.compare else [])]
        systems = load_systems(args.data, paths, flags.given_settings(args))
        report = score_set(items, systems, control=not args.no_control)
        save(as_json(report))
    _print_system(args.path or args.data, report.systems[0])
    if report.difference:
        print()
        _print_system(args.compare, report.systems[1])
        _print_difference(report.difference)
    for place in report.skipped:
        print(f"refused: {place}: longer than the model's positions. Shorten it.", file=sys.stderr)
    return 1 if report.skipped else 0


def _print_system(name: str, system: SystemReport) -> None:
    summary = system.summary
    print(f"{name}: {summary.right} of {summary.count} right, {summary.ties} ties")
    print_table(accuracy_table(summary, system.control))
    print()
    print_table(role_table(summary, system.control))
    if summary.confusion:
        print()
        print_table(confusion_table(summary.confusion))


def _print_difference(test: PairedTest) -> None:
    print(
        f"\nFirst minus second, paired (right only in the first: {test.only_this}, "
        f"only in the second: {test.only_other})"
    )
    rows = [["accuracy", difference(test.accuracy, 100)]]
    if test.macro_accuracy:
        rows.append(["macro accuracy", difference(test.macro_accuracy, 100)])
    print_table(rows)
