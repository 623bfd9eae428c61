"""The parts of a self-contained HTML page. All of the user's text is escaped."""

from __future__ import annotations

from html import escape
from typing import Iterable, Sequence

from zp_dc_fairseq.evaluation.tables import Rows

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1, p { overflow-wrap: anywhere }
table { border-collapse: collapse; margin-bottom: 1.2rem; width: 100% }
th, td { border-bottom: 1px solid #ddd; padding: .25rem .6rem; overflow-wrap: anywhere }
th { text-align: left; font-weight: 600 }
.wide { overflow-x: auto }
.figures td, .figures th + th { text-align: right; font-variant-numeric: tabular-nums }
.figures { font-size: 14px; white-space: nowrap }
.example { border-left: 3px solid #bbb }
.example th { width: min(11rem, 25vw); vertical-align: top; color: #555; font-weight: 400 }
.verdicts th, .verdicts td { overflow-wrap: normal; vertical-align: top }
.verdicts td:nth-child(4) { white-space: pre }
.pronouns th { white-space: nowrap }
.omitted { background: #fdd }
.repeated { background: #def; text-decoration: underline dotted }
.note { color: #555; font-size: 13px; margin: 0 }
@media (max-width: 40rem) {
  .verdicts tr:first-child, .verdicts :empty { display: none }
  .verdicts th, .verdicts td { display: block }
  .verdicts td { border: 0; padding-block: 0 }
}
summary { cursor: pointer; margin: .5rem 0 }
pre { background: #f4f4f4; padding: .6rem; white-space: pre-wrap; overflow-wrap: anywhere }
svg { max-width: 100%; height: auto; margin-top: 1rem }
"""


def document(title: str, parts: Iterable[str]) -> str:
    """The whole page, with `title` as its heading. `parts` are HTML."""
    head = [
        "<!doctype html><html lang=en><meta charset=utf-8>",
        '<meta name=viewport content="width=device-width, initial-scale=1">',
        f"{element('title', title)}<style>{_STYLE}</style>",
    ]
    return "\n".join([*head, element("h1", title), *parts, "</html>\n"])


def element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def note(text: str) -> str:
    return f"<p class=note>{escape(text)}</p>"


def table(rows: Rows, kind: str, header: bool = False) -> str:
    """Each row's first cell is its heading."""

    def render(row: Sequence[str], tag: str) -> str:
        return f"<tr>{element('th', row[0])}{''.join(element(tag, cell) for cell in row[1:])}</tr>"

    body = (render(row, "th" if header and not n else "td") for n, row in enumerate(rows))
    return f"<div class=wide><table class={kind}>{''.join(body)}</table></div>"
