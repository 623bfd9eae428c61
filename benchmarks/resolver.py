"""Does restoring subjects help an unchanged checkpoint? The tables of docs/resolver.md.

Each system rewrites the Japanese, without speakers; `zp-dc translate` and `contrastive_zp` then
run on that. Run it again to resume.
"""

from __future__ import annotations

import argparse
import copy
import functools
import itertools
import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Callable, Dict, NamedTuple, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from small_model import kept, print_markdown, run, save_result

from zp_dc_fairseq.evaluation.contrastive import Accuracy
from zp_dc_fairseq.evaluation.pronoun_f1 import PronounF1
from zp_dc_fairseq.evaluation.quality import Quality
from zp_dc_fairseq.evaluation.significance import RESAMPLES, Bootstrap, Difference, Estimate
from zp_dc_fairseq.evaluation.tables import difference, with_interval
from zp_dc_fairseq.text.corpus import Pair, read_corpora, read_corpus
from zp_dc_fairseq.zero_pronoun.english import SUBJECT
from zp_dc_fairseq.zero_pronoun.resolver.examples import class_weights, examples_of, utterances_of
from zp_dc_fairseq.zero_pronoun.resolver.resolver import Resolver, Utterance
from zp_dc_fairseq.zero_pronoun.resolver.settings import CLASSES
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import write_set
from zp_dc_fairseq.zero_pronoun.test_sets.set_building import build_items

SEEDS = (1, 2, 3)
COMMON_PRONOUNS = ("I", "you", "we")
OTHER_CORPUS_PAIRS = 1000
CONTEXT = 3
COLUMNS = {
    "accuracy": "Contrastive",
    "common_macro": "Mean of I, you, we",
    "f1": "Pronoun F1",
    "all_sentences_f1": "F1, all sentences",
    "all_roles_f1": "F1, all roles",
    "bleu": "BLEU",
}

Scores = Dict[str, Bootstrap]


class Fixed:
    """Always the same one of `CLASSES`."""

    context_size = 0

    def __init__(self, pronoun: str | None) -> None:
        self._row = [float(name == pronoun) for name in CLASSES]

    def predict(self, utterances: Sequence[Utterance]) -> list[list[float]]:
        return [self._row] * len(utterances)


class Linear:
    """Logistic regression on character n-grams, with the resolver's examples and class weights."""

    context_size = 0

    def __init__(self, corpora: Sequence[Path]) -> None:
        examples = examples_of(read_corpora(corpora, "ja", "en"), 0)
        self._weights = class_weights(examples)
        self._ngrams = TfidfVectorizer(
            analyzer="char", ngram_range=(1, 4), min_df=2, sublinear_tf=True
        )
        features = self._ngrams.fit_transform([x.utterance.text for x in examples])
        self._model = LogisticRegression(C=5, max_iter=200)
        self._model.fit(features, [x.label for x in examples])

    def predict(self, utterances: Sequence[Utterance]) -> list[list[float]]:
        features = self._ngrams.transform([x.text for x in utterances])
        weighted = np.zeros((len(utterances), len(CLASSES)))
        weighted[:, self._model.classes_] = self._model.predict_proba(features)
        weighted *= self._weights
        return (weighted / weighted.sum(axis=1, keepdims=True)).tolist()


class Output(NamedTuple):
    """One run on one corpus."""

    translations: list[str]
    candidate_scores: list[list[float]]
    changed_share: float
    lines_per_cpu_second: float


