"""Raw lines to their segments or their linearized trees, with no translation model."""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple

from zp_dc_fairseq.clauses import segmentation
from zp_dc_fairseq.clauses.parsers.base import Parse, Parser
from zp_dc_fairseq.clauses.parsers.language import check_english
from zp_dc_fairseq.text.lines import chunks, length_refusal


class Segmented(NamedTuple):
    line: str
    segments: list[str]
    parse: Parse
    refusal: str | None


def segment_lines(
    lines: Iterable[str], parser: Parser | None, split: str, min_words: int, buffer_size: int
) -> Iterator[Segmented]:
    first = 0
    for chunk in chunks(lines, buffer_size):
        refusals = [length_refusal(line, n) for n, line in enumerate(chunk, first + 1)]
        usable = ["" if refusal else line for line, refusal in zip(chunk, refusals)]
        if first == 0 and parser and parser.english_only:
            check_english(usable, "The input")
        parses = parser.parse(usable, first) if parser else [Parse([])] * len(chunk)
        for line, parse, refusal in zip(chunk, parses, refusals):
            first += 1
            cuts = segmentation.cuts(line, parse.clauses or [], split, min_words)
            refusal = refusal or parse.refusal
            if len(cuts) >= segmentation.MAX_SEGMENTS:
                refusal = f"line {first}: over {segmentation.MAX_SEGMENTS} segments. Split it."
            parts = [line] if refusal or not cuts else segmentation.segments(line, cuts)
            yield Segmented(line, parts, parse, refusal)
