"""fairseq's own search. It serves every architecture and flag, and is the others' oracle."""

from __future__ import annotations

from argparse import Namespace
from typing import Sequence

import torch
from fairseq.tasks.translation import TranslationTask

from zp_dc_fairseq.decoding.batching import length_batches, map_batches
from zp_dc_fairseq.decoding.engine import Hypothesis, Source
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.types import FairseqGenerator, FairseqHypothesis


class FairseqEngine:
    def __init__(self, ensemble: Ensemble, max_tokens: int) -> None:
        self._ensemble, self._max_tokens = ensemble, max_tokens

    def decode(self, sources: Sequence[Source], search: Search) -> list[list[Hypothesis]]:
        generator = self._generator(search)
        # A batch has one output limit, so that a result does not depend on its neighbours.
        limits = None if search.has_users_limit else [search.limit(len(s.ids)) for s in sources]

        def run(batch: list[int]) -> list[list[Hypothesis]]:
            if limits:
                generator.max_len_b = limits[batch[0]]
            return self._generate(generator, [sources[i] for i in batch])

        lengths = [len(source.ids) + 1 for source in sources]
        try:
            return map_batches(run, length_batches(lengths, self._max_tokens, kinds=limits))
        finally:
            # The generator tells the model its beam, and any other use would then mix up rows.
            for model in self._ensemble.models:
                if hasattr(model, "set_beam_size"):
                    model.set_beam_size(1)

    def _generator(self, search: Search) -> FairseqGenerator:
        flags = Namespace(**{**vars(search), **search.fairseq_values(), **search.fairseq_flags})
        return TranslationTask.build_generator(
            self._ensemble.task, self._ensemble.models, flags, **search.generator_options
        )

    @torch.no_grad()
    def _generate(
        self, generator: FairseqGenerator, sources: Sequence[Source]
    ) -> list[list[Hypothesis]]:
        forced = {
            name: torch.stack([source.forced[name] for source in sources if source.forced])
            for name in sources[0].forced or ()
        }
        sample = {"net_input": self._ensemble.encoder_input([source.ids for source in sources])}
        generated = generator.generate(self._ensemble.models, sample, **forced)
        return [[_from_fairseq(one) for one in hypotheses] for hypotheses in generated]


def _from_fairseq(hypothesis: FairseqHypothesis) -> Hypothesis:
    return Hypothesis(
        hypothesis["tokens"].tolist()[:-1],
        float(hypothesis["score"]),
        hypothesis["positional_scores"].tolist(),
        hypothesis["alignment"],
    )
