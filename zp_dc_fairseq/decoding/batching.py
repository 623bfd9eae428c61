"""Batches of like length, and a batch for each core."""

from __future__ import annotations

import functools
import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Sequence, TypeVar

import torch

_T = TypeVar("_T")

# Beyond this many, threads mostly wait for Python's lock, so each takes several cores instead.
_MAX_WORKERS = 8
# Memory also grows with the number of sentences, however short they are.
_MIN_LENGTH = 16


def length_batches(
    lengths: Sequence[int],
    max_tokens: int,
    max_size: int | None = None,
    kinds: Sequence[int] | None = None,
) -> list[list[int]]:
    """Every index once, longest first, in batches of at most `max_tokens` with their padding.

    A batch has at most `max_size` members, all of one kind. One that is too long stands alone.
    """
    order = sorted(range(len(lengths)), key=lambda i: (-kinds[i] if kinds else 0, -lengths[i]))
    batches = []
    for _, group in itertools.groupby(order, lambda i: kinds[i] if kinds else 0):
        indices, start = list(group), 0
        while start < len(indices):
            size = max(1, max_tokens // max(lengths[indices[start]], _MIN_LENGTH))
            size = min(size, max_size or size)
            batches.append(indices[start : start + size])
            start += size
    return batches


def worker_count(device: torch.device) -> int:
    """How many batches run at once."""
    return min(torch.get_num_threads(), _MAX_WORKERS) if device.type == "cpu" else 1


def map_batches(
    run: Callable[[list[int]], Sequence[_T]], batches: Sequence[list[int]], workers: int = 1
) -> list[_T]:
    """What `run` gives for each member of each batch, in the order of their indices.

    On a CPU, a batch for each core is faster than all cores on each batch.
    """
    if workers > 1 and len(batches) > 1:
        outputs = list(_pool(os.getpid(), workers, torch.get_num_threads()).map(run, batches))
    else:
        outputs = [run(batch) for batch in batches]
    by_index = dict(zip(itertools.chain(*batches), itertools.chain(*outputs)))
    return [by_index[i] for i in range(len(by_index))]


@functools.lru_cache(maxsize=None)
def _pool(process: int, workers: int, cores: int) -> ThreadPoolExecutor:
    """Kept, as each thread caches its kernels; one for each process, as a fork has no threads."""
    pool, all_started = ThreadPoolExecutor(workers), threading.Barrier(workers)

    def take_cores(_: int) -> None:
        torch.get_num_threads()  # the first call in a thread would undo the next line
        torch.set_num_threads(cores // workers)
        all_started.wait()

    list(pool.map(take_cores, range(workers)))
    torch.set_num_threads(cores)  # for threads that start later
    return pool
