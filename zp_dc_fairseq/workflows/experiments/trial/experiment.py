"""Tune each system on dev, score it once on test, and find the winner.

It keeps no state of its own: what has been done is read from the runs' folders.
"""

from __future__ import annotations

from pathlib import Path
from typing import Iterator, Mapping, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.significance import Bootstrap, Difference
from zp_dc_fairseq.evaluation.tokenisation import NamedText, in_one_form
from zp_dc_fairseq.evaluation.verdict import Scorer, Verdict, judge, rises
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.workflows.experiments.runs import Run
from zp_dc_fairseq.workflows.experiments.trial.corpora import Corpora, Split
from zp_dc_fairseq.workflows.experiments.trial.methods import (
    CHECKPOINT,
    Method,
    System,
    combined,
    systems_of,
)
from zp_dc_fairseq.workflows.experiments.trial.plan import Choice, Plan
from zp_dc_fairseq.zero_pronoun.resolver.speakers import split_speaker


class Experiment:
    def __init__(self, plan: Plan, corpora: Corpora, methods: Mapping[str, Method]) -> None:
        self.plan, self.corpora, self.methods = plan, corpora, methods
        self.systems = systems_of(list(methods.values()))
        self._controls = {method.system: method.controls[0] for method in methods.values()}
        self._choices: dict[System, Choice] = {}
        self._texts: dict[Path, tuple[list[str], list[str]]] = {}
        self._scorers: dict[str, Scorer] = {}
        self._scores: dict[tuple[Path, str], Bootstrap] = {}

    def stages(self) -> Iterator[list[Run]]:
        """The runs of a stage are independent, and need those of the stages before.

        A stage that is asked for early is a forecast, with choices that dev has yet to make.
        """
        plan = self.plan
        tried = [(system, choice) for system in self.systems for choice in plan.choices(system)]
        trained = [pair for pair in tried if plan.trainings(*pair, 0)]
        first = [run for pair in trained for run in plan.trainings(*pair, 0)]
        yield _distinct([*first, *(self.dev_run(*pair) for pair in tried if pair not in trained)])
        yield [self.dev_run(*pair) for pair in trained]
        yield _distinct(
            [
                run
                for system in self.systems
                for seed in plan.seeds(system)[1:]
                for run in plan.trainings(system, self.choice(system), seed)
            ]
        )
        tests = [run for system in self.systems for run in self.test_runs(system)]
        yield tests
        # The tests of an earlier dev set may have ended, and the runs on this one not.
        needed = [*tests, *(self.dev_run(*pair) for pair in tried)]
        if all(run.done for run in needed) and (combination := self.combination()):
            yield self.test_runs(combination.system)

    def forecast(self) -> list[Run]:
        return [run for stage in self.stages() for run in stage]

    def dev_run(self, system: System, choice: Choice) -> Run:
        return self.plan.translation(system, choice, 0, self.corpora.dev)

    def test_runs(self, system: System) -> list[Run]:
        """One for each seed."""
        choice, test = self.choice(system), self.corpora.test
        return [self.plan.translation(system, choice, x, test) for x in self.plan.seeds(system)]

    # Dev

    def choice(self, system: System) -> Choice:
        """The best on dev. A system leaves its control's only for a measurably better one.

        Otherwise dev's noise would set the two apart, and the verdict would be about that.
        """
        if system in self._choices:
            return self._choices[system]
        choices = self.plan.choices(system)
        if not all(self.dev_run(system, choice).done for choice in choices):
            return choices[0]

        def best_of(choices: Sequence[Choice]) -> Choice:
            return max(choices, key=lambda choice: self.dev_score(system, choice).value)

        best = best_of(choices)
        if system is not CHECKPOINT:
            control = self._controls.get(system, CHECKPOINT)
            lenpen, rate = self.choice(control)
            if control not in self._choices:  # its runs have not ended
                return best
            usual = best_of([x for x in choices if x.lenpen == lenpen and rate in (None, x.rate)])
            if not rises(self.dev_score(system, best).minus(self.dev_score(system, usual))):
                best = usual
        self._choices[system] = best
        return best

    def dev_score(self, system: System, choice: Choice) -> Bootstrap:
        """Of BLEU and chrF: a control that was tuned for one would be easy to beat in the other."""
        run, dev = self.dev_run(system, choice), self.corpora.dev
        return self._score(run, dev, "bleu").mean_with(self._score(run, dev, "chrf"))

    # Test

    def test_score(self, system: System, measure: str) -> Bootstrap:
        runs, test = self.test_runs(system), self.corpora.test
        return Bootstrap.over_seeds([self._score(run, test, measure) for run in runs])

    def changes(
        self, system: System, control: System, measures: Sequence[str]
    ) -> dict[str, Difference]:
        return {x: self.test_score(system, x).minus(self.test_score(control, x)) for x in measures}

    def verdict(self, system: System, control: System, measures: Sequence[str]) -> Verdict:
        return judge(self.changes(system, control, measures), self.corpora.test.distinct)

    def combination(self) -> Method | None:
        """The helpful systems together, if there are several that change different parts."""
        helpful = self._helpful()
        if len(helpful) < 2:
            return None
        system = combined(list(helpful))
        searching = next((x for x in helpful if "search" in x.parts), next(iter(helpful)))
        rate = next((self.choice(x).rate for x in helpful if x.task), None)
        self._choices[system] = Choice(self.choice(searching).lenpen, rate)
        measures = tuple(dict.fromkeys(x for names in helpful.values() for x in names))
        return Method(system, "all that help", (CHECKPOINT, *helpful), measures)

    def winner(self) -> System:
        """The combination, unless it loses to a part of it; or the best that helps by itself."""
        if method := self.combination():
            verdicts = [self.verdict(method.system, x, method.measures) for x in method.controls]
            if verdicts[0] is Verdict.HELPS and Verdict.HURTS not in verdicts:
                return method.system
        return next(iter(self._helpful()), CHECKPOINT)

    def _helpful(self) -> dict[System, Sequence[str]]:
        """Those that beat their control and the checkpoint, with their measures.

        Test says only whether each helps. Dev ranks them, and chooses among rivals for one part.
        """
        helpful = {}
        for method in self.methods.values():
            system, controls = method.system, {method.controls[0], CHECKPOINT}
            if system is CHECKPOINT:  # the method is a default, and it may help to turn it off
                system, controls = method.controls[0], {CHECKPOINT}
            if all(self.verdict(system, x, method.measures) is Verdict.HELPS for x in controls):
                helpful[system] = method.measures
        chosen: dict[System, Sequence[str]] = {}
        for system in sorted(helpful, key=lambda x: -self.dev_score(x, self.choice(x)).value):
            if not any(part in other.parts for other in chosen for part in system.parts):
                chosen[system] = helpful[system]
        return chosen

    # Scores

    def texts(self, run: Run, split: Split) -> tuple[list[str], list[str]]:
        """The references and the run's output, in a form in which they can be compared."""
        if run.folder in self._texts:
            return self._texts[run.folder]
        output = list(read_lines(run.output))
        if "--speakers" in run.command:
            output = [split_speaker(line)[1] for line in output]
        if len(output) != len(split):
            raise UserError(
                f"{run.output} has {len(output)} lines for {len(split)} sources. "
                f"Remove {run.folder}, and run the trial again."
            )
        reference = NamedText(f"The {split.name} reference", split.references)
        references, output = in_one_form(reference, [NamedText(str(run.output), output)])
        return self._texts.setdefault(run.folder, (references, output))

    def _score(self, run: Run, split: Split, measure: str) -> Bootstrap:
        if (run.folder, measure) not in self._scores:
            references, output = self.texts(run, split)
            if split.name not in self._scorers:
                self._scorers[split.name] = Scorer(split.sources, references)
            self._scores[run.folder, measure] = self._scorers[split.name].score(measure, output)
        return self._scores[run.folder, measure]


def _distinct(runs: Sequence[Run]) -> list[Run]:
    return list({run.folder: run for run in runs}.values())
