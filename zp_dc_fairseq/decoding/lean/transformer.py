"""A stock Transformer's forward pass, with all hypotheses of a sentence in one row.

They share the encoder's keys and values. They also share one store of their own, in which a mask
shows each hypothesis its past, so that nothing is copied when the beam changes.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import Callable, List, Sequence

import torch
from fairseq.models import transformer as stock
from torch.nn import functional

from zp_dc_fairseq.decoding.engine import Unsupported
from zp_dc_fairseq.decoding.lean.linear import Linear, pack
from zp_dc_fairseq.host.types import FairseqModel, FairseqModule

BLOCK = 64
"""The vocabulary is padded to whole blocks, with tokens that can never win."""

_NEVER = -1e4  # finite in half precision
_GROUP_COST = 64
"""In padded source tokens."""
_STOCK_MODULES = ("fairseq.models.transformer", "fairseq.modules.transformer_layer")


@dataclass
class Group:
    """What the decoder attends to, in the sources of some consecutive rows."""

    keys_values: list[torch.Tensor]
    """For each layer: sentence, head, position and width; the keys' heads and then the values'."""
    mask: torch.Tensor

    def __len__(self) -> int:
        return len(self.mask)

    def select(self, rows: Sequence[int]) -> Group:
        if len(rows) == len(self):
            return self
        index = torch.tensor(rows, device=self.mask.device)
        layers = [layer.index_select(0, index) for layer in self.keys_values]
        return Group(layers, self.mask.index_select(0, index))


Memory = List[Group]
"""A batch's sources, in groups of like length, so that little padding is encoded or attended to."""


def select(memory: Memory, rows: Sequence[int]) -> Memory:
    """`rows` are in order."""
    kept, start = [], 0
    for group in memory:
        if own := [row - start for row in rows if start <= row < start + len(group)]:
            kept.append(group.select(own))
        start += len(group)
    return kept


def _group_sizes(lengths: Sequence[int]) -> list[int]:
    """Cut where that saves the most padding, while it saves more than a further group costs."""
    longest_from = list(itertools.accumulate(reversed(lengths), max))[::-1]
    savings = [(len(lengths) - i) * (longest_from[0] - x) for i, x in enumerate(longest_from)]
    cut = savings.index(max(savings))
    if savings[cut] < _GROUP_COST:
        return [len(lengths)]
    return _group_sizes(lengths[:cut]) + _group_sizes(lengths[cut:])


Store = Callable[[int, torch.Tensor], torch.Tensor]
"""Given a layer's number and its new keys and values, all those that its queries may see."""


class Transformer:
    def __init__(self, model: FairseqModel, int8: bool) -> None:
        _check_architecture(model)
        self._encoder, self._decoder = model.encoder, model.decoder
        self._encoder_layers = [_Layer(layer, int8) for layer in model.encoder.layers]
        self._decoder_layers = [_Layer(layer, int8) for layer in model.decoder.layers]
        weight = model.decoder.output_projection.weight.detach()
        spare = -len(weight) % BLOCK
        bias = functional.pad(weight.new_zeros(len(weight)), (0, spare), value=_NEVER)
        self._output = pack(functional.pad(weight, (0, 0, 0, spare)), bias, int8)
        (self.vocabulary_size, self.width), self.dtype = weight.shape, weight.dtype

    def encode(self, tokens: torch.Tensor) -> Memory:
        """`tokens` is padded on the right. The longest rows should come first."""
        if tokens.is_cuda:  # there, padding costs less than more kernels would
            return [self._encode(tokens)]
        lengths = (tokens != self._encoder.padding_idx).sum(dim=1)
        sizes = _group_sizes(lengths.tolist())
        groups = zip(tokens.split(sizes), lengths.split(sizes))
        return [self._encode(rows[:, : own.max()]) for rows, own in groups]

    def _encode(self, tokens: torch.Tensor) -> Group:
        states = self._encoder.forward_embedding(tokens)[0]
        mask = as_mask(tokens != self._encoder.padding_idx, states.dtype)[:, None, None]
        for layer in self._encoder_layers:
            states = layer.feed_forward(layer.attend_to_self(states, mask, lambda new: new))
        if self._encoder.layer_norm is not None:
            states = self._encoder.layer_norm(states)
        return Group([layer.source_keys_values(states) for layer in self._decoder_layers], mask)

    def positions(self, count: int, device: torch.device) -> torch.Tensor:
        """The embeddings of the target's first positions."""
        decoder = self._decoder
        if decoder.embed_positions is None:
            return torch.zeros(count, 1, dtype=self.dtype, device=device)
        tokens = torch.full((1, count), decoder.padding_idx + 1, device=device)
        return decoder.embed_positions(tokens)[0].to(self.dtype)

    def decode(
        self,
        tokens: torch.Tensor,
        positions: torch.Tensor,
        memory: Memory,
        mask: torch.Tensor,
        store: Store,
    ) -> torch.Tensor:
        """The last state for each of `tokens`: a row for a sentence, a column for a query."""
        decoder = self._decoder
        states = functional.embedding(tokens, decoder.embed_tokens.weight) * decoder.embed_scale
        if decoder.project_in_dim is not None:
            states = decoder.project_in_dim(states)
        states += positions
        if decoder.layernorm_embedding is not None:
            states = decoder.layernorm_embedding(states)
        for number, layer in enumerate(self._decoder_layers):
            states = layer.attend_to_self(states, mask, lambda new, n=number: store(n, new))
            states = layer.attend_to_source(states, memory, number)
            states = layer.feed_forward(states)
        for last in (decoder.layer_norm, decoder.project_out_dim):
            if last is not None:
                states = last(states)
        return states

    def log_probs(self, states: torch.Tensor) -> torch.Tensor:
        """Over the padded vocabulary, in single precision."""
        logits = self._output(states).float()
        return torch.log_softmax(logits, -1, out=logits)


