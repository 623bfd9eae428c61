"""Small SVG plots, so that a report needs no plotting library and no network."""

from __future__ import annotations

import math
from html import escape
from typing import Mapping, NamedTuple, Sequence

# Okabe and Ito's colours, which colour-blind readers can tell apart
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 720, 64, 700, 16, 276


class Point(NamedTuple):
    """A value, with an error bar if it has an interval."""

    value: float
    interval: tuple[float, float] | None = None


class _Plot:
    def __init__(self, categories: Sequence[str], top: float, x_label: str, y_label: str) -> None:
        magnitude = 10 ** math.floor(math.log10(max(top, 1) / 5))
        step = next(m * magnitude for m in (1, 2, 5, 10) if 5 * m * magnitude >= top)
        ticks = max(1, math.ceil(top / step))
        self._top, self.slot = ticks * step, (_RIGHT - _LEFT) / len(categories)
        self.parts: list[str] = []
        self._entries = 0
        for value in (n * step for n in range(ticks + 1)):
            self.parts.append(f'<path d="M{_LEFT} {self.y(value):.1f}H{_RIGHT}" stroke="#ddd"/>')
            self._text(_LEFT - 8, self.y(value) + 4, f"{value:g}", "end")
        for index, category in enumerate(categories):
            self._text(self.x(index), _BOTTOM + 18, category)
        self._text((_LEFT + _RIGHT) / 2, _BOTTOM + 38, x_label)
        turned = f"translate(14 {(_TOP + _BOTTOM) / 2}) rotate(-90)"
        self.parts.append(
            f'<text transform="{turned}" text-anchor="middle">{escape(y_label)}</text>'
        )

    def x(self, index: float) -> float:
        return _LEFT + (index + 0.5) * self.slot

    def y(self, value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * value / self._top

    def legend(self, name: str) -> str:
        """Add an entry, and return its colour."""
        colour, y = _COLOURS[self._entries % len(_COLOURS)], _BOTTOM + 60 + 18 * self._entries
        self._entries += 1
        self.parts.append(
            f'<rect x="{_LEFT}" y="{y - 10}" width="11" height="11" fill="{colour}"/>'
        )
        self._text(_LEFT + 18, y, name, "start")
        return colour

    def svg(self) -> str:
        height = _BOTTOM + 56 + 18 * self._entries
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" viewBox="0 0 {_WIDTH} '
            f'{height}" font-family="sans-serif" font-size="13" role="img">'
            f'<rect width="100%" height="100%" fill="#fff"/>{"".join(self.parts)}</svg>'
        )

    def _text(self, x: float, y: float, text: str, anchor: str = "middle") -> None:
        self.parts.append(
            f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
        )


def line_plot(
    categories: Sequence[str],
    series: Sequence[tuple[str, Sequence[Point]]],
    x_label: str,
    y_label: str,
) -> str:
    """An `<svg>` with a line for each named series, which has a point for each category."""
    top = max(max(point.interval or [point.value]) for _, points in series for point in points)
    plot = _Plot(categories, top, x_label, y_label)
    for number, (name, points) in enumerate(series):
        colour, shift = plot.legend(name), 7 * (number - (len(series) - 1) / 2)
        places = [(plot.x(i) + shift, plot.y(point.value)) for i, point in enumerate(points)]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        plot.parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}"/>')
        for (x, y), point in zip(places, points):
            if point.interval:
                low, high = point.interval
                bar = f"M{x:.1f} {plot.y(low):.1f}V{plot.y(high):.1f}"
                plot.parts.append(f'<path d="{bar}" stroke="{colour}"/>')
            plot.parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{colour}"/>')
    return plot.svg()


def bar_plot(
    categories: Sequence[str], series: Mapping[str, Sequence[float]], x_label: str, y_label: str
) -> str:
    """An `<svg>` with a group of bars for each category, one for each named series."""
    plot = _Plot(categories, max(map(max, series.values())), x_label, y_label)
    width = 0.8 * plot.slot / len(series)
    for number, (name, values) in enumerate(series.items()):
        colour = plot.legend(name)
        for index, value in enumerate(values):
            x, y = plot.x(index - 0.4) + number * width, plot.y(value)
            plot.parts.append(
                f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{_BOTTOM - y:.1f}" '
                f'fill="{colour}"/>'
            )
    return plot.svg()
