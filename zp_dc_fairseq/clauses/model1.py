"""Model 1: any stock checkpoint or ensemble, loaded only when something is to be translated."""

from __future__ import annotations

import functools
import logging
import os
from typing import Sequence

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.decoding.decoder import Decoder
from zp_dc_fairseq.decoding.engine import Hypothesis, Source
from zp_dc_fairseq.decoding.runtime import Runtime
from zp_dc_fairseq.decoding.settings import Search, round_up
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import Checkpoint, read_checkpoint, split_paths
from zp_dc_fairseq.host.codec import Codec
from zp_dc_fairseq.host.data_folder import DataFolder
from zp_dc_fairseq.host.loading import load_ensemble, load_model
from zp_dc_fairseq.host.record import Record
from zp_dc_fairseq.host.types import FairseqModel
from zp_dc_fairseq.storage.cache import digest_files

logger = logging.getLogger(__name__)


class Model1:
    def __init__(
        self, named: str | None, record: Record, data: DataFolder, codec: Codec, runtime: Runtime
    ) -> None:
        """The checkpoints that are `named`, or else those in model 2's `record`.

        Raises a UserError if they are gone, or are no longer what model 2 was trained on.
        """
        self._data, self._codec, self._runtime = data, codec, runtime
        # An exported folder's paths are relative to it; a training run's are absolute.
        recorded = [os.path.abspath(data.path / path) for path in record.model1]
        if not named and not (recorded and all(map(os.path.isfile, recorded))):
            gone = f" It was {recorded[0]} in training, which is gone." if recorded else ""
            raise UserError(f"Name model 1 with --dc-model1 (--model1 in zp-dc).{gone}")
        self.paths = list(map(os.path.abspath, split_paths(named))) if named else recorded
        logger.info("model 1: %s", self.paths[0])
        if record.model1_digests and list(record.model1_digests) != self.digests:
            if self.paths == recorded:
                raise UserError(
                    f"{self.paths[0]} has changed since model 2 was trained on its drafts. Put "
                    "that model 1 back, or name a copy of it. To try the new one all the same, "
                    "name it under another path (--dc-model1, or --model1 in zp-dc)."
                )
            logger.warning("%s is not the model 1 that model 2 was trained with", self.paths[0])

    @functools.cached_property
    def digests(self) -> list[str]:
        """Of each checkpoint's weights."""
        return [checkpoint.digest() for checkpoint in self._checkpoints]

    @functools.cached_property
    def file_digest(self) -> str:
        """For a cache's key: it needs no checkpoint to be opened."""
        return digest_files(self.paths)

    @functools.cached_property
    def decoder(self) -> Decoder:
        runtime, task = self._runtime, self._data.stock_task(self._runtime.left_pad_source)
        ensemble = load_ensemble(self._checkpoints, self._data, task, runtime.device, runtime.half)
        del self._checkpoints
        return Decoder(ensemble, self._codec, runtime, "model 1")

    def first_model(self) -> FairseqModel:
        """On the CPU, to start model 2 from."""
        return load_model(self._checkpoints[0], self._data, self._data.stock_task())

    def close(self) -> None:
        """Give its memory back."""
        for name in ("decoder", "_checkpoints"):
            vars(self).pop(name, None)

    @functools.cached_property
    def _checkpoints(self) -> list[Checkpoint]:
        checkpoints = [read_checkpoint(path) for path in self.paths]
        for checkpoint in checkpoints:
            if checkpoint.needs_its_task:
                raise UserError(
                    f"{checkpoint.path} cannot be model 1. Give a checkpoint of --task translation."
                )
        return checkpoints


def draft_limit(length: int) -> int:
    """A fragment can send a model into a loop, which would fill model 2's input."""
    return 3 * round_up(length, 4) + 10


def draft(model1: Decoder, divisions: Sequence[Division], ranks: int, beam: int) -> None:
    """Step 3 of the paper's Figure 1: fill in ranks 1 to `ranks` of every segment."""
    for division in divisions:
        lengths = [len(segment) for segment in division.segments]
        # Each segment but the first may have gained a piece for its leading space.
        whole = sum(lengths) - len(lengths) + 1
        division.too_long = max([whole, *lengths]) > model1.max_source
    usable = [division for division in divisions if division.segments and not division.too_long]
    # A beam holds no more hypotheses than its width.
    search = Search(beam=max(beam, ranks), nbest=ranks, default_limit=draft_limit)
    for division, segments in zip(usable, translate_segments(model1, usable, search)):
        # A search may finish fewer hypotheses than its beam; the last then stands for the rest.
        division.drafts = [
            [hypotheses[min(rank, len(hypotheses) - 1)].ids for hypotheses in segments]
            for rank in range(ranks)
        ]


def translate_segments(
    model1: Decoder, divisions: Sequence[Division], search: Search
) -> list[list[list[Hypothesis]]]:
    """For each division, each segment's hypotheses."""
    sources = [Source(segment) for division in divisions for segment in division.segments]
    translated = iter(model1.translate(sources, search))
    return [[next(translated) for _ in division.segments] for division in divisions]
