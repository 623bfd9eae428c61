"""The systems of the long-sentence benchmark: how each is trained, and its flags at inference."""

from __future__ import annotations

import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from dc_experiment import Experiment

WHOLE = ("--dc-merge=concat", "--dc-split=none")
"""A stock model's plain translation, on the engine that the other systems use."""


@dataclass(frozen=True)
class System:
    """Model 1, as it is."""

    name: str
    flags: tuple[str, ...] = ()

    @property
    def folder(self) -> str:
        return re.sub(r"\W+", "-", self.name.lower()).strip("-")

    def checkpoint(self, experiment: Experiment) -> Path:
        """Trains it, if that has not been done."""
        return experiment.model1

    def inference(self, experiment: Experiment) -> list[str]:
        return [*experiment.drafting, *self.flags]

    def sentences_per_update(self, experiment: Experiment) -> float:
        log = self.checkpoint(experiment).with_name("commands.log").read_text(encoding="utf-8")
        sizes = re.findall(r"\| train_inner \|.* bsz=([\d.]+)", log)
        return statistics.mean(map(float, sizes))


@dataclass(frozen=True)
class TrainedOn(System):
    """The control: model 1 after as many updates, on the same pairs, as a model 2 gets."""

    slower: float = 1

    def checkpoint(self, experiment: Experiment) -> Path:
        size, start = experiment.size, ["--finetune-from-model", experiment.model1]
        return experiment.train(
            "second", self.folder, size.updates, size.rate / self.slower, *start
        )


@dataclass(frozen=True)
class Model2(System):
    def checkpoint(self, experiment: Experiment) -> Path:
        size = experiment.size
        rate = size.random_rate if self == PAPER else size.rate
        flags = self.training(experiment, experiment.model1)
        return experiment.train("second", self.folder, size.updates, rate, *flags)

    def training(self, experiment: Experiment, model1: Path) -> list[str]:
        task = ["--task=clause_reorder", f"--dc-model1={model1}", *experiment.drafting, *self.flags]
        more = experiment.size.paper_batches if self == PAPER_WARM else 2
        return [*task, f"--update-freq={more * experiment.size.batches}"]

    def inference(self, experiment: Experiment) -> list[str]:
        return [*experiment.drafting, f"--dc-model1={experiment.model1}"]


@dataclass(frozen=True)
class FineTuned(Model2):
    """The default model 2 after a few more updates with other drafts."""

    earlier: bool = False

    def checkpoint(self, experiment: Experiment) -> Path:
        size, start = experiment.size, ["--finetune-from-model", DEFAULT.checkpoint(experiment)]
        model1 = experiment.earlier_model1 if self.earlier else experiment.model1
        flags = [*self.training(experiment, model1), *start]
        return experiment.train("screening", self.folder, size.screening, size.rate / 3, *flags)


MODEL1 = System("Model 1", WHOLE)
# A rate that model 2 needs may undo model 1's last, slow updates, so dev chooses the control.
CONTROLS = (TrainedOn("Trained on", WHOLE), TrainedOn("Trained on, slowly", WHOLE, slower=4))
JOINED = System("Joined segments", ("--dc-merge=concat", "--dc-preset=paper"))
JOINED_MERGED = System("Joined `merged` segments", ("--dc-merge=concat",))
PAPER = Model2("Paper's preset", ("--dc-preset=paper",))
PAPER_WARM = Model2("Paper's split, from model 1", ("--dc-preset=paper", "--dc-init=model1"))
NO_SPLIT = Model2("`--dc-split none`", ("--dc-split=none",))
DEFAULT = Model2("Default")

TUNED = FineTuned("Fine-tuned as it is")
EARLIER_DRAFTS = FineTuned("Drafts from an earlier model 1", earlier=True)
