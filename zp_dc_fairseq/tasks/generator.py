"""The pipeline, standing in for fairseq's `SequenceGenerator`."""

from __future__ import annotations

import math
from typing import Sequence

import torch

from zp_dc_fairseq.clauses.dataset import DIVIDED
from zp_dc_fairseq.decoding.engine import Hypothesis
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.types import FairseqHypothesis, FairseqModel, FairseqSample
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.translation.pipeline import Pipeline
from zp_dc_fairseq.translation.request import Request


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
        rows = sample["net_input"]["src_tokens"].tolist()
        requests = []
        for i, row in enumerate(rows):
            own = {name: tensor[i] for name, tensor in tensors.items()}
            if DIVIDED in sample:
                ids, division = sample[DIVIDED][i].source, sample[DIVIDED][i].division
                requests.append(
                    Request(self._source.decode(ids), ids, division=division, forced=own)
                )
            else:
                tokens = [token for token in row if token != self._source.pad][:-1]
                context, ids = self._pipeline.setup.context_layout.take_apart(tokens)
                earlier = [self._request(sentence) for sentence in context]
                requests.append(Request(self._source.decode(ids), ids, earlier, forced=own))
        # Scripts read --nbest lines for each source, even a blank one, so the last is repeated.
        return [
            [
                self._for_fairseq(result.alternatives[: rank + 1][-1].hypothesis)
                for rank in range(self._search.nbest)
            ]
            for result in self._pipeline.translate(requests, self._search)
        ]

    def _request(self, ids: Ids) -> Request:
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
