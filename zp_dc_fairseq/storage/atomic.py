"""Write under a temporary name, then rename: a reader sees the whole result or none of it."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from pathlib import Path
from typing import Iterator

from zp_dc_fairseq.errors import UserError


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:8]}.part")


@contextlib.contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose "
            "another place."
        ) from None


@contextlib.contextmanager
def atomic_file(path: str | Path) -> Iterator[Path]:
    """Yield the path to write. It exists already, so a bad place fails before any work is done."""
    if Path(path).is_dir():
        raise UserError(f"Cannot write {path}: it is a folder. Give a file name.")
    if Path(path).exists() and not Path(path).is_file():  # /dev/stdout or a pipe
        yield Path(path)
        return
    final = Path(path).resolve()
    temporary = _beside(final)
    with _writing(path):
        final.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch()
        try:
            yield temporary
            os.replace(temporary, final)
        finally:
            temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def atomic_folder(path: str | Path) -> Iterator[Path]:
    """Yield the folder to fill. One that already holds files is never replaced."""
    final = Path(path).resolve()
    if final.exists() and (not final.is_dir() or any(final.iterdir())):
        raise UserError(f"{path} already exists. Remove it or choose another --out.")
    temporary = _beside(final)
    with _writing(path):
        temporary.mkdir(parents=True)
        try:
            yield temporary
            os.replace(temporary, final)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)
