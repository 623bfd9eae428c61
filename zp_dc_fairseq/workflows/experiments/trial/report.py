"""What a trial found: `report.json`, and the same in words."""

from __future__ import annotations

import math
import shlex
from dataclasses import asdict, dataclass
from typing import Iterator, Mapping

from zp_dc_fairseq.evaluation.quality import BucketScores
from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.significance import Difference, Estimate
from zp_dc_fairseq.evaluation.tables import decisive
from zp_dc_fairseq.evaluation.verdict import (
    MEASURES,
    Verdict,
    falls,
    rises,
)
from zp_dc_fairseq.workflows.experiments.runs import duration
from zp_dc_fairseq.workflows.experiments.trial.methods import METHODS

FORMAT = 1
_LONG_ENOUGH_TO_TIME = 5
_NOTABLE_DEV_GAIN = 0.1


@dataclass(frozen=True)
class DevScore:
    lenpen: float
    rate: float | None
    score: float
    """The mean of BLEU and chrF."""


@dataclass(frozen=True)
class SystemResult:
    title: str
    command: str
    lenpen: float
    rate: float | None
    seeds: int
    dev: list[DevScore]
    scores: dict[str, Estimate]
    """On test, as the mean over seeds."""
    by_length: dict[str, BucketScores]
    """Of the first seed, each with its difference from the checkpoint's."""
    output: str
    """Its translation of the test set, in the trial's folder."""
    test_seconds: float | None
    training_seconds: float | None
    """Of the one model or resolver that `command` uses."""
    tokens_per_update: int | None
    """A fine-tune's, on the target's side."""

    def to_json(self) -> JsonObject:
        return {
            **asdict(self),
            "scores": {name: score._asdict() for name, score in self.scores.items()},
            "by_length": {name: scores.to_json() for name, scores in self.by_length.items()},
        }


@dataclass(frozen=True)
class Against:
    """A system minus one of its controls."""

    control: str
    verdict: Verdict
    changes: dict[str, Difference]
    lines_changed: int
    sentences_needed: int

    def to_json(self) -> JsonObject:
        changes = {name: change._asdict() for name, change in self.changes.items()}
        return {**asdict(self), "changes": changes}

    def figures(self, separator: str = ", ") -> str:
        changes = self.changes.items()
        return separator.join(
            f"{MEASURES[name].title} {decisive(*change[:3])}" for name, change in changes
        )


@dataclass(frozen=True)
class MethodResult:
    title: str
    system: str
    against: list[Against]

    @property
    def verdict(self) -> Verdict:
        return self.against[0].verdict

    def to_json(self) -> JsonObject:
        against = [one.to_json() for one in self.against]
        return {**asdict(self), "verdict": self.verdict, "against": against}


@dataclass(frozen=True)
class TrialReport:
    checkpoint: str
    languages: tuple[str, str]
    dev_sentences: int
    test_sentences: int
    distinct_test_sentences: int
    sentences_by_length: dict[str, int]
    updates: int
    methods: dict[str, MethodResult]
    untried: Mapping[str, str]
    systems: dict[str, SystemResult]
    winner: str
    export: str

    def to_json(self) -> JsonObject:
        return {
            "format": FORMAT,
            **asdict(self),
            "methods": {name: method.to_json() for name, method in self.methods.items()},
            "systems": {name: system.to_json() for name, system in self.systems.items()},
        }

    def title_in_text(self, system: str) -> str:
        title = self.systems[system].title
        return title[0].lower() + title[1:]

    def verdict_in_words(self, method: MethodResult) -> str:
        first = method.against[0]
        if first.verdict is Verdict.TOO_SMALL:
            needed = 100 * math.ceil(first.sentences_needed / 100)
            sizes = f"{self.distinct_test_sentences:,}; it takes {needed:,} or more"
            return f"{first.verdict.value} ({sizes})"
        moved = rises if first.verdict is Verdict.HELPS else falls
        measures = [MEASURES[name].title for name, x in first.changes.items() if moved(x)]
        return first.verdict.value + (f", in {' and '.join(measures)}" if measures else "")

    def cost(self, method: MethodResult) -> str:
        system, control = self.systems[method.system], self.systems[method.against[0].control]
        if not (system.test_seconds and control.test_seconds):
            return "not timed"
        ours, theirs = duration(system.test_seconds), duration(control.test_seconds)
        text = f"{ours} to translate, against {theirs}"
        if control.test_seconds >= _LONG_ENOUGH_TO_TIME:  # or else it is mostly start-up
            text += f" ({system.test_seconds / control.test_seconds:.1f}x)"
        if system.training_seconds:
            text += f", and {duration(system.training_seconds)} to train"
        return text

    def conclusion(self) -> str:
        winner = self.systems[self.winner]
        if self.winner != "checkpoint":
            return f"The winner: {self.title_in_text(self.winner)}."
        if "sentences" in self.methods and self.methods["sentences"].verdict is Verdict.HELPS:
            return "The winner: the checkpoint, with its lines split into sentences."
        if any(method.verdict is Verdict.TOO_SMALL for method in self.methods.values()):
            return "The test set is too small to settle this, so the checkpoint stands."
        return f"Nothing measurably beats the checkpoint, at its best --lenpen, {winner.lenpen:g}."

    def warnings(self) -> Iterator[str]:
        checkpoint = self.systems["checkpoint"]
        dev = checkpoint.dev
        for edge, neighbour in (dev[:2], dev[:-3:-1]) if len(dev) > 2 else ():
            still_rises = edge.score > neighbour.score + _NOTABLE_DEV_GAIN
            if edge.lenpen == checkpoint.lenpen and still_rises:
                yield (
                    f"The checkpoint's best --lenpen, {edge.lenpen:g}, is at the edge of those "
                    "tried. Widen --lenpens, or a method may only be making up for that."
                )

    def notes(self) -> Iterator[str]:
        scores = self.systems["checkpoint"].scores.items()
        listed = ", ".join(f"{MEASURES[name].title} {score.value:.1f}" for name, score in scores)
        yield f"The checkpoint scores {listed} on test."
        yield (
            f"Settings were chosen on {self.dev_sentences:,} dev sentences. Each figure is a "
            f"change on {self.test_sentences:,} test sentences, with its 95% interval."
        )
        sizes = [
            f"{system.tokens_per_update:,} in {self.title_in_text(name)}"
            for name, system in self.systems.items()
            if system.tokens_per_update and system.dev
        ]
        if sizes:
            yield f"Target tokens in each of the {self.updates:,} updates: {', '.join(sizes)}."
        if any(x.training_seconds and x.seeds == 1 for x in self.systems.values()):
            yield "An interval leaves out the luck of one training; --seeds 3 takes that in."
        for name, reason in self.untried.items():
            yield f"Not tried: {METHODS[name].title.lower()}, since {reason}."

    def lines(self) -> Iterator[str]:
        """For a terminal."""
        for method in self.methods.values():
            yield f"{method.title}: {self.verdict_in_words(method)}"
            for one in method.against:
                yield f"  against {self.title_in_text(one.control)}: {one.figures()}"
            yield f"  changes {method.against[0].lines_changed:,} of {self.test_sentences:,} lines"
            yield f"  costs {self.cost(method)}"
            yield f"  {self.systems[method.system].command}\n"
        yield from (*self.notes(), *self.warnings())
        yield f"\n{self.conclusion()} It is exported:"
        yield f"  {shlex.join(['zp-dc', 'translate', self.export])}"
