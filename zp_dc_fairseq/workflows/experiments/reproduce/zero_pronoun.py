"""Table 3 of Ri, Nakazawa and Tsuruoka: 1to1 and 2to1, each without and with dropping."""

from __future__ import annotations

import json
import shlex
from typing import Iterator, NamedTuple

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.contrastive import Accuracy
from zp_dc_fairseq.evaluation.tables import Rows, decisive, with_interval
from zp_dc_fairseq.evaluation.verdict import MEASURES, Scorer
from zp_dc_fairseq.settings import as_task_flag, resolve
from zp_dc_fairseq.storage.cache import digest_files
from zp_dc_fairseq.text.script import japanese_share
from zp_dc_fairseq.workflows.experiments import train_flags, tune
from zp_dc_fairseq.workflows.experiments.reproduce.options import Options
from zp_dc_fairseq.workflows.experiments.reproduce.report import (
    ABSENT,
    PaperTable,
    Report,
    Result,
    Scores,
    Seed,
)
from zp_dc_fairseq.workflows.experiments.reproduce.reproduction import Reproduction
from zp_dc_fairseq.workflows.experiments.runs import Run
from zp_dc_fairseq.workflows.experiments.train_flags import Flags
from zp_dc_fairseq.zero_pronoun import settings as zp
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set

_BLEU, _ACCURACY = ("bleu", "all"), ("accuracy", "all")
_ROWS = ("baseline", "baseline+pro_aug")
_PUBLISHED = {
    "1to1": {"bleu": 18.2, "accuracy": 80.5},
    "1to1-pro_aug": {"bleu": 17.7, "accuracy": 91.1},
    "2to1": {"bleu": 17.5, "accuracy": 84.4},
    "2to1-pro_aug": {"bleu": 17.3, "accuracy": 85.2},
}


class System(NamedTuple):
    reads_context: bool
    drops: bool

    @property
    def name(self) -> str:
        return ("2to1" if self.reads_context else "1to1") + ("-pro_aug" if self.drops else "")


