"""The paper's "Not reordering" baseline: model 1's translations, joined in source order."""

from __future__ import annotations

from typing import Sequence

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.merging.base import BaseMerge, Merged
from zp_dc_fairseq.clauses.model1 import translate_segments
from zp_dc_fairseq.decoding.engine import Source
from zp_dc_fairseq.decoding.pieces import join
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError


class Merge(BaseMerge):
    def translate(
        self, sources: Sequence[Source], divisions: Sequence[Division], search: Search
    ) -> list[list[Merged]]:
        if any(source.forced for source in sources):
            raise UserError("--dc-merge concat takes no --prefix-size or --constraints.")
        divisions = [d if d.segments else Division([s.ids]) for d, s in zip(divisions, sources)]
        results = []
        for division, segments in zip(
            divisions, translate_segments(self.decoder, divisions, search)
        ):
            drafts = [hypotheses[0] for hypotheses in segments]
            joined = join(drafts, self.drafter.codec)
            results.append([Merged(joined, "concat", division.segments, [d.ids for d in drafts])])
        return results
