"""The file that makes a folder an export: its checkpoints and its search."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.decoding.settings import FAIRSEQ_LIMIT, Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.settings import Value, Values, declared
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.text.json_values import JsonValue, parse_json
from zp_dc_fairseq.text.lines import read_lines

NAME = "zp_dc_export.json"
FORMAT = 1
_SETTINGS = {one.field.replace("_", "-"): one for one in declared(Search)}
_LIMIT_IS_SET = "max-len-b-is-set"
"""Without it, a `max-len-b` of 200 is only fairseq's default."""
_ADVICE = "Correct it, or export the model again."


@dataclass(frozen=True)
class Manifest:
    models: Sequence[str]
    """File names in the folder."""
    search: Values


def write_manifest(folder: Path, models: Sequence[str], search: Search) -> None:
    values = search.fairseq_values()
    written = {key: values[one.field] for key, one in _SETTINGS.items()}
    written["unkpen"] = min(search.unkpen, 1e30)  # JSON has no infinity
    if search.max_len_b == FAIRSEQ_LIMIT:
        written[_LIMIT_IS_SET] = True
    content = {"format": FORMAT, "models": models, "search": written}
    (folder / NAME).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    if not path.exists():
        if (folder / "export" / NAME).exists():
            raise UserError(f"{folder} is not an export, but {folder / 'export'} is. Name that.")
        raise UserError(
            f"{folder} is not a folder that zp-dc export wrote. For a data folder, name the "
            "checkpoint with --path (path= in Python)."
        )
    content = parse_json("\n".join(read_lines(path)), str(path), 1, _ADVICE)
    check_version(path, _entry(path, content, "format"), FORMAT)
    models = _entry(path, content, "models")
    if not (isinstance(models, list) and models):
        raise UserError(f'{path}: "models" must list the checkpoints\' file names. {_ADVICE}')
    for name in models:
        if not (folder / str(name)).is_file():
            raise UserError(f"{path} names the model {name}, which is not in the folder. {_ADVICE}")
    return Manifest(list(map(str, models)), _search(path, _entry(path, content, "search")))


def _search(path: Path, written: JsonValue) -> Values:
    """Only its settings: a folder from elsewhere must not be able to pass --user-dir."""
    search: dict[str, Value] = {}
    for key, one in _SETTINGS.items():
        if key == "unkpen" and key not in written:  # earlier releases had none
            continue
        value = search[one.field] = _entry(path, written, key)
        if value is not None:
            one.check(value, f'{path}: "{key}"')
    if search["max_len_b"] == FAIRSEQ_LIMIT and not written.get(_LIMIT_IS_SET):
        search["max_len_b"] = None
    return search


def _entry(path: Path, entries: JsonValue, key: str) -> JsonValue:
    if not isinstance(entries, dict) or key not in entries:
        raise UserError(f'{path} lacks "{key}". {_ADVICE}')
    return entries[key]
