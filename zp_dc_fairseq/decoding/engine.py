"""What an engine takes and gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping, NamedTuple, Protocol, Sequence

import torch

from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.vocabulary import Ids


class Guide(NamedTuple):
    """What a guided search rewards, in nats. It ranks by log probability plus rewards."""

    drafts: Sequence[Ids] = ()
    draft_reward: float = 0.0
    """What each token of a draft pays, once, when a hypothesis writes it."""
    run_bonus: float = 0.0
    """The share that a token pays more after the three before it in its draft."""
    length: float = 0.0
    length_reward: float = 0.0
    """What any token earns, up to the expected `length`."""


class Source(NamedTuple):
    ids: Ids
    forced: Mapping[str, torch.Tensor] | None = None
    """Its row of fairseq's `prefix_tokens` or `constraints`."""
    guide: Guide | None = None
    """Only the lean engine takes it."""


@dataclass(frozen=True)
class Hypothesis:
    ids: Ids
    score: float
    """As fairseq's: the natural-log probability, over the length to the power of `lenpen`."""
    token_scores: Sequence[float] | None = None
    """Each token's log probability, and each mark's; None if not known."""
    alignment: object = ()
    """fairseq's, under `--print-alignment`."""

    @property
    def length(self) -> int:
        """That by which `score` is divided: its tokens and its marks."""
        return len(self.token_scores) if self.token_scores else len(self.ids) + 1


class Unsupported(Exception):
    """An engine cannot run this model or this search. The message ends "it cannot ..."."""


class Engine(Protocol):
    def decode(self, sources: Sequence[Source], search: Search) -> list[list[Hypothesis]]:
        """Each source's hypotheses, best first. No source is blank or longer than the model."""
