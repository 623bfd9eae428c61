"""The lean engine: search and scoring, with a batch for each core."""

from __future__ import annotations

import contextlib
import math
from dataclasses import replace
from typing import Iterator, Sequence

import torch

from zp_dc_fairseq.decoding.batching import length_batches, map_batches, worker_count
from zp_dc_fairseq.decoding.engine import Hypothesis, Source, Unsupported
from zp_dc_fairseq.decoding.lean.beam_search import BeamSearch
from zp_dc_fairseq.decoding.lean.linear import has_int8_kernel
from zp_dc_fairseq.decoding.lean.transformer import Transformer, as_mask, mean_probability
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.language_tokens import EOS
from zp_dc_fairseq.host.types import FairseqModel
from zp_dc_fairseq.host.vocabulary import Ids

# The scores of more hypotheses than this outgrow a CPU's cache, and it runs slower.
_CPU_HYPOTHESES = 384
# A wide model's keys and values do so sooner, and its steps are long enough to bear Python's cost.
_WIDE, _WIDE_HYPOTHESES = 512, 128
_MANY_BATCHES, _STRAGGLER_SHARE = 6, 0.07


class LeanEngine:
    def __init__(self, ensemble: Ensemble, max_tokens: int, int8: bool) -> None:
        """Raises Unsupported unless it computes what the models' own `forward` does."""
        if int8 and not has_int8_kernel(ensemble.device):
            raise Unsupported("run in int8 on this device")
        self._ensemble, self._max_tokens = ensemble, max_tokens
        self._transformers = [self._checked(model, int8) for model in ensemble.models]

    def decode(self, sources: Sequence[Source], search: Search) -> list[list[Hypothesis]]:
        # A sentence that loops would go on alone, at a whole batch's overhead for each step. In a
        # large job it is cheaper to start all such sentences again, together.
        is_large = len(sources) * search.beam > _MANY_BATCHES * _CPU_HYPOTHESES
        results = self._search(sources, search, _STRAGGLER_SHARE if is_large else 0)
        given_up = [source for source, result in zip(sources, results) if result is None]
        again = iter(self._search(given_up, search, 0))
        results = [next(again) if result is None else result for result in results]
        return [hypotheses or [] for hypotheses in results]

    def _search(
        self, sources: Sequence[Source], search: Search, straggler_share: float
    ) -> list[list[Hypothesis] | None]:
        @torch.inference_mode()
        def run(batch: list[int]) -> list[list[Hypothesis] | None]:
            chosen = [sources[i] for i in batch]
            beam_search = BeamSearch(self._transformers, self._ensemble, chosen, search)
            return beam_search.run(int(straggler_share * len(batch)))

        workers = worker_count(self._ensemble.device)
        max_size = None
        if self._ensemble.device.type == "cpu":
            is_wide = self._transformers[0].width >= _WIDE
            most = workers * max(
                1, (_WIDE_HYPOTHESES if is_wide else _CPU_HYPOTHESES) // search.beam
            )
            max_size = math.ceil(len(sources) / max(1, math.ceil(len(sources) / most)))
        lengths = [len(source.ids) + 1 for source in sources]
        # Dealt out like cards, so that the workers of a medium job end together.
        rounds = length_batches(lengths, workers * self._max_tokens, max_size)
        batches = [one[start::workers] for one in rounds for start in range(min(workers, len(one)))]
        return map_batches(run, batches, workers)

    def token_scores(
        self, sources: Sequence[Ids], targets: torch.Tensor, previous: torch.Tensor
    ) -> torch.Tensor:
        """The log probability of each of `targets`: source, candidate, position."""
        ensemble = self._ensemble
        return mean_probability(
            [_token_scores(x, ensemble, sources, targets, previous) for x in self._transformers]
        )

    def _checked(self, model: FairseqModel, int8: bool) -> Transformer:
        """An option that we overlook shows as other scores for the same pair."""
        alone, probe = replace(self._ensemble, models=[model]), [EOS + 1, EOS + 2, EOS + 1]
        is_final = not int8 and next(model.parameters()).dtype == torch.float32
        is_final = is_final and alone.device.type == "cpu"
        with _in_true_float32(model):
            transformer = Transformer(model, int8=False)
            targets = alone.padded([alone.marks.target(probe)])[None]
            previous = alone.padded([alone.marks.previous(probe)])[None]
            expected = alone.log_probs([probe], [probe]).gather(2, targets.transpose(1, 2))
            ours = _token_scores(transformer, alone, [probe], targets, previous)
            if not torch.allclose(ours.flatten(), expected.flatten(), rtol=0, atol=1e-3):
                raise Unsupported("reproduce this Transformer's scores")
        return transformer if is_final else Transformer(model, int8)


@torch.inference_mode()
def _token_scores(
    transformer: Transformer,
    ensemble: Ensemble,
    sources: Sequence[Ids],
    targets: torch.Tensor,
    previous: torch.Tensor,
) -> torch.Tensor:
    _, candidates, length = targets.shape
    memory = transformer.encode(ensemble.padded(list(map(ensemble.marks.source, sources))))
    earlier = torch.ones(length, length, device=targets.device).tril()
    mask = as_mask(torch.block_diag(*[earlier] * candidates).bool(), transformer.dtype)
    positions = transformer.positions(length, targets.device).repeat(candidates, 1)
    states = transformer.decode(previous.flatten(1), positions, memory, mask, lambda _, new: new)
    real = targets != ensemble.pad
    chunks = zip(
        states[real.flatten(1)].split(_CPU_HYPOTHESES), targets[real].split(_CPU_HYPOTHESES)
    )
    scores = [transformer.log_probs(rows).gather(1, ids[:, None]) for rows, ids in chunks]
    return torch.zeros(targets.shape, device=targets.device).masked_scatter(real, torch.cat(scores))


@contextlib.contextmanager
def _in_true_float32(model: FairseqModel) -> Iterator[None]:
    """The rounding of TF32 or of half precision would hide a fault, or pass for one.

    On the CPU, since the environment can force TF32 on a GPU. Casting there and back loses nothing.
    """
    weight, precision = next(model.parameters()), torch.get_float32_matmul_precision()
    device, dtype = weight.device, weight.dtype
    torch.set_float32_matmul_precision("highest")
    model.to("cpu", torch.float32)
    try:
        yield
    finally:
        model.to(device, dtype)
        torch.set_float32_matmul_precision(precision)
