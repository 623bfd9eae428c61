"""Start model 2 from model 1's weights, although its vocabulary is larger."""

from __future__ import annotations

from typing import Any, Mapping

import torch

from zp_dc_fairseq.clauses.layout import Layout

_ENCODER_EMBEDDING = "encoder.embed_tokens.weight"
_DECODER_EMBEDDING = "decoder.embed_tokens.weight"


def grow_vocabulary(
    weights: dict[str, Any], own: Mapping[str, Any], layout: Layout, sizes: tuple[int, int]
) -> None:
    """Give model 1's embeddings model 2's new rows. `sizes` are model 1's two vocabularies'."""
    target_embedding = weights.get(_DECODER_EMBEDDING)
    for name, fresh in own.items():
        old = weights.get(name)
        if old is None or not old.dim() or old.shape[1:] != fresh.shape[1:]:
            continue
        if len(old) != sizes[not name.startswith("encoder.")] or len(old) >= len(fresh):
            continue
        grown = fresh.detach().cpu().to(old.dtype).clone()
        # A draft's token starts as what the decoder knows it to be.
        if (
            name == _ENCODER_EMBEDDING
            and target_embedding is not None
            and target_embedding.shape == (sizes[1], old.size(1))
        ):
            grown[torch.tensor(layout.from_target)] = target_embedding
        grown[: len(old)] = old
        weights[name] = grown


def first_mismatch(weights: Mapping[str, Any], own: Mapping[str, Any]) -> str | None:
    """A weight in which the two architectures differ."""
    for name in (*own, *weights):
        if name not in own or name not in weights or own[name].shape != weights[name].shape:
            return name
    return None
