"""What reproducing either paper takes: its flags, the runs that train and translate, its files."""

from __future__ import annotations

import abc
import shlex
from pathlib import Path
from typing import ClassVar, Iterator, Sequence

from zp_dc_fairseq.decoding.runtime import choose_device
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.reports import as_json
from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.host.training_flags import parse_training_flags
from zp_dc_fairseq.settings import Value
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.translation.loading import host_settings
from zp_dc_fairseq.workflows.experiments import train_flags
from zp_dc_fairseq.workflows.experiments.folder import OutFolder
from zp_dc_fairseq.workflows.experiments.reproduce.data import Data
from zp_dc_fairseq.workflows.experiments.reproduce.options import Options
from zp_dc_fairseq.workflows.experiments.reproduce.report import Report
from zp_dc_fairseq.workflows.experiments.runner import Runner
from zp_dc_fairseq.workflows.experiments.runs import BEST, LAST, Run, run_folder
from zp_dc_fairseq.workflows.experiments.train_flags import Flags

_OURS = {
    "--task": "Each system has its own",
    "--save-dir": "Each run has its own, in --out",
    "--restore-file": "A run resumes by itself",
    "--dc-model1": "It trains model 1 first",
}


class Reproduction(abc.ABC):
    NAME: ClassVar[str]
    TASK: ClassVar[str]
    PAPER_FLAGS: ClassVar[Sequence[str]]
    """In groups. One goes whole if the user chooses another value for its first flag."""
    VALIDATION_FLAGS: ClassVar[str]

    def __init__(self, options: Options) -> None:
        """Read and check everything, and write nothing."""
        self.options, self.given = options, train_flags.by_name(options.training_flags)
        train_flags.refuse(self.given, "zp-dc reproduce", _OURS)
        self._folder = OutFolder(options.out, "reproduction", "paper", self.NAME)
        self.validates = "--disable-validation" not in self.given
        self.flags = {"--user-dir": [str(PACKAGE_FOLDER)], **self._paper_flags(), **self.given}
        self.host: dict[str, Value] = {x: True for x in ("cpu", "fp16") if f"--{x}" in self.given}
        if self.given.get("--user-dir"):
            self.host["user_dir"] = self.given["--user-dir"][0]
            host_settings(self.host)  # imports it, so that its flags are known
        words = ["--task", self.TASK, *train_flags.as_words(self.flags)]
        self.args = parse_training_flags(words)[1]
        if not self.validates and not (self.args.max_update or self.args.max_epoch):
            raise UserError("Without validation, training would never end. Add --max-update.")
        languages = self.args.source_lang, self.args.target_lang
        self.data = Data(options.data, languages, self.validates)
        self.seeds = range(self.args.seed, self.args.seed + options.seeds)
        self._runner = Runner(self, options.jobs, choose_device(self.args.cpu).type == "cuda")

    @abc.abstractmethod
    def describe(self) -> Iterator[str]:
        """What it will train, and what it cannot."""

    @abc.abstractmethod
    def stages(self) -> Iterator[list[Run]]: ...

    @abc.abstractmethod
    def report(self) -> Report:
        """Once every run has ended."""

    def forecast(self) -> list[Run]:
        return [run for stage in self.stages() for run in stage]

    def outline(self) -> Iterator[str]:
        yield from self.describe()
        runs = self.forecast()
        if left := sum(not run.done for run in runs):
            yield f"{left} of {len(runs)} runs are left."
        elif runs:
            yield f"All {len(runs)} runs have ended."

    def next_commands(self) -> list[str]:
        with self._folder.claimed():
            return self._runner.next_commands()

    def run(self) -> Report:
        """Run what is left, and write `table.md`, `table.tex` and `report.json`."""
        with self._folder.claimed():
            self._runner.run()
            report, out = self.report(), self.options.out
            write_text(out / "table.md", report.markdown())
            write_text(out / "table.tex", report.tex())
            write_text(out / "report.json", as_json(report))
        return report

    # Runs

    def folder(self, name: str, *depends_on: object) -> Path:
        return run_folder(self.options.out, name, depends_on)

    def title(self, work: str, seed: int) -> str:
        return f"{work}, seed {seed}" if len(self.seeds) > 1 else work

    def training(
        self,
        name: str,
        seed: int,
        flags: Flags,
        data: Path | None = None,
        inputs: Flags | None = None,
        depends_on: object = None,
    ) -> Run:
        """`data` and the flags `inputs` name other runs' files, for which `depends_on` stands."""
        flags = {**flags, "--seed": [str(seed)]}
        key = train_flags.identity(flags), self.data.training_key, depends_on
        folder = self.folder(f"train-{name}", *key)
        words = train_flags.as_words({**flags, **(inputs or {}), "--save-dir": [str(folder)]})
        command = ["fairseq-train", str(data or self.data.path), *words]
        return Run(self.title(f"training, {name}", seed), folder, command)

    def checkpoint(self, training: Run) -> str:
        return str(training.folder / (BEST if self.validates else LAST))

    def model(self, training: Run) -> list[str]:
        """The arguments with which one of our commands loads it."""
        data, (source, target) = training.command[1], self.data.languages
        model = [data, "--path", self.checkpoint(training), "-s", source, "-t", target]
        return [*model, *train_flags.as_zp_dc_flags(self.host)]

    def translation(
        self, name: str, seed: int, training: Run, words: Sequence[str], depends_on: object = None
    ) -> Run:
        """Of the test split. `words` end with the file to translate."""
        key = training.folder.name, self.data.test_key, depends_on
        folder = self.folder(f"test-{name}", *key)
        command = ["zp-dc", "translate", *self.model(training), "--whole-lines", *words]
        title = self.title(f"translating, {name}", seed)
        return Run(title, folder, command, output=folder / "output.txt")

    # The report

    def output_of(self, translation: Run) -> list[str]:
        lines = list(read_lines(translation.output))
        if len(lines) != len(self.data.sources):
            raise UserError(
                f"{translation.output} has {len(lines)} lines for {len(self.data.sources)} "
                f"sources. Remove {translation.folder}, and run the command again."
            )
        return lines

    def method_notes(self) -> Iterator[str]:
        if self.options.training_flags:
            flags = shlex.join(self.options.training_flags)
            yield f"These flags override the paper's settings: {flags}"
        intervals = "Intervals are 95%, from paired resamples of the test sentences"
        if len(self.seeds) > 1:
            yield f"Each figure is the mean of {len(self.seeds)} seeds. {intervals} and the seeds."
        else:
            yield f"{intervals}. With one seed, they leave out the luck of a training."

    def _paper_flags(self) -> Flags:
        flags: Flags = {}
        for text in (*self.PAPER_FLAGS, *([self.VALIDATION_FLAGS] if self.validates else [])):
            group = train_flags.by_name(shlex.split(text))
            first = next(iter(group))
            if self.given.get(first, group[first]) == group[first]:
                flags.update(group)
        return flags
