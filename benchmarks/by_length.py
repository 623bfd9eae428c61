"""Systems that translate one set of pairs, and their table by source length."""

from __future__ import annotations

import functools
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Mapping, Sequence

from sacrebleu.metrics import BLEU
from small_model import kept, print_markdown

import zp_dc_fairseq
from zp_dc_fairseq.evaluation.comparison import compare
from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.tables import with_interval
from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.storage.cache import digest, digest_files
from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.text.subwords import SENTENCEPIECE_FILE, load_sentencepiece

STEP, HIGHEST = 0.25, 3.0
_SMALLEST_BUCKET = 30


@dataclass(frozen=True)
class System:
    name: str
    folder: Path
    checkpoint: Path
    settings: Values = field(default_factory=dict)
    merge: type | None = None
    """A control that stands in for the product's merge."""

    def translate(
        self, pairs: Sequence[Pair], work: Path, lenpen: float
    ) -> tuple[list[str], float]:
        """The output and its CPU seconds, made once and kept. A line is a unit, as in fairseq."""
        sources, settings = [pair.source for pair in pairs], {"lenpen": lenpen, **self.settings}

        def run() -> tuple[list[str], float]:
            translator = zp_dc_fairseq.load(
                self.folder, path=self.checkpoint, whole_lines=True, **settings
            )
            pipeline = translator.pipeline
            if self.merge:
                pipeline.merge = self.merge(pipeline.decoder, pipeline.setup.drafter)
            start = time.process_time()
            return translator.translate(sources), time.process_time() - start

        merge = self.merge and self.merge.__name__
        key = digest([digest_files([self.checkpoint]), settings, merge, sources])
        lines, seconds = kept(work / f"{key}.json", run)
        return lines, seconds

    def length_penalty(self, dev: Sequence[Pair], work: Path, japanese: bool) -> float:
        """The best on `dev`, by BLEU."""
        references = [[pair.target for pair in dev]]
        bleu = BLEU(tokenize="ja-mecab" if japanese else "13a", references=references)
        return best_length_penalty(
            lambda lenpen: bleu.corpus_score(self.translate(dev, work, lenpen)[0], None).score
        )


def best_length_penalty(score: Callable[[float], float]) -> float:
    """Climbs from 1, up or else down, for as long as the score rises."""
    best, score = 1.0, functools.lru_cache(maxsize=None)(score)
    for step in (STEP, -STEP):
        while 0 <= best + step <= HIGHEST and score(best + step) > score(best):
            best += step
    return best


def spread(pairs: Sequence[Pair], count: int) -> list[Pair]:
    """At most `count` of them, from across the corpus."""
    count = min(count, len(pairs))
    return [pairs[i * len(pairs) // count] for i in range(count)]


def measure(
    systems: Sequence[tuple[System, float]], pairs: Sequence[Pair], work: Path
) -> JsonObject:
    """`zp-dc evaluate`'s report for the systems at their length penalties, against the first."""
    runs = [system.translate(pairs, work, lenpen) for system, lenpen in systems]
    outputs = [(system.name, lines) for (system, _), (lines, _) in zip(systems, runs)]
    subwords = load_sentencepiece(systems[0][0].folder / SENTENCEPIECE_FILE)
    sources, references = [pair.source for pair in pairs], [pair.target for pair in pairs]
    report = compare(sources, references, outputs, subwords).report.to_json()
    for entry, (system, lenpen), (_, seconds) in zip(report["systems"], systems, runs):
        del entry["pronouns"]
        entry.update(lenpen=system.settings.get("lenpen", lenpen), cpu_seconds=seconds)
    return report


def print_tables(title: str, report: JsonObject) -> None:
    """The first row has its scores, and the others their differences from it."""
    sizes = {name: n for name, n in report["bucket_sizes"].items() if n >= _SMALLEST_BUCKET}
    longest = list(sizes)[-1]
    by_length = [[f"BLEU, {title}", *(f"{name} ({size:,})" for name, size in sizes.items())]]
    others = [[title, "chrF, all", f"chrF, {longest}", "Length, all", f"Length, {longest}"]]
    others[0] += ["Repeating lines", "Penalty", "CPU seconds"]
    for system in report["systems"]:
        buckets = system["buckets"]
        by_length.append([system["name"], *(_cell(buckets[name]["bleu"]) for name in sizes)])
        others.append(
            [
                system["name"],
                *(_cell(buckets[name]["chrf"]) for name in ("all", longest)),
                *(f"{buckets[name]['length_ratio']:.2f}" for name in ("all", longest)),
                f"{system['faults']['repetition']['value']:.0%}",
                system["lenpen"],
                f"{system['cpu_seconds']:.0f}",
            ]
        )
    for rows in (by_length, others):
        print_markdown(rows)
        print()


def _cell(score: Mapping[str, JsonObject]) -> str:
    if "difference" in score:
        return "{value:+.1f} [{low:+.1f}, {high:+.1f}]".format(**score["difference"])
    return with_interval(score["value"], score["low"], score["high"])
