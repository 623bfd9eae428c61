"""Tables for the terminal, and reports for `--json`."""

from __future__ import annotations

import contextlib
import json
from typing import Any, Callable, Iterator, Sequence

from zp_dc_fairseq.storage.atomic import atomic_file


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for first, *rest in cells:
        padded = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        print("  ".join(padded).rstrip())


@contextlib.contextmanager
def report_file(path: str | None) -> Iterator[Callable[[str], object]]:
    """Yield a function that saves a text. A bad path fails now, before the work."""
    if path is None:
        yield lambda text: None
        return
    with atomic_file(path) as temporary:
        yield lambda text: temporary.write_text(text, encoding="utf-8")


def as_json(report: Any) -> str:
    return json.dumps(report, ensure_ascii=False, indent=1) + "\n"
