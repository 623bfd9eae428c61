"""The plugin's speed beside stock fairseq's, as ratios within one run. Keep the machine idle.

The first run trains three small models, which takes about 90 minutes on one core; it resumes.
"""

from __future__ import annotations

import argparse
import json
import logging
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable, Iterator

from sacrebleu.metrics import BLEU
from small_model import (
    FINE_TUNING,
    FROM_SCRATCH,
    MODEL,
    RESULTS,
    print_markdown,
    run,
    save_result,
    train,
)
from zp_base import base_model

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.evaluation.outputs import read_aligned
from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.host.vocabulary import Vocabulary, load_dictionary
from zp_dc_fairseq.storage.table import Table
from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.text.subwords import load_sentencepiece
from zp_dc_fairseq.workflows.commands import run_command
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set

PLUGIN = ["--user-dir", PACKAGE_FOLDER]
ZP = [*PLUGIN, "--task", "zp_augmented_translation"]
CORES = str(os.cpu_count())
STAGES = ("imports", "parsing", "model 1", "model 2", "loading and the rest")
Row = dict


def script(name: str, *arguments: Any) -> str:
    command = [sys.executable, Path(__file__).with_name(name), *arguments]
    environment = {**os.environ, "OMP_NUM_THREADS": CORES}
    done = subprocess.run([*map(str, command)], capture_output=True, env=environment)
    if done.returncode:
        raise RuntimeError(done.stderr.decode()[-2000:])
    return done.stdout.decode()


def bleu(lines: list[str], data: Path, split: str) -> float:
    references = list(read_lines(data / f"text/{split}.ja"))
    return BLEU(tokenize="ja-mecab").corpus_score(lines, [references]).score


