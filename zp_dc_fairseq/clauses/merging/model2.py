"""The paper's method: model 2 reads each segment with its draft, and reorders and edits them."""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.drafter import Drafter
from zp_dc_fairseq.clauses.merging.base import BaseMerge, Merged
from zp_dc_fairseq.decoding.decoder import Decoder
from zp_dc_fairseq.decoding.engine import Hypothesis, Source
from zp_dc_fairseq.decoding.settings import Search, sentence_limit
from zp_dc_fairseq.host.vocabulary import Ids

OUTGROWN = "too long for model 2, translated whole by model 1"


def model2_limit(length: int) -> int:
    """Half of its input is drafts, so this is about the room that model 1 would have."""
    return sentence_limit(length // 2)


class Merge(BaseMerge):
    has_model2 = True

    def __init__(self, decoder: Decoder, drafter: Drafter) -> None:
        super().__init__(decoder, drafter)
        self._model1 = drafter.model1  # one that is missing is reported before any input is read

    def translate(
        self, sources: Sequence[Source], divisions: Sequence[Division], search: Search
    ) -> list[list[Merged]]:
        self._draft(divisions, self.drafter.settings.kbest)
        # Of two ranks with the same drafts, the better one stands for both.
        ranks = {
            (line, tuple(self.drafter.layout.lay_out(division, rank))): rank
            for line, division in enumerate(divisions)
            for rank in reversed(range(len(division.drafts)))
            if division.size(rank) <= self.decoder.max_source + 1
        }
        inputs = [sources[line]._replace(ids=list(ids)) for line, ids in ranks]
        decoded = self.decoder.translate(inputs, replace(search, default_limit=model2_limit))
        results: list[list[Merged]] = [[] for _ in sources]
        for ((line, _), rank), hypotheses in zip(ranks.items(), decoded):
            segments, drafts = divisions[line].segments, divisions[line].drafts[rank]
            results[line] += [Merged(self._text(h), "model2", segments, drafts) for h in hypotheses]
        for merged in results:
            merged.sort(key=lambda one: -one.hypothesis.score)

        rest = [line for line, merged in enumerate(results) if not merged]
        self.drafter.runtime.count(OUTGROWN, sum(bool(divisions[line].drafts) for line in rest))
        if rest:
            whole = self._model1.decoder.translate([sources[line] for line in rest], search)
            for line, hypotheses in zip(rest, whole):
                results[line] = [Merged(hypothesis, "model1") for hypothesis in hypotheses]
        return results

    def model_inputs(self, sources: Sequence[Ids], divisions: Sequence[Division]) -> list[Ids]:
        self._draft(divisions, 1)
        # A source without drafts is empty or too long, and is passed on as such.
        lay_out = self.drafter.layout.lay_out
        return [lay_out(d) if d.drafts else source for d, source in zip(divisions, sources)]

    def _draft(self, divisions: Sequence[Division], ranks: int) -> None:
        undrafted = [d for d in divisions if d.segments and not (d.drafts or d.too_long)]
        self.drafter.draft(undrafted, ranks)

    def _text(self, hypothesis: Hypothesis) -> Hypothesis:
        """With shared embeddings a barely trained model 2 can write a separator."""
        size, ids, scores = len(self.drafter.codec.target), hypothesis.ids, hypothesis.token_scores
        if max(ids, default=0) < size:
            return hypothesis
        kept = [i for i, token in enumerate(ids) if token < size]
        token_scores = scores and [scores[i] for i in (*kept, -1)]
        return replace(hypothesis, ids=[ids[i] for i in kept], token_scores=token_scores)
