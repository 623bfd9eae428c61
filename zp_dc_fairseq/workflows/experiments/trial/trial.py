"""A trial from start to end: say what will run, run it, report, and export the winner."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterator

import torch

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation import plot
from zp_dc_fairseq.evaluation.reports import as_json
from zp_dc_fairseq.evaluation.verdict import MIN_SENTENCES
from zp_dc_fairseq.host.codec import TARGET
from zp_dc_fairseq.host.foreign import check_on_pairs
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.translation.loading import System, read_system
from zp_dc_fairseq.translation.translator import Translator
from zp_dc_fairseq.workflows.experiments.runner import Runner, default_jobs
from zp_dc_fairseq.workflows.experiments.runs import duration
from zp_dc_fairseq.workflows.experiments.trial.corpora import Split, read_trial_corpora
from zp_dc_fairseq.workflows.experiments.trial.experiment import Experiment
from zp_dc_fairseq.workflows.experiments.trial.folder import TrialFolder
from zp_dc_fairseq.workflows.experiments.trial.methods import systems_of
from zp_dc_fairseq.workflows.experiments.trial.options import Options
from zp_dc_fairseq.workflows.experiments.trial.pace import Pace, pace_on_gpu
from zp_dc_fairseq.workflows.experiments.trial.page import render_trial
from zp_dc_fairseq.workflows.experiments.trial.plan import Plan
from zp_dc_fairseq.workflows.experiments.trial.report import TrialReport
from zp_dc_fairseq.workflows.experiments.trial.reporting import make_report
from zp_dc_fairseq.workflows.experiments.trial.selection import select_methods
from zp_dc_fairseq.workflows.export import export


class Trial:
    def __init__(self, options: Options) -> None:
        """Read and check everything, and write nothing."""
        plot.check_installed()
        checkpoint = read_system(options.data, options.path, options.settings)
        setup = checkpoint.setup
        if setup.divides or setup.needs_its_task or setup.resolver_folder:
            raise UserError(
                f"{options.path} has a method already: it is a model 2, reads context, or was "
                "exported with a merge or a resolver. Give the checkpoint that it was made from."
            )
        self._options, self._setup = options, setup
        digests = [one.digest() for one in checkpoint.checkpoints]
        self._folder = TrialFolder(options, digests)
        corpora = read_trial_corpora(options, setup.codec, options.out.resolve() / "inputs")
        _check_dictionaries(checkpoint, corpora.dev)
        # The runs need all of the GPU's memory, so this process keeps to the CPU.
        on_cpu = replace(setup, host=replace(setup.host, cpu=True))
        translator = Translator.of(replace(checkpoint, setup=on_cpu))
        methods, self._untried = select_methods(options, corpora, translator.pipeline)
        on_gpu = setup.runtime.device.type == "cuda"
        jobs, dev = options.jobs or default_jobs(on_gpu), corpora.dev.pairs
        pace = pace_on_gpu(options, dev, jobs) if on_gpu else Pace(translator, dev, jobs)
        plan = Plan(options, checkpoint, digests, corpora, systems_of(list(methods.values())), pace)
        self._experiment = Experiment(plan, corpora, methods)
        self._runner = Runner(self._experiment, options.jobs, on_gpu)

    def outline(self) -> Iterator[str]:
        """What it will run, and about how long that will take."""
        options, experiment = self._options, self._experiment
        corpora, plan = experiment.corpora, experiment.plan
        yield f"A trial of {options.path}, {' to '.join(self._setup.data.languages)}. It tries:"
        for name, method in experiment.methods.items():
            yield f"  {name:<12} {method.meaning}"
        for name, reason in self._untried.items():
            yield f"  (not {name}: {reason})"
        if plan.trains_resolver:
            yield f"The resolver learns from {len(corpora.train):,} pairs, with {options.encoder}."
        if "resolver" in experiment.methods and not corpora.test.has_context:
            yield "The test corpus has no documents, so the resolver reads each sentence alone."
        if any(system.task for system in experiment.systems):
            tuning = plan.fine_tuning
            yield (
                f"Each fine-tune has {options.updates:,} updates, which read {tuning.data.pairs:,} "
                f"of the training pairs, at a learning rate of {' or '.join(tuning.rates)}."
            )
        if "dropping" in experiment.methods:
            yield f"{plan.fine_tuning.dropping_outlook()} A short fine-tune may gain less."
        yield (
            f"Each system is tuned on {len(corpora.dev):,} dev sentences, and scored once on "
            f"{len(corpora.test):,} test sentences."
        )
        if repeats := len(corpora.test) - corpora.test.distinct:
            yield f"{repeats:,} of those repeat another pair, and add no certainty."
        if corpora.test.distinct < MIN_SENTENCES:
            yield f"That is too few for a verdict, which takes {MIN_SENTENCES} at the least."
        runs = experiment.forecast()
        left = [run for run in runs if not run.done]
        seconds, device = sum(run.expected_seconds for run in left), self._setup.runtime.device
        where = f"{torch.get_num_threads()} CPU thread(s)" if device.type == "cpu" else "the GPU"
        if left:
            yield f"{len(left)} of {len(runs)} runs are left: about {duration(seconds)} on {where}."
        else:
            yield f"All {len(runs)} runs have ended."

    def next_commands(self) -> list[str]:
        """The lines of shell that can run now, in any order or at once; none if all have run."""
        with self._folder.claimed():
            self._experiment.plan.write_inputs()
            return self._runner.next_commands()

    def run(self) -> TrialReport:
        """Run what is left, and write `report.json`, `report.html` and `export`."""
        options, experiment, setup = self._options, self._experiment, self._setup
        with self._folder.claimed():
            experiment.plan.write_inputs()
            self._runner.run()
            languages, subwords = setup.data.languages, setup.codec.subwords[0]
            report, comparison = make_report(
                experiment, options, languages, subwords, self._untried
            )
            page = render_trial(report, comparison, options.out)
            self._export_winner()
            write_text(options.out / "report.html", page)
            write_text(options.out / "report.json", as_json(report))
        return report

    def _export_winner(self) -> None:
        experiment, winner = self._experiment, self._experiment.winner()
        plan, choice = experiment.plan, experiment.choice(winner)
        data, path, settings = plan.arguments(winner, choice, 0)
        settings = {**settings, "cpu": True}
        self._folder.keep_export(
            plan.export_key(winner, choice), lambda out: export(data, path, out, settings)
        )


def _check_dictionaries(system: System, dev: Split) -> None:
    """With another dictionary a model writes nonsense, and a method may well improve on that."""
    data, codec = system.setup.data, system.setup.codec
    codec.check()
    pairs = [(codec.encode(x.source), codec.encode(x.target, TARGET)) for x in dev.pairs]
    for checkpoint in system.checkpoints:
        if not checkpoint.record.symbols:  # or else they have been compared with its own
            check_on_pairs(checkpoint.path, checkpoint.build(data.stock_task()), data, pairs)
