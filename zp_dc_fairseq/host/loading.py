"""From checkpoints to models that are ready to translate."""

from __future__ import annotations

from typing import Sequence

import torch

from zp_dc_fairseq.host.checkpoints import Checkpoint, ready_for_inference
from zp_dc_fairseq.host.data_folder import DataFolder
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.foreign import check_on_validation_pairs
from zp_dc_fairseq.host.types import FairseqModel, FairseqTask


def load_model(checkpoint: Checkpoint, data: DataFolder, task: FairseqTask) -> FairseqModel:
    """The model on the CPU, or a UserError if it was not trained for `data`'s dictionaries."""
    checkpoint.check_against(data)
    model = checkpoint.build(task)
    if not checkpoint.record.symbols:
        check_on_validation_pairs(checkpoint.path, model, data)
    return model


def load_ensemble(
    checkpoints: Sequence[Checkpoint],
    data: DataFolder,
    task: FairseqTask,
    device: torch.device,
    half: bool,
) -> Ensemble:
    models = (load_model(checkpoint, data, task) for checkpoint in checkpoints)
    return Ensemble(
        [ready_for_inference(model, device, half) for model in models], task, data.marks
    )
