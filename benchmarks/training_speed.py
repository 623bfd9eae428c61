"""What the tasks cost in training, beside stock fairseq, within one run. Keep the machine idle."""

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
from pathlib import Path
from typing import Any, Callable, Iterator

from small_model import (
    FROM_SCRATCH,
    MODEL,
    RESULTS,
    print_markdown,
    save_result,
    train,
)
from zp_base import BSD_TRAINING, prepare, same_vocabulary

from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.workflows.commands import run_command

PLUGIN = ["--user-dir", PACKAGE_FOLDER]
ZP = [*PLUGIN, "--task", "zp_augmented_translation"]
CORES = str(os.cpu_count())
Row = dict


def script(name: str, *arguments: Any) -> str:
    command = [sys.executable, Path(__file__).with_name(name), *arguments]
    environment = {**os.environ, "OMP_NUM_THREADS": CORES}
    done = subprocess.run([*map(str, command)], capture_output=True, env=environment)
    if done.returncode:
        raise RuntimeError(done.stderr.decode()[-2000:])
    return done.stdout.decode()


class Bench:
    def __init__(self, corpora: Path, work: Path, repeats: int) -> None:
        self.corpora, self.work, self.repeats, self.cache = corpora, work, repeats, work / "cache"
        os.environ["ZP_DC_CACHE"] = str(self.cache)
        self.mixed = work / "mixed"
        training = [corpora / name for name in ("tanaka/all.tsv.gz", *BSD_TRAINING)]
        prepare(
            self.mixed,
            "--train",
            *training,
            "--valid",
            corpora / "bsd/dev.json",
            "--vocab-size",
            "5000",
        )

    def repeated(self, count: int) -> Path:
        """Tanaka again and again, each sentence made distinct by a number."""
        pairs = list(read_corpus(self.corpora / "tanaka/all.tsv.gz", "ja", "en"))
        cycle = ((n // len(pairs), pairs[n % len(pairs)]) for n in range(count))
        varied = ((f"{pair.source}{lap}", f"{pair.target[:-1]} {lap}.") for lap, pair in cycle)
        folder, table = self.work / f"repeated-{count}", self.work / "repeated.tsv"
        if not folder.exists():
            table.write_text("".join(f"{ja}\t{en}\n" for ja, en in varied), encoding="utf-8")
            prepare(folder, "--train", table, "--workers", "2", *same_vocabulary(self.mixed))
        return folder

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
            command = ["fairseq-train", self.mixed, *MODEL, *FROM_SCRATCH, *flags, *task]
            run_command(command, log, OMP_NUM_THREADS=CORES)
            return statistics.mean(map(float, re.findall(r"wps=([\d.]+)", log.read_text())[1:]))

        found = self.paired(lambda: speed(*ZP), lambda: speed(*PLUGIN))
        yield {"work": "Training with dropping", "unit": "tokens/s", **found}

    def loader(self) -> Iterator[Row]:
        def speed(*task: Any) -> float:
            return self.probe(800, self.mixed, *task)["tokens_per_second"]

        found = self.paired(lambda: speed(*ZP), lambda: speed(*PLUGIN))
        yield {"work": "Its loader, one worker", "unit": "tokens/s", **found}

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


PARTS = ("training", "loader", "scale")


def print_tables(results: dict[str, list[Row]]) -> None:
    rows = [["Work", "Ours", "Stock", "Ratio"]]
    for row in (row for part in PARTS[:-1] for row in results.get(part, [])):
        spread = " [{:.2f}, {:.2f}]".format(*row["range"]) if "range" in row else ""
        speeds = [f"{row['ours']:,.0f} {row['unit']}", f"{row['stock']:,.0f}"]
        rows.append([row["work"], *speeds, f"{row['ratio']:.2f}x{spread}"])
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
    parser.add_argument("--work", type=Path, default=Path("runs/training-speed"))
    parser.add_argument("--repeats", type=int, default=3, help="of the first two rows")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    logging.disable(logging.INFO)  # importing fairseq-fixed turns debug logging on
    bench = Bench(args.data_dir, args.work.resolve(), args.repeats)
    saved = RESULTS / "training_speed.json"
    results = json.loads("".join(read_lines(saved))) if saved.exists() else {}
    for part in args.only:
        results[part] = []
        for row in getattr(bench, part)():
            results[part].append(row)
            save_result("training_speed", results)
    print_tables(results)


if __name__ == "__main__":
    main()
