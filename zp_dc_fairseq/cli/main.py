"""The `zp-dc` and `contrastive_zp` entry points.

A command is a module with a docstring (its help, ending in an example), `add_arguments` and `run`.
It imports anything heavy inside `run`, so that `--help` starts at once.
"""

from __future__ import annotations

import argparse
import importlib
import io
import logging
import os
import signal
import sys
from types import ModuleType
from typing import Any, Sequence

from zp_dc_fairseq.errors import UserError

COMMANDS = [
    "prepare",
]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="zp-dc",
        description="Zero pronouns and divide-and-conquer translation for fairseq.",
        epilog="example: zp-dc demo",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = _module(name)
        summary = str(module.__doc__).split("\n")[0]
        _equip(commands.add_parser(name, help=summary, **_style(module)), module)
    return _run(parser, argv)


def contrastive_zp(argv: Sequence[str] | None = None) -> int:
    module = _module("contrastive_zp")
    parser = argparse.ArgumentParser(prog="contrastive_zp", **_style(module))
    _equip(parser, module)
    return _run(parser, argv)


def _module(command: str) -> ModuleType:
    return importlib.import_module(f"zp_dc_fairseq.cli.{command.replace('-', '_')}")


def _style(module: ModuleType) -> dict[str, Any]:
    return {
        "description": module.__doc__,
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }


def _equip(parser: argparse.ArgumentParser, module: ModuleType) -> None:
    module.add_arguments(parser)
    parser.set_defaults(run=module.run, prog=parser.prog)


def _run(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> int:
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Set before fairseq's commands do it: they would log to stdout, among the results.
    logging.basicConfig(format="%(message)s", level=logging.WARNING, stream=sys.stderr)
    logging.getLogger("zp_dc_fairseq").setLevel(logging.INFO)
    try:
        status = args.run(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (UserError, OSError) as error:
        print(f"{args.prog}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
