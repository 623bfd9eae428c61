"""The command that trains or runs each of a trial's systems."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import NamedTuple, Sequence

from zp_dc_fairseq.clauses.merging import guided
from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.settings import Value, Values
from zp_dc_fairseq.storage.cache import digest_files
from zp_dc_fairseq.translation import loading
from zp_dc_fairseq.workflows.experiments.runs import LAST, Run, run_folder
from zp_dc_fairseq.workflows.experiments.train_flags import as_zp_dc_flags
from zp_dc_fairseq.workflows.experiments.trial.corpora import Corpora, Split
from zp_dc_fairseq.workflows.experiments.trial.fine_tuning import (
    FineTuning,
)
from zp_dc_fairseq.workflows.experiments.trial.methods import (
    DROPPING,
    FINE_TUNING,
    MODEL2,
    RESOLVER,
    System,
)
from zp_dc_fairseq.workflows.experiments.trial.options import Options
from zp_dc_fairseq.workflows.experiments.trial.pace import Pace

_OF_TASK = {system.task: system for system in (FINE_TUNING, DROPPING, MODEL2)}
_PATHS = (
    "sentencepiece_model bpe_codes target_subword_model fixed_dictionary lang_dict user_dir "
    "resolver"
).split()
_DRAFTING_OVER_TRANSLATING = 0.8


class Choice(NamedTuple):
    """What dev chooses for a system."""

    lenpen: float
    rate: str | None = None

    def __str__(self) -> str:
        return f"lenpen {self.lenpen:g}" + (f", rate {self.rate}" if self.rate else "")


class Arguments(NamedTuple):
    """A system, as `zp-dc translate` and `export` take it."""

    data: str
    path: str
    settings: Values

    def command(self) -> list[str]:
        return [
            "zp-dc",
            "translate",
            self.data,
            "--path",
            self.path,
            *as_zp_dc_flags(self.settings),
        ]

    def from_anywhere(self) -> Arguments:
        settings = {k: _absolute(str(v)) if k in _PATHS else v for k, v in self.settings.items()}
        return Arguments(_absolute(self.data), _absolute(self.path), settings)


class Plan:
    def __init__(
        self,
        options: Options,
        checkpoint: loading.System,
        digests: Sequence[str],
        corpora: Corpora,
        systems: Sequence[System],
        pace: Pace,
    ) -> None:
        """`digests` are those of the checkpoint's weights."""
        self._options, self._corpora, self._pace = options, corpora, pace
        self._source_lang = checkpoint.setup.data.languages[0]
        self._record = checkpoint.setup.record
        self.trains_resolver = RESOLVER in systems and not options.resolver
        self._fine_tuning = None
        if tasks := {system.task for system in systems if system.task}:
            self._fine_tuning = FineTuning(options, checkpoint, corpora)
            self._fine_tuning.check(tasks)
        # By content, so that a file that has changed under its name makes new runs.
        self._checkpoint_key = [*digests, checkpoint.setup.codec.key()]
        self._resolver_key = digest_files(_files_in(options.resolver))
        self._digest_files = functools.lru_cache(maxsize=None)(digest_files)

    @property
    def fine_tuning(self) -> FineTuning:
        assert self._fine_tuning
        return self._fine_tuning

    def write_inputs(self) -> None:
        corpora = self._corpora
        for split in (corpora.dev, corpora.test):
            split.write_sides()
        if self.trains_resolver:
            corpora.train.write_corpus()
            corpora.dev.write_corpus()
        if self._fine_tuning:
            self._fine_tuning.data.write()

    def choices(self, system: System) -> list[Choice]:
        """Of two that tie, dev takes the earlier: the length penalty that is nearer 1."""
        lenpens = sorted(set(self._options.lenpens), key=lambda lenpen: abs(lenpen - 1))
        rates = self.fine_tuning.rates if system.task else [None]
        return [Choice(lenpen, rate) for lenpen in lenpens for rate in rates]

    def seeds(self, system: System) -> range:
        """Counted from 0."""
        is_trained = system.task or (system.restores and self.trains_resolver)
        return range(self._options.seeds if is_trained else 1)

    def trainings(self, system: System, choice: Choice, seed: int) -> list[Run]:
        """What must end before the system can translate."""
        runs = [self._fine_tune(system, choice, seed)] if system.task else []
        if system.restores and self.trains_resolver:
            runs.append(self._train_resolver(seed))
        return runs

    def arguments(self, system: System, choice: Choice, seed: int) -> Arguments:
        options, data, path = self._options, self._options.data, self._options.path
        settings: dict[str, Value] = {**system.settings, "lenpen": choice.lenpen}
        if settings.get("merge") == "concat":
            settings["parser"] = guided.Merge.defaults(self._source_lang)["parser"]
        if system.task:
            path = str(self._fine_tune(system, choice, seed).folder / LAST)
            # fairseq's own task does not pass on what the checkpoint carries.
            if self._record.subwords:
                data = str(self.fine_tuning.data.folder)
            if self._record.tokenizer:
                settings["tokenizer"] = self._record.tokenizer["_name"]
        if system.restores:
            settings["resolver"] = options.resolver or str(self._train_resolver(seed).product)
            if options.min_confidence is not None:
                settings["min_confidence"] = options.min_confidence
        return Arguments(data, path, {**settings, **options.settings})

    def translation(self, system: System, choice: Choice, seed: int, split: Split) -> Run:
        command = self.arguments(system, choice, seed).from_anywhere().command()
        command += ["--docids", str(split.file("docids"))]
        if split.speakers and (system.restores or "speaker_pronouns" in self._options.settings):
            command += ["--speakers", str(split.file("turns"))]
        else:
            command.append(str(split.file("source")))
        folder = self._folder(f"{split.name}-{system.name}", command, *self._contents(system))
        characters = sum(map(len, split.sources))
        seconds = self._pace.start_up + system.slowness * self._pace.translation(characters)
        if system.restores:
            seconds += self._pace.restoring(characters)
        title = f"{split.name}, {system.name}, {choice}{self._seed_title(system, seed)}"
        trace, output = folder / "trace.jsonl", folder / "output.txt"
        command += ["--trace", str(trace)]
        return Run(title, folder, command, seconds, trace, output, split is self._corpora.test)

    def export_key(self, system: System, choice: Choice) -> str:
        """Two exports with one key are the same."""
        command = self.arguments(system, choice, 0).from_anywhere().command()
        return self._folder("export", command, *self._contents(system)).name

    def _fine_tune(self, system: System, choice: Choice, seed: int) -> Run:
        tuning, trained = self.fine_tuning, _OF_TASK[system.task]
        command = tuning.command(str(system.task), str(choice.rate), tuning.first_seed + seed)
        name, files = f"train-{trained.name}", tuning.files(str(system.task))
        folder = self._training_folder(name, command, files, self._checkpoint_key)
        seconds = self._pace.start_up + self._pace.training(tuning.data.tokens)
        if trained is MODEL2:
            dev = self._corpora.dev
            characters = tuning.data.pairs * sum(map(len, dev.sources)) // len(dev)
            drafting = _DRAFTING_OVER_TRANSLATING * self._pace.translation(characters)
            seconds = 1.5 * seconds + drafting / len(tuning.rates)  # its runs share the drafts
        title = f"training, {trained.name}, rate {choice.rate}{self._seed_title(system, seed)}"
        return Run(title, folder, [*command, *tuning.precision, "--save-dir", str(folder)], seconds)

    def _train_resolver(self, seed: int) -> Run:
        options, train, dev = self._options, self._corpora.train, self._corpora.dev
        encoder = _absolute(options.encoder) if Path(options.encoder).is_dir() else options.encoder
        command = ["zp-dc", "train-resolver", str(train.file("jsonl"))]
        command += ["--valid", str(dev.file("jsonl")), "--encoder", encoder]
        command += ["--seed", str(seed + 1)]
        command += ["--cpu"] if options.settings.get("cpu") else []
        folder = self._training_folder("train-resolver", command, _files_in(options.encoder))
        seconds = self._pace.resolver_training(sum(map(len, train.sources)))
        title = f"training, resolver{self._seed_title(RESOLVER, seed)}"
        product = folder / "resolver"
        return Run(title, folder, [*command, "--out", str(product)], seconds, product)

    def _contents(self, system: System) -> tuple[object, object]:
        # What an earlier release translated with a resolver that overruled the model is not used.
        return self._checkpoint_key, [self._resolver_key, "defers"] if system.restores else None

    def _seed_title(self, system: System, seed: int) -> str:
        count = len(self.seeds(system))
        return f", seed {seed + 1} of {count}" if count > 1 else ""

    def _training_folder(
        self, name: str, command: Sequence[str], files: Sequence[Path], *contents: object
    ) -> Path:
        """Named for the content of `files` too, which `command` only names.

        Earlier releases left that out. Their run holds if it began after the files last changed.
        """
        without_files = self._folder(name, command, *contents)
        if not files:
            return without_files
        start = without_files / "started"
        if start.exists() and all(file.stat().st_ctime < start.stat().st_mtime for file in files):
            return without_files
        return self._folder(name, command, *contents, self._digest_files(tuple(files)))

    def _folder(self, name: str, command: Sequence[str], *contents: object) -> Path:
        """A trial that is moved, or whose files are, keeps its runs."""
        options, out = self._options, self._options.out.resolve()
        known = {_absolute(x) for x in (options.data, options.path, options.resolver) if x}
        known.add(str(PACKAGE_FOLDER))
        words = [word.replace(str(out), "") for word in command if word not in known]
        return run_folder(out, name, [words, contents])


def _files_in(folder: str | None) -> list[Path]:
    """None for a name on the hub."""
    return sorted(filter(Path.is_file, Path(folder).glob("*"))) if folder else []


def _absolute(paths: str) -> str:
    return os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
