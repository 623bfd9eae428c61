"""The flags of `fairseq-train` that a user gives after `--`, by name."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Dict, List, Mapping, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.settings import Value, as_task_flag, declared
from zp_dc_fairseq.storage.cache import digest_files

Flags = Dict[str, List[str]]
"""Each flag's values; a switch has none."""

_FILES = (
    "--zp-lexicon --finetune-from-model --encoder-embed-path --decoder-embed-path "
    "--sentencepiece-model --bpe-codes"
).split()
_FOLDERS = ["--user-dir", "--dc-parser-model", "--zp-cache-dir", "--dc-cache-dir"]
_NO_EFFECT = (
    "--num-workers --log-format --log-interval --no-progress-bar --dc-workers --zp-cache-dir "
    "--dc-cache-dir"
).split()


def by_name(words: Sequence[str]) -> Flags:
    """The later of two wins, as in fairseq. Paths become absolute, so a run may start anywhere."""
    flags: Flags = {}
    name = None
    for word in words:
        if re.match(r"--?[a-zA-Z]", word):
            name, has_value, value = word.partition("=")
            flags[name] = [value] if has_value else []
        elif name:
            flags[name].append(word)
        else:
            raise UserError(f"{word!r} follows --, and is no flag of fairseq-train.")
    for name in (*_FILES, *_FOLDERS):
        if name in flags:
            # spaCy's model may be a package's name.
            flags[name] = [os.path.abspath(x) if os.path.exists(x) else x for x in flags[name]]
    return flags


def as_words(flags: Flags) -> list[str]:
    return [word for name, values in flags.items() for word in (name, *values)]


def refuse(flags: Flags, command: str, remedies: Mapping[str, str]) -> None:
    """`remedies` has the flags that `command` sets itself."""
    for name, remedy in remedies.items():
        if name in flags:
            raise UserError(f"{command} sets {name} itself. {remedy}.")


def files_of(flags: Flags) -> list[Path]:
    """Those that a training with these flags reads, besides its data."""
    files = {Path(path): name for name in _FILES for path in flags.get(name, [])}
    for file, name in files.items():
        if not file.is_file():
            raise UserError(f"Cannot find {file}. Check {name}.")
    return list(files)


def identity(flags: Flags) -> object:
    """What a training's result depends on: files by content, and folders not by their place."""
    named = {name: values for name, values in flags.items() if name not in (*_NO_EFFECT, *_FILES)}
    for name in set(named) & set(_FOLDERS):
        named[name] = [Path(path).name for path in named[name]]
    return [named, [name for name in _FILES if name in flags], digest_files(files_of(flags))]


def settings_of(flags: Flags, prefix: str, *groups: type) -> dict[str, Value]:
    """Those of a task's flags that set these groups, by their names in `zp-dc`."""
    given: dict[str, Value] = {}
    for one in declared(*groups):
        values = flags.get(as_task_flag(prefix, one))
        if values is not None:
            given[one.name] = True if one.type is bool else one.type(values[0])
    return given


def as_zp_dc_flags(settings: Mapping[str, Value]) -> list[str]:
    words = []
    for name, value in settings.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, list):
            words += [f"{flag.rstrip('s')}={item}" for item in value]
        else:
            words += [flag] if value is True else [flag, str(value)]
    return words
