"""File locks, through which jobs that share a folder take turns."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

from zp_dc_fairseq.errors import UserError, require

# Importing fairseq-fixed turns debug logging on, and filelock would log every step.
logging.getLogger("filelock").setLevel(logging.INFO)


def lock(path: Path, remedy: str, wait: bool = True) -> Any:
    """Unless it may `wait`, entering a lock that another job holds raises TimeoutError."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    except OSError as error:
        raise UserError(f"Cannot write in {path.parent}: {error.strerror}. {remedy}") from None
    filelock = require("filelock", "Sharing a folder between jobs")
    return filelock.FileLock(str(path), timeout=-1 if wait else 0)
