"""A line of raw text as the sentences that the model reads, and their translations as one line."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Iterator, Sequence

from zp_dc_fairseq.clauses.merging.base import Merged
from zp_dc_fairseq.decoding.engine import Hypothesis
from zp_dc_fairseq.decoding.pieces import mean_score
from zp_dc_fairseq.host.codec import SOURCE, TARGET, Codec
from zp_dc_fairseq.text.sentences import join_sentences, marks_in, shared_marks, split_sentences
from zp_dc_fairseq.text.verbatim import Masked, mask
from zp_dc_fairseq.translation.clause_texts import describe_clauses
from zp_dc_fairseq.translation.request import Request, RunningText
from zp_dc_fairseq.translation.result import Alternative, Result, Sentence
from zp_dc_fairseq.zero_pronoun.resolver.writing import sentences_of


@dataclass(frozen=True)
class Part:
    """A sentence of a line, or a line that stays whole."""

    source: str
    masked: Masked
    """Without what the model cannot read."""
    request: Request
    """Of the masked text."""
    marks: tuple[str, str] = ("", "")
    """What goes around its translation: a model would drop a quotation mark with no partner."""

    def restore(self, translation: str) -> str:
        return self.marks[0] + self.masked.restore(translation) + self.marks[1]


def whole(request: Request) -> list[Part]:
    return [Part(request.text, Masked(request.text), request)] if request.text.strip() else []


def split(request: Request, codec: Codec, context: int) -> list[Part]:
    """The line's sentences, each with up to `context` sentences before it; none if it is blank."""

    def sentences(line: str) -> Iterator[tuple[str, Masked, tuple[str, str]]]:
        texts = split_sentences(line, codec.languages[SOURCE]) if line.strip() else []
        for text, (opening, closing) in zip(texts, shared_marks(texts)):
            masked = mask(text[len(opening) : len(text) - len(closing)], codec.can_read)
            yield text, masked, marks_in(codec.languages[TARGET], opening, closing)

    earlier = (masked.text for line in request.context for _, masked, _ in sentences(line.text))
    running, parts = RunningText(context, [Request(text) for text in earlier if text]), []
    pronoun = request.pronoun
    for source, masked, marks in sentences(request.text):
        sentence = replace(request, text=masked.text, context=(), pronoun=pronoun)
        # A caller's pronoun is for the first sentence that has room for one.
        if pronoun and takes_pronoun(masked.text):
            pronoun = None
        if masked.text:
            sentence = running.follow(sentence)
        parts.append(Part(source, masked, sentence, marks))
    return parts


def takes_pronoun(text: str) -> bool:
    return any(sentence.has_room() for sentence in sentences_of(text))


def assemble(
    line: str, parts: Sequence[Part], merged: Sequence[Sequence[Merged]], codec: Codec, nbest: int
) -> Result:
    """The line's result. Its n-th alternative has each sentence's n-th."""
    texts = [
        [part.restore(codec.display(one.hypothesis.ids)) for one in hypotheses[:nbest]]
        for part, hypotheses in zip(parts, merged)
    ]
    alternatives = []
    for rank in range(max(map(len, texts))):
        chosen = [hypotheses[: rank + 1][-1].hypothesis for hypotheses in merged]
        joined = chosen[0]
        if len(chosen) > 1:
            joined = Hypothesis([token for one in chosen for token in one.ids], mean_score(chosen))
        text = join_sentences([ranked[: rank + 1][-1] for ranked in texts], codec.languages[TARGET])
        alternatives.append(Alternative(text, joined.score, joined))
    sentences = [
        Sentence(
            part.source,
            ranked[0],
            best.hypothesis.score,
            best.route if part.masked.text else "copied",
            describe_clauses(best, part.source, codec),
            part.request.restored or (),
        )
        for part, ranked, (best, *_) in zip(parts, texts, merged)
    ]
    return Result(line, alternatives, sentences)
