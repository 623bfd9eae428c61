"""The `fairseq-train` commands of a trial. A task and its control differ in the task alone."""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import re
import statistics
from pathlib import Path

from zp_dc_fairseq.clauses import settings as dc
from zp_dc_fairseq.clauses.merging import guided
from zp_dc_fairseq.decoding.settings import EngineSettings
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.host.language_tokens import PLAIN
from zp_dc_fairseq.host.training_flags import TrainingFlags, has_flag, parse_training_flags
from zp_dc_fairseq.settings import as_task_flag, declared, resolve
from zp_dc_fairseq.translation.loading import System
from zp_dc_fairseq.workflows.experiments import train_flags
from zp_dc_fairseq.workflows.experiments.trial.corpora import Corpora
from zp_dc_fairseq.workflows.experiments.trial.options import Options
from zp_dc_fairseq.workflows.experiments.trial.training_data import TrainingData
from zp_dc_fairseq.zero_pronoun import settings as zp
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper
from zp_dc_fairseq.zero_pronoun.dropping.outlook import outlook

_RATE_SHARES = (1 / 5, 1 / 25)
"""Of the checkpoint's peak. A new task needs a high rate, which may undo its last, slow updates."""
_OURS = {
    "--task": "Choose it with --methods",
    "--max-update": "Give --updates",
    "--save-dir": "Each run has its own, in --out",
    "--finetune-from-model": "Give that checkpoint as --path",
    "--restore-file": "Give that checkpoint as --path",
    "--user-dir": "Give it before --",
}


