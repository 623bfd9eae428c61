"""Start model 2 from model 1's weights, although its vocabulary is larger."""

from __future__ import annotations

import logging

import torch

from zp_dc_fairseq.clauses.layout import Layout
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.architecture import shape_difference, silent_difference
from zp_dc_fairseq.host.checkpoints import Weights
from zp_dc_fairseq.host.types import FairseqModel

logger = logging.getLogger(__name__)

_ENCODER_EMBEDDING = "encoder.embed_tokens.weight"
_DECODER_EMBEDDING = "decoder.embed_tokens.weight"


def start_from_model1(
    model2: FairseqModel, model1: FairseqModel, layout: Layout, required: bool
) -> None:
    """Copy the weights if the architectures agree. Otherwise say why, or refuse if `required`."""
    weights = dict(model1.state_dict())
    grow_vocabulary(weights, model2, layout)
    difference = shape_difference(weights, model2) or silent_difference(model1, model2)
    if difference is None:
        model2.load_state_dict(weights)
        logger.info("model 2 starts from model 1's weights")
    elif required:
        raise UserError(
            f"--dc-init model1 needs model 1's architecture, but the two differ in {difference}. "
            "Give model 1's architecture flags, or --dc-init random."
        )
    else:
        logger.warning("model 2 starts at random: it differs from model 1 in %s", difference)


def grow_vocabulary(weights: Weights, model2: FairseqModel, layout: Layout) -> None:
    """Give the embeddings among model 1's `weights` model 2's new rows."""
    target_embedding = weights.get(_DECODER_EMBEDDING)
    source_size, target_size = layout.draft_separator, len(layout.from_target)
    for name, fresh in model2.state_dict().items():
        old = weights.get(name)
        if old is None or not old.dim() or old.shape[1:] != fresh.shape[1:]:
            continue
        size = source_size if name.startswith("encoder.") else target_size
        if len(old) != size or len(old) >= len(fresh):
            continue
        grown = fresh.detach().cpu().to(old.dtype).clone()
        # A draft's token starts as what the decoder knows it to be.
        if (
            name == _ENCODER_EMBEDDING
            and target_embedding is not None
            and target_embedding.shape == (target_size, old.size(1))
        ):
            grown[torch.tensor(layout.from_target)] = target_embedding
        grown[: len(old)] = old
        weights[name] = grown
