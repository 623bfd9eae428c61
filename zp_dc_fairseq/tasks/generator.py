"""The pipeline, standing in for fairseq's `SequenceGenerator`."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Sequence

import torch

from zp_dc_fairseq.clauses.dataset import DIVIDED
from zp_dc_fairseq.decoding.engine import Hypothesis
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.types import FairseqHypothesis, FairseqModel, FairseqSample
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary
from zp_dc_fairseq.translation.pipeline import Pipeline
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.translation.result import nth_or_last
from zp_dc_fairseq.zero_pronoun.context import CONTEXT


class Generator:
    def __init__(self, pipeline: Pipeline, search: Search) -> None:
        self._pipeline, self._search, self._source = pipeline, search, pipeline.setup.codec.source
        self.eos = pipeline.setup.codec.target.eos
        pipeline.decoder.engine(search)  # what cannot work is refused before any input is read

    def generate(
        self, models: Sequence[FairseqModel], sample: FairseqSample, **forced: torch.Tensor | None
    ) -> list[list[FairseqHypothesis]]:
        """`forced` is fairseq's `prefix_tokens` and `constraints`."""
        tensors = {name: tensor for name, tensor in forced.items() if tensor is not None}
        requests = [
            replace(self._request(sample, i), forced={name: x[i] for name, x in tensors.items()})
            for i in range(len(sample["net_input"]["src_tokens"]))
        ]
        # Scripts read --nbest lines for each source, even a blank one, so the last is repeated.
        return [
            [
                self._for_fairseq(nth_or_last(result.alternatives, rank).hypothesis)
                for rank in range(self._search.nbest)
            ]
            for result in self._pipeline.translate(requests, self._search)
        ]

    def _request(self, sample: FairseqSample, row: int) -> Request:
        """Our datasets say what a batch holds; fairseq-interactive's has only its tokens."""
        if DIVIDED in sample:
            divided = sample[DIVIDED][row]
            return replace(self._sentence(divided.source), division=divided.division)
        tokens = sample["net_input"]["src_tokens"][row].tolist()
        layout = self._pipeline.setup.context_layout
        context, ids = layout.take_apart([t for t in tokens if t != self._source.pad][:-1])
        restored = () if context[:1] == [[]] else None  # see `mark_restored`
        context = sample[CONTEXT][row] if CONTEXT in sample else context
        earlier = [self._sentence(sentence) for sentence in context if sentence]
        return replace(self._sentence(ids), context=earlier, restored=restored)

    def _sentence(self, ids: Ids) -> Request:
        return Request(self._source.decode(ids), ids)

    def _for_fairseq(self, hypothesis: Hypothesis) -> FairseqHypothesis:
        unknown = [math.nan] * (len(hypothesis.ids) + 1)
        return {
            "tokens": torch.tensor([*hypothesis.ids, self.eos]),
            "score": torch.tensor(hypothesis.score),
            "positional_scores": torch.tensor(hypothesis.token_scores or unknown),
            "attention": None,
            "alignment": hypothesis.alignment,
        }


def mark_restored(ids: Ids, source: Vocabulary) -> Ids:
    """Tell the generator that these have their pronouns: by a first `<s>`, which is not printed."""
    return [source.bos, *ids]
