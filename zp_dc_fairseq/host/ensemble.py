"""One or more loaded models, with what it takes to feed them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

import numpy as np
import torch

from zp_dc_fairseq.host.language_tokens import PLAIN, Marks
from zp_dc_fairseq.host.types import FairseqModel, FairseqTask
from zp_dc_fairseq.host.vocabulary import Ids


@dataclass(frozen=True)
class Ensemble:
    models: Sequence[FairseqModel]
    task: FairseqTask
    """A task with the dictionaries that the models were built with."""
    marks: Marks = PLAIN

    @property
    def pad(self) -> int:
        return int(self.task.target_dictionary.pad())

    @property
    def device(self) -> torch.device:
        return next(self.models[0].parameters()).device

    @property
    def max_source(self) -> int:
        """The most source tokens, the marks apart."""
        return self.positions(0) - self.marks.in_source

    @property
    def max_target(self) -> int:
        return self.positions(1) - self.marks.in_target

    def positions(self, side: int) -> int:
        """Of the encoder (0) or the decoder (1)."""
        return int(min(model.max_positions()[side] for model in self.models))

    def padded(self, rows: Sequence[Sequence[int]], left: bool = False) -> torch.Tensor:
        tokens = np.full((len(rows), max(map(len, rows))), self.pad, dtype=np.int64)
        for row, ids in zip(tokens, rows):
            start = len(row) - len(ids) if left else 0
            row[start : start + len(ids)] = ids
        return torch.from_numpy(tokens).to(self.device)

    def encoder_input(self, sources: Sequence[Ids]) -> dict[str, torch.Tensor]:
        """The arguments of a fairseq encoder."""
        rows = list(map(self.marks.source, sources))
        return {
            "src_tokens": self.padded(rows, self.task.cfg.left_pad_source),
            "src_lengths": torch.tensor([len(row) for row in rows], device=self.device),
        }

    @torch.no_grad()
    def log_probs(self, sources: Sequence[Ids], targets: Sequence[Ids]) -> torch.Tensor:
        """The first model's distribution at each of a target's tokens and marks, by `forward`."""
        model, previous = self.models[0], self.padded(list(map(self.marks.previous, targets)))
        output = model(**self.encoder_input(sources), prev_output_tokens=previous)
        return model.get_normalized_probs(output, log_probs=True).float()
