"""Whole commands beside stock fairseq's, as ratios within one run. Keep the machine idle."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Mapping, Sequence

from benchmarks.corpora import write_corpus
from benchmarks.figures import Timing
from zp_dc_fairseq.evaluation.outputs import read_aligned
from zp_dc_fairseq.evaluation.verdict import Scorer
from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.text.corpus import Pair, read_corpus
from zp_dc_fairseq.workflows.commands import run_command

# Without the plugin, fairseq cannot load a checkpoint on this torch, and loses its last batch.
_PLUGIN = ["--user-dir", str(PACKAGE_FOLDER), "--num-workers", "0"]
_BATCH_SIZES = ("1000", "3000", "9000")
_BASE = (
    "--arch transformer --share-all-embeddings --optimizer sgd --lr 1e-9 --max-tokens 500 "
    "--max-update 1 --disable-validation --no-epoch-checkpoints --no-save-optimizer-state"
).split()


@dataclass(frozen=True)
class Race:
    """Ways to translate one corpus, each by its flags of `zp-dc translate`."""

    model: str
    corpus: str
    systems: Mapping[str, Sequence[str]]
    lines: int | None = None
    base_size_tokens: int | None = None
    """If set, the model is Transformer base with random weights, and writes this many tokens."""

    @property
    def needs_resolver(self) -> bool:
        return any("--resolver" in flags for flags in self.systems.values())


_PLAIN: Mapping[str, Sequence[str]] = {
    "The default": [],
    "`--precision int8`": ["--precision=int8"],
}
RACES = {
    "speed": Race(
        "en-ja",
        "kyoto_wiki/test.tsv.gz",
        {
            **_PLAIN,
            "`--engine ctranslate2`": ["--engine=ctranslate2"],
            "`--merge guided`": ["--merge=guided"],
        },
    ),
    "speed-base": Race("en-ja", "kyoto_wiki/test.tsv.gz", _PLAIN, 1000, 30),
    "speed-resolver": Race(
        "ja-en", "bsd/test.json", {"The default": [], "`--resolver`": ["--resolver"]}, 1000, 16
    ),
}


class Stopwatch:
    def __init__(self, race: Race, data: Path, work: Path) -> None:
        self._race, self._data, self._work = race, data, work
        self._source, self._target = race.model.split("-")
        work.mkdir(parents=True, exist_ok=True)

    def timings(self, path: Path, corpora: Path, resolver: Path | None) -> Iterator[Timing]:
        race = self._race
        pairs = list(read_corpus(corpora / race.corpus, self._source, self._target))[: race.lines]
        data, tenth = self._binarise("all", pairs), self._binarise("tenth", pairs[::10])
        model: list[str | Path] = ["--path", path]
        if race.base_size_tokens:
            self._run("fairseq-train", tenth, *_PLUGIN, *_BASE, "--save-dir", self._work)
            model = ["--path", self._work / "checkpoint_last.pt"]
            model += ["--max-len-b", str(race.base_size_tokens)]

        def stock(folder: Path, size: str) -> tuple[float, str]:
            flags = ["--remove-bpe", "sentencepiece", "--max-tokens", size]
            return self._run("fairseq-generate", folder, *_PLUGIN, *model, *flags)

        stock_seconds, log = stock(data, min(_BATCH_SIZES, key=lambda size: stock(tenth, size)[0]))
        write_text(self._work / "stock.log", log)
        source, reference = (str(data / f"text/test.{x}") for x in (self._source, self._target))
        sources, references, theirs = read_aligned(
            source, reference, [str(self._work / "stock.log")], "utf-8"
        )
        scorer = Scorer(sources, references)
        for work, flags in race.systems.items():
            command = ["zp-dc", "translate", data, source, "--whole-lines", *model, *flags]
            seconds, output = self._run(
                *command, *([str(resolver)] if "--resolver" in flags else [])
            )
            ours, change = output.split("\n")[:-1], None
            if not race.base_size_tokens:
                change = scorer.score("bleu", ours).value - scorer.score("bleu", theirs).value
            same = sum(map(str.__eq__, ours, theirs)) / len(ours)
            title = "Base size" if race.base_size_tokens else "Small"
            yield Timing(
                f"{title}, {race.model}", work, len(ours), seconds, stock_seconds, same, change
            )

    def _binarise(self, name: str, pairs: Sequence[Pair]) -> Path:
        folder, corpus = self._work / name, self._work / f"{name}.jsonl"
        if not folder.exists():
            write_corpus(corpus, pairs, [self._source, self._target])
            self._run(
                *("zp-dc", "prepare", "-s", self._source, "-t", self._target, "--out", folder),
                *("--train", corpus, "--test", corpus),
                *("--sentencepiece-model", self._data / "sentencepiece.bpe.model"),
                *("--srcdict", self._data / f"dict.{self._source}.txt"),
                *("--tgtdict", self._data / f"dict.{self._target}.txt"),
            )
        return folder

    def _run(self, *command: str | Path) -> tuple[float, str]:
        start = time.perf_counter()
        output = run_command(command, self._work / "commands.log")
        return time.perf_counter() - start, output
