"""The file that makes a folder an export: its checkpoints and its search."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.settings import Values, declared
from zp_dc_fairseq.storage.versions import check_version

NAME = "zp_dc_export.json"
FORMAT = 1
_KEYS = {one.field: one.field.replace("_", "-") for one in declared(Search)}


@dataclass(frozen=True)
class Manifest:
    models: Sequence[str]
    """File names in the folder."""
    search: Values

    def write(self, folder: Path) -> None:
        search = {key: self.search[field] for field, key in _KEYS.items()}
        content = {"format": FORMAT, "models": self.models, "search": search}
        (folder / NAME).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        if not (folder / NAME).exists() and (folder / "export" / NAME).exists():
            raise UserError(f"{folder} is not an export, but {folder / 'export'} is. Name that.")
        try:
            content = json.loads((folder / NAME).read_bytes())
            check_version(folder, content["format"], FORMAT)
            # Only these: a folder from elsewhere must not be able to pass --user-dir.
            search = {field: content["search"][key] for field, key in _KEYS.items()}
            return cls([str(name) for name in content["models"]], search)
        except (OSError, ValueError, LookupError, TypeError):
            raise UserError(
                f"{folder} is not a folder that zp-dc export wrote. For a data folder, name the "
                "checkpoint with --path (path= in Python)."
            ) from None
