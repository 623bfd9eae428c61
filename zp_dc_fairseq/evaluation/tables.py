"""A report's figures as rows of text, for the terminal and the HTML page alike."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterator, List, Sequence

if TYPE_CHECKING:  # `--help` imports this module, and must not wait for numpy or sacrebleu
    from zp_dc_fairseq.evaluation.comparison import ComparisonReport
    from zp_dc_fairseq.evaluation.contrastive import Summary
    from zp_dc_fairseq.evaluation.pronoun_f1 import PrecisionRecall, PronounScores
    from zp_dc_fairseq.evaluation.significance import Difference, Estimate, Score

Rows = List[List[str]]
"""The first is the header."""

ENOUGH_TO_RESAMPLE = 10
_AGAINST = "against the first"


def with_interval(value: float, low: float, high: float, scale: float = 1) -> str:
    """`12.3 [11.0, 13.5]`."""
    return f"{scale * value:.1f} [{scale * low:.1f}, {scale * high:.1f}]"


def decisive(value: float, low: float, high: float) -> str:
    """`+1.2 [-0.1, +2.5]`, with the digits that show on which side of zero a bound is."""
    nearest = min((abs(bound) for bound in (low, high) if bound), default=1)
    digits = next((digits for digits in (1, 2) if round(nearest, digits)), 3)
    return f"{value:+.{digits}f} [{low:+.{digits}f}, {high:+.{digits}f}]"


def difference(change: Difference, scale: float = 1) -> str:
    """`+1.2 [-0.1, +2.5] p=0.070`."""
    value, low, high = scale * change.value, scale * change.low, scale * change.high
    return f"{value:+.1f} [{low:+.1f}, {high:+.1f}] p={change.p_value:.3f}"


def markdown_table(rows: Rows) -> str:
    """Its cells are Markdown already."""
    lines = (" | ".join(row) for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))
    return "".join(f"| {line} |\n" for line in lines)


def comparison_tables(report: ComparisonReport) -> Iterator[tuple[str, Rows]]:
    """Each table's title and rows."""
    compared = len(report.systems) > 1
    for bucket, size in report.bucket_sizes.items():
        if not size:
            continue
        rows = [["", *_headings(["BLEU [95%]", "chrF [95%]"], compared), "length ratio"]]
        for system in report.systems:
            scores = system.buckets[bucket]
            cells = _cells([scores.bleu, scores.chrf], size, compared)
            rows.append([system.name, *cells, f"{scores.length_ratio:.3f}"])
        title = "All" if bucket == "all" else f"Sources of {bucket} {report.length_unit}"
        yield f"{title}: {_sentences(size)}", rows
    yield _fault_table(report)
    pronouns = [(system.name, system.pronouns) for system in report.systems if system.pronouns]
    if pronouns:
        yield from _pronoun_tables(pronouns)


def method_notes(report: ComparisonReport) -> list[str]:
    """What a reader needs to repeat the figures."""
    sizes = ", ".join(f"{name}: {size}" for name, size in report.bucket_sizes.items())
    return [
        f"Source length is in {report.length_unit}. Sentences by length: {sizes}.",
        f"Intervals and p-values: paired bootstrap, {report.resamples} resamples.",
        f"BLEU: {report.signatures['bleu']}",
        f"chrF: {report.signatures['chrf']}",
    ]


def accuracy_table(summary: Summary, control: Summary | None) -> Rows:
    """Contrastive accuracy in percent, beside its control's if there is one."""
    columns = [summary]
    rows = [["", "items", "ties", "accuracy % [95%]"]]
    if control:
        columns.append(control)
        rows[0].append("shuffled sources")

    def add(label: str, count: object, ties: object, shares: list[Estimate | None]) -> None:
        cells = [with_interval(*share, scale=100) for share in shares if share]
        if cells:
            rows.append([label, str(count), str(ties), *cells])

    add("all", summary.count, summary.ties, [column.accuracy for column in columns])
    for name, row in summary.by_pronoun.items():
        add(name, row.count, row.ties, [column.by_pronoun[name].accuracy for column in columns])
    add("macro", "", "", [column.macro_accuracy for column in columns])
    add("pairwise", "", "", [column.pairwise_accuracy for column in columns])
    return rows


