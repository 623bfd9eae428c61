"""The zero-pronoun paper's model selection: Optuna over its Table 6, on dev BLEU."""

from __future__ import annotations

import functools
import json
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Iterator, Mapping, NamedTuple, Sequence

from zp_dc_fairseq.decoding.runtime import choose_device
from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.host.checkpoints import read_checkpoint, split_paths
from zp_dc_fairseq.storage.cache import digest, digest_files
from zp_dc_fairseq.storage.locks import exclusive
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.workflows.commands import failure
from zp_dc_fairseq.workflows.experiments import train_flags
from zp_dc_fairseq.workflows.experiments.runner import Runner
from zp_dc_fairseq.workflows.experiments.runs import BEST, LAST, Run
from zp_dc_fairseq.workflows.experiments.train_flags import Flags
from zp_dc_fairseq.zero_pronoun import dropouts
from zp_dc_fairseq.zero_pronoun.settings import TASK

if TYPE_CHECKING:
    import optuna

logger = logging.getLogger(__name__)

FORMAT = 1
_ATTEMPTS = 3
_RATE, _LR = (0.1, 0.6), (0.0001, 0.001)
_RATE_NAMES = (*dropouts.NAMES, "label_smoothing")
SEARCHED = ("--lr", "--label-smoothing", "--zp-dropouts", "--criterion")


class Tried(NamedTuple):
    """A finished trial of the search."""

    bleu: float
    parameters: dict[str, float]
    run: Run


def flags_for(parameters: Mapping[str, float]) -> Flags:
    """Those that train with a trial's parameters, and keep the checkpoint of the best dev BLEU."""
    return {
        "--task": [TASK],
        "--criterion": ["label_smoothed_cross_entropy"],
        "--label-smoothing": [str(parameters["label_smoothing"])],
        "--zp-dropouts": [",".join(str(parameters[name]) for name in dropouts.NAMES)],
        "--lr": [str(parameters["lr"])],
        "--eval-bleu": [],
        "--eval-bleu-args": [json.dumps({"beam": 5})],
        "--best-checkpoint-metric": ["bleu"],
        "--maximize-best-checkpoint-metric": [],
        "--no-epoch-checkpoints": [],
    }


def check_flags(flags: Flags, command: str) -> None:
    train_flags.refuse(flags, command, dict.fromkeys(SEARCHED, "Leave it out"))
    if "--disable-validation" in flags:
        raise UserError(f"{command} chooses by dev BLEU. Leave --disable-validation out.")


