"""What a reproduction found: `report.json`, and its tables in Markdown and TeX."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Dict, Iterator, Mapping, NamedTuple, Sequence, Tuple

from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.significance import Bootstrap, Difference
from zp_dc_fairseq.evaluation.tables import Rows, markdown_table

FORMAT = 1
ABSENT = "n/a"

Measure = Tuple[str, str]
"""Its name, and the sentences or items that it covers: "all", a range of lengths or a pronoun."""
Scores = Dict[Measure, Bootstrap]

_TEX = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{mark: "\\" + mark for mark in "&%$#_{}"},
}


class Seed(NamedTuple):
    """One training of a system."""

    scores: Scores
    details: JsonObject
    """Its files and its command."""


@dataclass(frozen=True)
class Result:
    """A system."""

    seeds: Sequence[Seed]
    control: Result | None = None
    control_name: str | None = None

    @property
    def measures(self) -> list[Measure]:
        return list(self.seeds[0].scores)

    def score(self, measure: Measure) -> Bootstrap:
        return Bootstrap.over_seeds([seed.scores[measure] for seed in self.seeds])

    def change(self, measure: Measure) -> Difference:
        assert self.control
        return self.score(measure).minus(self.control.score(measure))

    def to_json(self) -> JsonObject:
        scores: dict[str, dict[str, JsonObject]] = {}
        for measure in self.measures:
            figures: JsonObject = dict(self.score(measure).estimate()._asdict())
            figures["by_seed"] = [seed.scores[measure].value for seed in self.seeds]
            if self.control:
                figures["difference"] = self.change(measure)._asdict()
            scores.setdefault(measure[0], {})[measure[1]] = figures
        seeds = [seed.details for seed in self.seeds]
        return {"control": self.control_name, "scores": scores, "seeds": seeds}


class PaperTable(NamedTuple):
    caption: str
    rows: Rows


@dataclass(frozen=True)
class Report:
    paper: str
    pairs: Mapping[str, int]
    systems: Mapping[str, Result]
    published: Mapping[str, object]
    tables: Sequence[PaperTable]
    notes: Sequence[str]

    def to_json(self) -> JsonObject:
        return {
            "format": FORMAT,
            "paper": self.paper,
            "pairs": self.pairs,
            "systems": {name: result.to_json() for name, result in self.systems.items()},
            "published": self.published,
            "notes": self.notes,
        }

    def markdown(self) -> str:
        # A cell holds our own words and figures. A note may quote the user's flags.
        tables = (f"**{caption}**\n\n{markdown_table(rows)}\n" for caption, rows in self.tables)
        return "".join(tables) + "".join(f"- {_in_markdown(note)}\n" for note in self.notes)

    def tex(self) -> str:
        """For `\\input`; it needs no package."""
        return "".join(f"{line}\n" for line in self._tex_lines())

    def _tex_lines(self) -> Iterator[str]:
        yield r"\begin{table*}\centering\scriptsize\setlength{\tabcolsep}{3pt}"
        for caption, (header, *body) in self.tables:
            yield rf"\textbf{{{_in_tex(caption)}}}\par"  # it has the paper's number
            yield rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}\hline"
            yield " & ".join(map(_in_tex, header)) + r" \\ \hline"
            for row in body:
                yield " & ".join(map(_in_tex, row)) + r" \\"
            yield r"\hline\end{tabular}\par\medskip"
        yield r"\raggedright"
        yield from (_in_tex(note) + r"\par" for note in self.notes)
        yield r"\end{table*}"


def _in_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def _in_tex(text: str) -> str:
    escaped = "".join(_TEX.get(character, character) for character in " ".join(text.split()))
    # pdfTeX stops at a character that it has no font for, and makes a dash of two hyphens.
    escaped = re.sub(r"[^ -~]", lambda other: f"(U+{ord(other[0]):04X})", escaped)
    return re.sub("-(?=-)", "-{}", escaped)
