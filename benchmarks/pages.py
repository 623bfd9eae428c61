"""The manual's tables and plots, from the saved figures.

A page marks each table's place with `<!-- table: NAME -->` and `<!-- end -->`.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Callable, Iterable

from benchmarks.figures import Change, Gain, Timing, load, load_table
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
    "resolver": "dialogue, Ja→En",
    "dropping": "dialogue, Ja→En",
}
_GAINS = {"pronoun_f1": "Pronoun F1", "accuracy": "Pairwise accuracy", "bleu": "BLEU"}
_HEADLINES = [
    ("paragraphs", "sentences"),
    ("long-sentences", "guided"),
    ("resolver", "BSD"),
    ("dropping", "dropping"),
    ("model2", "model2"),
]


def _overall(comparison: str) -> list[list[Change]]:
    """For each method and control, its measures on all sentences."""
    groups: dict[tuple[str, str, str], list[Change]] = {}
    for change in load(comparison, Change):
        if change.lengths == "all":
            groups.setdefault((change.title, change.method, change.control), []).append(change)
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


def _resolver() -> Rows:
    rows = [["Resolver", "Test set", "Lines", "Changed", "Change [95% interval]", "Verdict"]]
    for changes in _overall("resolver"):
        x = changes[0]
        rows.append([x.title, x.method, f"{x.sentences:,}", x.chosen, _figures(changes), x.verdict])
    return rows


def _gains(columns: dict[tuple[str, str], str]) -> Rows:
    """A row for each point of the curve, and a column for each measure and pronoun."""
    gains = load("dropping-curve", Gain)
    rows = [["Pairs that omit a subject", *columns.values()]]
    for setting in dict.fromkeys(x.setting for x in gains):
        own = {(x.measure, x.pronoun): x for x in gains if x.setting == setting}
        cells = [own[column] for column in columns]
        changes = [f"{decisive(x.value, x.low, x.high)}, from {x.without:.1f}" for x in cells]
        rows.append([f"{setting.capitalize()} ({cells[0].omitting:.1%})", *changes])
    return rows


def _curve() -> Rows:
    return _gains({(measure, "all"): title for measure, title in _GAINS.items()})


def _curve_by_pronoun() -> Rows:
    measures = {"pronoun_f1": "F1", "accuracy": "Accuracy"}
    return _gains({(x, y): f"{measures[x]}, {y}" for x in measures for y in ("I", "you", "we")})


def _speed() -> Rows:
    rows = [["Model", "Ours", "Peer", "Lines", "AVX-512", "AVX2", "Same lines", "BLEU"]]
    for race in RACES:
        for x, avx2 in zip(load(race, Timing), load(f"{race}-avx2", Timing)):
            ratios = (
                f"**{y.peer_seconds / y.seconds:.2f}x** ({y.seconds:.3g} s)" for y in (x, avx2)
            )
            change = "" if x.bleu_change is None else f"{x.bleu_change:+.2f}"
            figures = [f"{x.lines:,}", *ratios, f"{x.same_lines:.1%}", change]
            rows.append([x.model, x.work, x.peer, *figures])
    return rows


def _features() -> Rows:
    cells: dict[tuple[str, str], list[str]] = {}
    for x in load("speed-features", Timing):
        cell = f"{x.seconds / x.peer_seconds:.1f} ({x.seconds:.0f} s)"
        cells.setdefault((x.model, x.work), []).append(cell)
    return [["Model", "Command", "10 lines", "5,000 lines"], *([*x, *y] for x, y in cells.items())]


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


def _curve_plot() -> str:
    gains = [x for x in load("dropping-curve", Gain) if x.pronoun == "all"]
    shares = list(dict.fromkeys(f"{x.omitting:.1%}" for x in gains))
    series = [
        (title, [plot.Point(x.value, (x.low, x.high)) for x in gains if x.measure == measure])
        for measure, title in _GAINS.items()
    ]
    x_label = "training pairs whose Japanese omits a subject"
    return plot.line_plot(shares, series, x_label, "change with augmentation, on BSD test")


_TABLES: dict[str, Callable[[], Rows]] = {
    "headlines": _headlines,
    "resolver": _resolver,
    "dropping-curve": _curve,
    "dropping-by-pronoun": _curve_by_pronoun,
    "table-3": lambda: load_table("table-3"),
    "speakers": lambda: load_table("speakers"),
    "memory": lambda: load_table("memory"),
    "speed": _speed,
    "speed-features": _features,
}


def with_tables(text: str) -> str:
    def fill(place: re.Match[str]) -> str:
        rows = _TABLES[place[2]]() if place[2] in _TABLES else _comparison(place[2])
        return place[1] + markdown_table(rows) + place[3]

    return _PLACE.sub(fill, text)


def write_pages() -> None:
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
    plots = {"by-length": _length_plot, "verdicts": _verdict_plot, "dropping-curve": _curve_plot}
    for name, draw in plots.items():
        (ROOT / f"docs/images/{name}.svg").write_text(draw(), encoding="utf-8")
