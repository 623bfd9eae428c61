"""The segment-and-reorder generator: the paper's Figure 1, from a source to one translation."""

from __future__ import annotations

import functools
import itertools
from typing import Any, Callable, NamedTuple, Sequence

from zp_dc_fairseq.clauses.divider import Divider
from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.layout import Layout
from zp_dc_fairseq.clauses.model1 import Model1
from zp_dc_fairseq.clauses.settings import Settings
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.datasets import ids_of
from zp_dc_fairseq.host.engine import Engine, Guidance, Hypothesis, sentence_limit
from zp_dc_fairseq.host.generator import SentenceGenerator, at
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary

UNPARSED = "failed to parse, kept whole"
OUTGROWN = "too long for model 2, translated whole by model 1"


def model2_limit(length: int) -> int:
    """Half of its input is drafts, so this is about the room that model 1 would have."""
    return sentence_limit(length // 2)


class Trace(NamedTuple):
    """How a hypothesis came about; it is the hypothesis's `trace`."""

    route: str
    segments: list[Ids]
    drafts: list[Ids]


class _Dividing(SentenceGenerator):
    def __init__(
        self,
        engine: Engine,
        divider: Callable[[], Divider],
        vocabularies: tuple[Vocabulary, Vocabulary],
        japanese_target: bool,
        settings: Settings,
    ) -> None:
        """`divider` is called only for sources that come without segments: a parser is large."""
        super().__init__(engine, *vocabularies, japanese_target)
        self._divider, self._settings = functools.lru_cache(maxsize=None)(divider), settings

    def divide(self, sources: Sequence[Ids], prepared: Any) -> list[Division]:
        """A source that is to stay with model 1 gets no segments."""
        chosen = [s if len(s) >= self._settings.min_length else [] for s in sources]
        if prepared is None:
            divider = self._divider()
            parses = divider.parse(chosen)
            prepared = [divider.divide(s, parse.clauses) for s, parse in zip(chosen, parses)]
        divisions = [d if source else Division([]) for d, source in zip(prepared, chosen)]
        self.count(UNPARSED, sum(not division.parsed for division in divisions))
        return divisions


class Concatenator(_Dividing):
    """The paper's "Not reordering" baseline: model 1's translations, joined in source order."""

    def translate(
        self, sources: Sequence[Ids], guidance: Guidance | None = None, prepared: Any = None
    ) -> list[list[Hypothesis]]:
        if guidance:
            raise UserError("--dc-merge concat takes no --prefix-size or --constraints.")
        divisions = self.divide(sources, prepared)
        segments = [d.segments or [source] for d, source in zip(divisions, sources)]
        distinct = list(dict.fromkeys(map(tuple, itertools.chain.from_iterable(segments))))
        found = dict(zip(distinct, super().translate([list(segment) for segment in distinct])))
        results = []
        for own in segments:
            parts = [found[tuple(segment)][0] for segment in own]
            trace = Trace("concat", own, [ids_of(part["tokens"]) for part in parts])
            results.append([{**self.join(parts), "trace": trace}])
        return results


class SegmentAndReorder(_Dividing):
    def __init__(
        self,
        *common: Any,
        layout: Layout,
        model1: Model1,
        whole: Callable[[], SentenceGenerator],
    ) -> None:
        """`whole` builds model 1's generator for whole sentences, should one be needed."""
        super().__init__(*common)
        self._layout, self._model1 = layout, model1
        self._whole = functools.lru_cache(maxsize=None)(whole)

    def translate(
        self, sources: Sequence[Ids], guidance: Guidance | None = None, prepared: Any = None
    ) -> list[list[Hypothesis]]:
        divisions = self.draft(sources, prepared)
        results: list[list[Hypothesis]] = [[] for _ in sources]
        inputs = {
            (i, tuple(self._layout.lay_out(division, rank))): rank
            for i, division in enumerate(divisions)
            for rank in reversed(range(len(division.drafts)))
            if division.size(rank) <= self.engine.max_source + 1
        }
        lines = [i for i, _ in inputs]
        decoded = self.engine.decode([list(ids) for _, ids in inputs], at(guidance, lines))
        for i, rank, hypotheses in zip(lines, inputs.values(), decoded):
            trace = Trace("model2", divisions[i].segments, divisions[i].drafts[rank])
            results[i] += [{**self._only_text(found), "trace": trace} for found in hypotheses]
        for hypotheses in results:
            hypotheses.sort(key=lambda found: -float(found["score"]))

        rest = [i for i, hypotheses in enumerate(results) if not hypotheses]
        self.count(OUTGROWN, sum(bool(divisions[i].drafts) for i in rest))
        if rest:
            whole = self._whole()
            whole.counts = self.counts
            for i, found in zip(
                rest, whole.translate([sources[i] for i in rest], at(guidance, rest))
            ):
                results[i] = [{**one, "trace": Trace("model1", [], [])} for one in found]
        return results

    def draft(self, sources: Sequence[Ids], prepared: Any = None) -> list[Division]:
        divisions = self.divide(sources, prepared)
        undrafted = [d for d in divisions if d.segments and not (d.drafts or d.too_long)]
        if undrafted:
            self._model1.draft(undrafted, self._settings.kbest)
        return divisions

    def _only_text(self, found: Hypothesis) -> Hypothesis:
        """With shared embeddings a barely trained model 2 can write a separator."""
        text = found["tokens"] < len(self.target)
        scores = found["positional_scores"]
        return {**found, "tokens": found["tokens"][text], "positional_scores": scores[text]}
