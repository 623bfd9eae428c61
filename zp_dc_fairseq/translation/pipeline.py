"""Request -> encode -> divide -> decode -> Result. Every command and the Python API come here."""

from __future__ import annotations

import functools
import threading
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.clauses.divider import Divider
from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.merging import merge_class
from zp_dc_fairseq.clauses.merging.base import Merged
from zp_dc_fairseq.decoding.decoder import BLANK, Decoder
from zp_dc_fairseq.decoding.engine import Source
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.text.lines import length_refusal
from zp_dc_fairseq.translation.clause_texts import describe_clauses
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.translation.result import Alternative, Result, Sentence
from zp_dc_fairseq.translation.setup import Setup

UNPARSED = "failed to parse, kept whole"


class Pipeline:
    """It keeps nothing of one call for the next, and calls from several threads take turns."""

    def __init__(self, setup: Setup, ensemble: Ensemble, trees: Path | None = None) -> None:
        """`ensemble` is the model at `--path`. `trees` has a tree for each line to come."""
        self.setup, self._codec, self._trees = setup, setup.codec, trees
        name = "model 2" if setup.has_model2 else "the model"
        self.decoder = Decoder(ensemble, setup.codec, setup.runtime, name, setup.max_source)
        self._merge = None
        if setup.divides:
            self._merge = merge_class(setup.clauses.merge)(self.decoder, setup.drafter)
        self._turn = threading.Lock()

    @functools.cached_property
    def divider(self) -> Divider:
        """Built only for sources that come without segments: a parser is large."""
        return self.setup.drafter.divider(self._trees)

    def translate(self, requests: Sequence[Request], search: Search) -> list[Result]:
        """A result for each request. One that is refused costs the others nothing."""
        with self._turn:
            refusals = [
                length_refusal(r.text, r.place + 1) if r.ids is None else None for r in requests
            ]
            usable = [Request("", place=r.place) if no else r for r, no in zip(requests, refusals)]
            sources = [Source(self._with_context(request), request.forced) for request in usable]
            if self._merge is None:
                decoded = self.decoder.translate(sources, search)
                merged = [[Merged(one, "model") for one in hypotheses] for hypotheses in decoded]
            else:
                divisions = self._divide(usable, [source.ids for source in sources])
                for i, division in enumerate(divisions):
                    if division.refusal:
                        refusals[i], sources[i] = division.refusal, Source([])
                merged = self._merge.translate(sources, divisions, search)
            return list(map(functools.partial(self._result, search), requests, merged, refusals))

    def model_inputs(self, requests: Sequence[Request]) -> list[Ids]:
        """What the model itself reads for each request, to score a given translation."""
        with self._turn:
            sources = [self._with_context(request) for request in requests]
            if self._merge is None:
                return sources
            return self._merge.model_inputs(sources, self.divider.divide(sources))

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

    def _result(
        self, search: Search, request: Request, merged: Sequence[Merged], refusal: str | None
    ) -> Result:
        if refusal or not request.text.strip():
            return Result(request.text, [Alternative("", 0.0, BLANK)], refusal=refusal)
        hypotheses = [one.hypothesis for one in merged[: search.nbest]]
        alternatives = [Alternative(self._codec.display(h.ids), h.score, h) for h in hypotheses]
        best, clauses = alternatives[0], describe_clauses(merged[0], request.text, self._codec)
        sentence = Sentence(request.text, best.text, best.score, merged[0].route, clauses)
        return Result(request.text, alternatives, [sentence])
