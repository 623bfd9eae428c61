"""Section 3 of the zero-pronoun paper, on the user's corpus."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Sequence

from tqdm import tqdm

from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.text.spacy_model import load_spacy
from zp_dc_fairseq.zero_pronoun.analysis import occurrences as analysis
from zp_dc_fairseq.zero_pronoun.analysis import word_alignment
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper
from zp_dc_fairseq.zero_pronoun.english import ROLES
from zp_dc_fairseq.zero_pronoun.morphology import analyse
from zp_dc_fairseq.zero_pronoun.omission import MAX_CHARS, read_pronouns

FORMAT = 1


@dataclass(frozen=True)
class PronounCounts:
    """How often the Japanese has an English pronoun, and how often not."""

    overt: int
    omitted: int
    prediction: analysis.Prediction | None
    """None if it is omitted too seldom to learn."""

    def to_json(self) -> JsonObject:
        prediction = asdict(self.prediction) if self.prediction else {}
        return {"overt": self.overt, "omitted": self.omitted, **prediction}


@dataclass(frozen=True)
class AnalysisReport:
    """The figures of `zp-dc analyze`. The first four count pairs."""

    pairs: int
    skipped_as_too_long: int
    with_zero_pronoun: int
    changed_by_dropping: int
    pronouns: dict[str, PronounCounts]
    omitted_by_role: dict[str, int]
    """Of every form, "me" and the possessives too, which the paper's table lacks."""

    def to_json(self) -> JsonObject:
        pronouns = {name: counts.to_json() for name, counts in self.pronouns.items()}
        return {"format": FORMAT, **asdict(self), "pronouns": pronouns}


class Analysis:
    """Japanese-English pairs; `japanese` and `english` hold the words that an aligner links."""

    def __init__(self, pairs: Sequence[Pair], spacy_model: str | None) -> None:
        self._spacy = load_spacy(spacy_model)
        # Longer sentences take no part, and keep their line: aligners refuse them.
        self._pairs = [p if max(map(len, p[:2])) <= MAX_CHARS else Pair("", "") for p in pairs]
        self._texts = [" ".join(pair.target.split()) for pair in self._pairs]
        self.japanese = [[word.text for word in analyse(pair.source)] for pair in self._pairs]
        self.english = [[token.text for token in self._spacy.make_doc(x)] for x in self._texts]

    def report(self, dropper: Dropper, alignments: str | None = None) -> AnalysisReport:
        """`alignments` is a file of Pharaoh links; without it, eflomal aligns the words."""
        if alignments:
            links = word_alignment.read_pharaoh(alignments, self.japanese, self.english)
        else:
            links = word_alignment.align(self.japanese, self.english)
        readings = [
            read_pronouns(pair.source, text) for pair, text in zip(self._pairs, self._texts)
        ]
        rows = [i for i, reading in enumerate(readings) if reading.omitted or reading.overt]
        parsed = self._spacy.pipe(self._texts[i] for i in rows)
        occurrences: list[analysis.Occurrence] = []
        for i, document in zip(tqdm(rows, desc="parsing", unit=" sentences", disable=None), parsed):
            words = analyse(self._pairs[i].source)
            occurrences += analysis.find_occurrences(readings[i], words, document, links[i])
        roles = Counter(mention.role for reading in readings for mention in reading.omitted)
        counts = Counter((one.pronoun, one.omitted) for one in occurrences)
        predictions = analysis.predict_pronouns(occurrences)
        return AnalysisReport(
            pairs=len(self._pairs),
            skipped_as_too_long=self._pairs.count(Pair("", "")),
            with_zero_pronoun=sum(bool(reading.omitted) for reading in readings),
            changed_by_dropping=sum(bool(dropper.find(pair.source)) for pair in self._pairs),
            pronouns={
                name: PronounCounts(counts[name, False], counts[name, True], predictions.get(name))
                for name in analysis.PRONOUNS
            },
            omitted_by_role={role: roles[role] for role in ROLES},
        )
