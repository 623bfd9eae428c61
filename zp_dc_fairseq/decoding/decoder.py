"""Give every source its translation, whether it is blank, repeated or longer than the model."""

from __future__ import annotations

import dataclasses
import functools
from typing import Sequence

from zp_dc_fairseq.decoding.choice import choose_engine
from zp_dc_fairseq.decoding.engine import Engine, Hypothesis, Source, Unsupported
from zp_dc_fairseq.decoding.lean.engine import LeanEngine
from zp_dc_fairseq.decoding.pieces import cut_to_fit, join
from zp_dc_fairseq.decoding.runtime import Runtime, without_cudnn_attention
from zp_dc_fairseq.decoding.scoring import score_candidates
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.codec import Codec
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.vocabulary import Ids

# Models translate the lengths that they were trained on, far below their positions.
_PIECE_LENGTH = 100
BLANK = Hypothesis([], 0.0, [0.0])
NAN_SCORES = "The model gives NaN scores. Its training diverged, or try without --fp16."


class Decoder:
    def __init__(
        self,
        ensemble: Ensemble,
        codec: Codec,
        runtime: Runtime,
        name: str,
        max_source: int | None = None,
    ) -> None:
        """`name` is the model's, for the log. `max_source` may lower the model's own limit."""
        self.ensemble, self._codec, self._runtime, self._name = ensemble, codec, runtime, name
        self.max_source = min(max_source or ensemble.max_source, ensemble.max_source)
        self._engines: dict[tuple[str, ...], Engine] = {}
        self._has_translated = False

    def engine(self, search: Search, forced: bool = False) -> Engine:
        """The engine for this search, built at its first use; a UserError if there is none."""
        flags = tuple(search.fairseq_flags)
        if forced and not flags:
            flags = ("prefix_size",)
        if search.unkpen:
            flags += ("unkpen",)
        if flags not in self._engines:
            self._engines[flags] = choose_engine(self.ensemble, self._runtime, flags, self._name)
        return self._engines[flags]

    def translate(self, sources: Sequence[Source], search: Search) -> list[list[Hypothesis]]:
        """Each source's hypotheses, best first: at least one, and up to `search.nbest`."""
        results = [[BLANK] for _ in sources]  # a model invents text for an empty input
        filled = [i for i, one in enumerate(sources) if not self._codec.source.is_blank(one.ids)]
        fitting = [i for i in filled if len(sources[i].ids) <= self.max_source]
        for i, hypotheses in zip(fitting, self._decode([sources[i] for i in fitting], search)):
            results[i] = hypotheses
        too_long = [i for i in filled if len(sources[i].ids) > self.max_source]
        for i in too_long:
            length = min(_PIECE_LENGTH, self.max_source)
            pieces = map(Source, cut_to_fit(sources[i].ids, self._codec.source, length))
            decoded = self._decode(list(pieces), search)
            results[i] = [join([hypotheses[0] for hypotheses in decoded], self._codec)]
        self._runtime.count("too long for the model, translated in pieces", len(too_long))
        return results

    def score(
        self, sources: Sequence[Ids], candidates: Sequence[Sequence[Ids]]
    ) -> list[list[float]]:
        """Each candidate's mean natural-log probability per token, marks included."""
        engine, max_tokens = self._scoring_engine, self._runtime.max_tokens
        with without_cudnn_attention():
            return score_candidates(self.ensemble, engine, sources, candidates, max_tokens)

    @functools.cached_property
    def _scoring_engine(self) -> Engine:
        runtime = self._runtime
        if runtime.precision == "float" and runtime.engine != "ctranslate2":
            return self.engine(Search())
        exact = dataclasses.replace(runtime, engine="auto", precision="float")
        return choose_engine(self.ensemble, exact, (), self._name)

    @functools.cached_property
    def guided_engine(self) -> Engine:
        """The lean engine, whichever runs plain searches: no other takes a guide."""
        plain = self.engine(Search())
        if isinstance(plain, LeanEngine):
            return plain
        try:
            return LeanEngine(self.ensemble, self._runtime.max_tokens, int8=False)
        except Unsupported as error:
            raise UserError(
                f"Guided search takes a stock Transformer: it cannot {error}."
            ) from None

    def _decode(self, sources: Sequence[Source], search: Search) -> list[list[Hypothesis]]:
        if not sources:
            return []
        forced = any(source.forced for source in sources)
        guided = any(source.guide for source in sources)
        engine = self.guided_engine if guided else self.engine(search, forced)
        # Equal sources are decoded once, unless they may differ in their translations.
        is_plain = not (forced or guided) and "sampling" not in search.fairseq_flags
        keys = [tuple(source.ids) if is_plain else i for i, source in enumerate(sources)]
        distinct = dict(zip(keys, sources))
        with without_cudnn_attention():
            decoded = dict(zip(distinct, engine.decode(list(distinct.values()), search)))
        if failed := sum(not decoded[key] for key in keys):
            if failed == len(keys) and not self._has_translated:
                raise UserError(NAN_SCORES)
            self._runtime.count("NaN scores, not translated; try without --fp16", failed)
        self._has_translated = True
        return [decoded[key][: search.nbest] or [BLANK] for key in keys]
