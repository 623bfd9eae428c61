"""Compare any number of outputs with one reference; the first is the baseline."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Sequence

from zp_dc_fairseq.evaluation.pronoun_f1 import PronounF1
from zp_dc_fairseq.evaluation.quality import Quality
from zp_dc_fairseq.evaluation.significance import RESAMPLES
from zp_dc_fairseq.text.script import japanese_share
from zp_dc_fairseq.text.subwords import Words
from zp_dc_fairseq.zero_pronoun.morphology import analyse

FORMAT = 1


@dataclass
class Comparison:
    sources: Sequence[str]
    references: Sequence[str]
    outputs: Sequence[Sequence[str]]
    sentence_chrf: Sequence[Sequence[float]]
    report: dict[str, Any]
    """What `--json` holds."""


def compare(
    sources: Sequence[str],
    references: Sequence[str],
    outputs: Sequence[tuple[str, Sequence[str]]],
    subwords: Words | None = None,
) -> Comparison:
    from_japanese, to_japanese = (japanese_share(text) > 0.5 for text in (sources, references))
    if subwords:
        unit, lengths = "subwords", [len(subwords.encode(line)) for line in sources]
    elif from_japanese:
        unit, lengths = "MeCab words", [len(analyse(line)) for line in sources]
    else:
        unit, lengths = "words", [len(line.split()) for line in sources]
    quality = Quality(references, lengths, to_japanese)
    pronouns = PronounF1(sources, references) if from_japanese and not to_japanese else None
    systems, sentence_chrf = [], []
    for name, lines in outputs:
        buckets, chrf = quality.score(lines)
        sentence_chrf.append(chrf)
        own = pronouns.score(lines) if pronouns else None
        systems.append({"name": name, "buckets": buckets, "pronouns": own})
    report = {
        "format": FORMAT,
        "length_unit": unit,
        "bucket_sizes": {name: int(rows.sum()) for name, rows in quality.rows.items()},
        "signatures": quality.signatures(),
        "resamples": RESAMPLES,
        "systems": systems,
    }
    return Comparison(sources, references, [lines for _, lines in outputs], sentence_chrf, report)
