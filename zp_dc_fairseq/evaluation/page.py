"""A comparison as one HTML page."""

from __future__ import annotations

import re
from html import escape
from typing import Iterator, Mapping, Sequence

from zp_dc_fairseq.evaluation.comparison import Comparison, ComparisonReport
from zp_dc_fairseq.evaluation.faults import FaultyLine
from zp_dc_fairseq.evaluation.markup import document, element, note, table
from zp_dc_fairseq.evaluation.plot import Point, line_plot
from zp_dc_fairseq.evaluation.pronoun_f1 import WrongSentence
from zp_dc_fairseq.evaluation.significance import Score
from zp_dc_fairseq.evaluation.tables import (
    ENOUGH_TO_RESAMPLE,
    comparison_tables,
    method_notes,
)
from zp_dc_fairseq.evaluation.traces import TracedLine
from zp_dc_fairseq.zero_pronoun.omission import Omission

_EXAMPLES = 10


def render_page(comparison: Comparison, traces: Mapping[str, TracedLine]) -> str:
    """`traces` holds `zp-dc translate --trace`'s entries, by their source."""
    report, chrf = comparison.report, comparison.sentence_chrf
    parts = [length_plot(report), *map(note, method_notes(report))]
    for title, rows in comparison_tables(report):
        parts += [element("h3", title), table(rows, "figures", header=True)]
    for index, system in enumerate(report.systems[1:], 1):
        changes = [ours - theirs for ours, theirs in zip(chrf[index], chrf[0])]
        for verb, sign in (("gained", 1), ("lost", -1)):
            parts.append(element("h2", f"Where {system.name} {verb} most"))
            lines = most_moved(changes, sign)[:_EXAMPLES]
            parts += examples(comparison, lines, index, 0, traces)
    for index, system in enumerate(report.systems):
        if system.faults.traced:
            parts += _faulty_lines(comparison, index)
        if system.pronouns:
            parts += _wrong_pronouns(system.name, system.pronouns.wrong)
    return document("Translation quality by source length", parts)


def length_plot(report: ComparisonReport) -> str:
    """Each system's BLEU by source length."""
    buckets = [name for name in report.systems[0].buckets if name != "all"]
    sizes = report.bucket_sizes
    series = [
        (system.name, [_point(system.buckets[name].bleu, sizes[name]) for name in buckets])
        for system in report.systems
    ]
    labels = [f"{name} ({sizes[name]:,})" for name in buckets]
    return line_plot(labels, series, f"source {report.length_unit} (sentences)", "BLEU")


def _point(score: Score, size: int) -> Point:
    return Point(score.value, (score.low, score.high) if size >= ENOUGH_TO_RESAMPLE else None)


def most_moved(changes: Sequence[float], sign: int) -> list[int]:
    """The lines that gained (1) or lost (-1), the largest change first."""
    moved = (line for line, change in enumerate(changes) if sign * change > 0)
    return sorted(moved, key=lambda line: -sign * changes[line])


def examples(
    comparison: Comparison,
    lines: Sequence[int],
    index: int,
    control: int,
    traces: Mapping[str, TracedLine],
) -> Iterator[str]:
    """A table for each of `lines`, with two systems' outputs and any drafts of the first."""
    systems, chrf = comparison.report.systems, comparison.sentence_chrf
    if not lines:
        yield "<p>Nowhere.</p>"
    for i in lines:
        rows = [
            [f"line {i + 1}, chrF {chrf[index][i] - chrf[control][i]:+.1f}", comparison.sources[i]],
            ["reference", comparison.references[i]],
            *([systems[k].name, comparison.outputs[k][i]] for k in (control, index)),
        ]
        trace = traces.get(comparison.sources[i])
        if trace and trace.translation == comparison.outputs[index][i]:
            steps = enumerate(zip(trace.segments, trace.drafts), 1)
            rows += [[f"segment {n}", f"{segment} → {draft}"] for n, (segment, draft) in steps]
        yield table(rows, "example")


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
    yield table(rows, "pronouns", header=True) + "</details>"
