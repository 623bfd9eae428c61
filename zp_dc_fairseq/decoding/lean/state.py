"""What the decoders of an ensemble remember between the steps of a search."""

from __future__ import annotations

import functools
from typing import Sequence

import torch

from zp_dc_fairseq.decoding.lean.transformer import Transformer, as_mask, mean_probability, select

# The store has room for this many steps. Then it is copied, without what has left the beam.
_SPARE_STEPS = 4


class DecoderState:
    def __init__(
        self, transformers: Sequence[Transformer], source: torch.Tensor, beam: int, steps: int
    ) -> None:
        self._transformers, self._beam, device = transformers, beam, source.device
        self._memories = [transformer.encode(source) for transformer in transformers]
        self._positions = [transformer.positions(steps, device) for transformer in transformers]
        self._capacity = _SPARE_STEPS * beam
        self._stores = [
            [
                layer.new_empty(len(source), layer.size(1), self._capacity, layer.size(3))
                for layer in memory[0].keys_values
            ]
            for memory in self._memories
        ]
        """For each model and layer: sentence, head, slot and width, as in a `Group`."""
        self._itself = as_mask(torch.eye(beam, device=device).bool(), transformers[0].dtype)
        self._mask = self._itself.new_zeros(len(source), beam, 0)
        """For each hypothesis, 0 at the slots of its own tokens."""

    @property
    def is_full(self) -> bool:
        """Call `keep` before the next step."""
        return self._mask.size(2) + self._beam > self._capacity

    def next_log_probs(self, tokens: torch.Tensor, step: int) -> torch.Tensor:
        """The distribution after each hypothesis's newest token."""
        if step == 0:  # all places of a beam hold the same hypothesis
            tokens, self._mask = tokens[:, :1], self._itself.new_zeros(len(tokens), 1, 1)
        else:
            self._mask = torch.cat([self._mask, self._itself.expand(len(tokens), -1, -1)], dim=2)
        members = []
        for i, transformer in enumerate(self._transformers):
            store = functools.partial(self._store, self._stores[i])
            states = transformer.decode(
                tokens, self._positions[i][step], self._memories[i], self._mask[:, None], store
            )
            members.append(transformer.log_probs(states))
        if step == 0:
            self._mask = self._mask.expand(-1, self._beam, -1)
            return mean_probability(members).repeat(1, self._beam, 1)
        return mean_probability(members)

    def follow(self, parents: torch.Tensor) -> None:
        """Each new hypothesis sees what its parent saw."""
        self._mask = self._mask.gather(1, parents[:, :, None].expand_as(self._mask))

    def keep(self, rows: Sequence[int]) -> None:
        """Keep these rows, and in them only the slots that some hypothesis still sees."""
        self._memories = [select(memory, rows) for memory in self._memories]
        sentences = torch.tensor(rows, device=self._mask.device)
        mask = self._mask[sentences]
        unseen = mask.amax(dim=1) < 0
        used = int((~unseen).sum(dim=1).max())
        slots = unseen.to(torch.uint8).argsort(dim=1, stable=True)[:, :used]
        self._mask = mask.gather(2, slots[:, None].expand(-1, self._beam, -1))
        spare = slots.new_zeros(len(slots), _SPARE_STEPS * self._beam)
        slots = torch.cat([slots, spare], dim=1)
        for layers in self._stores:
            _, heads, _, width = layers[0].shape
            starts = sentences[:, None] * heads + torch.arange(heads, device=slots.device)
            places = (starts[:, :, None] * self._capacity + slots[:, None]).flatten()
            for number, store in enumerate(layers):
                kept = store.view(-1, width).index_select(0, places)
                layers[number] = kept.view(len(rows), heads, -1, width)
        self._capacity = slots.size(1)

    def _store(self, layers: list[torch.Tensor], number: int, new: torch.Tensor) -> torch.Tensor:
        used = self._mask.size(2)
        # No mask could hide one hypothesis's NaN from the others.
        torch.nan_to_num(new, 0, 0, 0, out=layers[number][:, :, used - new.size(2) : used])
        return layers[number][:, :, :used]
