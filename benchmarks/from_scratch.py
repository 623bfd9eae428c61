"""Dropping in small models that `zp-dc reproduce zero-pronoun` trains from scratch."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator, Sequence

from benchmarks import figures, small_models
from benchmarks.corpora import BSD, TANAKA, write_corpus
from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.workflows.commands import run_command
from zp_dc_fairseq.workflows.experiments.reproduce.options import Options
from zp_dc_fairseq.workflows.experiments.reproduce.zero_pronoun import ZeroPronounPaper
from zp_dc_fairseq.zero_pronoun.dropping.outlook import omits_subject

_SEEDS, _UPDATES = 2, 800
_TASK_DEFAULTS = ["--zp-rules", "safe", "--zp-persons", "1,2"]


def curve_points(
    corpora: Path, work: Path, updates: int | None
) -> Iterator[tuple[str, float, ZeroPronounPaper]]:
    """Tanaka with none, a quarter and all of its pairs that omit a subject, and their share."""
    pairs = list(read_corpus(corpora / TANAKA, "ja", "en"))
    omitting = [i for i, pair in enumerate(pairs) if omits_subject(pair.source, pair.target)]
    whole = small_models.prepare("ja-en", corpora, work / "all", [TANAKA])
    flags = [*small_models.training_flags(updates or _UPDATES), *_TASK_DEFAULTS]
    for name, kept in (("none", []), ("quarter", omitting[::4]), ("all", omitting)):
        left_out, corpus = set(omitting) - set(kept), work.resolve() / f"{name}.jsonl"
        if not (work / name).exists():
            write_corpus(
                corpus, [x for i, x in enumerate(pairs) if i not in left_out], ["ja", "en"]
            )
            small_models.prepare("ja-en", corpora, work / name, [str(corpus)], like=whole)
        share = len(kept) / (len(pairs) - len(left_out))
        yield name, share, _paper(work / name, corpora, work / f"{name}-runs", flags)


def dropping_curve(corpora: Path, work: Path, results: Path, updates: int | None) -> None:
    gains: list[figures.Gain] = []
    for name, share, paper in curve_points(corpora, work, updates):
        gains += figures.gains_of(paper.run().systems["1to1-pro_aug"], name, share)
    figures.save("dropping-curve", gains, results)


def zero_pronoun_paper(corpora: Path, work: Path, results: Path, updates: int | None) -> None:
    data = small_models.prepare("ja-en", corpora, work / "data")
    flags = small_models.training_flags(updates or _UPDATES)
    report = _paper(data, corpora, work / "paper", flags).run()
    gains = [
        gain
        for name in ("1to1", "2to1")
        for gain in figures.gains_of(report.systems[f"{name}-pro_aug"], name)
    ]
    figures.save("zero-pronoun-paper", gains, results)
    figures.save_table("table-3", report.tables[0].rows, results)


def _paper(data: Path, corpora: Path, out: Path, flags: Sequence[str]) -> ZeroPronounPaper:
    test_set = out.parent / "set.jsonl"
    if not test_set.exists():
        command: list[str | Path] = [
            "zp-dc",
            "contrastive-set",
            corpora / BSD[1],
            "--out",
            test_set,
        ]
        run_command(command, out.parent / "commands.log")
    paper = ZeroPronounPaper(Options(data, out, test_set, _SEEDS, training_flags=flags))
    print(*paper.outline(), sep="\n", flush=True)
    return paper
