"""Run a plan's stages here, or print them for a cluster. Finished runs are skipped on restart."""

from __future__ import annotations

import contextlib
import logging
import os
import re
import subprocess
import time
from pathlib import Path
from typing import Iterator, Protocol, Sequence

import torch

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.workflows.commands import failure, started
from zp_dc_fairseq.workflows.experiments.runs import Run, duration

logger = logging.getLogger(__name__)

_UPDATE = re.compile(r"(?:num_updates=|^update )(\d+)", re.M)
_QUIET_SECONDS = 60


class Stages(Protocol):
    def stages(self) -> Iterator[list[Run]]:
        """The runs of a stage are independent. The next is asked for when they have ended."""

    def forecast(self) -> list[Run]:
        """All runs, to count the progress by; none while they are not known."""


def default_jobs(on_gpu: bool) -> int:
    return 1 if on_gpu else min(2, torch.get_num_threads())


class Runner:
    def __init__(self, plan: Stages, jobs: int | None, on_gpu: bool) -> None:
        """`jobs` runs go at once. Beside those on a GPU go the runs that need none."""
        self._plan, self._jobs, self._on_gpu = plan, jobs or default_jobs(on_gpu), on_gpu
        self._start = self._last_report = time.monotonic()
        self._work_done = 0.0

    def next_commands(self) -> list[str]:
        """The lines of shell that can run now, in any order or at once; none if all have run."""
        return [run.shell() for run in next(self._unfinished_stages(), [])]

    def run(self) -> None:
        self._start = self._last_report = time.monotonic()
        for runs in self._unfinished_stages():
            self._run_stage(runs)

    def _unfinished_stages(self) -> Iterator[list[Run]]:
        for stage in self._plan.stages():
            if runs := [run for run in stage if not run.done]:
                for run in runs:
                    run.prepare()
                yield runs

    def _run_stage(self, runs: Sequence[Run]) -> None:
        """A run that fails costs the others nothing; its error is raised when they have ended."""
        queues = self._queues(runs)
        threads = max(1, torch.get_num_threads() // sum(slots for _, slots in queues))
        errors: list[UserError] = []
        running: list[tuple[Run, subprocess.Popen[bytes]]] = []
        gpus: dict[Path, str | None] = {}
        with contextlib.ExitStack() as stack:
            waiting = [queue.copy() for queue, _ in queues]
            while running or any(waiting):
                for (queue, slots), left in zip(queues, waiting):
                    while left and sum(run in queue for run, _ in running) < slots:
                        run = left.pop(0)
                        gpu = gpus[run.folder] = self._gpu(
                            run, [gpus[x.folder] for x, _ in running]
                        )
                        running.append((run, stack.enter_context(_started(run, threads, gpu))))
                time.sleep(0.05)
                for run, ended in [pair for pair in running if pair[1].poll() is not None]:
                    running.remove((run, ended))
                    if not ended.returncode:
                        run.note_end()
                        self._report_end(run, [run for run, _ in running], not errors)
                        continue
                    logger.warning("failed: %s; see %s", run.title, run.log)
                    if run.may_crash:
                        run.note_crash()
                    else:
                        errors.append(failure(run.title, run.log))
                if time.monotonic() - self._last_report > _QUIET_SECONDS:
                    self._report_running([run for run, _ in running])
        if errors:
            raise errors[0]

    def _gpu(self, run: Run, in_use: Sequence[str | None]) -> str | None:
        """Its `CUDA_VISIBLE_DEVICES`: the least busy GPU, or None for all if it is the only job."""
        if not run.uses_gpu:
            return ""
        if not self._on_gpu or self._jobs == 1:
            return None
        count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
        return min(
            visible.split(",")[:count] if visible else map(str, range(count)), key=in_use.count
        )

    def _queues(self, runs: Sequence[Run]) -> list[tuple[list[Run], int]]:
        """Each has its runs, the longest first, and how many of them go at once."""
        ordered = sorted(runs, key=lambda run: -run.expected_seconds)
        if any(run.is_timed for run in runs):
            queues = [(ordered, 1)]
        elif self._on_gpu:
            queues = [
                ([run for run in ordered if run.uses_gpu], self._jobs),
                (
                    [run for run in ordered if not run.uses_gpu],
                    max(1, torch.get_num_threads() // 2),
                ),
            ]
        else:
            queues = [(ordered, self._jobs)]
        return [(queue, min(slots, len(queue))) for queue, slots in queues]

    def _report_end(self, run: Run, running: Sequence[Run], goes_on: bool) -> None:
        runs, now = self._plan.forecast(), time.monotonic()
        self._work_done += run.expected_seconds
        self._last_report = now
        unfinished = {one.folder for one in runs if not one.done} | {x.folder for x in running}
        count = f"[{len(runs) - len(unfinished)}/{len(runs)}] " if runs else ""
        rest = ""
        if unfinished and goes_on and self._work_done:
            # What the others have done so far is not known, so they count as on time.
            under_way = sum(min(x.expected_seconds, x.elapsed / self._jobs) for x in running)
            left = sum(one.expected_seconds for one in runs if not one.done) - under_way
            pace = (now - self._start) / (self._work_done + under_way)
            rest = f"; about {duration(max(left, 1) * pace)} left"
        logger.info("%s%s: %s%s", count, run.title, duration(run.seconds or 0), rest)

    def _report_running(self, running: Sequence[Run]) -> None:
        self._last_report = time.monotonic()
        for run in running:
            updates = _UPDATE.findall(run.log.read_text(encoding="utf-8", errors="replace"))
            logger.info("running: %s%s", run.title, f", at update {updates[-1]}" if updates else "")


def _started(
    run: Run, threads: int, gpu: str | None
) -> contextlib.AbstractContextManager[subprocess.Popen[bytes]]:
    environment = {"OMP_NUM_THREADS": str(threads)}
    if gpu is not None:
        environment["CUDA_VISIBLE_DEVICES"] = gpu
    run.note_start()
    return started(run.command, run.log, run.output, None, **environment)