def role_table(summary: Summary, control: Summary | None) -> Rows:
    """Contrastive accuracy in percent for each role, beside its control's if there is one."""
    rows = [["role", "items", "ties", "accuracy % [95%]"]]
    if control:
        rows[0].append("shuffled sources")
    for role, row in summary.by_role.items():
        shares = [column.by_role[role].accuracy for column in (summary, control) if column]
        cells = [with_interval(*share, scale=100) for share in shares]
        rows.append([role, str(row.count), str(row.ties), *cells])
    return rows


def confusion_table(confusion: dict[str, dict[str, int]]) -> Rows:
    """A row for each correct pronoun, and a column for each choice."""
    choices = list(dict.fromkeys([*confusion, *(c for row in confusion.values() for c in row)]))
    rows = [["correct \\ chosen", *choices]]
    for pronoun, counts in confusion.items():
        rows.append([pronoun, *(str(counts.get(choice, 0)) for choice in choices)])
    return rows


def _fault_table(report: ComparisonReport) -> tuple[str, Rows]:
    rows, traced = [["", "repeat themselves % [95%]"]], report.systems[0].faults.traced
    if traced:
        rows[0].append(f"leave out a clause, of {traced} traced, % [95%]")
    for system in report.systems:
        shares = system.faults.repetition, system.faults.omission
        rows.append([system.name, *(with_interval(*share, scale=100) for share in shares if share)])
    return "Lines that", rows


def _pronoun_tables(systems: Sequence[tuple[str, PronounScores]]) -> Iterator[tuple[str, Rows]]:
    compared, first = len(systems) > 1, systems[0][1]
    totals = [["", *_headings(["F1 [95%]", "macro F1 [95%]", "F1, all sentences"], compared)]]
    for name, scores in systems:
        figures = [scores.f1, scores.macro_f1, scores.all_sentences_f1]
        totals.append([name, *_cells(figures, scores.sentences, compared, scale=100)])
    yield f"Omitted pronouns: {_sentences(first.sentences)}", totals
    yield "Precision/recall/F1 by pronoun", _triples([(n, s.by_pronoun) for n, s in systems])
    yield "Precision/recall/F1 by role", _triples([(n, s.by_role) for n, s in systems])


def _triples(systems: Sequence[tuple[str, dict[str, PrecisionRecall]]]) -> Rows:
    rows = [["", *(f"{name} ({row.count})" for name, row in systems[0][1].items())]]
    for name, groups in systems:
        cells = (
            f"{100 * row.precision:.0f}/{100 * row.recall:.0f}/{100 * row.f1:.0f}"
            for row in groups.values()
        )
        rows.append([name, *cells])
    return rows


def _headings(names: list[str], compared: bool) -> list[str]:
    return [heading for name in names for heading in (name, _AGAINST)] if compared else names


def _cells(scores: Sequence[Score], size: int, compared: bool, scale: float = 1) -> list[str]:
    cells = []
    for score in scores:
        if size < ENOUGH_TO_RESAMPLE:
            cells.append(f"{scale * score.value:.1f}")
            change = f"{scale * score.difference.value:+.1f}" if score.difference else ""
        else:
            cells.append(with_interval(score.value, score.low, score.high, scale))
            change = difference(score.difference, scale) if score.difference else ""
        if compared:
            cells.append(change)
    return cells


def _sentences(size: int) -> str:
    counted = "1 sentence" if size == 1 else f"{size} sentences"
    return f"{counted}, too few for intervals" if size < ENOUGH_TO_RESAMPLE else counted
