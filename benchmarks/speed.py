"""Our speed beside two peers', as ratios within one run. Keep the machine idle.

Beside `fairseq-generate`, whole commands are timed. Beside CTranslate2, the model is loaded.
"""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence, TypeVar

import zp_dc_fairseq
from benchmarks.corpora import BSD, KYOTO, write_corpus
from benchmarks.figures import Timing
from zp_dc_fairseq.evaluation.outputs import read_aligned
from zp_dc_fairseq.evaluation.verdict import Scorer
from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.text.corpus import Pair, read_corpus
from zp_dc_fairseq.workflows.commands import run_command

_T = TypeVar("_T")

AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "CT2_FORCE_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
}
"""The environment that holds every library to AVX2."""

# Without the plugin, fairseq cannot load a checkpoint on this torch, and loses its last batch.
PLUGIN = ["--user-dir", str(PACKAGE_FOLDER), "--num-workers", "0"]
_BATCH_SIZES = ("1000", "3000", "9000")
_BASE = (
    "--arch transformer --share-all-embeddings --optimizer sgd --lr 1e-9 --max-tokens 500 "
    "--max-update 1 --disable-validation --no-epoch-checkpoints --no-save-optimizer-state"
).split()
_THREADS = 16


@dataclass(frozen=True)
class Race:
    """A model, its text, and what to time."""

    model: str
    corpus: str
    lines: int
    """For whole commands."""
    commands: Mapping[str, Sequence[str]]
    """Each by its flags of `zp-dc translate`."""
    float_sizes: Sequence[int] = ()
    int8_sizes: Sequence[int] = ()
    base_size_tokens: int | None = None
    """If set, the model is Transformer base with random weights, and writes this many tokens."""

    @property
    def title(self) -> str:
        return f"{'Base size' if self.base_size_tokens else 'Small'}, {self.model}"


_DEFAULT: Mapping[str, Sequence[str]] = {"The default": []}
RACES = {
    "speed": Race("en-ja", KYOTO[1], 2000, _DEFAULT, (1, 30, 450), (2000,)),
    "speed-dialogue": Race("ja-en", BSD[1], 0, {}, (), (2120,)),
    "speed-base": Race("en-ja", KYOTO[1], 300, _DEFAULT, (1, 30, 150, 450), (150, 1000), 30),
    "speed-resolver": Race(
        "ja-en", BSD[1], 1000, {**_DEFAULT, "`--resolver`": ["--resolver"]}, base_size_tokens=16
    ),
}


