"""A line of raw text as the sentences that the model reads, and their translations as one line."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, Sequence

import regex

from zp_dc_fairseq.clauses.merging.base import Merged
from zp_dc_fairseq.decoding.decoder import BLANK
from zp_dc_fairseq.decoding.engine import Hypothesis
from zp_dc_fairseq.decoding.pieces import mean_score
from zp_dc_fairseq.host.codec import SOURCE, TARGET, Codec
from zp_dc_fairseq.text.items import Item, Kind, without_items
from zp_dc_fairseq.text.language import has_words
from zp_dc_fairseq.text.layout import Line, Prose, split_line
from zp_dc_fairseq.text.reading import Reading
from zp_dc_fairseq.text.sentences import marks_in, shared_marks
from zp_dc_fairseq.text.verbatim import Masked
from zp_dc_fairseq.translation.clause_texts import describe_clauses
from zp_dc_fairseq.translation.request import Request, RunningText
from zp_dc_fairseq.translation.result import Alternative, Decoded, Result, Sentence, nth_or_last


@dataclass(frozen=True)
class Part:
    """A sentence of a line, or a line that stays whole."""

    source: str
    request: Request
    masked: Masked | None = None
    """None if it is copied."""
    marks: tuple[str, str] = ("", "")
    """What goes around its translation: a model would drop a quotation mark with no partner."""


class SplitLine(NamedTuple):
    layout: Line
    parts: Sequence[Part]


class Splitter:
    """For the lines of one call. It splits each once, though it be the context of others."""

    def __init__(self, codec: Codec, protect: Sequence[regex.Pattern[str]], context: int) -> None:
        self._codec, self._protect, self._context = codec, protect, context
        self._known: dict[str, SplitLine] = {}

    def whole(self, request: Request, copied: bool = False) -> SplitLine:
        """The line as one part."""
        masked = None if copied else Masked(request.text, [], self._codec)
        return SplitLine(
            Line([Prose("", request.text, [])], ""), [Part(request.text, request, masked)]
        )

    def split(self, request: Request) -> SplitLine:
        """The line's sentences, each with the sentences before it as its context."""
        layout, parts = self._sentences(request)
        if not any(part.masked for part in parts):
            return self.whole(request, copied=True)
        earlier = [
            replace(line, text=part.request.text, context=())
            for line in request.context
            for part in self._sentences(line).parts
            if part.masked
        ]
        running, in_context = RunningText(self._context, earlier), []
        for part in parts:
            sentence = replace(request, text=part.request.text, context=())
            in_context.append(
                replace(part, request=running.follow(sentence) if part.masked else sentence)
            )
        return SplitLine(layout, in_context)

    def _sentences(self, request: Request) -> SplitLine:
        text = "" if request.is_code else request.text
        if text not in self._known:
            layout = split_line(text, self._codec.languages[SOURCE], self._protect)
            marks = shared_marks([sentence.text for sentence in layout.sentences])
            parts = [self._part(x, *pair) for x, pair in zip(layout.sentences, marks)]
            self._known[text] = SplitLine(layout, parts)
        return self._known[text]

    def _part(self, sentence: Prose, opening: str, closing: str) -> Part:
        codec, text = self._codec, sentence.text
        items = [
            item
            for item in sentence.items
            if not (item.kind is Kind.ENTITY and codec.reads_entities)
        ]
        if not has_words(without_items(text, sentence.items), codec.languages[SOURCE]):
            return Part(text, Request(text))
        if items and items[0].start < len(opening):
            opening = ""
        if items and items[-1].end > len(text) - len(closing):
            closing = ""
        inside = [
            Item(start - len(opening), end - len(opening), kind) for start, end, kind in items
        ]
        masked = Masked(text[len(opening) : len(text) - len(closing)], inside, codec)
        marks = marks_in(codec.languages[TARGET], opening, closing)
        return Part(text, Request(masked.reading({}).text), masked, marks)


def assemble(
    request: Request,
    line: SplitLine,
    chosen: Sequence[tuple[Reading | None, Decoded]],
    codec: Codec,
    nbest: int,
) -> Result:
    """The line's result, from each part's reading. Its n-th alternative has each part's n-th."""
    ranked, sentences = [], []
    for part, (reading, decoded) in zip(line.parts, chosen):
        own = _alternatives(part, reading, decoded.hypotheses[:nbest], codec)
        best = decoded.hypotheses[0]
        ranked.append(own)
        sentences.append(
            Sentence(
                part.source,
                own[0].text,
                own[0].score,
                best.route,
                describe_clauses(best, part.source, codec),
                decoded.pronouns,
            )
        )
    alternatives = []
    for rank in range(max(map(len, ranked))):
        nth = [nth_or_last(own, rank) for own in ranked]
        hypotheses = [one.hypothesis for one in nth]
        joined = hypotheses[0]
        if len(hypotheses) > 1:
            joined = Hypothesis([i for one in hypotheses for i in one.ids], mean_score(hypotheses))
        text = line.layout.join([one.text for one in nth], codec.languages[TARGET])
        alternatives.append(Alternative(text, joined.score, joined))
    return Result(request.text, alternatives, sentences, speaker=request.speaker)


def _alternatives(
    part: Part, reading: Reading | None, hypotheses: Sequence[Merged], codec: Codec
) -> list[Alternative]:
    """The part's translations with its items in them, less any that has garbled a span."""
    if reading is None:
        return [Alternative(part.source, BLANK.score, BLANK)]
    alternatives = []
    for hypothesis in (one.hypothesis for one in hypotheses):
        translation = codec.display(hypothesis.ids)
        if not reading.lost(translation):
            text = part.marks[0] + reading.restore(translation) + part.marks[1]
            alternatives.append(Alternative(text, hypothesis.score, hypothesis))
    return alternatives
