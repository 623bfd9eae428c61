"""Does the model prefer the translation with the right pronoun?

An item is right only if its correct translation strictly beats every other; ties are counted apart.
The control scores each item with another's source: it shows how far the English prior alone gets.

example:
  contrastive_zp data-bin --path augmented.pt --compare stock.pt --test-set set.jsonl
"""

from __future__ import annotations

import argparse
import sys
from typing import Any

from zp_dc_fairseq.cli import arguments, model_flags
from zp_dc_fairseq.cli.printing import as_json, print_table, report_file
from zp_dc_fairseq.evaluation.tables import difference, with_interval
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="the data folder, or an exported one")
    parser.add_argument("--path", help="the checkpoint, or an ensemble as A.pt:B.pt")
    parser.add_argument("--test-set", required=True, metavar="SET.jsonl")
    parser.add_argument("--compare", metavar="B.pt", help="a second checkpoint, for a paired test")
    parser.add_argument("--json", metavar="OUT.json", help="write all figures and per-item scores")
    parser.add_argument("--no-control", action="store_true", help="skip it, in half the time")
    arguments.add_encoding(parser)
    names = [*model_flags.SETUP, "--context", "--model1", "--parser", "--parser-model"]
    model_flags.add_flags(parser, "your setup", names)


def run(args: argparse.Namespace) -> int:
    arguments.check_not_an_input(args.json, args.test_set, args.path, args.compare)
    items = read_set(args.test_set, args.encoding)
    with report_file(args.json) as save:
        from zp_dc_fairseq.workflows.contrastive import score_set
        from zp_dc_fairseq.workflows.loading import load_systems

        paths = [args.path, *([args.compare] if args.compare else [])]
        systems = load_systems(args.data, paths, model_flags.forwarded(args))
        report = score_set(items, systems, control=not args.no_control)
        save(as_json(report))
    _print(args.path or args.data, report)
    if args.compare:
        print()
        _print(args.compare, report["compare"])
        found = report["compare"]["difference"]
        print(
            f"\nFirst minus second, paired (right only in the first: {found['only_this']}, ", end=""
        )
        print(f"only in the second: {found['only_other']})")
        names = [name for name in ("accuracy", "macro_accuracy") if name in found]
        print_table([(name.replace("_", " "), difference(found[name], 100)) for name in names])
    for place in report["skipped"]:
        print(f"refused: {place}: longer than the model's positions. Shorten it.", file=sys.stderr)
    return int(bool(report["skipped"]))


def _print(name: str, report: dict[str, Any]) -> None:
    print(f"{name}: {report['right']} of {report['count']} right, {report['ties']} ties")
    columns = [report, *([report["control"]] if "control" in report else [])]
    rows: list[Any] = [["", "items", "ties", "accuracy % [95%]", "shuffled sources"]]

    def add(label: str, found: list[dict[str, Any]], key: str, counted: bool) -> None:
        counts = [found[0]["count"], found[0]["ties"]] if counted else ["", ""]
        figures = [
            with_interval(*(100 * x for x in (one[key], *one[f"{key}_interval"]))) for one in found
        ]
        rows.append([label, *counts, *figures])

    add("all", columns, "accuracy", counted=True)
    for pronoun in report["by_pronoun"]:
        add(pronoun, [column["by_pronoun"][pronoun] for column in columns], "accuracy", True)
    if report["by_pronoun"]:
        add("macro", columns, "macro_accuracy", counted=False)
    add("pairwise", columns, "pairwise_accuracy", counted=False)
    print_table([row[: 3 + len(columns)] for row in rows])
    confusion = report["confusion"]
    if confusion:
        chosen = list(dict.fromkeys([*confusion, *(p for row in confusion.values() for p in row)]))
        print()
        body = [[pronoun, *(row.get(p, 0) for p in chosen)] for pronoun, row in confusion.items()]
        print_table([["correct \\ chosen", *chosen], *body])