class Bench:
    def __init__(self, corpora: Path, work: Path, spacy_model: str, repeats: int) -> None:
        self.corpora, self.zp, self.dc, self.work = (
            corpora,
            work / "zp",
            work / "dc",
            work / "speed",
        )
        self.spacy = ["--parser", "spacy", "--parser-model", spacy_model]
        self.repeats, self.cache = repeats, self.work / "cache"
        self.work.mkdir(parents=True, exist_ok=True)
        os.environ["ZP_DC_CACHE"] = str(self.cache)

    # Models and data, made once

    def set_up(self) -> None:
        self.base = base_model(self.corpora, self.zp)
        kyoto = [self.corpora / f"kyoto_wiki/{name}.tsv.gz" for name in ("train", "dev", "test")]
        if not (self.dc / "data").exists():
            splits = ["--train", kyoto[0], "--valid", kyoto[1], "--test", kyoto[2]]
            own = ["--vocab-size", "8000", "--out", self.dc / "data"]
            run(self.dc, "zp-dc", "prepare", "-s", "en", "-t", "ja", *splits, *own)
        self.model1 = train(self.dc / "data", self.dc / "model1", 4000, FROM_SCRATCH)
        training, dev, test = ([p[:2] for p in read_corpus(path, "en", "ja")] for path in kyoto)
        self.kyoto_train, self.kyoto_test = training, test
        self.part = self.binarise(
            "part", "en", train=training[::15], valid=dev[::15], test=test[::6]
        )
        task = ["--task", "clause_reorder", "--dc-model1", self.model1, "--dc-nbest", "2"]
        task += ["--dc-engine", "ctranslate2", *(x.replace("--", "--dc-") for x in self.spacy)]
        self.model2 = train(self.part, self.dc / "model2", 500, [*FINE_TUNING, *task])

    def binarise(self, name: str, source: str, **splits: Any) -> Path:
        """With the vocabulary of the model for this source language."""
        folder, target = self.work / name, {"en": "ja", "ja": "en"}[source]
        if not folder.exists():
            like = self.dc / "data" if source == "en" else self.zp / "mixed"
            flags: list[Any] = ["--sentencepiece-model", like / "sentencepiece.bpe.model"]
            for split, pairs in splits.items():
                text = "".join(f"{first}\t{second}\n" for first, second in pairs)
                table = self.work / f"{name}.{split}.tsv"
                table.write_text(f"{source}\t{target}\n{text}", encoding="utf-8")
                flags += [f"--{split}", table]
            flags += ["--srcdict", like / "dict.en.txt", "--workers", "2", "--out", folder]
            run(self.work, "zp-dc", "prepare", "-s", source, "-t", target, *flags)
        return folder

    def repeated(self, count: int) -> Path:
        """Tanaka again and again, each sentence made distinct by a number."""
        pairs = list(read_corpus(self.corpora / "tanaka/all.tsv.gz", "ja", "en"))
        cycle = ((n // len(pairs), pairs[n % len(pairs)]) for n in range(count))
        varied = ((f"{pair.source}{lap}", f"{pair.target[:-1]} {lap}.") for lap, pair in cycle)
        return self.binarise(f"repeated-{count}", "ja", train=varied)

    # Measuring

    def timed(self, *command: Any) -> tuple[float, str]:
        """The whole process, on all cores."""
        start = time.perf_counter()
        output = run_command(command, self.work / "commands.log", OMP_NUM_THREADS=CORES)
        return time.perf_counter() - start, output

    def profiled(self, *arguments: Any) -> tuple[dict[str, float], str]:
        """The same for `zp-dc`, with no drafts cached, as seconds in each stage."""
        for table in self.cache.glob("drafts-*.rows"):
            table.unlink()
        start = time.perf_counter()
        output = script("speed_profile.py", self.work / "profile", *arguments)
        total, stages = (
            time.perf_counter() - start,
            json.loads((self.work / "profile").read_bytes()),
        )
        return {**stages, STAGES[-1]: total - sum(stages.values())}, output

    def probe(self, batches: int, data: Path, *flags: Any) -> dict[str, float]:
        return json.loads(script("speed_probe.py", batches, data, *MODEL, *flags).splitlines()[-1])

    def paired(self, ours: Callable[[], float], stock: Callable[[], float]) -> Row:
        """In turn, so that a drift in the machine's speed falls on both."""
        pairs = [(ours(), stock()) for _ in range(self.repeats)]
        ratios = [first / second for first, second in pairs]
        medians = [statistics.median(side) for side in zip(*pairs)]
        spread = {"ratio": statistics.median(ratios), "range": [min(ratios), max(ratios)]}
        return {"ours": medians[0], "stock": medians[1], **spread}

    def training(self) -> Iterator[Row]:
        def speed(*task: Any) -> float:
            flags = "--max-update 30 --log-interval 10 --disable-validation --no-save".split()
            log = self.work / "training.log"
            log.unlink(missing_ok=True)
            command = ["fairseq-train", self.zp / "mixed", *MODEL, *FROM_SCRATCH, *flags, *task]
            run_command(command, log, OMP_NUM_THREADS=CORES)
            return statistics.mean(map(float, re.findall(r"wps=([\d.]+)", log.read_text())[1:]))

        found = self.paired(lambda: speed(*ZP), lambda: speed(*PLUGIN))
        yield {"work": "Training with dropping", "unit": "tokens/s", "target": "0.98x", **found}

    def loader(self) -> Iterator[Row]:
        def speed(*task: Any) -> float:
            return self.probe(800, self.zp / "mixed", *task)["tokens_per_second"]

        found = self.paired(lambda: speed(*ZP), lambda: speed(*PLUGIN))
        yield {"work": "Its loader, one worker", "unit": "tokens/s", "target": "0.7x", **found}

    def contrastive(self) -> Iterator[Row]:
        # Five candidates an item, and enough items that start-up is not all that is timed
        corpus = read_corpus(self.corpora / "tanaka/all.tsv.gz", "ja", "en")
        table, test_set = self.work / "tanaka.tsv", self.work / "set.jsonl"
        table.write_text("".join(f"{p.source}\t{p.target}\n" for p in corpus), encoding="utf-8")
        run(self.work, "zp-dc", "contrastive-set", table, "--out", test_set)
        items = [item._replace(incorrect=item.incorrect[:4]) for item in read_set(test_set)[:4000]]
        test_set.write_text("".join(json.dumps(item._asdict()) + "\n" for item in items))
        pairs = [(item.source, text) for item in items for text in item.candidates]
        common = [self.binarise("candidates", "ja", test=pairs), "--path", self.base]
        ours = ["contrastive_zp", *common, "--test-set", test_set, "--no-control"]
        stock = ["fairseq-generate", *common, *PLUGIN, "--score-reference", "--max-tokens", "4000"]
        found = self.paired(*(lambda c=c: len(items) / self.timed(*c)[0] for c in (ours, stock)))
        yield {
            "work": f"contrastive_zp, {len(items):,} items",
            "unit": "items/s",
            "target": "2x",
            **found,
        }

    def drafts(self) -> Iterator[Row]:
        pairs = self.kyoto_train[7::37]
        data = self.binarise("to-draft", "en", train=pairs)
        _, output = self.timed("zp-dc", "segment", *self.spacy, data / "text/train.en")
        divided = [line.split(" ||| ") for line in output.splitlines()]
        segments = self.binarise("segments", "en", test=[(x, "-") for own in divided for x in own])
        search = "--beam 4 --nbest 4 --max-len-a 3 --max-len-b 10 --max-tokens 4000".split()
        seconds, output = self.timed(
            "fairseq-generate", segments, *PLUGIN, "--path", self.model1, *search
        )
        found = iter(self.translations(segments, output))
        joined = ["".join(next(found) for _ in own) for own in divided]
        stock = {"stock": len(pairs) / seconds, "stock_bleu": bleu(joined, data, "train")}
        draft = ["draft", data, "--model1", self.model1, "--subsets", "train", *self.spacy]
        # Stock is handed the segments, so ours parses, and converts model 1, before it is timed.
        self.profiled(*draft, *_ENGINES["CTranslate2, int8"], "--nbest", "1", "--draft-beam", "1")
        subwords = load_sentencepiece(data / "sentencepiece.bpe.model")
        display = Vocabulary(load_dictionary(data / "dict.ja.txt"), subwords).display
        for name, flags in _ENGINES.items():
            profile, _ = self.profiled(*draft, *flags)
            (table,) = map(Table, self.cache.glob("drafts-*.rows"))
            best = (Division.from_row(table[i]).drafts[0] for i in range(len(table)))
            ours = len(pairs) / sum(profile.values())
            yield {
                **{"work": f"4-best drafts: {name}", "unit": "sentences/s", "target": "5x"},
                **{"ours": ours, **stock, "ratio": ours / stock["stock"], "profile": profile},
                "bleu": bleu(["".join(map(display, own)) for own in best], data, "train"),
            }

    def translation(self) -> Iterator[Row]:
        data = self.binarise("to-translate", "en", test=self.kyoto_test[::3])
        search = "--beam 4 --max-tokens 4000".split()
        seconds, output = self.timed(
            "fairseq-generate", data, *PLUGIN, "--path", self.model1, *search
        )
        lines = self.translations(data, output)
        stock = {"stock": len(lines) / seconds, "stock_bleu": bleu(lines, data, "test")}
        translate = ["translate", data, *search, "--path"]
        alone = [self.model1, "--merge", "concat", "--split", "none"]
        # Both models are converted once, before they are timed.
        self.profiled(
            *translate, self.model2, *_ENGINES["CTranslate2"], self.part / "text/valid.en"
        )
        for system, flags in (("Parse, model 1, model 2", [self.model2]), ("Model 1 alone", alone)):
            for name in list(_ENGINES)[flags is alone :]:
                arguments = [*translate, *flags, *_ENGINES[name], data / "text/test.en"]
                profile, output = self.profiled(*arguments)
                ours = len(lines) / sum(profile.values())
                yield {
                    **{"work": f"{system}: {name}", "unit": "sentences/s", "ours": ours, **stock},
                    **(
                        {"target": ""} if flags is alone else {"target": "1.5x", "profile": profile}
                    ),
                    "ratio": ours / stock["stock"],
                    "bleu": bleu(output.splitlines(), data, "test"),
                }

    def translations(self, data: Path, log: str) -> list[str]:
        (self.work / "output").write_text(log, encoding="utf-8")
        texts = [str(data / f"text/test.{lang}") for lang in ("en", "ja")]
        return read_aligned(*texts, [str(self.work / "output")], "utf-8")[2]

    def scale(self) -> Iterator[Row]:
        for count in (100_000, 1_000_000):
            data = self.repeated(count)
            shutil.rmtree(self.cache, ignore_errors=True)
            # Model 1 is a throw-away: what is measured is the plugin's own time and memory.
            tiny = (
                "-s en -t ja --encoder-embed-dim 8 --encoder-ffn-embed-dim 8 --disable-validation"
            )
            few = "--encoder-layers 1 --decoder-layers 1 --lr 0.02 --warmup-updates 10"
            model1 = train(self.repeated(100_000), self.work / "tiny", 100, f"{tiny} {few}".split())
            dc = [
                *PLUGIN,
                "--task",
                "clause_reorder",
                "-s",
                "en",
                "-t",
                "ja",
                "--dc-model1",
                model1,
            ]
            dc += "--dc-parser rules --dc-engine ctranslate2 --dc-nbest 1 --dc-beam 1".split()
            stock = self.probe(0, data, *PLUGIN)
            for name, task in (("zp_augmented_translation", ZP), ("clause_reorder", dc)):
                first, later = self.probe(0, data, *task), self.probe(0, data, *task)
                yield {"task": name, "pairs": count, "stock": stock, "first": first, "later": later}


_ENGINES = {
    "fairseq": ["--engine", "fairseq"],
    "CTranslate2": ["--engine", "ctranslate2"],
    "CTranslate2, int8": ["--engine", "ctranslate2", "--precision", "int8"],
}
PARTS = ("training", "loader", "contrastive", "drafts", "translation", "scale")


def print_tables(results: dict[str, list[Row]]) -> None:
    rows = [["Work", "Ours", "Stock", "Ratio", "Target", "BLEU (stock's)"]]
    for row in (row for part in PARTS[:-1] for row in results.get(part, [])):
        spread = " [{:.2f}, {:.2f}]".format(*row["range"]) if "range" in row else ""
        speeds = [f"{row['ours']:,.0f} {row['unit']}", f"{row['stock']:,.0f}"]
        scores = f"{row['bleu']:.1f} ({row['stock_bleu']:.1f})" if "bleu" in row else ""
        rows.append([row["work"], *speeds, f"{row['ratio']:.2f}x{spread}", row["target"], scores])
    print_markdown(rows)
    rows = [["Seconds", *(stage.capitalize() for stage in STAGES)]]
    for row in (row for part in PARTS for row in results.get(part, []) if "profile" in row):
        spent = (row["profile"].get(stage) for stage in STAGES)
        rows.append([row["work"], *(f"{seconds:.1f}" if seconds else "" for seconds in spent)])
    print()
    print_markdown(rows)
    rows = [["Start-up", "Pairs", "Stock", "First", "Later", "Peak MB: stock", "First", "Later"]]
    for row in results.get("scale", []):
        runs = [row[name] for name in ("stock", "first", "later")]
        costs = [f"{one['seconds']:.1f} s" for one in runs]
        costs += [f"{one['peak_bytes'] / 1e6:.0f}" for one in runs]
        rows.append([f"`{row['task']}`", f"{row['pairs']:,}", *costs])
    print()
    print_markdown(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs"))
    parser.add_argument("--spacy-model", default="en_core_web_sm")
    parser.add_argument("--repeats", type=int, default=3, help="of the first three rows")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    logging.disable(logging.INFO)  # importing fairseq-fixed turns debug logging on
    bench = Bench(args.data_dir, args.work.resolve(), args.spacy_model, args.repeats)
    bench.set_up()
    saved = RESULTS / "speed.json"
    results = json.loads("".join(read_lines(saved))) if saved.exists() else {}
    for part in args.only:
        results[part] = []
        for row in getattr(bench, part)():
            results[part].append(row)
            save_result("speed", results)
    print_tables(results)


if __name__ == "__main__":
    main()
