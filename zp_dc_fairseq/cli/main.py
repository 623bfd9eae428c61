"""The `zp-dc` and `contrastive_zp` entry points.

A command is a module with a docstring (its help, ending in an example), `add_arguments` and `run`.
It imports anything heavy inside `run`, so that `--help` starts at once. With `TAKES_REST`,
what follows `--` reaches it as `args.rest`.
"""

from __future__ import annotations

import argparse
import gc
import importlib
import io
import logging
import os
import signal
import sys
import warnings
from types import ModuleType
from typing import Sequence

from zp_dc_fairseq.errors import UserError

COMMANDS = [
    "demo",
    "trial",
    "reproduce",
    "translate",
    "export",
    "train-resolver",
    "restore",
    "user-dir",
    "prepare",
    "drop",
    "segment",
    "draft",
    "contrastive-set",
    "evaluate",
    "analyze",
    "tune",
]


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="zp-dc",
        description="Better Japanese and English translations from your fairseq checkpoint.",
        epilog="example: zp-dc demo",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in argv[:1] if set(argv[:1]) & set(COMMANDS) else COMMANDS:  # each is an import
        commands.add_parser(name, help=str(_module(name).__doc__).split("\n")[0])
    # The command parses the rest itself: a subparser would not take FILE after an option.
    name = parser.parse_args(argv[:1]).command
    return _run(f"zp-dc {name}", argv[1:])


def contrastive_zp(argv: Sequence[str] | None = None) -> int:
    return _run("contrastive_zp", argv)


def _module(command: str) -> ModuleType:
    return importlib.import_module(f"zp_dc_fairseq.cli.{command.replace('-', '_')}")


def command_parser(prog: str) -> argparse.ArgumentParser:
    """That of `zp-dc COMMAND` or `contrastive_zp`."""
    command = _module(prog.split()[-1])
    parser = argparse.ArgumentParser(
        prog=prog,
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    return parser


def _run(prog: str, argv: Sequence[str] | None) -> int:
    command = _module(prog.split()[-1])
    words, rest = list(sys.argv[1:] if argv is None else argv), []
    if hasattr(command, "TAKES_REST") and "--" in words:
        words, rest = words[: words.index("--")], words[words.index("--") + 1 :]
    parser = command_parser(prog)
    args, unknown = parser.parse_known_intermixed_args(words, argparse.Namespace(rest=rest))
    if unknown:
        takes_them = hasattr(command, "TAKES_REST") and unknown[0].startswith("--")
        hint = ". Flags of fairseq-train go at the end, after --." if takes_them else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Set before fairseq's commands do it: they would log to stdout, among the results.
    logging.basicConfig(format="%(message)s", level=logging.WARNING, stream=sys.stderr)
    logging.getLogger("zp_dc_fairseq").setLevel(logging.INFO)
    if not sys.warnoptions:  # fairseq's use of hydra and torch is not the user's to mend
        warnings.simplefilter("ignore")
    # Without this, a kill would leave temporary files behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        status = command.run(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (UserError, OSError) as error:
        print(f"{prog}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        gc.freeze()  # or Python would search all of torch's objects once more before it exits
