"""The manual's tables and plots, from the saved figures.

A page marks each table's place with `<!-- table: NAME -->` and `<!-- end -->`.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Callable, Iterable

from benchmarks.figures import Change, Timing, load
from benchmarks.speed import RACES
from zp_dc_fairseq.evaluation import plot
from zp_dc_fairseq.evaluation.tables import Rows, decisive, markdown_table
from zp_dc_fairseq.evaluation.verdict import MEASURES

ROOT = Path(__file__).parents[1]
PAGES = ROOT / "README.md", ROOT / "docs/results.md"
_PLACE = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.S)
_TEXTS = {
    "paragraphs": "paragraphs, En→Ja",
    "long-sentences": "Wikipedia, En→Ja",
    "model2": "Wikipedia, En→Ja",
    "dialogue": "dialogue, Ja→En",
    "example-sentences": "example sentences, Ja→En",
    "dropping": "dialogue, Ja→En",
}
_HEADLINES = [
    ("paragraphs", "sentences"),
    ("long-sentences", "guided"),
    ("dialogue", "resolver"),
    ("example-sentences", "resolver"),
    ("dropping", "dropping"),
    ("model2", "model2"),
]


def _overall(comparison: str) -> list[list[Change]]:
    """For each method and control, its measures on all sentences."""
    groups: dict[tuple[str, str], list[Change]] = {}
    for change in load(comparison, Change):
        if change.lengths == "all":
            groups.setdefault((change.method, change.control), []).append(change)
    return list(groups.values())


def _headline(comparison: str, method: str) -> list[Change]:
    return next(changes for changes in _overall(comparison) if changes[0].method == method)


def _figures(changes: Iterable[Change]) -> str:
    return "<br>".join(
        f"{MEASURES[x.measure].title} {decisive(x.value, x.low, x.high)}"
        f", from {x.control_score:.1f}"
        for x in changes
    )


def _headlines() -> Rows:
    rows = [["Method", "Tested on", "Against", "Change [95% interval]", "Verdict"]]
    for comparison, method in _HEADLINES:
        first, *_ = changes = _headline(comparison, method)
        rows.append(
            [first.title, _TEXTS[comparison], first.control, _figures(changes), first.verdict]
        )
    return rows


def _comparison(name: str) -> Rows:
    groups = _overall(name)
    size = f"Change on {groups[0][0].sentences:,} lines [95% interval]"
    rows = [["Method", "Against", size, "Verdict", "Chosen on dev"]]
    for changes in groups:
        first = changes[0]
        title, chosen = first.title, first.chosen
        if any(row[0] == title for row in rows):
            title = chosen = ""
        rows.append([title, first.control, _figures(changes), first.verdict, chosen])
    return rows


def _speed() -> Rows:
    rows = [
        ["Model", "`zp-dc translate`", "Lines", "Seconds", "Stock's", "Ratio", "Same lines", "BLEU"]
    ]
    for x in (timing for race in RACES for timing in load(race, Timing)):
        times = [
            f"{x.seconds:.0f}",
            f"{x.stock_seconds:.0f}",
            f"{x.stock_seconds / x.seconds:.1f}x",
        ]
        change = "" if x.bleu_change is None else f"{x.bleu_change:+.2f}"
        rows.append([x.model, x.work, f"{x.lines:,}", *times, f"{x.same_lines:.1%}", change])
    return rows


def _length_plot() -> str:
    changes = [x for x in load("long-sentences", Change) if x.lengths != "all"]
    buckets = list(dict.fromkeys(f"{x.lengths} ({x.sentences:,})" for x in changes))
    series = [
        (title, [plot.Point(x.value, (x.low, x.high)) for x in changes if x.title == title])
        for title in dict.fromkeys(x.title for x in changes)
    ]
    return plot.line_plot(buckets, series, "source subwords (sentences)", "BLEU over plain search")


def _verdict_plot() -> str:
    panels: dict[str, list[plot.Change]] = {}
    for comparison, method in _HEADLINES[1:]:  # the first would dwarf the rest
        for x in _headline(comparison, method):
            colour = plot.GREEN if x.low > 0 else plot.RED if x.high < 0 else plot.GREY
            point, name = plot.Point(x.value, (x.low, x.high)), f"{x.title}: {_TEXTS[comparison]}"
            measure = f"change in {MEASURES[x.measure].title}, against each method's control"
            panels.setdefault(measure, []).append(plot.Change(name, point, colour))
    return plot.forest_plot(panels)


_TABLES: dict[str, Callable[[], Rows]] = {"headlines": _headlines, "speed": _speed}


def with_tables(text: str) -> str:
    def fill(place: re.Match[str]) -> str:
        rows = _TABLES[place[2]]() if place[2] in _TABLES else _comparison(place[2])
        return place[1] + markdown_table(rows) + place[3]

    return _PLACE.sub(fill, text)


def write_pages() -> None:
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
    for name, svg in (("by-length", _length_plot()), ("verdicts", _verdict_plot())):
        (ROOT / f"docs/images/{name}.svg").write_text(svg, encoding="utf-8")
