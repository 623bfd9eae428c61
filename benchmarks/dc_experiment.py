"""One corpus's data-bins and model 1, which all systems of the long-sentence benchmark share."""

from __future__ import annotations

import functools
import itertools
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Sequence

from dc_corpora import Pair, Splits, hold_out, read_pairs, ready_splits, with_clauses, write_tables
from dc_sizes import Size
from small_model import decaying, kept, run, train, turn

from zp_dc_fairseq.clauses.parsers import build_parser
from zp_dc_fairseq.clauses.parsers.base import Parser
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.cache import digest_files
from zp_dc_fairseq.text.corpus import read_corpus

TANAKA_TEST, TANAKA_DEV = 3000, 1500
_KERNELS = str(Path(__file__).resolve().with_name("cpu_kernels"))


def spread(pairs: Sequence[Pair], count: int | None) -> list[Pair]:
    """At most `count`, evenly from all: a corpus may be in the order of its articles."""
    count = min(count or len(pairs), len(pairs))
    return [pairs[i * len(pairs) // count] for i in range(count)]


@dataclass
class Experiment:
    corpus: Path
    work: Path
    size: Size
    parser_name: str
    parser_model: str | None

    @property
    def data(self) -> Path:
        return self.work / "data"

    @property
    def model1(self) -> Path:
        return self.work / "model1/checkpoint_last.pt"

    @property
    def earlier_model1(self) -> Path:
        """Its last checkpoint within two fifths of its updates."""
        updates = self.size.model1[0] * 2 // 5 // self._interval * self._interval
        return next(self.model1.parent.glob(f"checkpoint_*_{updates}.pt"))

    @property
    def _interval(self) -> int:
        return min(1000, self.size.model1[0] // 5)

    @property
    def drafting(self) -> list[str]:
        """The same parser and engine for every system, the paper's preset too."""
        flags = {
            "parser": self.parser_name,
            "parser-model": self.parser_model,
            "engine": "ctranslate2",
            "precision": self.size.precision,
            "cache-dir": self.work / "cache",
        }
        return [f"--dc-{name}={value}" for name, value in flags.items() if value]

    def pairs(self, split: str, data: str = "data") -> list[Pair]:
        found = read_corpus(self.work / data / "text" / split, "en", "ja")
        return [(pair.source, pair.target) for pair in found]

    def set_up(self) -> None:
        """Leaves model 1 and three data-bins: `data` for it, `second` and `screening`."""
        if not self.corpus.is_dir():
            raise UserError(f"{self.corpus} is missing. --data-dir must hold that folder.")
        with turn(self.data):
            self._check_settings()
            if not self.data.exists():
                self._prepare("data", self._splits(), "--vocab-size", str(self.size.vocabulary))
            if not (self.work / "screening").exists():
                self._prepare_later_stages()
            self._train_model1()

    def train(self, data: str, name: str, updates: int, rate: float, *flags: str | Path) -> Path:
        schedule = [*decaying(rate, updates), "--update-freq", str(self.size.batches)]
        folder, own = self.work / name, [*schedule, "--disable-validation", *flags]
        path = os.pathsep.join(filter(None, [_KERNELS, os.environ.get("PYTHONPATH")]))
        with turn(folder):
            return train(self.work / data, folder, updates, own, self.size.model, PYTHONPATH=path)

    def _check_settings(self) -> None:
        """Finished steps are known by their names alone, so a folder holds one experiment."""
        own = {**asdict(self.size), "parser": self._parser.identity()}
        own["corpus"] = digest_files(sorted(self.corpus.glob("*.tsv.gz")))
        earlier = kept(self.work / "settings.json", lambda: own)
        for name, value in json.loads(json.dumps(own)).items():
            if earlier.get(name) != value:
                raise UserError(f"{self.work} was begun with another {name}. Give a new --work.")

    @functools.cached_property
    def _parser(self) -> Parser:
        return build_parser(self.parser_name, self.parser_model)

    def _splits(self) -> Splits:
        if self.corpus.name == "tanaka":
            pairs = read_pairs(self.corpus / "all.tsv.gz")
            splits = hold_out(pairs, with_clauses(pairs, self._parser), TANAKA_TEST, TANAKA_DEV)
        else:
            splits = ready_splits(self.corpus)
        return {**splits, "train": splits["train"][:: self.size.every]}

    def _prepare_later_stages(self) -> None:
        pairs = self.pairs("train")
        if self.corpus.name == "tanaka":  # most of it has one clause, and nothing to reorder
            pairs = list(itertools.islice(with_clauses(pairs, self._parser), self.size.pairs))
        second = spread(pairs, self.size.pairs)
        screening = spread(second, len(second) * self.size.screening // self.size.updates)
        like = ["--sentencepiece-model", self.data / "sentencepiece.bpe.model"]
        for name, own in (("second", second), ("screening", screening)):
            if not (self.work / name).exists():
                self._prepare(name, {"train": own}, *like, "--srcdict", self.data / "dict.en.txt")

    def _prepare(self, name: str, splits: Splits, *flags: str | Path) -> None:
        own = [*write_tables(splits, self.work / "tables" / name), "--out", self.work / name]
        run(self.work, "zp-dc", "prepare", "-s", "en", "-t", "ja", *own, *flags)

    def _train_model1(self) -> None:
        flags = ["--save-interval-updates", str(self._interval), "--keep-interval-updates", "-1"]
        self.train("data", "model1", *self.size.model1, *flags)