class FineTuning:
    def __init__(self, options: Options, checkpoint: System, corpora: Corpora) -> None:
        if len(checkpoint.checkpoints) > 1:
            raise UserError("An ensemble cannot be fine-tuned. Give one --path, or no --updates.")
        self._given = train_flags.by_name(options.training_flags)
        train_flags.refuse(self._given, "zp-dc trial", _OURS)
        self._options, self._setup = options, checkpoint.setup
        given, shared = _split_flags(options)
        rate = given.pop("--lr", None)
        self._of_task = {task.TASK: _words(given, f"--{task.PREFIX}-") for task in (zp, dc)}
        self._flags = TrainingFlags(checkpoint.checkpoints[0], [*self._schedule(), *shared])
        peak = self._flags.peak_rate
        self.rates = [f"{peak * share:.2g}" for share in _RATE_SHARES]
        if rate:
            self.rates = [_checked_rate(rate)]
        self.first_seed = self._flags.seed
        self.precision = ["--fp16"] if self._flags.fp16 and not self._setup.host.cpu else []
        """The checkpoint's. It has no effect without a GPU."""
        self.data = TrainingData(self._setup, corpora, self._flags.batch, options.updates)

    def check(self, tasks: set[str]) -> None:
        """Refuse now what would stop a run of one of `tasks`, or would reach none."""
        for task, flags in self._of_task.items():
            if flags and task not in tasks:
                raise UserError(f"{flags[0]} is for {task}, which this trial does not train.")
        for task in tasks:
            parse_training_flags(self.command(task, self.rates[0], self.first_seed)[2:])

    def files(self, task: str) -> list[Path]:
        """Those that the user's flags have `task` read."""
        others = [f"--{other.PREFIX}-" for other in (zp, dc) if task != other.TASK]
        flags = {x: values for x, values in self._given.items() if not x.startswith(tuple(others))}
        return train_flags.files_of(flags)

    def dropping_outlook(self) -> str:
        given = train_flags.settings_of(self._given, zp.PREFIX, zp.Settings)
        preset = zp.PAPER if "preset" in given else {}
        settings = resolve(zp.Settings, given, lambda one: as_task_flag(zp.PREFIX, one), preset)
        return outlook(self.data.pair, self.data.available, self._setup.codec, Dropper.of(settings))

    def command(self, task: str, rate: str, seed: int) -> list[str]:
        """All but `--save-dir` and `precision`."""
        if task not in self._of_task and self._setup.data.marks != PLAIN:
            # fairseq's own task has no language tokens. Ours trains alike if it drops nothing.
            control = self._training(zp.TASK, rate, seed)
            return [*control, "--zp-drop-prob", "0"]
        return [*self._training(task, rate, seed), *self._of_task.get(task, [])]

    def _training(self, task: str, rate: str, seed: int) -> list[str]:
        host, (source, target) = self._setup.host, self._setup.data.languages
        command = ["fairseq-train", str(self.data.folder), "-s", source, "-t", target]
        command += ["--user-dir", os.path.abspath(host.user_dir or PACKAGE_FOLDER), "--task", task]
        command += [f"--{name}" for name in ("cpu", "fp16") if getattr(host, name)]
        if task in self._of_task:
            command += self._text_flags()
        command += [*self._flags.flags, "--lr", rate, "--seed", str(seed)]
        if task == dc.TASK:
            command += self._model2_flags()
        else:
            command += ["--finetune-from-model", os.path.abspath(self._options.path)]
        return command

    def _schedule(self) -> list[str]:
        """The rate falls to zero, so that the last batches add little noise to a score."""
        updates = self._options.updates
        flags = (
            f"--max-update {updates} --save-interval-updates {max(updates // 10, 20)} "
            "--keep-interval-updates 1 --no-epoch-checkpoints --disable-validation "
            "--num-workers 0 --log-format simple --log-interval 10"
        ).split()
        if not has_flag(self._options.training_flags, "--lr-scheduler"):
            flags += ["--lr-scheduler", "polynomial_decay", "--total-num-update", str(updates)]
            flags += ["--warmup-updates", str(updates // 10)]
        return flags

    def _text_flags(self) -> list[str]:
        """The data folder has the subword models. These say what their files do not."""
        codec, flags = self._setup.codec, []
        if codec.subwords[0].kind == "subword_nmt":
            flags += ["--bpe", "subword_nmt", "--bpe-separator", codec.subwords[0].separator]
        if codec.tokenizer_flags:
            flags += ["--tokenizer", str(codec.tokenizer_flags["_name"])]
        return flags

    def _model2_flags(self) -> list[str]:
        flags, batch = ["--dc-model1", os.path.abspath(self._options.path)], self._flags.batch
        if not any(has_flag(self._of_task[dc.TASK], x) for x in ("--dc-parser", "--dc-preset")):
            # It needs no model.
            parser = guided.Merge.defaults(self._setup.data.languages[0])["parser"]
            flags += ["--dc-parser", str(parser)]
        # Its inputs are longer, and an update is to have as many sentences as its control's.
        if batch.max_tokens and batch.sentences:
            flags += ["--max-tokens", str(2 * batch.max_tokens)]
        elif batch.max_tokens:
            max_tokens = round(batch.max_tokens * self.data.model2_growth / 2)
            flags += ["--max-tokens", str(max_tokens), "--update-freq", str(2 * batch.update_freq)]
        return flags


def _split_flags(options: Options) -> tuple[dict[str, str], list[str]]:
    """`--lr` and our tasks' flags with their values, and the flags that every run takes."""
    parser = argparse.ArgumentParser("zp-dc trial ... --", allow_abbrev=False, add_help=False)
    parser.add_argument("--lr", dest="--lr")
    for group, prefix in ((zp.Settings, zp.PREFIX), (dc.Settings, dc.PREFIX)):
        for one in declared(group, EngineSettings):
            flag = as_task_flag(prefix, one)
            if one.type is bool:
                parser.add_argument(flag, dest=flag, action="store_const", const="")
            else:
                parser.add_argument(flag, dest=flag)
    given, shared = parser.parse_known_args(options.training_flags)
    return {flag: value for flag, value in vars(given).items() if value is not None}, shared


def _words(given: dict[str, str], prefix: str) -> list[str]:
    """The flags that begin with `prefix`, as a command has them. A switch has no value."""
    words = []
    for flag, value in given.items():
        if flag.startswith(prefix):
            words += [flag, value] if value else [flag]
    return words


def _checked_rate(text: str) -> str:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return text
    raise UserError(f"--lr is {text!r}; give one number, such as 1e-4.")


def tokens_per_update(log: Path) -> int | None:
    """The mean number of target tokens, by which a reader can check that two runs were equal."""
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    counts = [float(count) for count in re.findall(r"\bwpb=([\d.e+]+)", text)]
    return round(statistics.mean(counts)) if counts else None
