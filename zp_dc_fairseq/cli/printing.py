"""Tables for the terminal, and reports for `--json`."""

from __future__ import annotations

import contextlib
from typing import Callable, Iterator, Sequence, TextIO

from zp_dc_fairseq.errors import require
from zp_dc_fairseq.storage.atomic import atomic_file, writing


def print_table(rows: Sequence[Sequence[object]], file: TextIO | None = None) -> None:
    """Print rows of equal length: the first column to the left, the others to the right."""
    tabulate = require("tabulate", "Printing a table").tabulate
    alignment = ["left", *["right"] * (len(rows[0]) - 1)]
    print(tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=alignment), file=file)


@contextlib.contextmanager
def report_file(path: str | None) -> Iterator[Callable[[str], None]]:
    """Yield a function that saves a text. A bad path fails now, before the work."""
    if path is None:
        yield lambda text: None
        return
    with atomic_file(path) as temporary:

        def save(text: str) -> None:
            with writing(path):
                temporary.write_text(text, encoding="utf-8")

        yield save
