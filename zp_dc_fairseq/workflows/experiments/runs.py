"""A trial's runs: commands that each have a folder, and that anyone may run anywhere."""

from __future__ import annotations

import contextlib
import logging
import math
import re
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.workflows.commands import failure, started

logger = logging.getLogger(__name__)

_UPDATE = re.compile(r"(?:num_updates=|^update )(\d+)", re.M)
_QUIET_SECONDS = 60


@dataclass(frozen=True)
class Run:
    title: str
    folder: Path
    """Named for all that the result depends on."""
    command: Sequence[str]
    expected_seconds: float
    """With the machine to itself."""
    product: Path | None = None
    """What it writes last, and whole or not at all."""
    output: Path | None = None
    """Of a translation. A run without one is a training, which resumes."""
    is_timed: bool = False
    """Whether its time is compared with another's. It then has the machine to itself."""

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def done(self) -> bool:
        return (self.product or self.folder / "ended").exists()

    @property
    def seconds(self) -> float | None:
        """None if it ran without its line of `shell`."""
        start, end = self._time("started"), self._time("ended")
        return None if start is None or end is None else end - start

    @property
    def elapsed(self) -> float:
        return time.time() - (self._time("started") or time.time())

    def shell(self) -> str:
        """One line that does what `run_all` would."""
        start, end = (shlex.quote(str(self.folder / name)) for name in ("started", "ended"))
        log = shlex.quote(str(self.log))
        streams = (
            f"> {shlex.quote(str(self.output))} 2>> {log}" if self.output else f">> {log} 2>&1"
        )
        return f"date +%s > {start} && {shlex.join(self.command)} {streams} && date +%s > {end}"

    def note_start(self) -> None:
        """A training that resumes keeps the time that it has spent."""
        start, spent = self._time("started"), 0.0
        if start and not self.output and self.log.exists():
            spent = max(0.0, self.log.stat().st_mtime - start)
        (self.folder / "started").write_text(f"{time.time() - spent:.1f}\n", encoding="utf-8")

    def note_end(self) -> None:
        (self.folder / "ended").write_text(f"{time.time():.1f}\n", encoding="utf-8")

    def _time(self, name: str) -> float | None:
        try:
            return float((self.folder / name).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None


def duration(seconds: float) -> str:
    if seconds < 180:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Runner:
    """It runs `jobs` at once, which share `threads`. `forecast` lists all of the trial's runs."""

    def __init__(self, jobs: int, threads: int, forecast: Callable[[], Sequence[Run]]) -> None:
        self._jobs, self._threads, self._forecast = jobs, threads, forecast
        self._start = self._last_report = time.monotonic()
        self._work_done = 0.0

    def run_all(self, runs: Sequence[Run]) -> None:
        """A run that fails costs the others nothing; its error is raised when they have ended."""
        waiting = sorted(runs, key=lambda run: run.expected_seconds)
        jobs = 1 if any(run.is_timed for run in runs) else min(self._jobs, len(runs))
        threads = str(max(1, self._threads // jobs))
        errors: list[UserError] = []
        with contextlib.ExitStack() as stack:
            running: list[tuple[Run, subprocess.Popen[bytes]]] = []
            while waiting or running:
                while waiting and len(running) < jobs:
                    run = waiting.pop()
                    run.note_start()
                    process = started(run.command, run.log, run.output, OMP_NUM_THREADS=threads)
                    running.append((run, stack.enter_context(process)))
                time.sleep(0.05)
                for run, ended in [pair for pair in running if pair[1].poll() is not None]:
                    running.remove((run, ended))
                    if ended.returncode:
                        errors.append(failure(run.title, run.log))
                        logger.warning("failed: %s; see %s", run.title, run.log)
                    else:
                        run.note_end()
                        self._report_end(run, [run for run, _ in running], not errors)
                if time.monotonic() - self._last_report > _QUIET_SECONDS:
                    self._report_running([run for run, _ in running])
        if errors:
            raise errors[0]

    def _report_end(self, run: Run, running: Sequence[Run], goes_on: bool) -> None:
        runs, now = self._forecast(), time.monotonic()
        self._work_done += run.expected_seconds
        self._last_report = now
        # What the others have done so far is not known, so they count as on time.
        under_way = sum(min(one.expected_seconds, one.elapsed / self._jobs) for one in running)
        left = sum(one.expected_seconds for one in runs if not one.done) - under_way
        pace = (now - self._start) / (self._work_done + under_way)
        unfinished = {one.folder for one in runs if not one.done} | {x.folder for x in running}
        rest = f"; about {duration(max(left, 1) * pace)} left" if unfinished and goes_on else ""
        count = f"[{len(runs) - len(unfinished)}/{len(runs)}]"
        logger.info("%s %s: %s%s", count, run.title, duration(run.seconds or 0), rest)

    def _report_running(self, running: Sequence[Run]) -> None:
        self._last_report = time.monotonic()
        for run in running:
            updates = _UPDATE.findall(run.log.read_text(encoding="utf-8", errors="replace"))
            state = f", at update {updates[-1]}" if updates else ", preparing its data"
            logger.info("running: %s%s", run.title, "" if run.output else state)
