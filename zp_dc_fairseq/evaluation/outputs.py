"""Read the texts to evaluate: plain lines, or the log of `fairseq-generate`."""

from __future__ import annotations

import json
import logging
import re
from typing import Any, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.text.lines import check_line_ends, read_lines
from zp_dc_fairseq.text.subwords import WORD_START

logger = logging.getLogger(__name__)

TRACE_FORMAT = 1
_LOGGED = re.compile(r"([HD])-(\d{1,12})\t[^\t]*(?:\t(.*))?", re.S)


def read_aligned(
    source: str, reference: str, outputs: Sequence[str], encoding: str
) -> list[list[str]]:
    """The source's lines, the reference's, and each output's, all of one length."""
    texts = [list(read_lines(path, encoding)) for path in (source, reference)]
    count = max((n for text in texts for n, line in enumerate(text, 1) if line.strip()), default=0)
    if not count:
        raise UserError(f"{source} and {reference} are empty. Check the paths.")
    texts += [_read_output(path, count, encoding) for path in outputs]
    for path, text in zip((source, reference, *outputs), texts):
        check_line_ends(path, text)
        if len(text) < count or any(line.strip() for line in text[count:]):
            raise UserError(
                f"{path} has {len(text)} lines where {count} are expected, so line "
                f"{min(len(text), count) + 1} has no partner. Give one line for each source line."
            )
    return [text[:count] for text in texts]


def _read_output(path: str, count: int, encoding: str) -> list[str]:
    lines = list(read_lines(path, encoding))
    logged: dict[str, dict[int, str]] = {"H": {}, "D": {}}
    for found in filter(None, map(_LOGGED.fullmatch, lines)):
        logged[found[1]].setdefault(int(found[2]), found[3] or "")  # the best comes first
    best = logged["D"] or logged["H"]
    if not best:
        return lines
    odd = sorted(set(best) ^ set(range(count)))
    if odd:
        raise UserError(
            f"{path} has {len(best)} translations for {count} source lines; the first that does "
            f"not match is line {odd[0] + 1}. Join the logs of all shards, and generate with "
            "the plugin's --user-dir: without it some fairseq versions lose the last batch."
        )
    texts = [best[i] for i in range(count)]
    if 2 * sum(text.startswith(WORD_START) for text in texts) > count:
        logger.info("%s: joining SentencePiece's pieces", path)
        return [text.replace(" ", "").replace(WORD_START, " ").strip() for text in texts]
    return texts


def read_traces(paths: Sequence[str]) -> dict[str, dict[str, Any]]:
    """What `zp-dc translate --trace` wrote, by source line."""
    traces = {}
    for path in paths:
        for number, line in enumerate(read_lines(path), 1):
            try:
                if line.strip():
                    trace = json.loads(line)
                    check_version(path, trace["format"], TRACE_FORMAT)
                    fields = {name: list(trace[name]) for name in ("segments", "drafts")}
                    traces[trace["source"]] = {**fields, "translation": trace["translation"]}
            except (ValueError, KeyError, TypeError, RecursionError):
                raise UserError(
                    f"{path}, line {number}: not a line that zp-dc translate --trace wrote."
                ) from None
    return traces
