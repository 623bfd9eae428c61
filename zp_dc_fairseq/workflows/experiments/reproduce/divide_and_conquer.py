"""Tables 1 and 2 of Kano, Sudoh and Nakamura: four systems' BLEU and length ratio, by length."""

from __future__ import annotations

import functools
import itertools
import math
import shlex
from pathlib import Path
from typing import Iterator, Mapping

from zp_dc_fairseq.clauses import settings as dc
from zp_dc_fairseq.clauses.parsers import build_parser
from zp_dc_fairseq.decoding.settings import EngineSettings
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.quality import BUCKETS, Quality, length_ratio
from zp_dc_fairseq.evaluation.significance import Bootstrap
from zp_dc_fairseq.evaluation.tables import ENOUGH_TO_RESAMPLE, Rows
from zp_dc_fairseq.settings import Value, as_task_flag, resolve
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.text.script import japanese_share
from zp_dc_fairseq.text.subwords import SENTENCEPIECE_FILE, load_sentencepiece
from zp_dc_fairseq.workflows.experiments import train_flags
from zp_dc_fairseq.workflows.experiments.reproduce.options import SENTENCES_IN_SHARD, Options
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
from zp_dc_fairseq.workflows.experiments.train_flags import Flags, as_zp_dc_flags

_TITLES = {
    "transformer": "Transformer",
    "linearized-tree": "Linearized tree",
    "not-reordering": "Not reordering",
    "proposed": "Proposed",
}
# In the order of `BUCKETS`
_PUBLISHED = {
    "bleu": {
        "transformer": (41.7, 40.8, 41.5, 43.5, 39.1),
        "linearized-tree": (41.6, 41.0, 41.8, 42.7, 39.1),
        "not-reordering": (28.8, 32.4, 28.2, 28.8, 26.4),
        "proposed": (41.7, 41.3, 41.4, 43.5, 39.9),
    },
    "length_ratio": {
        "transformer": (0.960, 0.944, 0.956, 0.971, 0.975),
        "linearized-tree": (0.958, 0.939, 0.956, 0.970, 0.974),
        "not-reordering": (1.272, 1.136, 1.276, 1.343, 1.301),
        "proposed": (0.962, 0.943, 0.958, 0.977, 0.979),
    },
}
_SEARCH = ("--beam", "4", "--lenpen", "1")
_PARSING = ("parser", "parser_model", "workers")
_CUTTING = (*_PARSING, "split", "split_version", "min_words")
_DRAFTING = (*_CUTTING, "draft_beam", "engine", "precision")


