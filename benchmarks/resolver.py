"""The resolver on dialogue like its own, and on three sets that are unlike it."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator, Sequence

import zp_dc_fairseq
from benchmarks.corpora import BSD, BSD_TRAIN, KYOTO, TANAKA, write_corpus
from benchmarks.figures import Change
from zp_dc_fairseq.evaluation.significance import Bootstrap
from zp_dc_fairseq.evaluation.verdict import Scorer, judge
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.text.corpus import Pair, read_corpus
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.workflows.commands import run_command

_SEEDS = (1, 2, 3)
_MEASURES = ("pronoun_f1", "bleu")


def resolver_changes(data: Path, path: Path, corpora: Path, work: Path) -> Iterator[Change]:
    tanaka = list(read_corpus(corpora / TANAKA, "ja", "en"))
    sets = {
        "BSD": list(read_corpus(corpora / BSD[1], "ja", "en")),
        "Tanaka, every 50th": tanaka[::50],
        "Tanaka, another sample": tanaka[10::100],
        "Kyoto, every 6th": list(read_corpus(corpora / KYOTO[1], "ja", "en"))[::6],
    }
    # The two test samples, and the dev sample between them
    held_out = {pair.source for pair in (*tanaka[::25], *tanaka[10::100])}
    general = [pair for pair in tanaka if pair.source not in held_out]
    recipes = _train(general, corpora, work)

    def output(name: str, resolver: Path | None) -> list[str]:
        file = work / f"{resolver.name if resolver else 'plain'}, {name}.txt"
        if not file.exists():
            translator = zp_dc_fairseq.load(data, path=path, resolver=resolver, lenpen=1.5)
            lines = translator.translate([pair.source for pair in sets[name]])
            write_text(file, "".join(f"{line}\n" for line in lines))
        return list(read_lines(file))

    for title, resolvers in recipes.items():
        for name, pairs in sets.items():
            outputs = [output(name, resolver) for resolver in resolvers]
            yield from _changes(title, name, pairs, output(name, None), outputs)


def _train(general: Sequence[Pair], corpora: Path, work: Path) -> dict[str, list[Path]]:
    """The resolvers of each recipe."""

    def train(name: str, *arguments: str | Path) -> Path:
        if not (work / name).exists():
            rest: list[str | Path] = ["--valid", corpora / BSD[0], "--out", work / name]
            run_command(["zp-dc", "train-resolver", *arguments, *rest], work / "commands.log")
        return work / name

    write_corpus(work / "general.jsonl", general, ["ja", "en"])
    first = train("general", work / "general.jsonl", "--epochs=1")
    dialogue = [corpora / name for name in BSD_TRAIN]
    return {
        "Resolver": [
            train(f"both-{seed}", *dialogue, "--epochs=1", f"--encoder={first}", f"--seed={seed}")
            for seed in _SEEDS
        ],
        "Without Tanaka, one seed": [train("dialogue", *dialogue)],
    }


def _changes(
    title: str, name: str, pairs: Sequence[Pair], plain: list[str], outputs: list[list[str]]
) -> Iterator[Change]:
    scorer = Scorer([pair.source for pair in pairs], [pair.target for pair in pairs])
    before = {measure: scorer.score(measure, plain) for measure in _MEASURES}
    changes = {
        measure: Bootstrap.over_seeds([scorer.score(measure, x) for x in outputs]).minus(control)
        for measure, control in before.items()
    }
    changed = sum(sum(map(str.__ne__, plain, x)) for x in outputs) / len(outputs) / len(plain)
    verdict = judge(changes, len(pairs)).value
    for measure, change in changes.items():
        score, value, low, high = (round(x, 3) for x in (before[measure].value, *change[:3]))
        yield Change(
            *(name, title, "the checkpoint", verdict, measure, "all", len(pairs)),
            *(score, value, low, high, f"{changed:.0%}"),
        )
