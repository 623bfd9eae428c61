"""The long-sentence benchmark's figures, as Markdown."""

from __future__ import annotations

from typing import Any, Mapping

from small_model import print_markdown

from zp_dc_fairseq.evaluation.tables import with_interval

# An interval from fewer sentences says little.
_SMALLEST_BUCKET = 30
Figures = Mapping[str, Any]


def _buckets(figures: Figures) -> dict[str, str]:
    """Each one's heading."""
    sizes = figures["bucket_sizes"]
    shown = [name for name in sizes if name == "all" or sizes[name] >= _SMALLEST_BUCKET]
    return {name: f"{name.capitalize()} ({sizes[name]:,})" for name in shown}


def _value(score: Figures) -> str:
    return with_interval(score["value"], score["low"], score["high"])


def _change(score: Figures) -> str:
    """The first row, which the others are compared with, has its own interval."""
    if "difference" not in score:
        return _value(score)
    return "{value:+.1f} [{low:+.1f}, {high:+.1f}]".format(**score["difference"])


def _print_bleu(title: str, figures: Figures) -> None:
    buckets = _buckets(figures)
    rows = [[title, *buckets.values()]]
    for system in figures["systems"]:
        rows.append([system["name"], *(_change(system["buckets"][b]["bleu"]) for b in buckets)])
    print_markdown(rows)
    print()


def print_test(corpus: str, figures: Figures) -> None:
    _print_bleu(f"BLEU, {corpus} test", figures)
    ends = dict.fromkeys(["all", list(_buckets(figures))[-1]])
    header = [f"{name}, {bucket}" for name in ("chrF", "Length") for bucket in ends]
    rows = [[f"{corpus} test", *header, "Penalty", "Batch", "Seconds"]]
    for system in figures["systems"]:
        own = [system["buckets"][bucket] for bucket in ends]
        cells = [*(_change(b["chrf"]) for b in own), *(f"{b['length_ratio']:.2f}" for b in own)]
        cost = round(system["sentences_per_update"]), round(system["seconds"])
        rows.append([system["name"], *cells, system["length_penalty"], *cost])
    print_markdown(rows)
    print()


def print_dev(corpus: str, figures: Figures) -> None:
    _print_bleu(f"BLEU, {corpus} dev", figures)
    buckets = _buckets(figures)
    rows = [[f"BLEU, {corpus} dev", "Against", *buckets.values()]]
    for trial in figures["trials"]:
        cells = (_change(trial["buckets"][bucket]["bleu"]) for bucket in buckets)
        rows.append([trial["name"], trial["against"], *cells])
    print_markdown(rows)
    print()
    gap = [[name, _value(own["bleu"])] for name, own in figures["draft_gap"].items()]
    print_markdown([[f"Joined drafts, {corpus}", "BLEU"], *gap])
    print()