class DivideAndConquerPaper(Reproduction):
    NAME, TASK = "divide-and-conquer", dc.TASK
    # The paper does not give its rate or batch; these are usual for Transformer base on one GPU.
    PAPER_FLAGS = (
        "-s en",
        "-t ja",
        "--arch transformer --share-all-embeddings",
        "--optimizer adam --adam-betas (0.9,0.98)",
        "--lr-scheduler inverse_sqrt --warmup-updates 4000",
        "--criterion label_smoothed_cross_entropy --label-smoothing 0.1",
        "--no-epoch-checkpoints --lr 7e-4 --dropout 0.3 --max-tokens 4096 --update-freq 8 "
        "--save-interval-updates 1000 --keep-interval-updates 1",
    )
    # No validation at an epoch's end, so that the patience counts only those checkpoints.
    VALIDATION_FLAGS = (
        "--no-epoch-checkpoints --patience 5 --validate-interval 1000000 --save-interval 1000000"
    )

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._settings = train_flags.settings_of(self.given, dc.PREFIX, dc.Settings, EngineSettings)
        spelling = functools.partial(as_task_flag, dc.PREFIX)
        settings = resolve(dc.Settings, self._settings, spelling, dc.PAPER)
        if settings.parser == "trees" or settings.merge != "model2":
            raise UserError("zp-dc reproduce takes neither --dc-parser trees nor --dc-merge.")
        parser = build_parser(
            settings.parser, settings.parser_model, version=settings.split_version
        )
        self._parser, self._makes_trees = settings.parser, parser.makes_trees
        self._parser_key = parser.identity()
        pairs = self.data.pairs["train"]
        self._shards = min(options.shards or math.ceil(pairs / SENTENCES_IN_SHARD), pairs)
        self._cache = str(self._settings.get("cache_dir") or options.out.resolve() / "cache")
        self._subwords = load_sentencepiece(self.data.path / SENTENCEPIECE_FILE)

    def describe(self) -> Iterator[str]:
        models = "model 1, the linearized tree" if self._makes_trees else "model 1"
        yield (
            f"The divide-and-conquer paper, on {self.data.pairs['train']:,} pairs. It trains "
            f"{models} and model 2, and parses and drafts in {self._shards} shard(s)."
        )
        yield from self._tree_notes()

    # Runs

    def stages(self) -> Iterator[list[Run]]:
        seeds, shards, trees = self.seeds, range(self._shards), self._makes_trees
        yield [
            *map(self._model1, seeds),
            *map(self._parsing, shards),
            *(run for split in self.data.pairs if trees for run in self._linearizing(split)),
        ]
        yield [
            *(self._drafting(seed, shard) for seed in seeds for shard in shards),
            *([self._tree_data()] if trees else []),
        ]
        yield [*map(self._model2, seeds), *(self._tree_model(seed) for seed in seeds if trees)]
        yield [run for seed in seeds for _, run in self._systems(seed).values()]

    def _flags(self, batches: int = 1) -> Flags:
        """A longer input takes more batches an update, to keep the number of sentences."""
        flags = {name: x for name, x in self.flags.items() if not name.startswith("--dc-")}
        return {
            **flags,
            "--update-freq": [",".join(str(batches * n) for n in self.args.update_freq)],
        }

    def _model1(self, seed: int) -> Run:
        return self.training("model1", seed, self._flags())

    def _model2(self, seed: int) -> Run:
        own = {name: x for name, x in self.flags.items() if name.startswith("--dc-")}
        flags = {**self._flags(2), "--task": [dc.TASK], "--dc-preset": ["paper"], **own}
        model1 = self._model1(seed)
        inputs = {"--dc-model1": [self.checkpoint(model1)], "--dc-cache-dir": [self._cache]}
        return self.training(
            "model2", seed, flags, None, inputs, [model1.folder.name, self._parser_key]
        )

    def _parsing(self, shard: int) -> Run:
        settings = self._only(_CUTTING)
        folder = self.folder(
            "parse", self.data.training_key, self._key(settings), self._cache_key(shard)
        )
        command = [*self._draft_command(shard), "--parse-only", *as_zp_dc_flags(settings)]
        return Run(f"parsing, {self._shard_title(shard)}", folder, command, uses_gpu=False)

    def _drafting(self, seed: int, shard: int) -> Run:
        model1, settings = self._model1(seed), self._only((*_DRAFTING, "nbest"))
        folder = self.folder(
            "draft", model1.folder.name, self._key(settings), self._cache_key(shard)
        )
        command = [*self._draft_command(shard), "--model1", self.checkpoint(model1)]
        command += as_zp_dc_flags({**settings, **self.host})
        return Run(self.title(f"drafting, {self._shard_title(shard)}", seed), folder, command)

    def _draft_command(self, shard: int) -> list[str]:
        source, target = self.data.languages
        return [
            *("zp-dc", "draft", str(self.data.path), "-s", source, "-t", target),
            *("--subsets", ",".join(self.data.training_splits), "--cache-dir", self._cache),
            *("--num-shards", str(self._shards), "--shard-id", str(shard), "--preset", "paper"),
        ]

    def _linearizing(self, split: str) -> list[Run]:
        """Each run leaves a corpus for `zp-dc prepare`: `trees`, with the languages' suffixes."""
        shards = self._shards if split == "train" else 1
        return [self._linearize_shard(split, shard, shards) for shard in range(shards)]

    def _linearize_shard(self, split: str, shard: int, shards: int) -> Run:
        text_key = self.data.test_key if split == "test" else self.data.training_key
        folder = self.folder(f"linearize-{split}", text_key, self._parser_key, shard, shards)
        trees, targets = (folder / f"trees.{language}" for language in self.data.languages)
        sources = folder / "sentences.txt"

        def write_inputs() -> None:
            for side, file in enumerate((sources, targets)):
                lines = itertools.islice(
                    read_lines(self.data.text(split, side)), shard, None, shards
                )
                write_text(file, "".join(f"{line}\n" for line in lines))

        command = ["zp-dc", "segment", str(sources), "--linearize", "--split", "none"]
        command += as_zp_dc_flags(self._only(_PARSING))
        title = f"linearizing {split}" + (f", {self._shard_title(shard)}" if shards > 1 else "")
        return Run(title, folder, command, output=trees, uses_gpu=False, write_inputs=write_inputs)

    def _tree_data(self) -> Run:
        folder = self.folder("prepare-trees", self.data.training_key, self._parser_key)
        source, target = self.data.languages
        command = ["zp-dc", "prepare", "-s", source, "-t", target, "--out", str(folder / "data")]
        command += ["--vocab-size", str(len(list(self._subwords.pieces())))]
        for split in self.data.training_splits:
            command += [f"--{split}", *(str(x.folder / "trees") for x in self._linearizing(split))]
        return Run("binarising the trees", folder, command, product=folder / "data", uses_gpu=False)

    def _tree_model(self, seed: int) -> Run:
        flags, data = (
            {**self._flags(4), "--skip-invalid-size-inputs-valid-test": []},
            self._tree_data(),
        )
        return self.training("linearized-tree", seed, flags, data.product, None, data.folder.name)

    def _systems(self, seed: int) -> dict[str, tuple[Run, Run]]:
        """Each one's training and its translation, in the order of the paper's rows."""
        model1, model2, test = self._model1(seed), self._model2(seed), self.data.text("test")
        drafting = self._only(_DRAFTING)
        joined = {**drafting, "merge": "concat", "preset": "paper"}
        proposed = {**drafting, "model1": self.checkpoint(model1)}
        systems: dict[str, tuple[Run, Mapping[str, Value], Path]] = {
            "transformer": (model1, {}, test)
        }
        if self._makes_trees:
            trees = self._linearizing("test")[0].output
            assert trees
            systems["linearized-tree"] = self._tree_model(seed), {}, trees
        systems.update(
            {"not-reordering": (model1, joined, test), "proposed": (model2, proposed, test)}
        )
        runs = {}
        for name, (training, settings, source) in systems.items():
            words = [*_SEARCH, *as_zp_dc_flags(settings), str(source)]
            key = self._key(settings) if settings else None
            runs[name] = training, self.translation(name, seed, training, words, key)
        return runs

    def _only(self, names: tuple[str, ...]) -> dict[str, Value]:
        return {name: value for name, value in self._settings.items() if name in names}

    def _key(self, settings: Mapping[str, Value]) -> object:
        places = ("parser_model", "model1", "workers")
        return [{x: value for x, value in settings.items() if x not in places}, self._parser_key]

    def _cache_key(self, shard: int) -> object:
        return [self._settings.get("cache_dir"), shard, self._shards]

    def _shard_title(self, shard: int) -> str:
        return f"shard {shard + 1} of {self._shards}"

    # The report

    def report(self) -> Report:
        data = self.data
        lengths = [len(self._subwords.encode(source)) for source in data.sources]
        quality = Quality(data.references, lengths, japanese_share(data.references) > 0.5)
        results: dict[str, Result] = {}
        for name in self._systems(self.seeds[0]):
            seeds = [self._seed(name, seed, quality) for seed in self.seeds]
            is_first = not results
            results[name] = (
                Result(seeds) if is_first else Result(seeds, results["transformer"], "transformer")
            )
        sizes = {bucket: int(rows.sum()) for bucket, rows in quality.rows.items()}
        tables = [
            PaperTable(
                "Table 1. BLEU by source length in subwords.", _table(results, "bleu", 1, sizes)
            ),
            PaperTable(
                "Table 2. Length ratio, output over reference.",
                _table(results, "length_ratio", 3, sizes),
            ),
        ]
        notes = [
            f"Our data: {data.pairs['train']:,} training pairs and {data.pairs['test']:,} test "
            "pairs. The paper had 1,000,000 training pairs of ASPEC's scientific abstracts, and "
            "its test set. On other data, compare the differences and not the scores.",
            f"BLEU: {quality.signatures()['bleu']}",
            *self._tree_notes(),
            *self.method_notes(),
        ]
        published = {
            measure: {name: dict(zip(BUCKETS, figures)) for name, figures in rows.items()}
            for measure, rows in _PUBLISHED.items()
        }
        return Report(self.NAME, data.pairs, results, published, tables, notes)

    def _seed(self, name: str, seed: int, quality: Quality) -> Seed:
        training, translation = self._systems(seed)[name]
        output = self.output_of(translation)
        bleu, chrf = quality.statistics("bleu", output), quality.statistics("chrf", output)
        scores: Scores = {}
        for bucket, rows in quality.rows.items():
            if rows.any():
                scores["bleu", bucket] = Bootstrap(bleu[rows], quality.scorer("bleu"))
                scores["chrf", bucket] = Bootstrap(chrf[rows], quality.scorer("chrf"))
                scores["length_ratio", bucket] = Bootstrap(bleu[rows], length_ratio)
        details = {
            "seed": seed,
            "command": shlex.join(training.command),
            "checkpoint": self.checkpoint(training),
            "output": str(translation.output),
        }
        return Seed(scores, details)

    def _tree_notes(self) -> Iterator[str]:
        if not self._makes_trees:
            yield f"There is no linearized tree: the {self._parser} parser makes no trees."