class ZeroPronounPaper(Reproduction):
    NAME, TASK = "zero-pronoun", zp.TASK
    # Transformer base with four layers. The paper searched the dropout, the smoothing and the rate;
    # these lie within its ranges. It does not give the rest.
    PAPER_FLAGS = (
        "-s ja",
        "-t en",
        "--arch transformer --encoder-layers 4 --decoder-layers 4 --share-all-embeddings",
        "--optimizer adam --adam-betas (0.9,0.98)",
        "--lr-scheduler inverse_sqrt --warmup-updates 4000",
        "--criterion label_smoothed_cross_entropy --label-smoothing 0.1",
        "--no-epoch-checkpoints --lr 5e-4 --dropout 0.3 --max-tokens 4096 --max-update 50000",
    )
    VALIDATION_FLAGS = (
        "--best-checkpoint-metric bleu --maximize-best-checkpoint-metric --eval-bleu "
        """--eval-bleu-remove-bpe sentencepiece --eval-bleu-args '{"beam": 5}'"""
    )

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        given = train_flags.settings_of(self.given, zp.PREFIX, zp.Settings)
        resolve(zp.Settings, given, lambda one: as_task_flag(zp.PREFIX, one))
        if given.get("context") == 0:
            raise UserError("--zp-context is for the 2to1 models, which read 1 or more.")
        if japanese_share(self.data.sources) < 0.5:
            raise UserError(f"{self.data.text('test')} is not Japanese. Check -s and -t.")
        assert options.test_set
        self._test_set = options.test_set.resolve()
        self._items, self._set_key = read_set(self._test_set), digest_files([self._test_set])
        self._with_context = {x: self.data.pairs_with_context(x) for x in self.data.pairs}
        contexts = [False, True] if all(self._with_context.values()) else [False]
        self._systems = [System(context, drops) for context in contexts for drops in (False, True)]
        self._searches = {x: self._search(x) for x in self._systems if options.trials}

    def describe(self) -> Iterator[str]:
        names = ", ".join(system.name for system in self._systems)
        yield f"The zero-pronoun paper, on {self.data.pairs['train']:,} pairs. It trains {names}."
        if self._searches:
            yield f"Each is tuned first, in {self.options.trials} trainings."
        yield from self._context_notes()

    # Runs

    def stages(self) -> Iterator[list[Run]]:
        yield from tune.search_stages(list(self._searches.values()))
        yield from self._stages_after_tuning()

    def forecast(self) -> list[Run]:
        if not all(search.is_over for search in self._searches.values()):
            return []
        return [run for stage in self._stages_after_tuning() for run in stage]

    def _stages_after_tuning(self) -> Iterator[list[Run]]:
        models = [(system, seed) for seed in self.seeds for system in self._systems]
        yield [self._training(*model) for model in models]
        yield [
            run for model in models for run in (self._translation(*model), self._scoring(*model))
        ]

    def _flags(self, system: System) -> Flags:
        """Only the systems that drop take the user's flags on dropping."""
        own = {name: values for name, values in self.flags.items() if name.startswith("--zp-")}
        flags = {name: values for name, values in self.flags.items() if name not in own}
        context = own.pop("--zp-context", ["1"])
        if system.drops:
            flags.update({"--task": [zp.TASK], "--zp-preset": ["paper"], **own})
        elif system.reads_context or self.options.trials or "--zp-dropouts" in own:
            flags.update({"--task": [zp.TASK], "--zp-drop-prob": ["0"]})
            flags.update({x: own[x] for x in ("--zp-dropouts", "--zp-cache-dir") if x in own})
        else:
            flags["--task"] = ["translation"]
        return {**flags, "--zp-context": context} if system.reads_context else flags

    def _untuned_flags(self, system: System) -> Flags:
        return {x: values for x, values in self._flags(system).items() if x not in tune.SEARCHED}

    def _search(self, system: System) -> tune.Search:
        tune.check_flags(self.given, "--trials")
        flags, seed = {**self._untuned_flags(system), "--seed": [str(self.seeds[0])]}, self.seeds[0]
        folder = self.folder(
            f"tune-{system.name}", train_flags.identity(flags), self.data.training_key
        )
        title, data = f"tuning, {system.name}", str(self.data.path)
        return tune.Search(title, data, folder, flags, folder.name, self.options.trials, seed)

    def _training(self, system: System, seed: int) -> Run:
        if not self._searches:
            return self.training(system.name, seed, self._flags(system))
        best = self._searches[system].finished()[0]
        if seed == self.seeds[0]:
            return best.run
        flags = {**tune.flags_for(best.parameters), **self._untuned_flags(system)}
        return self.training(system.name, seed, flags)

    def _translation(self, system: System, seed: int) -> Run:
        words = ["--docids", str(self.data.docids("test"))] if system.reads_context else []
        words += ["--beam", "5", str(self.data.text("test"))]
        return self.translation(system.name, seed, self._training(system, seed), words)

    def _scoring(self, system: System, seed: int) -> Run:
        training = self._training(system, seed)
        folder = self.folder(f"contrastive-{system.name}", training.folder.name, self._set_key)
        command = ["contrastive_zp", *self.model(training), "--test-set", str(self._test_set)]
        command += ["--json", str(folder / "scores.json")]
        return Run(self.title(f"contrastive scores, {system.name}", seed), folder, command)

    # The report

    def report(self) -> Report:
        scorer = Scorer(self.data.sources, self.data.references)
        results: dict[str, Result] = {}
        for system in self._systems:
            seeds = [self._seed(system, seed, scorer) for seed in self.seeds]
            control = system._replace(drops=False).name
            results[system.name] = (
                Result(seeds, results[control], control) if system.drops else Result(seeds)
            )
        caption = "Table 3. BLEU / zero-pronoun accuracy, without and with dropping (pro_aug)."
        notes = [*self._data_notes(results), *self._context_notes(), *self.method_notes()]
        table = PaperTable(caption, table_3(results))
        return Report(self.NAME, self.data.pairs, results, _PUBLISHED, [table], notes)

    def _seed(self, system: System, seed: int, scorer: Scorer) -> Seed:
        training, translation = self._training(system, seed), self._translation(system, seed)
        output, scores_file = self.output_of(translation), self._scoring(system, seed).command[-1]
        scores: Scores = {(name, "all"): scorer.score(name, output) for name in MEASURES}
        for pronoun, score in scorer.f1_by_pronoun(output).items():
            scores["pronoun_f1", pronoun] = score
        with open(scores_file, encoding="utf-8") as file:
            contrastive = json.load(file)
        accuracy = Accuracy(self._items, [item["scores"] for item in contrastive["items"]])
        scores[_ACCURACY] = accuracy.pairwise().in_percent()
        for pronoun in accuracy.pronouns:
            scores["accuracy", pronoun] = accuracy.of_pronoun(pronoun).pairwise().in_percent()
        scores["strict_accuracy", "all"] = accuracy.accuracy().in_percent()
        if accuracy.pronouns:
            scores["macro_accuracy", "all"] = accuracy.macro().in_percent()
        control = contrastive.get("control")  # a set of one item has none
        details = {
            "seed": seed,
            "command": shlex.join(training.command),
            "checkpoint": self.checkpoint(training),
            "output": str(translation.output),
            "contrastive": scores_file,
            "shuffled_accuracy": control and 100 * control["pairwise_accuracy"],
        }
        return Seed(scores, details)

    def _data_notes(self, results: dict[str, Result]) -> Iterator[str]:
        pairs = self.data.pairs
        yield (
            f"Our data: {pairs['train']:,} training pairs, {pairs['test']:,} test pairs and "
            f"{len(self._items):,} contrastive items. The paper had 246,541 training pairs of "
            "conversation, 2,020 test pairs, and the contrastive set of Shimazu and others (2020). "
            "On other data, compare the differences and not the scores."
        )
        yield (
            "Accuracy is the paper's: how often the right translation has a lower perplexity than "
            "one with a wrong pronoun. Chance is 50."
        )
        if len(self._items) > 1:
            shuffled = (f"{name} {shuffled_accuracy(x):.1f}" for name, x in results.items())
            yield f"With shuffled sources, where only the English helps: {', '.join(shuffled)}."
        if self._searches:
            yield f"Each system is the best of {self.options.trials} trials on dev BLEU."
        else:
            yield "No system was tuned; the paper took the best of 10 trials for each."

    def _context_notes(self) -> Iterator[str]:
        lacking = [split for split, count in self._with_context.items() if not count]
        if lacking:
            yield (
                f"There is no 2to1 model: the data's {' and '.join(lacking)} text has no "
                "documents. Prepare a corpus that has them, such as BSD."
            )
            return
        share = self._with_context["train"] / self.data.pairs["train"]
        items = sum(bool(item.context) for item in self._items) / len(self._items)
        yield (
            f"2to1 has an earlier sentence to read in {share:.0%} of the training pairs, and in "
            f"{items:.0%} of the contrastive items."
        )


