"""How long a trial's runs will take, from a few seconds of the same work on this machine."""

from __future__ import annotations

import functools
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Callable, Sequence

import torch

from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.translation.loading import read_system
from zp_dc_fairseq.translation.pipeline import Pipeline
from zp_dc_fairseq.translation.translator import Translator
from zp_dc_fairseq.workflows.experiments.trial.options import Options

_SAMPLE, _MAX_CHARACTERS, _BATCH_TOKENS = 150, 500, 1500
_START_UP = 3.0
_UPDATE_OVER_FORWARD = 3.5
# The default encoder's multiplications for a character, at the share of the peak that it reaches
_RESOLVER_FLOPS, _RESOLVER_TRAINING_FLOPS = 3e8, 1.3e9


class Pace:
    """Each estimate is in seconds, with the machine to itself."""

    def __init__(self, translator: Translator, pairs: Sequence[Pair], jobs: int) -> None:
        """It refuses text of another language, as each run would."""
        sample = pairs[:: max(1, len(pairs) // _SAMPLE)]
        sources = [pair.source[:_MAX_CHARACTERS] for pair in sample]
        self._device = translator.pipeline.setup.runtime.device
        self.start_up = _START_UP / jobs
        seconds = self._time(lambda: translator.translate(sources))
        self._per_character = seconds / sum(map(len, sources))
        self._per_token = self._time_update(translator.pipeline, sources)

    def translation(self, characters: int) -> float:
        return characters * self._per_character

    def training(self, tokens: float) -> float:
        return tokens * self._per_token

    def restoring(self, characters: int) -> float:
        return self.start_up + characters * _RESOLVER_FLOPS / self._resolver_flops

    def resolver_training(self, characters: int) -> float:
        return self.start_up + characters * _RESOLVER_TRAINING_FLOPS / self._resolver_flops

    def _time_update(self, pipeline: Pipeline, sources: Sequence[str]) -> float:
        codec, ensemble = pipeline.setup.codec, pipeline.decoder.ensemble
        usual = round(statistics.mean(len(codec.encode(source)) for source in sources))
        length = min(usual, ensemble.max_source, ensemble.max_target)
        batch = [[codec.source.unk] * length] * max(1, _BATCH_TOKENS // (length + 1))
        seconds = min(self._time(lambda: ensemble.log_probs(batch, batch)) for _ in range(2))
        return _UPDATE_OVER_FORWARD * seconds / (len(batch) * (length + 1))

    @functools.cached_property
    def _resolver_flops(self) -> float:
        from zp_dc_fairseq.zero_pronoun.resolver.network import has_bfloat16

        dtype = torch.bfloat16 if has_bfloat16(self._device) else torch.float32
        matrix = torch.ones(1024, 1024, dtype=dtype, device=self._device)
        return 2 * 1024**3 / min(self._time(lambda: matrix @ matrix) for _ in range(5))

    def _time(self, work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        if self._device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start


def pace_on_gpu(options: Options, pairs: Sequence[Pair], jobs: int) -> Pace:
    """Measured in a process of its own, since only the end of a process frees its CUDA context."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=mend_host) as process:
        return process.submit(_measure, options, pairs, jobs).result()


def _measure(options: Options, pairs: Sequence[Pair], jobs: int) -> Pace:
    system = read_system(options.data, options.path, options.settings)
    pace = Pace(Translator.of(system), pairs, jobs)
    pace.restoring(0)  # it measures at its first use
    return pace
