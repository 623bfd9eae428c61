"""Request -> sentences -> divide -> decode -> Result. Every command and the API come here."""

from __future__ import annotations

import functools
import threading
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.clauses.divider import Divider
from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.merging import merge_class
from zp_dc_fairseq.clauses.merging.base import BaseMerge, Merged
from zp_dc_fairseq.decoding.decoder import BLANK, Decoder
from zp_dc_fairseq.decoding.engine import Source
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.text.lines import length_refusal
from zp_dc_fairseq.text.verbatim import Masked
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.translation.result import Alternative, Result
from zp_dc_fairseq.translation.sentences import Part, assemble, split, whole
from zp_dc_fairseq.translation.setup import Setup

UNPARSED = "failed to parse, kept whole"
_NOTHING = Alternative("", 0.0, BLANK)


class Pipeline:
    """It keeps nothing of one call for the next, and calls from several threads take turns."""

    def __init__(self, setup: Setup, ensemble: Ensemble, trees: Path | None = None) -> None:
        """`ensemble` is the model at `--path`. `trees` has a tree for each line to come."""
        self.setup, self._codec, self._trees = setup, setup.codec, trees
        name = "model 2" if setup.has_model2 else "the model"
        self.decoder = Decoder(ensemble, setup.codec, setup.runtime, name, setup.max_source)
        self.merge: BaseMerge | None = None
        if setup.divides:
            self.merge = merge_class(setup.clauses.merge)(self.decoder, setup.drafter)
        self._turn = threading.Lock()

    @functools.cached_property
    def divider(self) -> Divider:
        """Built only for sources that come without segments: a parser is large."""
        return self.setup.drafter.divider(self._trees)

    def translate(self, requests: Sequence[Request], search: Search) -> list[Result]:
        """A result for each request. One that is refused costs the others nothing."""
        with self._turn:
            refusals = [self._refusal(request) for request in requests]
            lines = [[] if no else self._sentences(r) for r, no in zip(requests, refusals)]
            if self._trees:  # each line must meet its own tree, a blank one too
                lines = [parts or [_gap(request)] for parts, request in zip(lines, requests)]
            decoded = iter(
                self._decode([part.request for parts in lines for part in parts], search)
            )
            results = []
            for request, parts, refusal in zip(requests, lines, refusals):
                outcomes = [next(decoded) for _ in parts]
                refusal = refusal or next((o for o in outcomes if isinstance(o, str)), None)
                if refusal or not request.text.strip():
                    results.append(Result(request.text, [_NOTHING], refusal=refusal))
                else:
                    merged = [outcome for outcome in outcomes if not isinstance(outcome, str)]
                    results.append(assemble(request.text, parts, merged, self._codec, search.nbest))
            return results

    def model_inputs(self, requests: Sequence[Request]) -> list[Ids]:
        """What the model itself reads for each request, to score a given translation."""
        with self._turn:
            sources = [self._with_context(request) for request in requests]
            if self.merge is None:
                return sources
            return self.merge.model_inputs(sources, self.divider.divide(sources))

    def _refusal(self, request: Request) -> str | None:
        return length_refusal(request.text, request.place + 1) if request.ids is None else None

    def _sentences(self, request: Request) -> list[Part]:
        """fairseq's commands, which bring ids, keep the user's lines as units."""
        if request.ids is not None or self._trees or self.setup.text.whole_lines:
            return whole(request)
        return split(request, self._codec, self.setup.context)

    def _decode(self, requests: Sequence[Request], search: Search) -> list[list[Merged] | str]:
        """For each sentence its hypotheses, or why it is refused."""
        sources = [Source(self._with_context(request), request.forced) for request in requests]
        if self.merge is None:
            decoded = self.decoder.translate(sources, search)
            return [[Merged(one, "model") for one in hypotheses] for hypotheses in decoded]
        divisions = self._divide(requests, [source.ids for source in sources])
        usable = [Source([]) if d.refusal else source for source, d in zip(sources, divisions)]
        merged = self.merge.translate(usable, divisions, search)
        return [division.refusal or hypotheses for division, hypotheses in zip(divisions, merged)]

    def _encode(self, request: Request) -> Ids:
        return self._codec.encode(request.text) if request.ids is None else request.ids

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


def _gap(request: Request) -> Part:
    return Part("", Masked(""), Request("", place=request.place))