def shuffled_accuracy(result: Result) -> float:
    return sum(float(str(x.details["shuffled_accuracy"])) for x in result.seeds) / len(result.seeds)


def table_3(results: dict[str, Result]) -> Rows:
    rows = [["", "1to1", "2to1", "1to1, published", "2to1, published"]]
    for title, drops in zip(_ROWS, (False, True)):
        names = [System(context, drops).name for context in (False, True)]
        ours = [
            " / ".join(
                with_interval(*results[name].score(x).estimate()) for x in (_BLEU, _ACCURACY)
            )
            if name in results
            else ABSENT
            for name in names
        ]
        published = ["{bleu} / {accuracy}".format(**_PUBLISHED[name]) for name in names]
        rows.append([title, *ours, *published])
    ours, published = [], []
    for context in (False, True):
        name, control = System(context, True).name, System(context, False).name
        changes = [results[name].change(x) for x in (_BLEU, _ACCURACY) if name in results]
        ours.append(" / ".join(decisive(*change[:3]) for change in changes) or ABSENT)
        gains = (_PUBLISHED[name][x] - _PUBLISHED[control][x] for x in ("bleu", "accuracy"))
        published.append(" / ".join(f"{gain:+.1f}" for gain in gains))
    return [*rows, ["difference", *ours, *published]]
