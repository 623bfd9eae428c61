"""From an experiment whose runs have ended to its report."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Mapping, Sequence

from zp_dc_fairseq.evaluation.comparison import Comparison, SystemScores, compare
from zp_dc_fairseq.evaluation.verdict import (
    MEASURES,
    judge,
    sentences_needed,
)
from zp_dc_fairseq.text.subwords import Words
from zp_dc_fairseq.workflows.experiments.trial.experiment import Experiment
from zp_dc_fairseq.workflows.experiments.trial.fine_tuning import tokens_per_update
from zp_dc_fairseq.workflows.experiments.trial.methods import Method, System
from zp_dc_fairseq.workflows.experiments.trial.options import Options
from zp_dc_fairseq.workflows.experiments.trial.report import (
    Against,
    DevScore,
    MethodResult,
    SystemResult,
    TrialReport,
)


def make_report(
    experiment: Experiment,
    options: Options,
    languages: tuple[str, str],
    subwords: Words,
    untried: Mapping[str, str],
) -> tuple[TrialReport, Comparison]:
    """Once every run has ended. The comparison has the sentences, in the order of the systems."""
    methods, systems, test = dict(experiment.methods), experiment.systems, experiment.corpora.test
    if combination := experiment.combination():
        methods[combination.system.name] = combination
        systems = [*systems, combination.system]
    texts = {system: experiment.texts(experiment.test_runs(system)[0], test) for system in systems}
    outputs = {system: output for system, (_, output) in texts.items()}
    named = [(system.title, output) for system, output in outputs.items()]
    unit = subwords if subwords.splits_words else None
    comparison = compare(test.sources, texts[systems[0]][0], named, unit)
    measures = [x for x in MEASURES if any(x in method.measures for method in methods.values())]
    report = TrialReport(
        options.path,
        languages,
        len(experiment.corpora.dev),
        len(test),
        test.distinct,
        comparison.report.bucket_sizes,
        options.updates,
        {name: _method_result(experiment, method, outputs) for name, method in methods.items()},
        untried,
        {
            system.name: _system_result(experiment, options, system, scores, measures)
            for system, scores in zip(systems, comparison.report.systems)
        },
        experiment.winner().name,
        str(options.out / "export"),
    )
    return report, comparison


def _method_result(
    experiment: Experiment, method: Method, outputs: Mapping[System, Sequence[str]]
) -> MethodResult:
    against, size = [], experiment.corpora.test.distinct
    for control in method.controls:
        changes = experiment.changes(method.system, control, method.measures)
        changed = sum(map(str.__ne__, outputs[method.system], outputs[control]))
        needed = sentences_needed(changes, size)
        against.append(Against(control.name, judge(changes, size), changes, changed, needed))
    return MethodResult(method.title, method.system.name, against)


def _system_result(
    experiment: Experiment,
    options: Options,
    system: System,
    scores: SystemScores,
    measures: Sequence[str],
) -> SystemResult:
    plan, choice, runs = experiment.plan, experiment.choice(system), experiment.test_runs(system)
    trainings = plan.trainings(system, choice, 0)
    tried = plan.choices(system) if system in experiment.systems else []
    dev = [
        DevScore(x.lenpen, _number(x.rate), experiment.dev_score(system, x).value) for x in tried
    ]
    dev.sort(key=lambda score: (score.rate or 0, score.lenpen))
    command = plan.arguments(system, choice, 0).command()
    folder = options.out.resolve()
    as_typed = [word.replace(f"{folder}{os.sep}", f"{options.out}{os.sep}") for word in command]
    return SystemResult(
        system.title,
        shlex.join(as_typed),
        choice.lenpen,
        _number(choice.rate),
        len(runs),
        dev,
        {measure: experiment.test_score(system, measure).estimate() for measure in measures},
        scores.buckets,
        str(Path(str(runs[0].output)).relative_to(folder)),
        runs[0].seconds,
        sum(run.seconds or 0 for run in trainings) or None,
        tokens_per_update(trainings[0].log) if system.task else None,
    )


def _number(rate: str | None) -> float | None:
    return float(rate) if rate else None
