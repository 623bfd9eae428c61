"""The rows that `results/` keeps. They hold no path and no sentence."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Iterator, Sequence, TypeVar

from zp_dc_fairseq.evaluation.significance import Difference
from zp_dc_fairseq.storage.atomic import write_text

if TYPE_CHECKING:
    from zp_dc_fairseq.workflows.experiments.reproduce.report import Result
    from zp_dc_fairseq.workflows.experiments.trial.report import TrialReport

RESULTS = Path(__file__).with_name("results")


@dataclass(frozen=True)
class Change:
    """A system minus a control, in one measure, on the test sentences of one range of lengths."""

    method: str
    title: str
    control: str
    verdict: str
    """Of all its measures against that control, on all sentences."""
    measure: str
    lengths: str
    sentences: int
    control_score: float
    value: float
    low: float
    high: float
    chosen: str
    """What dev chose for the system, and the size of its updates."""


@dataclass(frozen=True)
class Timing:
    model: str
    work: str
    peer: str
    lines: int
    seconds: float
    peer_seconds: float
    same_lines: float | None = None
    """The share that equal the peer's."""
    bleu_change: float | None = None


@dataclass(frozen=True)
class Gain:
    """What dropping changes in models that are trained from scratch, as the mean over seeds."""

    setting: str
    omitting: float | None
    """The share of the training pairs that omit a subject, if it was counted."""
    measure: str
    pronoun: str
    without: float
    value: float
    low: float
    high: float
    by_seed: list[float]


Row = TypeVar("Row", Change, Timing, Gain)


def save(name: str, rows: Sequence[Row], folder: Path = RESULTS) -> None:
    save_table(name, [asdict(row) for row in rows], folder)


def save_table(name: str, rows: Sequence[object], folder: Path = RESULTS) -> None:
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    write_text(folder / f"{name}.json", f"[\n{lines}\n]\n")


def load(name: str, kind: type[Row], folder: Path = RESULTS) -> list[Row]:
    return [kind(**fields) for fields in json.loads((folder / f"{name}.json").read_bytes())]


def load_table(name: str, folder: Path = RESULTS) -> list[list[str]]:
    return json.loads((folder / f"{name}.json").read_bytes())


def gains_of(result: Result, setting: str, omitting: float | None = None) -> Iterator[Gain]:
    control = result.control
    assert control
    share = None if omitting is None else round(omitting, 3)
    for measure in result.measures:
        seeds = zip(result.seeds, control.seeds)
        by_seed = [round(x.scores[measure].value - y.scores[measure].value, 3) for x, y in seeds]
        figures = (control.score(measure).value, *result.change(measure)[:3])
        without, value, low, high = (round(figure, 3) for figure in figures)
        yield Gain(setting, share, *measure, without, value, low, high, by_seed)


def changes_of(report: TrialReport) -> Iterator[Change]:
    """Against the checkpoint, BLEU also goes by length."""
    for name, method in report.methods.items():
        system = report.systems[method.system]
        chosen = f"lenpen {system.lenpen:g}"
        if system.rate:
            chosen += f", rate {system.rate:g}, {system.tokens_per_update} tokens an update"
        for against in method.against:
            control = report.systems[against.control]
            figures: list[tuple[str, str, float, Difference | None]] = [
                (measure, "all", control.scores[measure].value, change)
                for measure, change in against.changes.items()
            ]
            if against.control == "checkpoint" and system.seeds == 1:
                figures += [
                    ("bleu", lengths, control.by_length[lengths].bleu.value, scores.bleu.difference)
                    for lengths, scores in system.by_length.items()
                    if lengths != "all"
                ]
            for measure, lengths, score, change in figures:
                assert change
                yield Change(
                    name,
                    method.title,
                    report.title_in_text(against.control),
                    against.verdict.value,
                    measure,
                    lengths,
                    report.sentences_by_length[lengths],
                    round(score, 3),
                    round(change.value, 3),
                    round(change.low, 3),
                    round(change.high, 3),
                    chosen,
                )
