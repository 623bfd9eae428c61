"""A file of integer rows of any length, memory-mapped so that workers and ranks share it.

The layout, little-endian: the values (int32), the rows' offsets (int64), the footer, and the
CRC-32 of all that.
"""

from __future__ import annotations

import itertools
import mmap
import os
import struct
import zlib
from pathlib import Path
from typing import Iterable, Sequence

import numpy as np

from zp_dc_fairseq.storage.atomic import atomic_file
from zp_dc_fairseq.storage.versions import check_version

FORMAT = 1
_MAGIC = b"ZPDCROWS"
_FOOTER = struct.Struct("<8sIQQ")  # magic, format, rows, values
_CRC = struct.Struct("<I")


class DamagedTable(Exception):
    """The file is cut short, changed, or no table at all."""


class Table:
    """The rows of the file at `path`. `verify` reads it all, to check its CRC."""

    def __init__(self, path: Path, verify: bool = True) -> None:
        self.path = path
        with open(path, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            footer = size - _FOOTER.size - _CRC.size
            if footer < 0:
                raise DamagedTable(path)
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        magic, version, rows, values = _FOOTER.unpack_from(data, footer)
        (crc,) = _CRC.unpack_from(data, size - _CRC.size)
        if magic != _MAGIC or (verify and zlib.crc32(memoryview(data)[: -_CRC.size]) != crc):
            raise DamagedTable(path)
        check_version(path, version, FORMAT)
        self.values = np.frombuffer(data, "<i4", values)
        self.offsets = np.frombuffer(data, "<i8", rows + 1, 4 * values)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> list[int]:
        return self.values[self.offsets[row] : self.offsets[row + 1]].tolist()

    def __reduce__(self) -> tuple[type[Table], tuple[Path, bool]]:
        return Table, (self.path, False)

    def filled_rows(self) -> np.ndarray:
        """The indices of the rows that are not empty."""
        return np.flatnonzero(np.diff(self.offsets))

    def column(self, index: int, rows: np.ndarray | None = None) -> np.ndarray:
        """The value at `index` of each row, or of `rows`; they must be that long."""
        return self.values[(self.offsets[:-1] if rows is None else self.offsets[rows]) + index]


def write_rows(path: Path, rows: Sequence[Sequence[int]]) -> None:
    """Write one block of a cache, whole or not at all."""
    values = np.fromiter(itertools.chain.from_iterable(rows), "<i4")
    # No sweep: listing the folder for each of its blocks would take quadratic time.
    _write(path, [(values, np.array([len(row) for row in rows], "<i8"))], sweep=False)


def concatenate(path: Path, tables: Iterable[Table]) -> None:
    """Write the rows of `tables` as one table, holding only one of them at a time."""
    _write(path, ((table.values, np.diff(table.offsets)) for table in tables), sweep=True)


def _write(path: Path, blocks: Iterable[tuple[np.ndarray, np.ndarray]], sweep: bool) -> None:
    with atomic_file(path, sweep) as temporary, open(temporary, "wb") as file:
        crc, lengths = 0, [np.zeros(1, "<i8")]
        for values, row_lengths in blocks:
            file.write(values.data)
            crc = zlib.crc32(values.data, crc)
            lengths.append(row_lengths)
        offsets = np.concatenate(lengths).cumsum().astype("<i8")
        rest = offsets.tobytes() + _FOOTER.pack(_MAGIC, FORMAT, len(offsets) - 1, offsets[-1])
        file.write(rest + _CRC.pack(zlib.crc32(rest, crc)))
