"""A trial's `--out`. It belongs to one checkpoint, and no export in it is ever lost."""

from __future__ import annotations

import itertools
import logging
import os
import shutil
from pathlib import Path
from typing import Callable, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.workflows.experiments.folder import OutFolder
from zp_dc_fairseq.workflows.experiments.trial.options import Options

logger = logging.getLogger(__name__)


class TrialFolder(OutFolder):
    def __init__(self, options: Options, checkpoint: Sequence[str]) -> None:
        """`checkpoint` has the digests of its weights. Nothing is written yet."""
        self.export = options.out / "export"
        for given in filter(
            None, (options.data, *options.path.split(os.pathsep), options.resolver)
        ):
            if self.export.resolve() in (Path(given).resolve(), *Path(given).resolve().parents):
                raise UserError(f"This trial would replace {given}. Choose another --out.")
        super().__init__(options.out, "trial", "checkpoint", list(checkpoint))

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
