"""A user's JSON, with mistakes named by their line."""

from __future__ import annotations

import itertools
import json
from typing import Any, Iterable

from zp_dc_fairseq.errors import UserError

JsonValue = Any
"""What `json.loads` returns."""


def parse_json(text: str, name: str, first_line: int, advice: str) -> JsonValue:
    """The value of `text`, which begins at `first_line` of the file `name`."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", "too large or too deeply nested")
        raise UserError(f"{name}, line {line}: not valid JSON ({reason}). {advice}") from None


def is_json_lines(lines: Iterable[str]) -> bool:
    """Whether there are several lines, of which the first is a whole value."""
    top = list(itertools.islice(filter(str.strip, lines), 2))
    if len(top) < 2:
        return False
    try:
        json.loads(top[0])
    except (ValueError, RecursionError):
        return False
    return True
