"""The reports' plots, each as an `<svg>`. A name in one stays text, in the reader's own fonts."""

from __future__ import annotations

import contextlib
import io
import warnings
from typing import TYPE_CHECKING, Iterator, Mapping, NamedTuple, Sequence

from zp_dc_fairseq.errors import require

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart
BLUE, RED, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#666666"
_COLOURS = (BLUE, RED, GREEN, "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "zp-dc",  # the same figures give the same file
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
}
_WIDTH = 8


class Point(NamedTuple):
    """A value, with an error bar if it has an interval."""

    value: float
    interval: tuple[float, float] | None = None


class Change(NamedTuple):
    """A row of `forest_plot`."""

    name: str
    point: Point
    colour: str


def line_plot(
    categories: Sequence[str],
    series: Sequence[tuple[str, Sequence[Point]]],
    x_label: str,
    y_label: str,
) -> str:
    """A line for each named series, which has a point for each category."""
    with _figure(3.4 + 0.22 * len(series)) as figure:
        axes = _category_axes(figure, categories, x_label, y_label)
        axes.axhline(0, color=GREY, linewidth=0.8)
        for number, (_, points) in enumerate(series):
            colour, shift = _COLOURS[number % len(_COLOURS)], number - (len(series) - 1) / 2
            places = [index + 0.05 * shift for index in range(len(points))]
            values = [point.value for point in points]
            axes.plot(places, values, "o-", color=colour, linewidth=1)
            for place, point in zip(places, points):
                if point.interval:
                    axes.vlines(place, *point.interval, color=colour)
        _legend(figure, axes.lines[1:], [name for name, _ in series])
        return _svg(figure)


def bar_plot(
    categories: Sequence[str], series: Mapping[str, Sequence[float]], x_label: str, y_label: str
) -> str:
    """A group of bars for each category, one for each named series."""
    with _figure(3.4 + 0.22 * len(series)) as figure:
        axes, width = _category_axes(figure, categories, x_label, y_label), 0.8 / len(series)
        for number, values in enumerate(series.values()):
            places = [index - 0.4 + number * width for index in range(len(values))]
            axes.bar(places, values, width, align="edge", color=_COLOURS[number])
        _legend(figure, axes.patches[:: len(categories)], list(series))
        return _svg(figure)


def forest_plot(panels: Mapping[str, Sequence[Change]]) -> str:
    """A panel for each measure, with a row for each change in it, beside the line of no change."""
    heights = [len(changes) + 0.6 for changes in panels.values()]
    with _figure(0.3 * sum(heights) + 0.65 * len(panels)) as figure:
        grid = figure.add_gridspec(len(panels), 1, height_ratios=heights)
        for number, (measure, changes) in enumerate(panels.items()):
            axes = figure.add_subplot(grid[number])
            axes.axvline(0, color=GREY, linewidth=0.8)
            for row, (_, point, colour) in enumerate(changes):
                axes.plot(point.value, row, "o", color=colour)
                if point.interval:
                    axes.hlines(row, *point.interval, color=colour, linewidth=2)
            axes.set_yticks(range(len(changes)), [change.name for change in changes])
            reach = max(map(abs, axes.get_xlim()))
            axes.set(xlim=(-reach, reach), ylim=(len(changes) - 0.4, -0.6), xlabel=measure)
            axes.grid(axis="x")
        return _svg(figure)


def check_installed() -> None:
    """For a long job that ends with a plot."""
    require("matplotlib", "A plot")


@contextlib.contextmanager
def _figure(height: float) -> Iterator[Figure]:
    check_installed()
    import matplotlib.figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        yield matplotlib.figure.Figure(figsize=(_WIDTH, height), layout="constrained")


def _category_axes(figure: Figure, categories: Sequence[str], x_label: str, y_label: str) -> Axes:
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label, xlim=(-0.5, len(categories) - 0.5))
    axes.set_xticks(range(len(categories)), categories)
    axes.grid(axis="y")
    return axes


def _legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str]) -> None:
    legend = figure.legend(handles, ["-"] * len(names), loc="outside lower left", frameon=False)
    for text, name in zip(legend.get_texts(), names):
        text.set_text(name)  # as a label, one that begins with _ would be left out


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", metadata=metadata)
    return "<svg" + text.getvalue().split("<svg", 1)[1]