class Search:
    """One Optuna study. Each trial's parameters depend on the trials before, so one runs at a time.

    A trial that crashes gives way to one with other parameters. When several crash in a row, the
    last one's UserError ends the search.
    """

    def __init__(
        self, title: str, data: str, out: Path, flags: Flags, key: object, trials: int, seed: int
    ) -> None:
        """`key` stands for `flags` in the names of its trials' folders. Nothing is written yet."""
        self._optuna = require("optuna", "Tuning")
        self._optuna.logging.set_verbosity(self._optuna.logging.WARNING)
        self._states = self._optuna.trial.TrialState
        self._title, self._data, self._out, self._flags, self._key = title, data, out, flags, key
        self._trials, self._seed, self._crashes = trials, seed, 0

    @functools.cached_property
    def study(self) -> optuna.Study:
        self._out.mkdir(parents=True, exist_ok=True)
        study = self._optuna.create_study(
            storage=f"sqlite:///{self._out.resolve() / 'study.db'}",
            study_name="zp-dc",
            direction="maximize",
            load_if_exists=True,
        )
        check_version(self._out, study.user_attrs.get("format", FORMAT), FORMAT)
        study.set_user_attr("format", FORMAT)
        return study

    def finished(self) -> list[Tried]:
        """Best first."""
        if not (self._out / "study.db").exists():
            return []
        complete = self.study.get_trials(states=[self._states.COMPLETE])
        tried = [Tried(x.value, x.params, self._run(x.params, "a trial")) for x in complete]
        return sorted(tried, key=lambda trial: -trial.bleu)

    @property
    def is_over(self) -> bool:
        return len(self.finished()) >= self._trials

    def next_run(self) -> Run | None:
        """Take in the trial that has ended, and give the one to run now."""
        for trial in self.study.get_trials(states=[self._states.RUNNING]):
            if run := self._settle(trial.number, trial.params):
                return None if self.is_over else run
        if self.is_over:
            return None
        # Seeded anew for each trial, or a resumed search would repeat its earlier draws.
        drawn = {digest(trial.params) for trial in self.study.get_trials() if trial.params}
        sampler = self._optuna.samplers.TPESampler
        self.study.sampler = sampler(seed=self._seed + len(drawn), n_startup_trials=5)
        trial = self.study.ask()
        for name in _RATE_NAMES:
            trial.suggest_float(name, *_RATE)
        trial.suggest_float("lr", *_LR, log=True)
        return self._current_run(trial.params)

    def _settle(self, number: int, parameters: dict[str, float]) -> Run | None:
        """Tell the study how a trial has ended, or return its run if that is to go on."""
        if "lr" not in parameters:  # killed while they were drawn
            self.study.tell(number, state=self._states.FAIL)
            return None
        run = self._current_run(parameters)
        if run.done:
            (best,) = split_paths(str(run.folder / BEST))
            self.study.tell(number, float(read_checkpoint(best).state["extra_state"]["val_loss"]))
            self._crashes = 0
            return None
        if not run.crashed and not self._is_stuck(run):
            return run
        self.study.tell(number, state=self._states.FAIL)
        self._crashes += 1
        if self._crashes == _ATTEMPTS:
            raise UserError(f"{_ATTEMPTS} trials in a row crashed. {failure('The last', run.log)}")
        logger.warning("Other parameters take the place of those in %s.", run.folder)
        return None

    def _is_stuck(self, run: Run) -> bool:
        """Whether it keeps being cut off at one checkpoint: it may be what kills the whole job."""
        start, last = run.folder / "started", run.folder / LAST
        if not start.exists():
            return False
        progress = last.stat().st_mtime_ns if last.exists() else 0
        name = f"cut off: {run.folder.name}"
        attempts = {**self.study.user_attrs.get(name, {}), str(start.stat().st_mtime_ns): progress}
        self.study.set_user_attr(name, attempts)
        return list(attempts.values()).count(progress) >= _ATTEMPTS

    def _current_run(self, parameters: dict[str, float]) -> Run:
        return self._run(parameters, f"trial {len(self.finished()) + 1} of {self._trials}")

    def _run(self, parameters: dict[str, float], title: str) -> Run:
        folder = self._out.resolve() / f"trial-{digest([parameters, self._key])[:8]}"
        flags = {"--user-dir": [str(PACKAGE_FOLDER)], **flags_for(parameters), **self._flags}
        command = ["fairseq-train", self._data, *train_flags.as_words(flags)]
        command += ["--save-dir", str(folder)]
        return Run(f"{self._title}, {title}", folder, command, may_crash=True)


def search_stages(searches: Sequence[Search]) -> Iterator[list[Run]]:
    """A trial of each search at a time."""
    while runs := [run for search in searches if (run := search.next_run())]:
        yield runs


class Tuning:
    """`zp-dc tune`: one search, in a folder that keeps to its data and flags."""

    def __init__(self, data: str, out: Path, words: Sequence[str], trials: int, seed: int) -> None:
        flags = train_flags.by_name(words)
        check_flags(flags, "zp-dc tune")
        ours = dict.fromkeys(["--save-dir", "--task"], "Leave it out")
        train_flags.refuse(flags, "zp-dc tune", ours)
        folders = [Path(folder).resolve() for folder in data.split(os.pathsep)]
        splits = [file for x in folders for file in sorted([*x.glob("train*"), *x.glob("valid*")])]
        self._files = [*filter(Path.is_file, splits), *train_flags.files_of(flags)]
        self._out, self._words, self._trials = out, list(words), trials
        data = os.pathsep.join(map(str, folders))
        self._search = Search("tuning", data, out, flags, self._words, trials, seed)
        self._runner = Runner(self, 1, choose_device("--cpu" in flags).type == "cuda")

    def outline(self) -> Iterator[str]:
        yield f"{len(self._search.finished())} of {self._trials} trials have ended."

    def stages(self) -> Iterator[list[Run]]:
        self._check_comparable()
        return search_stages([self._search])

    def forecast(self) -> list[Run]:
        return []

    def next_commands(self) -> list[str]:
        with exclusive(self._out, "zp-dc tune"):
            return self._runner.next_commands()

    def run(self) -> list[Tried]:
        """Run trials until enough have finished, earlier calls' included. Best first."""
        with exclusive(self._out, "zp-dc tune"):
            self._runner.run()
            return self._search.finished()

    def _check_comparable(self) -> None:
        study, files = self._search.study, digest_files(self._files)
        if self._search.finished() and study.user_attrs["flags"] != self._words:
            other = f"with other flags ({' '.join(study.user_attrs['flags'])})"
        elif study.user_attrs.get("files", files) != files and any(self._out.glob("*/*.pt")):
            other = "of other data"
        else:
            study.set_user_attr("flags", self._words)
            study.set_user_attr("files", files)
            return
        raise UserError(
            f"{self._out} holds trials {other}, which cannot be compared with these. "
            "Choose another --out."
        )
