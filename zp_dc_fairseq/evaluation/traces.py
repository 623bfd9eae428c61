"""Read what `zp-dc translate --trace` wrote."""

from __future__ import annotations

import json
from typing import NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.text.lines import read_lines

TRACE_FORMAT = 1


class TracedLine(NamedTuple):
    """How one line was translated: its segments, and a draft for each."""

    segments: list[str]
    drafts: list[str]
    translation: str


def read_traces(paths: Sequence[str]) -> dict[str, TracedLine]:
    """The entries by their source line. Of two with one source, the later counts."""
    traces = {}
    for path in paths:
        for number, line in enumerate(read_lines(path), 1):
            try:
                if line.strip():
                    entry = json.loads(line)
                    check_version(path, entry["format"], TRACE_FORMAT)
                    traces[entry["source"]] = TracedLine(
                        list(entry["segments"]), list(entry["drafts"]), entry["translation"]
                    )
            except (ValueError, KeyError, TypeError, RecursionError):
                raise UserError(
                    f"{path}, line {number}: not a line that zp-dc translate --trace wrote."
                ) from None
    return traces
