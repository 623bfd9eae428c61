"""A trial's `--out`. It belongs to one checkpoint, and no export in it is ever lost."""

from __future__ import annotations

import contextlib
import itertools
import json
import logging
import os
import shutil
from pathlib import Path
from typing import Callable, Iterator, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.storage.locks import exclusive
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.workflows.experiments.trial.options import Options

logger = logging.getLogger(__name__)

FORMAT = 1
_MANIFEST = "zp_dc_trial.json"


class TrialFolder:
    def __init__(self, options: Options, checkpoint: Sequence[str]) -> None:
        """`checkpoint` has the digests of its weights. Nothing is written yet."""
        self.path, self.export = options.out, options.out / "export"
        for given in filter(
            None, (options.data, *options.path.split(os.pathsep), options.resolver)
        ):
            if self.export.resolve() in (Path(given).resolve(), *Path(given).resolve().parents):
                raise UserError(f"This trial would replace {given}. Choose another --out.")
        self._manifest = {"format": FORMAT, "checkpoint": list(checkpoint), **self._read()}
        if self._manifest["checkpoint"] != list(checkpoint):
            raise UserError(
                f"{self.path} holds a trial of another checkpoint. Choose another --out."
            )

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        if not (self.path / _MANIFEST).exists():
            self._write()
        with exclusive(self.path, "zp-dc trial"):
            yield

    def keep_export(self, key: str, write: Callable[[str], None]) -> None:
        """Have `write` make the export, unless the one that is there has this key."""
        if self.export.exists() and self._manifest.get("export") == key:
            return
        new = self.export.with_suffix(".new")
        shutil.rmtree(new, ignore_errors=True)
        write(str(new))
        if self.export.exists():
            names = (self.export.with_suffix(f".{number}") for number in itertools.count(1))
            earlier = self.export.rename(next(name for name in names if not name.exists()))
            logger.info("The earlier export is now %s.", earlier)
        new.rename(self.export)
        self._manifest["export"] = key
        self._write()

    def _read(self) -> dict[str, object]:
        path = self.path
        if not path.exists() or (path.is_dir() and not any(path.glob("[!.]*"))):
            return {}
        try:
            manifest = json.loads((path / _MANIFEST).read_bytes())
            check_version(path, manifest["format"], FORMAT)
            return manifest
        except (OSError, ValueError, LookupError, TypeError):
            raise UserError(
                f"{path} exists, and is no trial's folder. Choose another --out."
            ) from None

    def _write(self) -> None:
        write_text(self.path / _MANIFEST, json.dumps(self._manifest) + "\n")