def mean_probability(log_probs: Sequence[torch.Tensor]) -> torch.Tensor:
    """An ensemble's log probabilities, from its members'."""
    if len(log_probs) == 1:
        return log_probs[0]
    return torch.logsumexp(torch.stack(list(log_probs)), dim=0) - math.log(len(log_probs))


def as_mask(visible: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """What attention adds to its scores."""
    return torch.zeros_like(visible, dtype=dtype).masked_fill_(~visible, -math.inf)


class _Layer:
    """An encoder's or a decoder's."""

    def __init__(self, layer: FairseqModule, int8: bool) -> None:
        def packed(*parts: FairseqModule, relu: bool = False) -> Linear:
            weight = torch.cat([part.weight.detach() for part in parts])
            return pack(weight, torch.cat([part.bias.detach() for part in parts]), int8, relu)

        self._pre_norm, self._heads = layer.normalize_before, layer.self_attn.num_heads
        attention = layer.self_attn
        self._self_in = packed(attention.q_proj, attention.k_proj, attention.v_proj)
        self._self_out = packed(attention.out_proj)
        self._self_norm = _norm(layer.self_attn_layer_norm)
        if hasattr(layer, "encoder_attn"):
            attention = layer.encoder_attn
            self._source_keys_values = packed(attention.k_proj, attention.v_proj)
            self._source_in, self._source_out = packed(attention.q_proj), packed(attention.out_proj)
            self._source_norm = _norm(layer.encoder_attn_layer_norm)
        is_relu = layer.activation_fn is functional.relu
        self._activation = None if is_relu else layer.activation_fn
        self._widen, self._narrow = packed(layer.fc1, relu=is_relu), packed(layer.fc2)
        self._final_norm = _norm(layer.final_layer_norm)

    def source_keys_values(self, states: torch.Tensor) -> torch.Tensor:
        """Copied, since each step reads them, and a CPU reads one head's faster in one piece."""
        return self._by_head(self._source_keys_values(states), 2 * self._heads).contiguous()

    def attend_to_self(
        self, states: torch.Tensor, mask: torch.Tensor, store: Callable[..., torch.Tensor]
    ) -> torch.Tensor:
        projected, width = self._self_in(self._before(states, self._self_norm)), states.size(-1)
        keys_values = store(self._by_head(projected[..., width:], 2 * self._heads))
        attended = self._attend(projected[..., :width], keys_values, mask)
        return self._after(self._self_out(attended).add_(states), self._self_norm)

    def attend_to_source(self, states: torch.Tensor, memory: Memory, number: int) -> torch.Tensor:
        """`number` is this layer's."""
        queries = self._source_in(self._before(states, self._source_norm))
        if len(memory) == 1:
            attended = self._attend(queries, memory[0].keys_values[number], memory[0].mask)
        else:
            groups = zip(queries.split(list(map(len, memory))), memory)
            attended = torch.cat(
                [self._attend(q, x.keys_values[number], x.mask) for q, x in groups]
            )
        return self._after(self._source_out(attended).add_(states), self._source_norm)

    def feed_forward(self, states: torch.Tensor) -> torch.Tensor:
        hidden = self._widen(self._before(states, self._final_norm))
        if self._activation:
            hidden = self._activation(hidden)
        return self._after(self._narrow(hidden).add_(states), self._final_norm)

    def _before(self, states: torch.Tensor, norm: Linear) -> torch.Tensor:
        return norm(states) if self._pre_norm else states

    def _after(self, states: torch.Tensor, norm: Linear) -> torch.Tensor:
        return states if self._pre_norm else norm(states)

    def _attend(
        self, queries: torch.Tensor, keys_values: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        keys, values = keys_values.chunk(2, dim=1)
        by_head = self._by_head(queries, self._heads)
        attended = functional.scaled_dot_product_attention(by_head, keys, values, mask)
        return attended.transpose(1, 2).reshape(queries.shape)

    @staticmethod
    def _by_head(states: torch.Tensor, heads: int) -> torch.Tensor:
        return states.unflatten(2, (heads, -1)).transpose(1, 2)


def _norm(module: FairseqModule) -> Linear:
    shape, weight, bias = module.normalized_shape, module.weight.detach(), module.bias.detach()
    return lambda states: torch.layer_norm(states, shape, weight, bias, module.eps)


def _check_architecture(model: FairseqModel) -> None:
    if not isinstance(model, stock.TransformerModelBase):
        raise Unsupported(f"run {type(model).__name__}")
    if not hasattr(functional, "scaled_dot_product_attention"):
        raise Unsupported("run on a torch older than 2.0")
    encoder, decoder = model.encoder, model.decoder
    for part in (encoder, decoder, *encoder.layers, *decoder.layers):
        if not type(part).__module__.startswith(_STOCK_MODULES):
            raise Unsupported(f"run a Transformer with a {type(part).__name__}")
    if decoder.adaptive_softmax is not None or not hasattr(decoder.embed_tokens, "weight"):
        raise Unsupported("run an adaptive softmax or input")
    if decoder.cross_self_attention or decoder.layers[0].encoder_attn is None:
        raise Unsupported("run a decoder without the usual attention to the source")
