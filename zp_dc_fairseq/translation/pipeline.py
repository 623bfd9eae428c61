"""Request -> sentences -> restore -> divide -> decode -> Result, for every command and the API."""

from __future__ import annotations

import functools
import math
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.clauses.divider import Divider
from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.merging import merge_class
from zp_dc_fairseq.clauses.merging.base import BaseMerge, Merged
from zp_dc_fairseq.decoding.decoder import BLANK, Decoder
from zp_dc_fairseq.decoding.engine import Hypothesis, Source
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.text.lines import length_refusal
from zp_dc_fairseq.text.reading import Reading
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.translation.restoring import Restorer
from zp_dc_fairseq.translation.result import Alternative, Decoded, Result
from zp_dc_fairseq.translation.sentences import Part, SplitLine, Splitter, assemble
from zp_dc_fairseq.translation.setup import Setup
from zp_dc_fairseq.translation.turns import Turns

UNPARSED = "failed to parse, kept whole"
_NOTHING = Alternative("", 0.0, BLANK)


class Pipeline:
    """It keeps nothing of one call for the next, and may be called from several threads."""

    def __init__(self, setup: Setup, ensemble: Ensemble, trees: Path | None = None) -> None:
        """`ensemble` is the model at `--path`. `trees` has a tree for each line to come."""
        self.setup, self._codec, self._trees = setup, setup.codec, trees
        name = "model 2" if setup.has_model2 else "the model"
        self.decoder = Decoder(ensemble, setup.codec, setup.runtime, name, setup.max_source)
        self.merge: BaseMerge | None = None
        if setup.divides:
            self.merge = merge_class(setup.clauses.merge)(self.decoder, setup.drafter)
        self._restorer, self._protect = Restorer(setup, self), setup.protected
        if trees and self._restorer.has_a_say:
            raise UserError(
                "A tree does not fit its line once a pronoun is in it. Leave --trees out."
            )
        self.splits_lines = not (trees or setup.text.whole_lines)
        self._turns = Turns(self._translate)

    @functools.cached_property
    def divider(self) -> Divider:
        """Built only for sources that come without segments: a parser is large."""
        return self.setup.drafter.divider(self._trees)

    def translate(self, requests: Sequence[Request], search: Search) -> list[Result]:
        """A result for each request. One that is refused costs the others nothing."""
        if not self._trees:
            return self._turns.translate(requests, search)
        with self._turns.lock:  # a call's lines must meet their own trees
            return self._translate(requests, search)

    def _translate(self, requests: Sequence[Request], search: Search) -> list[Result]:
        splitter = Splitter(self._codec, self._protect, self.setup.context_size)
        lines = [self._split(request, splitter) for request in requests]
        chosen = iter(self._carry([part for line in lines for part in line.parts], search))
        results = []
        for request, line in zip(requests, lines):
            own = [next(chosen) for _ in line.parts]
            refusals = [_refusal(request), *(decoded.refusal for _, decoded in own)]
            if any(refusals) or _is_blank(request):
                refusal = next(filter(None, refusals), None)
                results.append(Result(request.text, [_NOTHING], (), refusal, request.speaker))
            else:
                results.append(assemble(request, line, own, self._codec, search.nbest))
        return results

    def hypotheses(self, requests: Sequence[Request], search: Search) -> list[list[Hypothesis]]:
        """For fairseq's commands, which bring ids, keep lines whole, and make their own text."""
        with self._turns.lock:
            decoded = self._restorer.translate(requests, search)
        return [[merged.hypothesis for merged in one.hypotheses] for one in decoded]

    def model_inputs(self, requests: Sequence[Request], search: Search) -> list[Ids]:
        """What the model itself reads for each request, to score a given translation.

        With a resolver that is the source that wins, so the requests are translated first.
        """
        with self._turns.lock:
            if self._restorer.has_a_say:
                requests = [one.request for one in self._restorer.translate(requests, search)]
            sources = list(map(self._with_context, requests))
            if self.merge is None:
                return sources
            return self.merge.model_inputs(sources, self.divider.divide(sources))

    def decode(self, requests: Sequence[Request], search: Search) -> list[Decoded]:
        """Each request as it is, divided if the system divides."""
        if not requests:
            return []
        sources = [Source(self._with_context(request), request.forced) for request in requests]
        if self.merge is None:
            decoded = self.decoder.translate(sources, search)
            return [
                Decoded(request, [Merged(one, "model") for one in hypotheses])
                for request, hypotheses in zip(requests, decoded)
            ]
        divisions = self._divide(requests, [source.ids for source in sources])
        usable = [Source([]) if d.refusal else source for source, d in zip(sources, divisions)]
        merged = self.merge.translate(usable, divisions, search)
        return list(map(Decoded, requests, merged, (division.refusal for division in divisions)))

    def log_probabilities(
        self, requests: Sequence[Request], targets: Sequence[Sequence[Ids]]
    ) -> list[list[float]]:
        """Of each request's targets; minus infinity where the model's limits are passed."""
        sources, decoder = list(map(self._with_context, requests)), self.decoder
        if self.setup.has_model2:
            decoder = self.setup.drafter.model1.decoder
        totals = [[-math.inf] * len(own) for own in targets]
        fitting = [
            i
            for i, (source, own) in enumerate(zip(sources, targets))
            if len(source) <= decoder.max_source
            and max(map(len, own)) <= decoder.ensemble.max_target
        ]
        if fitting:
            means = decoder.score([sources[i] for i in fitting], [targets[i] for i in fitting])
            for i, own in zip(fitting, means):
                lengths = (len(ids) + decoder.ensemble.marks.in_target for ids in targets[i])
                totals[i] = [mean * length for mean, length in zip(own, lengths)]
        return totals

    def _split(self, request: Request, splitter: Splitter) -> SplitLine:
        if _refusal(request) or _is_blank(request):
            # It is still a part, since each line must meet its own tree.
            return splitter.whole(Request("", place=request.place), copied=not self._trees)
        if not self.splits_lines:
            return splitter.whole(request)
        return splitter.split(request)

    def _carry(self, parts: Sequence[Part], search: Search) -> list[tuple[Reading | None, Decoded]]:
        """Translate each part, and again while a span does not come through. See `Masked`."""
        chosen: list[tuple[Reading | None, Decoded]] = [(None, Decoded(p.request)) for p in parts]
        tried: list[dict[str, Decoded]] = [{} for _ in parts]
        pending = {i: part.masked for i, part in enumerate(parts) if part.masked}
        while pending:
            texts = {}
            for i, masked in pending.items():
                reading = masked.reading({x: self._best(one) for x, one in tried[i].items()})
                if reading.text not in tried[i]:
                    texts[i] = reading.text
                elif not self._vanishes(tried[i][reading.text]):
                    chosen[i] = reading, tried[i][reading.text]
            pending = {i: pending[i] for i in texts}
            requests = [replace(parts[i].request, text=text) for i, text in texts.items()]
            for i, decoded in zip(texts, self._restorer.translate(requests, search)):
                tried[i][texts[i]] = decoded
        return chosen

    def _vanishes(self, decoded: Decoded) -> bool:
        """Whether the model wrote nothing for a sentence, which is then better copied."""
        return self.splits_lines and not decoded.refusal and not self._best(decoded).strip()

    def _best(self, decoded: Decoded) -> str:
        return self._codec.display(decoded.hypotheses[0].hypothesis.ids)

    def _encode(self, request: Request) -> Ids:
        if request.ids is not None:
            return request.ids
        return self._codec.encode(self._codec.as_trained(request.text))

    def _with_context(self, request: Request) -> Ids:
        ids, size = self._encode(request), self.setup.context
        if not size or self._codec.source.is_blank(ids):
            return ids
        context = [self._encode(earlier) for earlier in request.context[-size:]]
        return self.setup.context_layout.lay_out(context, ids)

    def _divide(self, requests: Sequence[Request], sources: Sequence[Ids]) -> list[Division]:
        """A source that is to stay with model 1 gets no segments."""
        chosen = [ids if len(ids) >= self.setup.clauses.min_length else [] for ids in sources]
        divisions = [request.division for request in requests if request.division]
        if len(divisions) < len(requests):
            divisions = self.divider.divide(chosen, requests[0].place)
        divisions = [replace(d) if ids else Division([]) for d, ids in zip(divisions, chosen)]
        self.setup.runtime.count(UNPARSED, sum(not division.parsed for division in divisions))
        return divisions


def _is_blank(request: Request) -> bool:
    return not (request.is_code or request.text.strip())


def _refusal(request: Request) -> str | None:
    return length_refusal(request.text, request.place + 1)
