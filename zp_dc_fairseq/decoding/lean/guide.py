"""Rewards that steer a beam search towards given tokens and a given length."""

from __future__ import annotations

from typing import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

from zp_dc_fairseq.decoding.engine import Guide

_LONGEST_RUN = 3


class Rewards:
    """Of one batch. Each tensor has a row for a sentence, and a column for a place in its beam."""

    def __init__(
        self, guides: Sequence[Guide], beam: int, pad: int, eos: int, device: torch.device
    ) -> None:
        # Padding after each draft ends any run.
        tokens = [[t for draft in guide.drafts for t in (*draft, pad)] or [pad] for guide in guides]
        self._eos = eos
        padded = pad_sequence([torch.tensor(row) for row in tokens], True, pad).to(device)
        self._tokens = padded[:, None].expand(-1, beam, -1)
        rows = [[g.draft_reward, g.run_bonus, g.length, g.length_reward] for g in guides]
        draft_reward, self._run_bonus, self._length, self._length_reward = torch.tensor(
            rows, device=device, dtype=torch.float
        )[:, :, None].unbind(1)
        self._unpaid = (self._tokens != pad) * draft_reward[:, :, None]
        """What each draft token is still worth to each hypothesis."""
        self._runs = torch.zeros_like(self._unpaid)
        """How many of the tokens before it the hypothesis has just written."""
        self.earned = torch.zeros(len(guides), beam, device=device)
        """Each hypothesis's rewards so far."""

    def repeatable(self) -> torch.Tensor:
        """The tokens that go on with an unused part of a draft, or else padding."""
        goes_on = (self._runs >= _LONGEST_RUN) & (self._unpaid > 0)
        return torch.where(goes_on, self._tokens, self._tokens[:, :, -1:])

    def add(self, log_probs: torch.Tensor, step: int) -> torch.Tensor:
        """Add the draft tokens' rewards in place, and return what any token earns at this step."""
        offered = log_probs.gather(2, self._tokens) + self._offers()
        log_probs.scatter_reduce_(2, self._tokens, offered, "amax")
        for_length = self._for_length(step)
        log_probs[:, :, self._eos] -= for_length
        return for_length

    def follow(self, parents: torch.Tensor, tokens: torch.Tensor, step: int) -> None:
        """Each new hypothesis uses up the draft token that paid it most."""
        inherited = parents[:, :, None].expand_as(self._unpaid)
        self._unpaid, self._runs = (
            self._unpaid.gather(1, inherited),
            self._runs.gather(1, inherited),
        )
        matches = self._tokens == tokens[:, :, None]
        paid, places = (self._offers() * matches).max(dim=2, keepdim=True)
        self._unpaid.scatter_(2, places, self._unpaid.gather(2, places) * (paid == 0))
        self._runs = ((self._runs + 1) * matches).clamp_(max=_LONGEST_RUN).roll(1, dims=2)
        self.earned = self.earned.gather(1, parents) + paid[:, :, 0] + self._for_length(step)

    def keep(self, sentences: torch.Tensor) -> None:
        for name, value in vars(self).items():
            if isinstance(value, torch.Tensor):
                setattr(self, name, value[sentences])

    def _offers(self) -> torch.Tensor:
        return self._unpaid * (1 + self._run_bonus[:, :, None] / _LONGEST_RUN * self._runs)

    def _for_length(self, step: int) -> torch.Tensor:
        return self._length_reward * (self._length - step).clamp(0, 1)
