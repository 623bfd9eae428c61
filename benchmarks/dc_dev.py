"""Decoding of dev data for the long-sentence benchmark. Each output is kept in a file."""

from __future__ import annotations

import copy
import functools
import random
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, Sequence

from dc_corpora import Pair
from sacrebleu.metrics import BLEU
from small_model import kept

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.generator import SegmentAndReorder
from zp_dc_fairseq.host.datasets import ids_of
from zp_dc_fairseq.workflows.loading import load_system

STEP, HIGHEST = 0.5, 4.0
Change = Callable[[Sequence[Division]], "list[Division]"]


def best_length_penalty(score: Callable[[float], float]) -> float:
    """Climbs from 1, up or else down, for as long as the score rises."""
    best, score = 1.0, functools.lru_cache(maxsize=None)(score)
    for step in (STEP, -STEP):
        while 0 <= best + step <= HIGHEST and score(best + step) > score(best):
            best += step
    return best


def blank_drafts(divisions: Sequence[Division]) -> list[Division]:
    return [replace(d, drafts=[[[] for _ in rank] for rank in d.drafts]) for d in divisions]


def shuffled_drafts(divisions: Sequence[Division]) -> list[Division]:
    """Each segment gets the draft of another of about its length: well formed, but no help."""
    changed = [replace(d, drafts=[list(rank) for rank in d.drafts[:1]]) for d in divisions]
    places = [(d, i) for d in changed if d.drafts for i in range(len(d.segments))]
    random.Random(1).shuffle(places)
    places.sort(key=lambda place: len(place[0].segments[place[1]]))
    drafts = [division.drafts[0][i] for division, i in places]
    for (division, i), draft in zip(places, [*drafts[-1:], *drafts[:-1]]):
        division.drafts[0][i] = draft
    return changed


class Decoder:
    """One system on one set of pairs. It parses and drafts them once for all its searches."""

    def __init__(
        self, data: Path, checkpoint: Path, flags: list[str], pairs: list[Pair], folder: Path
    ) -> None:
        self._arguments = str(data), str(checkpoint), [*flags, "--beam=4"]
        self._pairs, self._folder = pairs, folder

    def output(self, penalty: float, change: Change | None = None) -> list[str]:
        name = f"{penalty}-{change.__name__}" if change else penalty
        return kept(self._folder / f"{name}.json", lambda: self._decode(penalty, change))

    def length_penalty(self) -> float:
        bleu = BLEU(tokenize="ja-mecab", references=[[japanese for _, japanese in self._pairs]])
        return best_length_penalty(lambda value: bleu.corpus_score(self.output(value), None).score)

    @functools.cached_property
    def _loaded(self) -> tuple[Any, list[Any], list[Division]]:
        system = load_system(*self._arguments)
        sources = [system.encode(english) for english, _ in self._pairs]
        divider = system.task.divider()
        clauses = (parse.clauses for parse in divider.parse(sources))
        return system, sources, list(map(divider.divide, sources, clauses))

    def _decode(self, penalty: float, change: Change | None) -> list[str]:
        system, sources, divisions = self._loaded
        search = copy.deepcopy(system.config.generation)
        search.lenpen = penalty
        generator = system.task.build_generator(system.models, search)
        if change:
            assert isinstance(generator, SegmentAndReorder)
            divisions = change(generator.draft(sources, divisions))
        found = generator.translate(sources, None, divisions)
        return [system.display(ids_of(best["tokens"])) for best, *_ in found]