def timed(work: Callable[[], _T]) -> tuple[float, _T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def spread(pairs: Sequence[Pair], count: int) -> list[Pair]:
    """From all over the corpus."""
    return [pairs[(2 * i + 1) * len(pairs) // (2 * count)] for i in range(count)]


def binarise(pairs: Sequence[Pair], like: Path, direction: str, folder: Path) -> Path:
    """A data folder with the vocabulary of `like`, and `pairs` as its `train` and `test`."""
    corpus, (source, target) = folder.with_suffix(".jsonl"), direction.split("-")
    if not folder.exists():
        write_corpus(corpus, pairs, [source, target])
        command: list[str | Path] = ["zp-dc", "prepare", "-s", source, "-t", target]
        command += ["--train", corpus, "--test", corpus, "--out", folder]
        command += ["--sentencepiece-model", like / "sentencepiece.bpe.model"]
        command += ["--srcdict", like / f"dict.{source}.txt"]
        command += ["--tgtdict", like / f"dict.{target}.txt"]
        run_command(command, folder.parent / "commands.log")
    return folder


class Stopwatch:
    def __init__(self, race: Race, data: Path, path: Path, corpora: Path, work: Path) -> None:
        self._race, self._data, self._path, self._work = race, data, path, work
        self._source, self._target = race.model.split("-")
        self._pairs = list(read_corpus(corpora / race.corpus, self._source, self._target))
        work.mkdir(parents=True, exist_ok=True)
        if race.base_size_tokens:
            self._path = work / "checkpoint_last.pt"
            if not self._path.exists():
                self._run("fairseq-train", self._folder(20), *PLUGIN, *_BASE, "--save-dir", work)

    def timings(self, resolver: Path | None) -> Iterator[Timing]:
        if self._race.commands:
            yield from self._beside_fairseq(resolver)
        if self._race.int8_sizes:
            yield from self._beside_ctranslate2()

    def _beside_fairseq(self, resolver: Path | None) -> Iterator[Timing]:
        race, data = self._race, self._folder(self._race.lines)
        model: list[str | Path] = ["--path", self._path]
        if race.base_size_tokens:
            model += ["--max-len-b", str(race.base_size_tokens)]

        def stock(folder: Path, size: str) -> tuple[float, str]:
            flags = ["--remove-bpe", "sentencepiece", "--max-tokens", size]
            return timed(lambda: self._run("fairseq-generate", folder, *PLUGIN, *model, *flags))

        source, reference = (str(data / f"text/test.{x}") for x in (self._source, self._target))

        def ours(flags: Sequence[str]) -> tuple[float, list[str]]:
            command = ["zp-dc", "translate", data, source, "--whole-lines", *model, *flags]
            command += [str(resolver)] if "--resolver" in flags else []
            return timed(lambda: self._run(*command).split("\n")[:-1])

        (_, own_flags), *others = race.commands.items()
        plain, pairs = ours(own_flags), spread(self._pairs, race.lines)
        for work, flags in others:
            yield self._timing(work, "The default", pairs, ours(flags), plain)
        if not others:
            sample = self._folder(race.lines // 10)
            seconds, log = stock(data, min(_BATCH_SIZES, key=lambda x: stock(sample, x)[0]))
            write_text(self._work / "stock.log", log)
            theirs = read_aligned(source, reference, [str(self._work / "stock.log")], "utf-8")[2]
            yield self._timing("The default", "`fairseq-generate`", pairs, plain, (seconds, theirs))

    def _beside_ctranslate2(self) -> Iterator[Timing]:
        race = self._race
        ours, theirs = self._load("lean", "float"), self._load("ctranslate2", "float")
        ours_int8, theirs_int8 = self._load("lean", "int8"), self._load("ctranslate2", "int8")
        for size in sorted({*race.float_sizes, *race.int8_sizes}):
            pairs = spread(self._pairs, size)
            lines = [pair.source for pair in pairs]
            in_float = _best(theirs, lines)
            if size in race.float_sizes:
                yield self._timing("Float", "CTranslate2", pairs, _best(ours, lines), in_float)
            if size in race.int8_sizes:
                in_int8 = _best(ours_int8, lines)
                yield self._timing("int8", "CTranslate2", pairs, in_int8, in_float)
                peer = _best(theirs_int8, lines)
                yield self._timing("int8", "CTranslate2 in int8", pairs, in_int8, peer)
        if race.float_sizes:
            pairs = spread(self._pairs, _THREADS)
            lines = [pair.source for pair in pairs]
            with ThreadPoolExecutor(_THREADS) as pool:
                apart = _best(
                    lambda all_: [y for (y,) in pool.map(ours, [[x] for x in all_])], lines
                )
            yield self._timing(
                "A thread for each line", "One call", pairs, apart, _best(ours, lines)
            )

    def _load(self, engine: str, precision: str) -> Callable[[Sequence[str]], list[str]]:
        translator = zp_dc_fairseq.load(
            self._data,
            path=self._path,
            engine=engine,
            precision=precision,
            whole_lines=True,
            max_len_b=self._race.base_size_tokens,
            cache_dir=self._work / "cache",
        )
        translator.translate([pair.source for pair in self._pairs[:4]])
        return translator.translate

    def _timing(
        self,
        work: str,
        peer: str,
        pairs: Sequence[Pair],
        ours: tuple[float, list[str]],
        theirs: tuple[float, list[str]],
    ) -> Timing:
        same, change = sum(map(str.__eq__, ours[1], theirs[1])) / len(pairs), None
        if not self._race.base_size_tokens and len(pairs) >= 1000:
            scorer = Scorer([pair.source for pair in pairs], [pair.target for pair in pairs])
            change = scorer.score("bleu", ours[1]).value - scorer.score("bleu", theirs[1]).value
        return Timing(self._race.title, work, peer, len(pairs), ours[0], theirs[0], same, change)

    def _folder(self, lines: int) -> Path:
        pairs = spread(self._pairs, lines)
        return binarise(pairs, self._data, self._race.model, self._work / f"lines-{lines}")

    def _run(self, *command: str | Path) -> str:
        return run_command(command, self._work / "commands.log")


def _best(
    translate: Callable[[Sequence[str]], list[str]], lines: Sequence[str]
) -> tuple[float, list[str]]:
    """Of three runs if they are short."""
    runs = [timed(lambda: translate(lines))]
    while len(runs) < 3 and runs[0][0] < 3:
        runs.append(timed(lambda: translate(lines)))
    return min(runs)
