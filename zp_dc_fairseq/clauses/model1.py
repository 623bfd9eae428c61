"""Model 1: any stock checkpoint or ensemble, loaded only when something is to be translated."""

from __future__ import annotations

import functools
from argparse import Namespace
from typing import Any, Callable, Sequence

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.host.datasets import ids_of
from zp_dc_fairseq.host.engine import Engine, OutputLimit, round_up
from zp_dc_fairseq.host.vocabulary import Ids

EngineBuilder = Callable[[Sequence[Any], Any, "OutputLimit | None"], Engine]


def draft_limit(length: int) -> int:
    """A fragment can send a model into a loop, which would fill model 2's input."""
    return 3 * round_up(length, 4) + 10


class Model1:
    def __init__(
        self, load: Callable[[], Sequence[Any]], build_engine: EngineBuilder, beam: int
    ) -> None:
        self._load, self._build_engine, self._beam = load, build_engine, beam
        self._engines: dict[int, Engine] = {}

    @functools.cached_property
    def models(self) -> Sequence[Any]:
        return self._load()

    def draft(self, divisions: Sequence[Division], ranks: int) -> None:
        """Step 3 of the paper's Figure 1: fill in ranks 1 to `ranks` of every segment."""
        engine = self._engine(ranks)
        for division in divisions:
            lengths = [len(segment) for segment in division.segments]
            # Each segment but the first may have gained a piece for its leading space.
            whole = sum(lengths) - len(lengths) + 1
            division.too_long = max([whole, *lengths]) > engine.max_source
        usable = [d for d in divisions if d.segments and not d.too_long]
        distinct = list(dict.fromkeys(tuple(s) for d in usable for s in d.segments))
        best: dict[tuple[int, ...], list[Ids]] = {}
        for segment, found in zip(distinct, engine.decode([list(s) for s in distinct])):
            # A search may finish fewer hypotheses than its beam; the last then stands for the rest.
            best[segment] = [ids_of(found[min(r, len(found) - 1)]["tokens"]) for r in range(ranks)]
        for division in usable:
            drafts = [best[tuple(segment)] for segment in division.segments]
            division.drafts = [list(rank) for rank in zip(*drafts)]

    def close(self) -> None:
        self._engines.clear()
        self.__dict__.pop("models", None)

    def _engine(self, ranks: int) -> Engine:
        if ranks not in self._engines:
            # A beam holds no more hypotheses than its width.
            search = Namespace(beam=max(self._beam, ranks), nbest=ranks, lenpen=1.0)
            self._engines[ranks] = self._build_engine(self.models, search, draft_limit)
        return self._engines[ranks]
