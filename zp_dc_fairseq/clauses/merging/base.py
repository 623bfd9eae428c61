"""What a way to merge drafts is."""

from __future__ import annotations

import abc
from dataclasses import dataclass
from typing import ClassVar, Sequence

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.drafter import Drafter
from zp_dc_fairseq.decoding.decoder import Decoder
from zp_dc_fairseq.decoding.engine import Hypothesis, Source
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.settings import Values


@dataclass(frozen=True)
class Merged:
    """A hypothesis, and how it came about."""

    hypothesis: Hypothesis
    route: str
    segments: Sequence[Ids] = ()
    drafts: Sequence[Ids] = ()


class BaseMerge(abc.ABC):
    has_model2: ClassVar[bool] = False
    """Whether `--path` is a model 2. Otherwise it is model 1, and nothing is trained."""

    def __init__(self, decoder: Decoder, drafter: Drafter) -> None:
        """`decoder` runs the model at `--path`."""
        self.decoder, self.drafter = decoder, drafter

    @classmethod
    def defaults(cls, source_lang: str) -> Values:
        """The settings in which this merge differs from `Settings`, unless the user sets them."""
        return {}

    @abc.abstractmethod
    def translate(
        self, sources: Sequence[Source], divisions: Sequence[Division], search: Search
    ) -> list[list[Merged]]:
        """Each source's hypotheses, best first. A division without segments is to stay whole."""

    def model_inputs(self, sources: Sequence[Ids], divisions: Sequence[Division]) -> list[Ids]:
        """What the model at `--path` reads for each source, to score a given translation."""
        raise no_model2(self.drafter.settings.merge, "score a reference")


def no_model2(merge: str, action: str) -> UserError:
    return UserError(f"--dc-merge {merge} has no model 2, so it cannot {action}.")
