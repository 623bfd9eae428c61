"""Translation speed beside stock fairseq's: whole commands, as ratios within one run.

Keep the machine idle. Stock fairseq gets the batch size at which it is fastest.
"""

from __future__ import annotations

import argparse
import functools
import json
import os
import shutil
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Iterable, Iterator, Sequence

from by_length import spread
from sacrebleu.metrics import BLEU
from small_model import MODEL, RESULTS, print_markdown, run, save_result, train

from zp_dc_fairseq.evaluation.outputs import read_aligned
from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.text.corpus import Pair, read_corpus
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.workflows.commands import run_command
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set, write_set

Command = Sequence["str | Path"]

# Without the plugin, fairseq cannot load a checkpoint on this torch, and loses its last batch.
GENERATE = ["fairseq-generate", "--user-dir", PACKAGE_FOLDER, "--num-workers", "0"]
BATCH_SIZES = ("1000", "3000", "9000")
BASE = (
    "--arch transformer --share-all-embeddings --optimizer sgd --lr 1e-9 --max-tokens 500".split()
)
# Random weights never end a sentence, so every output has this many tokens.
FIXED_LENGTH = ["--max-len-b", "30"]
PARTS = ("translation", "drafts", "contrastive", "base", "resolver")


@dataclass(frozen=True)
class Row:
    work: str
    count: int
    seconds: float
    stock_seconds: float
    same: float | None = None
    """The share of lines that equal stock fairseq's."""
    bleu_change: float | None = None


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.corpora, self.models, self.resolver = (
            args.data_dir,
            args.models.resolve(),
            args.resolver,
        )
        self.work, self.cache = args.work.resolve(), args.work.resolve() / "cache"
        self.spacy = ["--parser", "spacy", "--parser-model", args.spacy_model]
        self.model1 = self.models / "en-ja/model.pt"
        self.work.mkdir(parents=True, exist_ok=True)
        os.environ["ZP_DC_CACHE"] = str(self.cache)

    def translation(self) -> Iterator[Row]:
        """All of Kyoto test, a line a unit as in fairseq."""
        data = self.binarise("test", "en", test=self.kyoto("test"))
        model2, stock = self.model2(), self.stock_translation(data, "en", self.model1)
        for work, flags in (
            ("`translate`", []),
            ("`--precision int8`", ["--precision", "int8"]),
            ("`--engine ctranslate2`", ["--engine", "ctranslate2"]),
            ("`--merge guided`", ["--merge", "guided"]),
            ("spaCy, model 1 and model 2", ["--path", model2, *self.spacy]),
        ):
            yield self.translated(work, data, "en", stock, "--path", self.model1, *flags)

    def base(self) -> Iterator[Row]:
        data = self.binarise("base-test", "en", test=spread(self.kyoto("test"), 1000))
        model = self.base_model("en")
        stock = self.stock_translation(data, "en", model, *FIXED_LENGTH)
        for work, flags in (
            ("Base size: `translate`", []),
            ("Base size: `--precision int8`", ["--precision", "int8"]),
        ):
            row = self.translated(work, data, "en", stock, "--path", model, *FIXED_LENGTH, *flags)
            yield Row(row.work, row.count, row.seconds, row.stock_seconds, row.same)

    def resolver_part(self) -> Iterator[Row]:
        if self.resolver:
            pairs = list(read_corpus(self.corpora / "bsd/test.json", "ja", "en"))[:1000]
            data, model = self.binarise("talk", "ja", test=pairs), self.base_model("ja")
            length = ["--max-len-b", "16"]
            stock = self.stock_translation(data, "ja", model, *length)
            flags = ["--path", model, *length, "--resolver", self.resolver]
            row = self.translated("Base size: `--resolver`", data, "ja", stock, *flags)
            yield Row(row.work, row.count, row.seconds, row.stock_seconds)

    def drafts(self) -> Iterator[Row]:
        """Stock is handed the segments; ours cuts them too, with the rules parser."""
        data = self.binarise("to-draft", "en", train=spread(self.kyoto("train"), 4000))
        cut = run(self.work, "zp-dc", "segment", "--parser", "rules", data / "text/train.en")
        pairs = [Pair(x, "の") for line in cut.split("\n")[:-1] for x in line.split(" ||| ")]
        segments = self.binarise("segments", "en", test=pairs)
        search = "--beam 4 --nbest 4 --max-len-a 3 --max-len-b 10".split()
        stock_seconds, _ = self.stock(segments, "--path", self.model1, *search)
        for work, precision in (("4-best drafts", "float"), ("4-best drafts in int8", "int8")):
            shutil.rmtree(self.cache, ignore_errors=True)
            flags = ["--subsets", "train", "--parser", "rules", "--precision", precision]
            seconds, _ = self.timed("zp-dc", "draft", data, "--model1", self.model1, *flags)
            yield Row(work, 4000, seconds, stock_seconds)

    def contrastive(self) -> Iterator[Row]:
        test_set = self.work / "set.jsonl"
        if not test_set.exists():
            tanaka = self.corpora / "tanaka/all.tsv.gz"
            run(self.work, "zp-dc", "contrastive-set", tanaka, "--out", test_set)
            write_set(test_set, read_set(test_set)[:10_000])
        items = read_set(test_set)
        pairs = [Pair(item.source, text) for item in items for text in item.candidates]
        data, model = self.binarise("candidates", "ja", test=pairs), self.models / "ja-en/model.pt"
        stock_seconds, _ = self.stock(data, "--path", model, "--score-reference")
        ours = ["contrastive_zp", data, "--path", model, "--test-set", test_set, "--no-control"]
        yield Row("`contrastive_zp`", len(items), self.timed(*ours)[0], stock_seconds)

    # Measuring

    def timed(self, *command: str | Path) -> tuple[float, str]:
        """The whole process, on all cores."""
        start, cores = time.perf_counter(), str(os.cpu_count())
        output = run_command(command, self.work / "commands.log", OMP_NUM_THREADS=cores)
        return time.perf_counter() - start, output

    def stock(self, data: Path, *flags: str | Path) -> tuple[float, str]:
        """`fairseq-generate`, at the batch size that is fastest on a tenth of the data."""
        source, target = next(data.glob("test.*.idx")).name.split(".")[1].split("-")
        pairs = list(read_corpus(data / "text/test", source, target))
        tenth = self.binarise(f"{data.name}-tenth", source, test=spread(pairs, len(pairs) // 10))
        best = min(
            BATCH_SIZES, key=lambda n: self.timed(*GENERATE, tenth, *flags, "--max-tokens", n)[0]
        )
        return self.timed(*GENERATE, data, *flags, "--max-tokens", best)

    def stock_translation(
        self, data: Path, source: str, model: Path, *flags: str
    ) -> tuple[float, list[str]]:
        seconds, log = self.stock(data, "--path", model, "--remove-bpe", "sentencepiece", *flags)
        (self.work / "stock.log").write_text(log, encoding="utf-8")
        texts = [str(data / f"text/test.{lang}") for lang in (source, _other(source))]
        return seconds, read_aligned(*texts, [str(self.work / "stock.log")], "utf-8")[2]

    def translated(
        self, work: str, data: Path, source: str, stock: tuple[float, list[str]], *flags: str | Path
    ) -> Row:
        text = data / f"text/test.{source}"
        seconds, output = self.timed("zp-dc", "translate", data, text, "--whole-lines", *flags)
        lines, (stock_seconds, stock_lines) = output.split("\n")[:-1], stock
        references = list(read_lines(data / f"text/test.{_other(source)}"))
        bleu = BLEU(tokenize="ja-mecab" if source == "en" else "13a", references=[references])
        change = bleu.corpus_score(lines, None).score - bleu.corpus_score(stock_lines, None).score
        same = sum(map(str.__eq__, lines, stock_lines)) / len(lines)
        return Row(work, len(lines), seconds, stock_seconds, same, change)

    # Models and data, made once

    @functools.lru_cache(maxsize=None)  # noqa: B019
    def kyoto(self, split: str) -> list[Pair]:
        return list(read_corpus(self.corpora / f"kyoto_wiki/{split}.tsv.gz", "en", "ja"))

    def binarise(self, name: str, source: str, **splits: Iterable[Pair]) -> Path:
        """With the vocabulary of the model for this source language."""
        folder, target = self.work / name, _other(source)
        if not folder.exists():
            like = self.models / f"{source}-{target}"
            flags: list[str | Path] = ["--sentencepiece-model", like / "sentencepiece.bpe.model"]
            for split, pairs in splits.items():
                for lang, side in zip((source, target), zip(*(pair[:2] for pair in pairs))):
                    text = "".join(f"{line}\n" for line in side)
                    (self.work / f"{name}.{split}.{lang}").write_text(text, encoding="utf-8")
                flags += [f"--{split}", self.work / f"{name}.{split}"]
            flags += ["--srcdict", like / "dict.en.txt", "--out", folder]
            run(self.work, "zp-dc", "prepare", "-s", source, "-t", target, *flags)
        return folder

    def model2(self) -> Path:
        """A few updates from model 1: it writes about as much as a trained one."""
        data = self.binarise("few", "en", train=spread(self.kyoto("train"), 2000))
        task = ["--task", "clause_reorder", "--dc-model1", self.model1, "--dc-parser", "rules"]
        flags = "--dc-nbest 1 --lr 0.0003 --warmup-updates 10 --dropout 0 --disable-validation"
        return train(data, self.work / "model2", 60, [*task, *flags.split()], MODEL)

    def base_model(self, source: str) -> Path:
        """Transformer base, with random weights."""
        pairs = self.kyoto("dev")[:20]
        pairs = pairs if source == "en" else [Pair(pair.target, pair.source) for pair in pairs]
        data = self.binarise(f"twenty-{source}", source, train=pairs)
        flags = "--disable-validation --no-epoch-checkpoints --no-save-optimizer-state".split()
        return train(data, self.work / f"base-{source}", 1, flags, BASE)


def _other(language: str) -> str:
    return {"en": "ja", "ja": "en"}[language]


def print_table(rows: Iterable[Row]) -> None:
    table = [["Work", "Lines", "Seconds", "Stock's", "Ratio", "Same lines", "BLEU change"]]
    for row in rows:
        times = [f"{row.seconds:.1f}", f"{row.stock_seconds:.1f}"]
        ratio = f"{row.stock_seconds / row.seconds:.1f}x"
        same = "" if row.same is None else f"{row.same:.1%}"
        change = "" if row.bleu_change is None else f"{row.bleu_change:+.2f}"
        table.append([row.work, f"{row.count:,}", *times, ratio, same, change])
    print_markdown(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, required=True, help="has kyoto_wiki, tanaka and bsd"
    )
    parser.add_argument(
        "--models",
        type=Path,
        required=True,
        help="has en-ja and ja-en, each a data folder with model.pt",
    )
    parser.add_argument("--work", type=Path, default=Path("runs/speed"))
    parser.add_argument("--spacy-model", default="en_core_web_sm")
    parser.add_argument("--resolver", type=Path, help="a folder that zp-dc train-resolver wrote")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    bench, saved = Bench(args), RESULTS / "speed.json"
    results = json.loads(saved.read_bytes()) if saved.exists() else {}
    for part in args.only:
        rows = list(getattr(bench, "resolver_part" if part == "resolver" else part)())
        if rows:
            results[part] = list(map(asdict, rows))
            save_result("speed", results)
    print_table(Row(**row) for part in PARTS for row in results.get(part, []))


if __name__ == "__main__":
    main()
