"""Count the lines of an output that repeat themselves, or leave out a clause of their source."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Mapping, NamedTuple, Sequence

from zp_dc_fairseq.clauses.coverage import check_coverage
from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.significance import Estimate, wilson
from zp_dc_fairseq.evaluation.traces import TracedLine

_WORDS, _CHARACTERS = 4, 6


class FaultyLine(NamedTuple):
    line: int
    """Counted from 1."""
    omitted: list[str]
    repeated: list[str]


@dataclass(frozen=True)
class Faults:
    repetition: Estimate
    """The share of lines that repeat more than their reference does."""
    omission: Estimate | None
    """Among the lines that a trace has clauses for, the share that seem to leave one out."""
    traced: int
    lines: list[FaultyLine]
    """Those with a clause that seems to be left out or repeated."""

    def to_json(self) -> JsonObject:
        return {
            "repetition": self.repetition._asdict(),
            "omission": self.omission._asdict() if self.omission else None,
            "traced": self.traced,
            "lines": [line._asdict() for line in self.lines],
        }


def find_faults(
    sources: Sequence[str],
    references: Sequence[str],
    output: Sequence[str],
    traces: Mapping[str, TracedLine],
    japanese: bool,
) -> Faults:
    """One system's trace serves every output: its drafts say what each clause should become."""
    repeating = sum(
        _repeats(text, japanese) > _repeats(reference, japanese)
        for text, reference in zip(output, references)
    )
    traced = [
        (number, traces[source], text)
        for number, (source, text) in enumerate(zip(sources, output), 1)
        if source in traces and traces[source].drafts
    ]
    lines = [FaultyLine(number, *_clause_faults(trace, text)) for number, trace, text in traced]
    omission = wilson(sum(bool(line.omitted) for line in lines), len(lines)) if lines else None
    faulty = [line for line in lines if line.omitted or line.repeated]
    return Faults(wilson(repeating, len(output)), omission, len(lines), faulty)


def _clause_faults(trace: TracedLine, text: str) -> tuple[list[str], list[str]]:
    # The translator judged its own output sentence by sentence, which is finer.
    if text == trace.translation and trace.omitted is not None:
        return trace.omitted, trace.repeated or []
    clauses = list(zip(trace.segments, check_coverage(trace.drafts, text)))
    omitted = [clause for clause, coverage in clauses if coverage.omitted]
    return omitted, [clause for clause, coverage in clauses if coverage.repeated]


def _repeats(text: str, japanese: bool) -> int:
    """How many of its n-grams it has written before."""
    units = re.findall(r"\S" if japanese else r"\w+", text.lower())
    ngrams = list(zip(*(units[i:] for i in range(_CHARACTERS if japanese else _WORDS))))
    return len(ngrams) - len(set(ngrams))