class TestCorpus:
    """Parallel text, and the contrastive items of its omitted subjects."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.lines = [x._replace(speakers=()) for x, _ in utterances_of(pairs, CONTEXT)]
        self.items = [item for item in build_items(pairs, CONTEXT) if item.role == SUBJECT]
        sources, references = [x.source for x in pairs], [x.target for x in pairs]
        self._subjects = PronounF1(sources, references, [SUBJECT])
        self._all_roles = PronounF1(sources, references)
        self._quality = Quality(references, [0] * len(pairs), japanese=False)

    def translate(self, make: Callable[[], Resolver], model: Path, folder: Path) -> Output:
        """An item is one of the lines, so its source is restored as that line was."""
        resolver, start = make(), time.process_time()
        restored = resolver.restore(self.lines)
        speed = len(restored) / (time.process_time() - start)
        texts = {(x.text, *x.context): new.text for x, new in zip(self.lines, restored)}
        source, items, report = (folder / x for x in ("restored.ja", "set.jsonl", "report.json"))
        write_set(items, (x._replace(source=texts[(x.source, *x.context)]) for x in self.items))
        source.write_text("".join(f"{x.text}\n" for x in restored), encoding="utf-8")
        system = model, "--path", model / "model.pt"
        translations = run(folder, "zp-dc", "translate", *system, source).split("\n")[:-1]
        run(
            folder, "contrastive_zp", *system, "--test-set", items, "--no-control", "--json", report
        )
        scores = [item["scores"] for item in json.loads(report.read_bytes())["items"]]
        changed = float(np.mean([bool(x.pronouns) for x in restored]))
        return Output(translations, scores, changed, speed)

    def measure(self, output: Output) -> Scores:
        """Pronouns are judged against the Japanese as it was, before any was written in."""
        scored = list(zip(self.items, output.candidate_scores))
        common = [pair for pair in scored if pair[0].pronoun in COMMON_PRONOUNS]
        subjects = self._subjects.resample(self._subjects.statistics(output.translations))
        all_roles = self._all_roles.resample(self._all_roles.statistics(output.translations))
        bleu = self._quality.statistics("bleu", output.translations)
        return {
            "accuracy": Accuracy(*zip(*scored)).accuracy(),
            "common_macro": Accuracy(*zip(*common)).macro(),
            "f1": subjects["f1"],
            "all_sentences_f1": subjects["all_sentences_f1"],
            "all_roles_f1": all_roles["f1"],
            "bleu": Bootstrap(bleu, self._quality.scorer("bleu")),
        }


@dataclass(frozen=True)
class Figure:
    """The mean over seeds, and its difference from no resolver."""

    estimate: Estimate
    change: Difference
    runs: list[float]


@dataclass(frozen=True)
class Row:
    corpus: str
    lines: int
    items: int
    system: str
    changed_share: float
    lines_per_cpu_second: float
    figures: dict[str, Figure]


def over_seeds(runs: Sequence[Bootstrap]) -> Bootstrap:
    """Their mean. Each resample draws the seeds anew too."""
    drawn = np.random.default_rng(1).integers(len(runs), size=(len(runs), RESAMPLES))
    mean = copy.copy(runs[0])
    mean.value = float(np.mean([one.value for one in runs]))
    mean.samples = np.take_along_axis(np.array([one.samples for one in runs]), drawn, 0).mean(0)
    return mean


def systems(data: Path, work: Path) -> dict[str, list[Callable[[], Resolver]]]:
    """Each system's runs, the baseline first. This trains the resolvers."""
    train = sorted(data.glob("bsd/train*.json"))
    folders = [work / f"seed-{seed}" for seed in SEEDS]
    for seed, folder in zip(SEEDS, folders):
        if not folder.exists():
            flags = "--valid", data / "bsd/dev.json", "--seed", str(seed), "--out", folder
            run(work, "zp-dc", "train-resolver", *train, *flags)
    return {
        "No resolver": [lambda: Resolver(Fixed(None))],
        "Always I": [lambda: Resolver(Fixed("I"))],
        "Linear classifier": [lambda: Resolver(Linear(train))],
        "Resolver": [functools.partial(Resolver.load, folder, "cpu") for folder in folders],
    }


def compare(
    name: str,
    corpus: TestCorpus,
    makers: dict[str, list[Callable[[], Resolver]]],
    model: Path,
    work: Path,
) -> list[Row]:
    rows, baseline = [], {}
    for system, runs in makers.items():
        outputs = []
        for number, make in enumerate(runs, 1):
            folder = work / f"{name} {system} {number}".lower().replace(" ", "-")
            translate = functools.partial(corpus.translate, make, model, folder)
            outputs.append(Output(*kept(folder / "output.json", translate)))
        scores, figures = list(map(corpus.measure, outputs)), {}
        for column in COLUMNS:
            mean = over_seeds([one[column] for one in scores])
            change = mean.minus(baseline.setdefault(column, mean))
            figures[column] = Figure(mean.estimate(), change, [one[column].value for one in scores])
        changed, speed = np.mean([output[2:] for output in outputs], axis=0).tolist()
        rows.append(
            Row(name, len(corpus.lines), len(corpus.items), system, changed, speed, figures)
        )
    return rows


def print_table(rows: Sequence[Row]) -> None:
    """The baseline's scores, and then each system's difference from them."""
    print(f"\n{rows[0].corpus}: {rows[0].lines:,} lines, {rows[0].items} items\n")
    table = [["System", "Lines changed", *COLUMNS.values()]]
    for row in rows:
        cells = []
        for column, figure in row.figures.items():
            scale = 1 if column == "bleu" else 100
            if row is rows[0]:
                cells.append(with_interval(*figure.estimate, scale))
            else:
                cells.append(difference(figure.change, scale).split(" p=")[0])
        table.append([row.system, f"{row.changed_share:.0%}", *cells])
    print_markdown(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, required=True, help="holds bsd/, tanaka/ and kyoto_wiki/"
    )
    parser.add_argument(
        "--model", type=Path, required=True, help="a Ja-En data folder that holds model.pt"
    )
    parser.add_argument("--work", type=Path, default=Path("runs/resolver"))
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    args = parser.parse_args()
    data, work, model = args.data_dir.resolve(), args.work.resolve(), args.model.resolve()
    corpora = {f"BSD {args.split}": list(read_corpus(data / f"bsd/{args.split}.json", "ja", "en"))}
    if args.split == "test":
        for name, file in (("Tanaka", "tanaka/all.tsv.gz"), ("Kyoto", "kyoto_wiki/test.tsv.gz")):
            pairs = read_corpus(data / file, "ja", "en")
            corpora[name] = list(itertools.islice(pairs, OTHER_CORPUS_PAIRS))
    makers, rows = systems(data, work), []
    for name, pairs in corpora.items():
        table = compare(name, TestCorpus(pairs), makers, model, work)
        print_table(table)
        rows += table
        save_result(f"resolver_{args.split}", list(map(asdict, rows)))


if __name__ == "__main__":
    main()
