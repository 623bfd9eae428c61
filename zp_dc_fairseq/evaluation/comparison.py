"""Compare any number of outputs with one reference; the first is the baseline."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping, Sequence

from zp_dc_fairseq.evaluation.faults import Faults, find_faults
from zp_dc_fairseq.evaluation.pronoun_f1 import PronounF1, PronounScores
from zp_dc_fairseq.evaluation.quality import BucketScores, Quality
from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.significance import RESAMPLES
from zp_dc_fairseq.evaluation.tokenisation import Form, count_words, form_of, join_japanese
from zp_dc_fairseq.evaluation.traces import TracedLine
from zp_dc_fairseq.text.script import japanese_share
from zp_dc_fairseq.text.subwords import Words
from zp_dc_fairseq.zero_pronoun.morphology import analyse

FORMAT = 1


@dataclass(frozen=True)
class SystemScores:
    """One output's figures."""

    name: str
    buckets: dict[str, BucketScores]
    """By source length; an empty bucket is left out."""
    pronouns: PronounScores | None
    """Only from Japanese, and if a reference has a pronoun that its source omits."""
    faults: Faults

    def to_json(self) -> JsonObject:
        return {
            "name": self.name,
            "buckets": {name: scores.to_json() for name, scores in self.buckets.items()},
            "pronouns": self.pronouns.to_json() if self.pronouns else None,
            "faults": self.faults.to_json(),
        }


@dataclass(frozen=True)
class ComparisonReport:
    """The figures of `zp-dc evaluate`."""

    length_unit: str
    bucket_sizes: dict[str, int]
    signatures: dict[str, str]
    resamples: int
    systems: list[SystemScores]

    def to_json(self) -> JsonObject:
        return {
            "format": FORMAT,
            "length_unit": self.length_unit,
            "bucket_sizes": self.bucket_sizes,
            "signatures": self.signatures,
            "resamples": self.resamples,
            "systems": [system.to_json() for system in self.systems],
        }


@dataclass(frozen=True)
class Comparison:
    """The report, and the sentences behind it."""

    sources: Sequence[str]
    references: Sequence[str]
    outputs: Sequence[Sequence[str]]
    sentence_chrf: Sequence[Sequence[float]]
    report: ComparisonReport


def compare(
    sources: Sequence[str],
    references: Sequence[str],
    outputs: Sequence[tuple[str, Sequence[str]]],
    subwords: Words | None = None,
    traces: Mapping[str, TracedLine] | None = None,
) -> Comparison:
    """Score each output, a name and a line for each source, and test it against the first.

    Sources are measured in `subwords` if given, and otherwise in words. `traces`, by their
    source, have the clauses to look for in each output.
    """
    from_japanese, to_japanese = (japanese_share(text) > 0.5 for text in (sources, references))
    unit, lengths = _source_lengths(sources, from_japanese, subwords)
    quality = Quality(references, lengths, to_japanese)
    pronoun_f1 = PronounF1(sources, references) if from_japanese and not to_japanese else None
    systems, sentence_chrf = [], []
    for name, lines in outputs:
        buckets, chrf = quality.score(lines)
        sentence_chrf.append(chrf)
        pronouns = pronoun_f1.score(lines) if pronoun_f1 else None
        faults = find_faults(sources, references, lines, traces or {}, to_japanese)
        systems.append(SystemScores(name, buckets, pronouns, faults))
    sizes = {name: int(rows.sum()) for name, rows in quality.rows.items()}
    report = ComparisonReport(unit, sizes, quality.signatures(), RESAMPLES, systems)
    return Comparison(sources, references, [lines for _, lines in outputs], sentence_chrf, report)


def _source_lengths(
    sources: Sequence[str], japanese: bool, subwords: Words | None
) -> tuple[str, list[int]]:
    if subwords:  # tokenised or not, this is what the model read
        return "subwords", [len(subwords.encode(line)) for line in sources]
    form = form_of(sources)
    if form is Form.SPLIT_JAPANESE:
        sources = list(map(join_japanese, sources))
    if japanese:
        return "MeCab words", [len(analyse(line)) for line in sources]
    count = count_words if form is Form.MOSES else len
    return "words", [count(line.split()) for line in sources]
