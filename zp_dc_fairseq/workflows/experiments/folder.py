"""An experiment's `--out`: a folder of its own, in which one command runs at a time."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import Iterator

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.storage.locks import exclusive
from zp_dc_fairseq.storage.versions import check_version

FORMAT = 1


class OutFolder:
    def __init__(self, path: Path, kind: str, subject: str, identity: object) -> None:
        """It holds a `kind`, such as a trial, of one `subject`, such as a checkpoint.

        Nothing is written yet.
        """
        self.path, self._kind, self._file = path, kind, path / f"zp_dc_{kind}.json"
        self._manifest = {"format": FORMAT, subject: identity, **self._read()}
        if self._manifest[subject] != identity:
            raise UserError(f"{path} holds a {kind} of another {subject}. Choose another --out.")

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        if not self._file.exists():
            self._write()
        with exclusive(self.path, self._kind):
            yield

    def _read(self) -> dict[str, object]:
        path = self.path
        if not path.exists() or (path.is_dir() and not any(path.glob("[!.]*"))):
            return {}
        try:
            manifest = json.loads(self._file.read_bytes())
            check_version(path, manifest["format"], FORMAT)
            return manifest
        except (OSError, ValueError, LookupError, TypeError):
            raise UserError(
                f"{path} exists, and is no {self._kind}'s folder. Choose another --out."
            ) from None

    def _write(self) -> None:
        write_text(self._file, json.dumps(self._manifest) + "\n")
