"""A line of raw text as the sentences that the model reads, and their translations as one line."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Sequence

from zp_dc_fairseq.clauses.merging.base import Merged
from zp_dc_fairseq.decoding.engine import Hypothesis
from zp_dc_fairseq.decoding.pieces import mean_score
from zp_dc_fairseq.host.codec import SOURCE, TARGET, Codec
from zp_dc_fairseq.text.sentences import join_sentences, split_sentences
from zp_dc_fairseq.text.verbatim import Masked, mask
from zp_dc_fairseq.translation.clause_texts import describe_clauses
from zp_dc_fairseq.translation.request import Request, RunningText
from zp_dc_fairseq.translation.result import Alternative, Result, Sentence


@dataclass(frozen=True)
class Part:
    """A sentence of a line, or a line that stays whole."""

    source: str
    masked: Masked
    """Without what the model cannot read."""
    request: Request
    """Of the masked text."""


def whole(request: Request) -> list[Part]:
    return [Part(request.text, Masked(request.text), request)] if request.text.strip() else []


def split(request: Request, codec: Codec, context: int) -> list[Part]:
    """The line's sentences, each with up to `context` sentences before it; none if it is blank."""

    def sentences(line: str) -> list[tuple[str, Masked]]:
        texts = split_sentences(line, codec.languages[SOURCE]) if line.strip() else []
        return [(text, mask(text, codec.can_read)) for text in texts]

    earlier = (masked.text for line in request.context for _, masked in sentences(line.text))
    running, parts = RunningText(context, [Request(text) for text in earlier if text]), []
    for source, masked in sentences(request.text):
        sentence = replace(request, text=masked.text, context=())
        parts.append(Part(source, masked, running.follow(sentence) if masked.text else sentence))
    return parts


def assemble(
    line: str, parts: Sequence[Part], merged: Sequence[Sequence[Merged]], codec: Codec, nbest: int
) -> Result:
    """The line's result. Its n-th alternative has each sentence's n-th."""
    texts = [
        [part.masked.restore(codec.display(one.hypothesis.ids)) for one in hypotheses[:nbest]]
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
        )
        for part, ranked, (best, *_) in zip(parts, texts, merged)
    ]
    return Result(line, alternatives, sentences)
