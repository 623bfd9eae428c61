"""fairseq's own search. It serves every architecture and flag, and is the others' oracle."""

from __future__ import annotations

import itertools
from argparse import Namespace
from typing import Sequence

import torch
from fairseq.tasks.translation import TranslationTask

from zp_dc_fairseq.decoding.batching import length_batches, map_batches
from zp_dc_fairseq.decoding.engine import Hypothesis, Source
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.language_tokens import EOS, PLAIN, Marks
from zp_dc_fairseq.host.types import (
    FairseqArgument,
    FairseqHypothesis,
    FairseqModel,
    FairseqSample,
    FairseqTask,
)


class MarkedSearch:
    """fairseq's generator, for sources that have their marks. What it writes is without them."""

    def __init__(
        self,
        task: FairseqTask,
        models: Sequence[FairseqModel],
        marks: Marks,
        flags: Namespace,
        **options: FairseqArgument,
    ) -> None:
        """`flags` are those of `fairseq-generate`, and `options` those of `build_generator`."""
        if marks.end != EOS:
            own = options.get("extra_gen_cls_kwargs") or {}
            options["extra_gen_cls_kwargs"] = {**own, "eos": marks.end}
        self.generator = TranslationTask.build_generator(task, models, flags, **options)
        self._marks = marks

    def generate(
        self, models: Sequence[FairseqModel], sample: FairseqSample, **forced: FairseqArgument
    ) -> list[list[FairseqHypothesis]]:
        """`forced` is fairseq's `prefix_tokens` and `constraints`."""
        marks, sources = self._marks, sample["net_input"]["src_tokens"]
        if marks == PLAIN:
            return self.generator.generate(models, sample, **forced)
        if marks.forced is not None:
            prefix = [
                sources.new_full((len(sources), 1), marks.forced),
                forced.get("prefix_tokens"),
            ]
            forced["prefix_tokens"] = torch.cat([x for x in prefix if x is not None], dim=1)
        generated = self.generator.generate(models, sample, bos_token=marks.start, **forced)
        for hypothesis in itertools.chain(*generated):
            ids = marks.text(hypothesis["tokens"].tolist()[:-1])
            hypothesis["tokens"] = sources.new_tensor([*ids, EOS])
        return generated


class FairseqEngine:
    def __init__(self, ensemble: Ensemble, max_tokens: int) -> None:
        self._ensemble, self._max_tokens = ensemble, max_tokens

    def decode(self, sources: Sequence[Source], search: Search) -> list[list[Hypothesis]]:
        generator = self._generator(search)
        # A batch has one output limit, so that a result does not depend on its neighbours.
        limits = None if search.has_users_limit else [search.limit(len(s.ids)) for s in sources]

        def run(batch: list[int]) -> list[list[Hypothesis]]:
            if limits:
                generator.generator.max_len_b = limits[batch[0]]
            return self._generate(generator, [sources[i] for i in batch])

        lengths = [len(source.ids) + self._ensemble.marks.in_source for source in sources]
        try:
            return map_batches(run, length_batches(lengths, self._max_tokens, kinds=limits))
        finally:
            # The generator tells the model its beam, and any other use would then mix up rows.
            for model in self._ensemble.models:
                if hasattr(model, "set_beam_size"):
                    model.set_beam_size(1)

    def _generator(self, search: Search) -> MarkedSearch:
        flags = Namespace(**{**vars(search), **search.fairseq_values(), **search.fairseq_flags})
        ensemble, options = self._ensemble, search.generator_options
        return MarkedSearch(ensemble.task, ensemble.models, ensemble.marks, flags, **options)

    @torch.no_grad()
    def _generate(
        self, generator: MarkedSearch, sources: Sequence[Source]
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
