"""Raw lines to their segments or their linearized trees, with no translation model."""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple, Sequence

from zp_dc_fairseq.clauses import segmentation
from zp_dc_fairseq.clauses.parsers.base import Parse, Parser
from zp_dc_fairseq.clauses.settings import Settings
from zp_dc_fairseq.text.language import check_language
from zp_dc_fairseq.text.lines import Arrival, length_refusal


class Segmented(NamedTuple):
    line: str
    segments: list[str]
    parse: Parse
    refusal: str | None


def segment_chunks(
    chunks: Iterable[Arrival], parser: Parser | None, settings: Settings
) -> Iterator[list[Segmented]]:
    """Each chunk's lines with their segments. A refused line stays whole, and says why."""
    first = 0
    for lines, last in chunks:
        refusals = [length_refusal(line, number) for number, line in enumerate(lines, first + 1)]
        usable = ["" if refusal else line for line, refusal in zip(lines, refusals)]
        if first == 0 and parser and parser.english_only:
            check_language(usable, "en", "The input", whole=last)
        parses: Sequence[Parse] = (
            parser.parse(usable, first) if parser else [Parse([])] * len(lines)
        )
        results = []
        for number, (line, parse, refusal) in enumerate(zip(lines, parses, refusals), first + 1):
            refusal = refusal or parse.refusal
            cuts = [] if refusal else _cuts(line, parse, settings)
            if len(cuts) >= segmentation.MAX_SEGMENTS:
                refusal = f"line {number}: over {segmentation.MAX_SEGMENTS} segments. Split it."
            parts = [line] if refusal or not cuts else segmentation.segments(line, cuts)
            results.append(Segmented(line, parts, parse, refusal))
        yield results
        first += len(lines)


def _cuts(line: str, parse: Parse, settings: Settings) -> list[int]:
    return segmentation.cuts(
        line, parse.clauses or [], settings.split, settings.min_words, settings.split_version
    )
