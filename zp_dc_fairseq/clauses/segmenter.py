"""Raw lines to their segments or their linearized trees, with no translation model."""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple

from zp_dc_fairseq.clauses import segmentation
from zp_dc_fairseq.clauses.parsers.base import Parse, Parser
from zp_dc_fairseq.clauses.parsers.language import check_english
from zp_dc_fairseq.text.lines import screened_chunks


class Segmented(NamedTuple):
    line: str
    segments: list[str]
    parse: Parse
    refusal: str | None


def segment_lines(
    lines: Iterable[str], parser: Parser | None, split: str, min_words: int, buffer_size: int
) -> Iterator[Segmented]:
    for first, chunk, usable, refusals in screened_chunks(lines, buffer_size):
        if first == 0 and parser and parser.english_only:
            check_english(usable, "The input")
        parses = parser.parse(usable, first) if parser else [Parse([])] * len(chunk)
        for number, (line, parse, refusal) in enumerate(zip(chunk, parses, refusals), first + 1):
            cuts = segmentation.cuts(line, parse.clauses or [], split, min_words)
            refusal = refusal or parse.refusal
            if len(cuts) >= segmentation.MAX_SEGMENTS:
                refusal = f"line {number}: over {segmentation.MAX_SEGMENTS} segments. Split it."
            parts = [line] if refusal or not cuts else segmentation.segments(line, cuts)
            yield Segmented(line, parts, parse, refusal)
