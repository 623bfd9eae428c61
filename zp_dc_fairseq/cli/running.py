"""What `trial`, `reproduce` and `tune` share: run here, print the commands, or only say what."""

from __future__ import annotations

import argparse
import sys
from typing import Iterator, Protocol, TextIO, TypeVar

from zp_dc_fairseq.cli.arguments import positive

_Result = TypeVar("_Result", covariant=True)


class Experiment(Protocol[_Result]):
    def outline(self) -> Iterator[str]: ...

    def next_commands(self) -> list[str]: ...

    def run(self) -> _Result: ...


def add_arguments(parser: argparse.ArgumentParser, jobs: bool = True) -> None:
    group = parser.add_argument_group("how to run")
    if jobs:
        group.add_argument(
            "--jobs",
            type=positive,
            metavar="N",
            help="runs at once (default: 2 on a CPU, and 1 on a GPU)",
        )
    instead = group.add_mutually_exclusive_group()
    instead.add_argument("--dry-run", action="store_true", help="only say what would run")
    instead.add_argument(
        "--print-commands",
        action="store_true",
        help="print the commands that can run now, for a cluster; when none is left, write the "
        "report",
    )


def carry_out(experiment: Experiment[_Result], args: argparse.Namespace) -> _Result | None:
    """Its result, unless the flags ask for a dry run or there are commands to print."""
    print("", *experiment.outline(), "", sep="\n", file=sys.stderr)
    if args.dry_run:
        return None
    if args.print_commands and (commands := experiment.next_commands()):
        print(*commands, sep="\n")
        print(f"Run these {len(commands)}, and then this command again.", file=sys.stderr)
        return None
    try:
        return experiment.run()
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        raise


def report_stream(args: argparse.Namespace) -> TextIO:
    """A script may feed all that `--print-commands` prints to a shell."""
    return sys.stderr if args.print_commands else sys.stdout
