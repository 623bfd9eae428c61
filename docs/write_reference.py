"""Write reference/commands.md from the commands' own flags. `make docs` runs it."""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import Iterable, Iterator, Tuple

from zp_dc_fairseq.cli.main import COMMANDS, command_parser
from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.settings import as_task_flag

PAGE = Path(__file__).with_name("reference") / "commands.md"
PROGRAMS = [*(f"zp-dc {name}" for name in COMMANDS), "contrastive_zp"]
_INTRODUCTION = """# Commands

This page is what `--help` prints; `make docs` writes it. A flag outranks a preset, which outranks
the checkpoint's own settings and then the default. [Formats](formats.md) describes the files.
"""

Flag = Tuple[str, str]


def reference() -> str:
    mend_host()
    from zp_dc_fairseq.tasks.clause_reorder import ClauseReorderTask
    from zp_dc_fairseq.tasks.zp_augmented_translation import ZeroPronounTask

    tasks = ZeroPronounTask, ClauseReorderTask
    names = [*PROGRAMS, *(f"--task {task.NAME}" for task in tasks)]
    parts = [_INTRODUCTION, " · ".join(map(_link, names)) + "\n"]
    shown: dict[tuple[Flag, ...], str] = {}
    for program in PROGRAMS:
        parts += _command(program, shown)
    for task in tasks:
        parts += [
            f"## --task {task.NAME}\n",
            f"{task.__doc__} These are flags of fairseq's commands.\n",
        ]
        spelt = ((as_task_flag(task.PREFIX, one), one) for one in task.SETTINGS)
        parts.append(_table((f"{flag} {one.placeholder}".strip(), one.help) for flag, one in spelt))
    return "\n".join(parts)


def _command(program: str, shown: dict[tuple[Flag, ...], str]) -> Iterator[str]:
    """A group of flags that an earlier command has in full is only linked."""
    parser = command_parser(program)
    description, example = str(parser.description).split("example:\n")
    yield f"## {program}\n"
    yield _escaped(description.strip()) + "\n"
    yield "```sh\n" + re.sub("(?m)^  ", "", example) + "```\n"
    positional, optional, *groups = parser._action_groups
    if flags := [*_flags(positional), *_flags(optional)]:
        yield _table(flags)
    for group in groups:
        title, flags = str(group.title).capitalize(), _flags(group)
        first = shown.setdefault(tuple(flags), program)
        if first == program:
            yield f"**{title}**\n\n{_table(flags)}"
        else:
            yield f"**{title}**: as in {_link(first)}.\n"


def _flags(group: argparse._ArgumentGroup) -> list[Flag]:
    flags = []
    for action in group._group_actions:
        if action.dest != "help":
            value = f"{action.metavar or ''}{'...' if action.nargs == '+' else ''}"
            meaning = str(action.help) % vars(action)
            meaning += " (required)" if action.required and action.option_strings else ""
            flags.append((f"{', '.join(action.option_strings)} {value}".strip(), meaning))
    return flags


def _table(flags: Iterable[Flag]) -> str:
    rows = "".join(f"| `{flag}` | {_escaped(meaning)} |\n" for flag, meaning in flags)
    return f"| Flag | Meaning |\n|---|---|\n{rows}"


def _escaped(text: str) -> str:
    return re.sub(r"([|*$~])", r"\\\1", text)


def _link(name: str) -> str:
    return f"[`{name}`](#{name.replace(' ', '-')})"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
