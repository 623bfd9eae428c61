"""A corpus's file, which can be read several times even if it came through a pipe."""

from __future__ import annotations

import contextlib
import io
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from zp_dc_fairseq.text import lines

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


@dataclass(frozen=True)
class CorpusFile:
    path: Path
    name: str
    """What the user called it."""
    encoding: str

    def lines(self) -> Iterator[str]:
        return lines.read_named_lines(self.path, self.encoding, self.name)

    @contextlib.contextmanager
    def content(self) -> Iterator[io.BufferedIOBase]:
        """Its bytes, decompressed."""
        with lines.open_bytes(self.path, self.name) as raw:  # noqa: SIM117
            with lines.decompressed(raw, self.name) as stream:
                yield stream


@contextlib.contextmanager
def open_corpus_file(path: str | Path, encoding: str) -> Iterator[CorpusFile]:
    """A pipe is copied to a temporary file: its layout may show only at its end."""
    name = lines.name_of(path)
    if lines.is_regular_file(path):
        yield CorpusFile(Path(path), name, encoding)
        return
    with tempfile.NamedTemporaryFile(prefix="zp-dc-corpus-") as copy:
        with lines.open_bytes(path, name) as raw:
            shutil.copyfileobj(raw, copy)
        copy.flush()
        yield CorpusFile(Path(copy.name), name, encoding)


def uncompressed_name(path: str | Path) -> Path:
    """`train.ja` for `train.ja.gz`."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path
