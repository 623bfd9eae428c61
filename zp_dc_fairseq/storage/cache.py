"""A row of integers for each sentence of a corpus, computed once.

The work is done in blocks, each written whole under a lock. So a killed job resumes, and ranks,
shards or separate jobs share the work without talking to each other. The blocks are joined into one
table at the end.
"""

from __future__ import annotations

import hashlib
import json
import logging
import os
import sys
from pathlib import Path
from typing import Callable, ContextManager, Iterable, Sequence

from tqdm import tqdm

from zp_dc_fairseq.storage.locks import lock
from zp_dc_fairseq.storage.table import DamagedTable, Table, concatenate, write_rows

logger = logging.getLogger(__name__)

ANOTHER_CACHE = "Set ZP_DC_CACHE to a folder that you can write."
_LOCKS = 64
_LOG_SECONDS = 30
_reported_damaged: set[Path] = set()


def cache_folder(given: str | None = None) -> Path:
    """Never the data folder by default: that is the user's, and may be read-only."""
    chosen = given or os.environ.get("ZP_DC_CACHE")
    if chosen:
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "zp_dc_fairseq"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode("ascii")).hexdigest()[:24]


def digest_files(paths: Iterable[str | Path]) -> str:
    """By content, so that a moved file is the same and a rewritten one is not."""
    digests = []
    for path in paths:
        content = hashlib.sha256()
        with open(path, "rb") as file:
            while chunk := file.read(1 << 20):
                content.update(chunk)
        digests.append(content.hexdigest())
    return digest(digests)


class Cache:
    def __init__(
        self,
        folder: Path,
        name: str,
        depends_on: object,
        count: int,
        compute: Callable[[int, int], Sequence[Sequence[int]]],
        block_size: int,
    ) -> None:
        """`compute(start, stop)` gives those sentences' rows, from what `depends_on` names."""
        self.key = digest([depends_on, count, block_size])
        self.path = folder / f"{name}-{self.key}.rows"
        self._work = self.path.with_suffix(".work")
        self._name, self._count, self._compute = name, count, compute
        self._starts = range(0, count, block_size)
        self._table: Table | None = None

    def finished(self) -> Table | None:
        if self._table is None:
            self._table = _open(self.path)
        return self._table

    def is_begun(self) -> bool:
        return self.path.exists() or any(self._work.glob("*.rows"))

    def is_computed(self) -> bool:
        return all(_open(self._block(s)) for s in self._starts) or self.finished() is not None

    def table(self) -> Table:
        """The whole table, computed as far as no one has yet."""
        table = self.finished()
        if table is not None:
            logger.info("%s: using %s", self._name, self.path)
            return table
        self.fill()
        with self._lock("join"):
            if self.finished() is None:
                concatenate(self.path, (Table(self._block(start)) for start in self._starts))
                for leftover in (*self._work.glob("*.rows"), *self._work.glob(".*.part")):
                    leftover.unlink(missing_ok=True)
        self._table = Table(self.path, verify=False)
        return self._table

    def fill(self, num_shards: int = 1, shard_id: int = 0) -> None:
        """Compute the missing blocks of one shard."""
        starts = self._starts[shard_id::num_shards]
        missing = [start for start in starts if not _open(self._block(start))]
        if not missing or self.finished() is not None:
            return
        total = sum(self._stop(start) - start for start in starts)
        with tqdm(
            desc=self._name,
            total=total,
            initial=total - sum(self._stop(start) - start for start in missing),
            unit=" sentences",
            mininterval=0.1 if sys.stderr.isatty() else _LOG_SECONDS,
        ) as progress:
            # First the blocks that no one else is working on, then wait for the others.
            for wait in (False, True):
                taken = []
                for start in missing:
                    try:
                        self._ensure(start, wait)
                        progress.update(self._stop(start) - start)
                    except TimeoutError:
                        taken.append(start)
                missing = taken

    def rows(self, start: int) -> list[list[int]]:
        """The block that begins at sentence `start`."""
        table, first = self._ensure(start, wait=True)
        return [table[first + i] for i in range(self._stop(start) - start)]

    def _ensure(self, start: int, wait: bool) -> tuple[Table, int]:
        """A table that holds the block, and the block's first row in it."""
        if self._table is not None:
            return self._table, start
        with self._lock(str(self._starts.index(start) % _LOCKS), wait):
            # In this order: blocks are deleted only after the joined table is in place.
            block = _open(self._block(start))
            if block is not None:
                return block, 0
            table = self.finished()
            if table is not None:
                return table, start
            write_rows(self._block(start), self._compute(start, self._stop(start)))
            return Table(self._block(start), verify=False), 0

    def _block(self, start: int) -> Path:
        return self._work / f"{start}.rows"

    def _stop(self, start: int) -> int:
        return min(start + self._starts.step, self._count)

    def _lock(self, name: str, wait: bool = True) -> ContextManager[object]:
        return lock(self._work / f"{name}.lock", ANOTHER_CACHE, wait)


def _open(path: Path) -> Table | None:
    try:
        return Table(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except DamagedTable:
        if path not in _reported_damaged:
            _reported_damaged.add(path)
            logger.warning("%s is damaged, and will be built again", path)
        return None
