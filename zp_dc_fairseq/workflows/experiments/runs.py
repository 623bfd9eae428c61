"""A run: one command with a folder of its own, which anyone may run anywhere."""

from __future__ import annotations

import math
import os
import shlex
import shutil
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from zp_dc_fairseq.storage.cache import digest

BEST, LAST = "checkpoint_best.pt", "checkpoint_last.pt"


def run_folder(out: Path, name: str, depends_on: object) -> Path:
    """Named for all that the result depends on, so that no run is repeated and none is stale."""
    return out.resolve() / "runs" / f"{name}-{digest(depends_on)[:8]}"


@dataclass(frozen=True)
class Run:
    title: str
    folder: Path
    command: Sequence[str]
    expected_seconds: float = 0.0
    """With the machine to itself; 0 if there is no estimate."""
    product: Path | None = None
    """What it writes last, and whole or not at all."""
    output: Path | None = None
    """Where its standard output goes. A run that has one starts afresh; any other resumes."""
    is_timed: bool = False
    """Whether its time is compared with another's. It then has the machine to itself."""
    uses_gpu: bool = True
    may_crash: bool = False
    """Whether the plan goes on without it."""
    write_inputs: Callable[[], None] | None = None

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def done(self) -> bool:
        return (self.product or self.folder / "ended").exists()

    @property
    def crashed(self) -> bool:
        return (self.folder / "crashed").exists()

    @property
    def seconds(self) -> float | None:
        """None if it ran without its line of `shell`."""
        start, end = self._time("started"), self._time("ended")
        return None if start is None or end is None else end - start

    @property
    def elapsed(self) -> float:
        return time.time() - (self._time("started") or time.time())

    def prepare(self) -> None:
        """Before it starts, here or elsewhere."""
        self.folder.mkdir(parents=True, exist_ok=True)
        _repair_checkpoints(self.folder)
        if self.write_inputs:
            self.write_inputs()

    def shell(self) -> str:
        """One line that does what the runner would."""
        start, end = (shlex.quote(str(self.folder / name)) for name in ("started", "ended"))
        log = shlex.quote(str(self.log))
        streams = (
            f"> {shlex.quote(str(self.output))} 2>> {log}" if self.output else f">> {log} 2>&1"
        )
        command = ("" if self.uses_gpu else "CUDA_VISIBLE_DEVICES= ") + shlex.join(self.command)
        return f"date +%s > {start} && {command} {streams} && date +%s > {end}"

    def note_start(self) -> None:
        """A training that resumes keeps the time that it has spent."""
        start, spent = self._time("started"), 0.0
        if start and not self.output and self.log.exists():
            spent = max(0.0, self.log.stat().st_mtime - start)
        (self.folder / "started").write_text(f"{time.time() - spent:.1f}\n", encoding="utf-8")

    def note_end(self) -> None:
        (self.folder / "ended").write_text(f"{time.time():.1f}\n", encoding="utf-8")

    def note_crash(self) -> None:
        (self.folder / "crashed").touch()

    def _time(self, name: str) -> float | None:
        try:
            return float((self.folder / name).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None


def duration(seconds: float) -> str:
    if seconds < 180:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _repair_checkpoints(folder: Path) -> None:
    """fairseq saves one checkpoint whole and copies it to the other names; a kill cuts a copy."""
    saved = sorted(folder.glob("checkpoint*.pt"), key=os.path.getmtime)
    whole = [file for file in saved if zipfile.is_zipfile(file)]
    for file in saved:
        if whole and file not in whole:
            shutil.copyfile(whole[-1], file)
