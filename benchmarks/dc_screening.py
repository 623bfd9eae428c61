"""What the long-sentence benchmark decides on dev: length penalties, the control, and settings."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple, Sequence

from dc_corpora import Pair
from dc_dev import Change, Decoder, blank_drafts, shuffled_drafts
from dc_experiment import Experiment, spread
from dc_systems import (
    CONTROLS,
    DEFAULT,
    EARLIER_DRAFTS,
    JOINED,
    JOINED_MERGED,
    MODEL1,
    NO_SPLIT,
    PAPER,
    PAPER_WARM,
    TUNED,
    System,
)
from small_model import share

from zp_dc_fairseq.evaluation.comparison import compare
from zp_dc_fairseq.text.subwords import load_sentencepiece

TABLE = (JOINED, JOINED_MERGED, PAPER, PAPER_WARM, NO_SPLIT, DEFAULT)


class Trial(NamedTuple):
    name: str
    system: System
    against: System
    flags: tuple[str, ...] = ()
    """At inference."""
    change: Change | None = None


TRIALS = (
    Trial("Drafts left blank", DEFAULT, DEFAULT, change=blank_drafts),
    Trial("Drafts of other segments", DEFAULT, DEFAULT, change=shuffled_drafts),
    Trial("Drafts of other segments", PAPER, PAPER, change=shuffled_drafts),
    Trial("`--dc-init model1`", PAPER_WARM, PAPER),
    Trial("`--dc-split merged`", DEFAULT, PAPER_WARM),
    Trial("`--dc-split none`", NO_SPLIT, DEFAULT),
    Trial("`--dc-kbest 4`", DEFAULT, DEFAULT, ("--dc-kbest=4",)),
    Trial("`--dc-min-length 21`", DEFAULT, DEFAULT, ("--dc-min-length=21",)),
    Trial(EARLIER_DRAFTS.name, EARLIER_DRAFTS, TUNED),
)


def report(
    experiment: Experiment, pairs: list[Pair], outputs: Sequence[tuple[str, Sequence[str]]]
) -> dict[str, Any]:
    """As `zp-dc evaluate --json` gives it: the first output is the baseline."""
    subwords = load_sentencepiece(experiment.data / "sentencepiece.bpe.model")
    return compare(*map(list, zip(*pairs)), outputs, subwords).report.to_json()


class Screening:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._dev = spread(experiment.pairs("valid"), experiment.size.dev)

    def run(self) -> None:
        """All training and decoding, which copies of the script share."""
        systems = (DEFAULT, NO_SPLIT, PAPER_WARM, *CONTROLS, PAPER, MODEL1, JOINED, JOINED_MERGED)
        jobs = {s.folder: functools.partial(self.output, s) for s in systems}
        jobs.update({f"trial-{i}": functools.partial(self._trial, t) for i, t in enumerate(TRIALS)})
        share({self._experiment.work / "jobs" / name: job for name, job in jobs.items()})

    def length_penalty(self, system: System) -> float:
        return self._decoder(system).length_penalty()

    def output(self, system: System) -> list[str]:
        return self._decoder(system).output(self.length_penalty(system))

    @functools.cached_property
    def control(self) -> System:
        """The one with the better BLEU."""
        scored = zip(CONTROLS, self._report(CONTROLS)["systems"])
        return max(scored, key=lambda pair: pair[1]["buckets"]["all"]["bleu"]["value"])[0]

    def figures(self) -> dict[str, Any]:
        others = [system for system in CONTROLS if system != self.control]
        trials = []
        for trial in TRIALS:
            outputs = list(zip((trial.against.name, trial.name), self._trial(trial)))
            own = report(self._experiment, self._dev, outputs)["systems"][1]
            trials.append({**own, "against": trial.against.name})
        systems = self._report([self.control, *others, MODEL1, *TABLE])
        return {**systems, "trials": trials, "draft_gap": self._draft_gap()}

    def _report(self, systems: Sequence[System]) -> dict[str, Any]:
        return report(self._experiment, self._dev, [(s.name, self.output(s)) for s in systems])

    def _trial(self, trial: Trial) -> tuple[list[str], list[str]]:
        decoder = self._decoder(trial.system, trial.flags)
        return self.output(trial.against), decoder.output(decoder.length_penalty(), trial.change)

    def _draft_gap(self) -> dict[str, Any]:
        """BLEU of the joined drafts, on sentences that model 1 was trained on and on others."""
        experiment, gap = self._experiment, {}
        seen = spread(experiment.pairs("train", "second"), experiment.size.dev)
        for name, checkpoint, pairs in (
            ("train", experiment.model1, seen),
            ("dev", experiment.model1, self._dev),
            ("train, earlier model 1", experiment.earlier_model1, seen),
        ):
            flags, folder = JOINED_MERGED.inference(experiment), experiment.work / "gap" / name
            output = Decoder(experiment.data, checkpoint, flags, pairs, folder).output(1.0)
            gap[name] = report(experiment, pairs, [(name, output)])["systems"][0]["buckets"]["all"]
        return gap

    def _decoder(self, system: System, flags: Sequence[str] = ()) -> Decoder:
        experiment = self._experiment
        folder = experiment.work / "dev" / "".join([system.folder, *flags])
        own = [*system.inference(experiment), *flags]
        return Decoder(experiment.data, system.checkpoint(experiment), own, self._dev, folder)
