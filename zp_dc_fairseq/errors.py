"""Mistakes that the user can mend. They end a command with one message and no traceback."""

from __future__ import annotations

import importlib
from types import ModuleType
from typing import Sequence


class UserError(Exception):
    """The message names the cause and the remedy."""


def require(module: str, purpose: str, package: str | None = None) -> ModuleType:
    """Import a dependency that only some features need, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"{purpose} needs {module}, which failed to import ({error}). "
            f"Install it with: pip install {package or module}"
        ) from error


def check_choice(flag: str, value: str, choices: Sequence[str]) -> None:
    """Raise a UserError that lists the choices, unless `value` is one."""
    if value not in choices:
        raise UserError(f"{flag} is {value!r}; choose one of {', '.join(choices)}.")
