"""File locks, through which jobs that share a folder take turns."""

from __future__ import annotations

import contextlib
import fcntl
import logging
import tempfile
from pathlib import Path
from types import ModuleType
from typing import ContextManager, Iterator

from zp_dc_fairseq.errors import UserError, require

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 5

# Importing fairseq-fixed turns debug logging on, and filelock would log every step.
logging.getLogger("filelock").setLevel(logging.INFO)


def lock(path: Path, remedy: str, wait: bool = True) -> ContextManager[object]:
    """A lock on `path`. `remedy` ends the message if its folder cannot be written.

    Unless it may `wait`, entering a lock that another job holds raises TimeoutError.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        has_flock = _has_flock(path.parent)
        if has_flock:
            path.touch()  # another user's file fails here
    except OSError as error:
        raise UserError(f"Cannot write in {path.parent}: {error.strerror}. {remedy}") from None
    if not has_flock:
        return _soft_lock(soft_lock_file(path), wait)
    return _filelock().FileLock(str(path), timeout=-1 if wait else 0)


@contextlib.contextmanager
def exclusive(out: Path, command: str) -> Iterator[None]:
    """For a command's `--out`, in which only one may run at a time."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(lock(out / "lock", "Choose another --out.", wait=False))
        except TimeoutError:
            held = soft_lock_file(out / "lock")
            if_dead = f" If it was killed, delete {held}." if held.exists() else ""
            message = f"Another {command} is running in {out}. Wait for it.{if_dead}"
            raise UserError(message) from None
        yield


def soft_lock_file(path: Path) -> Path:
    """Where there is no flock, the lock is held for as long as this file exists."""
    return path.with_name(f"{path.name}.held")


def _has_flock(folder: Path) -> bool:
    """Lustre and NFS may be mounted without it, and filelock would then try for ever."""
    with tempfile.TemporaryFile(dir=folder) as probe:
        try:
            fcntl.flock(probe.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


@contextlib.contextmanager
def _soft_lock(path: Path, wait: bool) -> Iterator[None]:
    soft = _filelock().SoftFileLock(str(path))
    try:
        soft.acquire(timeout=_PATIENCE_SECONDS if wait else 0)
    except TimeoutError:
        if not wait:
            raise
        # filelock frees a dead job's lock only in its newer releases, and on the same host.
        logger.warning("waiting for %s. If no other job is running, delete that file.", path)
        soft.acquire()
    try:
        yield
    finally:
        soft.release()


def _filelock() -> ModuleType:
    return require("filelock", "Sharing a folder between jobs")
