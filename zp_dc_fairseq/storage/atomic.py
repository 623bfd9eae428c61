"""Write under a temporary name, then rename: a reader sees the whole result or none of it.

A job holds a lock on a file beside its `.part`. The system frees that lock however the job ends,
so the next job in the folder can tell a killed job's leftovers from a live one's work.
"""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import shutil
import uuid
from pathlib import Path
from typing import Iterator

from zp_dc_fairseq.errors import UserError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PROBE_BYTES = 1 << 20


@contextlib.contextmanager
def atomic_file(path: str | Path, sweep: bool = True) -> Iterator[Path]:
    """Yield the path to write. It exists already, so a bad place fails before any work is done.

    A failure to write it becomes a UserError; any other error passes unchanged. `sweep` removes
    what killed jobs left in the folder, at the cost of listing it.
    """
    if Path(path).is_dir():
        raise UserError(f"Cannot write {path}: it is a folder. Give a file name.")
    if Path(path).exists() and not Path(path).is_file():  # /dev/stdout or a pipe
        yield Path(path)
        return
    with _part(path, sweep) as part:
        part.touch()
        yield part


def write_text(path: str | Path, text: str) -> None:
    with atomic_file(path) as temporary, writing(path):
        temporary.write_text(text, encoding="utf-8")


@contextlib.contextmanager
def atomic_folder(path: str | Path) -> Iterator[Path]:
    """Yield the folder to fill. One that already holds files is never replaced."""
    final = Path(path).resolve()
    if final.exists() and (not final.is_dir() or any(final.iterdir())):
        raise UserError(f"{path} already exists. Remove it or choose another --out.")
    with _part(path, sweep=True) as part:
        part.mkdir()
        yield part


@contextlib.contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """For a block that does nothing but write `path`: its failure becomes a UserError."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _cannot_write(path, error) from None


@contextlib.contextmanager
def _part(path: str | Path, sweep: bool) -> Iterator[Path]:
    """Yield an unused name beside `path`, which becomes `path` if the block succeeds."""
    final = Path(path).resolve()
    # 50 characters are at most 200 of a name's 255 bytes.
    part = final.with_name(f".{final.name[:50]}.{uuid.uuid4().hex[:8]}.part")
    with contextlib.ExitStack() as stack:
        with writing(path):
            final.parent.mkdir(parents=True, exist_ok=True)
            claim = stack.enter_context(open(_claim_of(part), "xb"))
        stack.callback(_remove, part)
        # Without flock here, a sweep fails to lock too, and removes nothing.
        with contextlib.suppress(OSError):
            fcntl.flock(claim.fileno(), fcntl.LOCK_EX)
        if sweep:
            _sweep(final.parent)
        try:
            yield part
        except (UserError, BrokenPipeError):
            raise
        except Exception as error:
            # torch and others report a full disk in their own ways, so ask the disk.
            cause = (
                error if isinstance(error, OSError) and _is_about(error, part) else _no_room(part)
            )
            if cause:
                raise _cannot_write(path, cause) from None
            raise
        with writing(path):
            os.replace(part, final)


def _claim_of(part: Path) -> Path:
    return part.with_suffix(".lock.part")


def _sweep(folder: Path) -> None:
    """A part is made only once its claim is locked, so a free claim means that its job is dead."""
    for part in list(folder.glob(f".*.{'[0-9a-f]' * 8}.part")):
        with contextlib.suppress(OSError), open(_claim_of(part), "r+b") as claim:
            fcntl.flock(claim.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(part)


def _remove(part: Path) -> None:
    with contextlib.suppress(OSError):
        if part.is_dir():
            shutil.rmtree(part)
        else:
            part.unlink(missing_ok=True)
        _claim_of(part).unlink()


def _is_about(error: OSError, part: Path) -> bool:
    names = [name for name in (error.filename, error.filename2) if isinstance(name, (str, Path))]
    inside = [part in (Path(name), *Path(name).parents) for name in names]
    if error.errno in _NO_ROOM:
        return any(inside)
    # A failed copy names both its files, and may be the fault of its input.
    return bool(names) and all(inside)


def _no_room(part: Path) -> OSError | None:
    """The failure of the part, which is about to be discarded, to grow; None if it has room."""
    try:
        files = [file for file in (part, *part.rglob("*")) if file.is_file()]
        with open(max(files, key=os.path.getsize, default=part / "probe"), "ab") as file:
            file.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        return error if error.errno in _NO_ROOM else None
    return None


def _cannot_write(path: str | Path, error: OSError) -> UserError:
    remedy = "Free some space or choose" if error.errno in _NO_ROOM else "Choose"
    return UserError(f"Cannot write {path}: {error.strerror or error}. {remedy} another place.")
