"""A trial's report as one HTML page."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Iterator

from zp_dc_fairseq.evaluation import plot
from zp_dc_fairseq.evaluation.comparison import Comparison
from zp_dc_fairseq.evaluation.markup import document, element, note, table
from zp_dc_fairseq.evaluation.page import examples, length_plot, most_moved
from zp_dc_fairseq.evaluation.significance import Difference
from zp_dc_fairseq.evaluation.tables import Rows, method_notes, with_interval
from zp_dc_fairseq.evaluation.traces import read_traces
from zp_dc_fairseq.evaluation.verdict import MEASURES, MIN_SENTENCES, falls, rises
from zp_dc_fairseq.workflows.experiments.trial.report import MethodResult, TrialReport

_EXAMPLES = 4
_RULE = (
    "A method hurts if one of its measures falls, with the whole interval below zero. Otherwise "
    "it helps if one rises. Pronoun F1 is over all sentences."
)


def render_trial(report: TrialReport, comparison: Comparison, folder: Path) -> str:
    """`folder` is the trial's, which has the traces."""
    parts = [
        element("p", f"{report.conclusion()} It is exported:"),
        element("pre", shlex.join(["zp-dc", "translate", report.export])),
        *(f"<p>{element('strong', warning)}</p>" for warning in report.warnings()),
        element("h2", "Verdicts"),
        table(_verdicts(report), "verdicts", header=True),
        *map(note, [_RULE, *report.notes()]),
        _forest(report),
        element("h2", "By source length"),
        length_plot(comparison.report),
        element("h2", "Systems"),
        table(_systems(report), "figures", header=True),
        *map(note, method_notes(comparison.report)),
        "<details><summary>The mean of BLEU and chrF on dev, for each setting</summary>",
        table(_dev_scores(report), "figures", header=True),
        "</details>",
    ]
    for method in report.methods.values():
        parts += _method(report, method, comparison, folder)
    return document(f"Trial of {report.checkpoint}, {' to '.join(report.languages)}", parts)


def _verdicts(report: TrialReport) -> Rows:
    rows = [["Method", "Verdict", "Control", "Change", "Cost"]]
    for method in report.methods.values():
        first, *others = method.against
        verdict, control = (
            report.verdict_in_words(method),
            f"against {report.title_in_text(first.control)}",
        )
        rows.append([method.title, verdict, control, first.figures("\n"), report.cost(method)])
        rows += [
            ["", "", f"against {report.title_in_text(x.control)}", x.figures("\n"), ""]
            for x in others
        ]
    return rows


def _forest(report: TrialReport) -> str:
    def row(title: str, change: Difference) -> plot.Change:
        if report.distinct_test_sentences < MIN_SENTENCES:
            return plot.Change(title, plot.Point(change.value), plot.GREY)
        colour = plot.GREEN if rises(change) else plot.RED if falls(change) else plot.GREY
        return plot.Change(title, plot.Point(change.value, (change.low, change.high)), colour)

    panels = {
        f"change in {measure.title}, against each method's control": [
            row(method.title, method.against[0].changes[name])
            for method in report.methods.values()
            if name in method.against[0].changes
        ]
        for name, measure in MEASURES.items()
    }
    return plot.forest_plot({title: rows for title, rows in panels.items() if rows})


def _systems(report: TrialReport) -> Rows:
    measures = [MEASURES[name].title for name in report.systems["checkpoint"].scores]
    rows = [["On test", *measures, "Length over the reference's", "--lenpen", "Learning rate"]]
    for system in report.systems.values():
        scores = [with_interval(*score) for score in system.scores.values()]
        length, rate = system.by_length["all"].length_ratio, system.rate
        settings = [f"{system.lenpen:g}", f"{rate:g}" if rate else ""]
        rows.append([system.title, *scores, f"{length:.2f}", *settings])
    return rows if report.updates else [row[:-1] for row in rows]


def _dev_scores(report: TrialReport) -> Rows:
    rows = [["--lenpen", *(f"{score.lenpen:g}" for score in report.systems["checkpoint"].dev)]]
    for system in report.systems.values():
        for rate in dict.fromkeys(score.rate for score in system.dev):
            scores = [f"{score.score:.1f}" for score in system.dev if score.rate == rate]
            rows.append([f"{system.title}, rate {rate:g}" if rate else system.title, *scores])
    return rows


def _method(
    report: TrialReport, method: MethodResult, comparison: Comparison, folder: Path
) -> Iterator[str]:
    system, first, names = report.systems[method.system], method.against[0], list(report.systems)
    index, control = names.index(method.system), names.index(first.control)
    yield element("h2", f"{method.title}: {report.verdict_in_words(method)}")
    yield element("pre", system.command)
    yield note(
        f"It changes {first.lines_changed:,} of {report.test_sentences:,} lines. "
        "These examples are the extremes, not a fair sample."
    )
    traces = read_traces([str((folder / system.output).with_name("trace.jsonl"))])
    changes = _changes(comparison, index, control, "pronoun_f1" in first.changes)
    for title, sign in (("Where it gained most", 1), ("Where it lost most", -1)):
        yield f"<details open><summary>{title}</summary>"
        lines = most_moved(changes, sign)[:_EXAMPLES]
        yield from examples(comparison, lines, index, control, traces)
        yield "</details>"


def _changes(comparison: Comparison, index: int, control: int, by_pronouns: bool) -> list[float]:
    """Each line's gain in chrF, times its length: one word turns a heading's whole score.

    By pronouns, a line counts only if theirs moved the same way.
    """
    chrf, systems = comparison.sentence_chrf, comparison.report.systems
    lines = zip(chrf[index], chrf[control], comparison.references)
    changes = [(ours - theirs) * len(reference) for ours, theirs, reference in lines]
    ours, theirs = systems[index].pronouns, systems[control].pronouns
    if not (by_pronouns and ours and theirs):
        return changes
    wrong, was_wrong = ({sentence.line - 1 for sentence in x.wrong} for x in (ours, theirs))
    mended, broken = was_wrong - wrong, wrong - was_wrong
    return [
        change if line in (mended if change > 0 else broken) else 0.0
        for line, change in enumerate(changes)
    ]
