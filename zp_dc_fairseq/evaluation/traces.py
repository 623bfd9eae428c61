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
    omitted: list[str] | None = None
    """The segments that it seems to leave out; None in a trace from before they were named."""
    repeated: list[str] | None = None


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
                        _texts(entry["segments"]),
                        _texts(entry["drafts"]),
                        entry["translation"],
                        *(_texts(entry[key]) for key in ("omitted", "repeated") if key in entry),
                    )
            except (ValueError, KeyError, TypeError, RecursionError):
                raise UserError(
                    f"{path}, line {number}: not a line that zp-dc translate --trace wrote."
                ) from None
    return traces


def _texts(values: Sequence[object]) -> list[str]:
    return [str(value) for value in values]