def _table(
    results: Mapping[str, Result], measure: str, digits: int, sizes: Mapping[str, int]
) -> Rows:
    """Under each of our rows stands the paper's."""

    def cells(name: str, as_change: bool = False) -> Iterator[str]:
        form = f"{'+' if as_change else ''}.{digits}f"
        for bucket, size in sizes.items():
            if name not in results or not size:
                yield ABSENT
                continue
            result, key = results[name], (measure, bucket)
            value, low, high = result.change(key)[:3] if as_change else result.score(key).estimate()
            interval = f" [{low:{form}}, {high:{form}}]" if size >= ENOUGH_TO_RESAMPLE else ""
            yield f"{value:{form}}{interval}"

    published = _PUBLISHED[measure]
    rows = [["Model", *(f"{bucket} ({size:,})" for bucket, size in sizes.items())]]
    for name, title in _TITLES.items():
        rows.append([title, *cells(name)])
        rows.append(["(published)", *(f"{figure:.{digits}f}" for figure in published[name])])
    gains = (ours - theirs for ours, theirs in zip(published["proposed"], published["transformer"]))
    rows.append(["Proposed minus Transformer", *cells("proposed", as_change=True)])
    rows.append(["(published)", *(f"{gain:+.{digits}f}" for gain in gains)])
    return rows
