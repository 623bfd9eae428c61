"""A command's flags, made from the settings that it takes."""

from __future__ import annotations

import argparse
from typing import Iterable, Mapping, Sequence

from zp_dc_fairseq.settings import Setting, Value, as_flag

_SHORT = {"source_lang": ["-s"], "target_lang": ["-t"]}
_KEY = "setting:"


def add_settings(
    parser: argparse.ArgumentParser,
    groups: Mapping[str, Sequence[Setting]],
    without: Iterable[str] = (),
) -> None:
    """A flag for each setting, under its group's title."""
    for title, settings in groups.items():
        group = parser.add_argument_group(title)
        for one in (one for one in settings if one.name not in without):
            names, dest = [*_SHORT.get(one.name, []), as_flag(one)], _KEY + one.name
            if one.type is bool:
                group.add_argument(
                    *names, dest=dest, help=one.help, action="store_const", const=True
                )
            elif one.type is list:
                group.add_argument(
                    *names, dest=dest, help=one.help, action="append", metavar=one.placeholder
                )
            else:
                group.add_argument(
                    *names, dest=dest, help=one.help, type=one.type, metavar=one.placeholder
                )


def only(settings: Iterable[Setting], names: str) -> list[Setting]:
    """Those whose names are among the words of `names`."""
    return [one for one in settings if one.name in names.split()]


def given_settings(args: argparse.Namespace) -> dict[str, Value]:
    """Those that the user gave, by name."""
    flags = vars(args).items()
    return {k[len(_KEY) :]: value for k, value in flags if k.startswith(_KEY) and value is not None}
