"""A comparison as one self-contained HTML page. All of the user's text is escaped."""

from __future__ import annotations

import re
from html import escape
from typing import Iterator, Mapping, Sequence

from zp_dc_fairseq.evaluation.comparison import Comparison
from zp_dc_fairseq.evaluation.faults import FaultyLine
from zp_dc_fairseq.evaluation.plot import Point, line_plot
from zp_dc_fairseq.evaluation.pronoun_f1 import WrongSentence
from zp_dc_fairseq.evaluation.significance import Score
from zp_dc_fairseq.evaluation.tables import (
    ENOUGH_TO_RESAMPLE,
    Rows,
    comparison_tables,
    method_notes,
)
from zp_dc_fairseq.evaluation.traces import TracedLine
from zp_dc_fairseq.zero_pronoun.omission import Omission

_EXAMPLES = 10
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin-bottom: 1.2rem; width: 100% }
th, td { border-bottom: 1px solid #ddd; padding: .25rem .6rem; overflow-wrap: anywhere }
th { text-align: left; font-weight: 600 }
.figures td, .figures th + th { text-align: right; font-variant-numeric: tabular-nums }
.figures { font-size: 14px; white-space: nowrap }
.example { border-left: 3px solid #bbb }
.example th { width: 11rem; vertical-align: top; color: #555; font-weight: 400 }
.pronouns th { white-space: nowrap }
.omitted { background: #fdd }
.repeated { background: #def; text-decoration: underline dotted }
.note { color: #555; font-size: 13px; margin: 0 }
svg { max-width: 100%; height: auto }
"""


def render_page(comparison: Comparison, traces: Mapping[str, TracedLine]) -> str:
    """`traces` holds `zp-dc translate --trace`'s entries, by their source."""
    report = comparison.report
    buckets = [name for name in report.systems[0].buckets if name != "all"]
    sizes = report.bucket_sizes
    series = [
        (system.name, [_point(system.buckets[name].bleu, sizes[name]) for name in buckets])
        for system in report.systems
    ]
    labels = [f"{name} ({sizes[name]:,})" for name in buckets]
    parts = [
        "<!doctype html><html lang=en><meta charset=utf-8>",
        '<meta name=viewport content="width=device-width, initial-scale=1">',
        f"<title>Translation quality by source length</title><style>{_STYLE}</style>",
        "<h1>Translation quality by source length</h1>",
        line_plot(labels, series, f"source {report.length_unit} (sentences)", "BLEU"),
        *(f"<p class=note>{escape(note)}</p>" for note in method_notes(report)),
    ]
    for title, rows in comparison_tables(report):
        parts += [f"<h3>{escape(title)}</h3>", _table(rows, "figures", header=True)]
    for index in range(1, len(series)):
        parts += _examples(comparison, index, traces)
    for index, system in enumerate(report.systems):
        if system.faults.traced:
            parts += _faulty_lines(comparison, index)
        if system.pronouns:
            parts += _wrong_pronouns(system.name, system.pronouns.wrong)
    return "\n".join([*parts, "</html>\n"])


def _point(score: Score, size: int) -> Point:
    return Point(score.value, (score.low, score.high) if size >= ENOUGH_TO_RESAMPLE else None)


def _examples(
    comparison: Comparison, index: int, traces: Mapping[str, TracedLine]
) -> Iterator[str]:
    names = [system.name for system in comparison.report.systems]
    chrf = comparison.sentence_chrf
    changes = [ours - theirs for ours, theirs in zip(chrf[index], chrf[0])]
    for verb, sign in (("gained", 1), ("lost", -1)):
        yield f"<h2>Where {escape(names[index])} {verb} most</h2>"
        moved = sorted((-sign * change, i) for i, change in enumerate(changes) if sign * change > 0)
        if not moved:
            yield "<p>Nowhere.</p>"
        for _, i in moved[:_EXAMPLES]:
            rows = [
                [f"line {i + 1}, chrF {changes[i]:+.1f}", comparison.sources[i]],
                ["reference", comparison.references[i]],
                *([names[k], comparison.outputs[k][i]] for k in (0, index)),
            ]
            trace = traces.get(comparison.sources[i])
            if trace and trace.translation == comparison.outputs[index][i]:
                steps = enumerate(zip(trace.segments, trace.drafts), 1)
                rows += [[f"segment {n}", f"{segment} → {draft}"] for n, (segment, draft) in steps]
            yield _table(rows, "example")


def _faulty_lines(comparison: Comparison, index: int) -> Iterator[str]:
    system = comparison.report.systems[index]
    lines = system.faults.lines
    yield (
        f"<h2>Where {escape(system.name)} seems to <mark class=omitted>leave out</mark> or "
        "<mark class=repeated>repeat</mark> a clause</h2>"
    )
    if not lines:
        yield "<p>Nowhere.</p>"
        return
    folded = "" if len(lines) > _EXAMPLES else " open"
    yield f"<details{folded}><summary>Lines: {len(lines):,}</summary>"
    for line in lines:
        source, output = comparison.sources[line.line - 1], comparison.outputs[index][line.line - 1]
        yield (
            f"<table class=example><tr><th>line {line.line}</th>"
            f"<td>{_marked(source, line)}</td></tr>"
            f"<tr><th>{escape(system.name)}</th><td>{escape(output)}</td></tr></table>"
        )
    yield "</details>"


def _marked(source: str, line: FaultyLine) -> str:
    kinds = {**dict.fromkeys(line.repeated, "repeated"), **dict.fromkeys(line.omitted, "omitted")}
    clauses = sorted(filter(None, kinds), key=len, reverse=True)
    parts = re.split(f"({'|'.join(map(re.escape, clauses))})", source) if clauses else [source]
    return "".join(
        f"<mark class={kinds[part]}>{escape(part)}</mark>" if i % 2 else escape(part)
        for i, part in enumerate(parts)
    )


def _wrong_pronouns(name: str, sentences: Sequence[WrongSentence]) -> Iterator[str]:
    def listed(omissions: Sequence[Omission]) -> str:
        return ", ".join(f"{pronoun} ({role})" for pronoun, role in omissions) or "none"

    yield f"<h2>Where {escape(name)} has a wrong or missing pronoun</h2>"
    if not sentences:
        yield "<p>Nowhere.</p>"
        return
    rows = [["line", "source", "reference", "output", "expected", "written"]]
    for sentence in sentences:
        texts = [sentence.source, sentence.reference, sentence.output]
        rows.append(
            [str(sentence.line), *texts, *map(listed, (sentence.expected, sentence.written))]
        )
    folded = "" if len(sentences) > _EXAMPLES else " open"
    yield f"<details{folded}><summary>Sentences: {len(sentences):,}</summary>"
    yield _table(rows, "pronouns", header=True) + "</details>"


def _table(rows: Rows, kind: str, header: bool = False) -> str:
    def render(row: Sequence[str], tag: str) -> str:
        rest = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row[1:])
        return f"<tr><th>{escape(row[0])}</th>{rest}</tr>"

    body = (render(row, "th" if header and not n else "td") for n, row in enumerate(rows))
    return f"<table class={kind}>{''.join(body)}</table>"
