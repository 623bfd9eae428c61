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
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.translation.pipeline import Pipeline
from zp_dc_fairseq.translation.request import Request, RunningText
from zp_dc_fairseq.translation.result import nth_or_last
from zp_dc_fairseq.translation.setup import Setup
from zp_dc_fairseq.zero_pronoun.context import CONTEXT


class TypedLines:
    """What fairseq-interactive has read. It hands the generator nothing but tokens.

    A resolver also needs each line's context, so the line's number goes before its tokens: in
    binary, with the two symbols that fairseq does not print.
    """

    def __init__(self) -> None:
        self._running: RunningText | None = None
        self._requests: dict[tuple[int, ...], Request] = {}

    def tokens(self, sentences: Sequence[Ids], setup: Setup) -> list[Ids]:
        """For the next lines, which take the place of those before."""
        source = setup.codec.source
        self._running = self._running or RunningText(setup.context_size)
        self._requests, rows = {}, []
        for number, ids in enumerate(sentences):
            request = self._running.follow(Request(source.decode(ids), ids))
            tokens = setup.context_layout.lay_out([x.ids or [] for x in request.context], ids)
            if setup.resolver:
                tokens = [
                    source.bos if bit == "1" else source.eos for bit in f"{number:b}"
                ] + tokens
                self._requests[tuple(tokens)] = request
            rows.append(tokens)
        return rows

    def request(self, tokens: Ids) -> Request | None:
        return self._requests.get(tuple(tokens))


class Generator:
    def __init__(self, pipeline: Pipeline, search: Search, typed: TypedLines) -> None:
        self._typed = typed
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
            [self._for_fairseq(nth_or_last(ranked, rank)) for rank in range(self._search.nbest)]
            for ranked in self._pipeline.hypotheses(requests, self._search)
        ]

    def _request(self, sample: FairseqSample, row: int) -> Request:
        """Our datasets say what a batch holds; fairseq-interactive's has only its tokens."""
        if DIVIDED in sample:
            divided = sample[DIVIDED][row]
            return replace(self._sentence(divided.source), division=divided.division)
        padded = sample["net_input"]["src_tokens"][row].tolist()
        tokens = [token for token in padded if token != self._source.pad][:-1]
        if typed := self._typed.request(tokens):
            return typed
        context, ids = self._pipeline.setup.context_layout.take_apart(tokens)
        context = sample[CONTEXT][row] if CONTEXT in sample else context
        earlier = [self._sentence(sentence) for sentence in context if sentence]
        return replace(self._sentence(ids), context=earlier)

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
