"""Section 3 of the zero-pronoun paper, on the user's corpus."""

from __future__ import annotations

from collections import Counter
from typing import Any, Sequence

from tqdm import tqdm

from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.text.spacy_model import load_spacy
from zp_dc_fairseq.zero_pronoun.analysis import occurrences as analysis
from zp_dc_fairseq.zero_pronoun.analysis import word_alignment
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper
from zp_dc_fairseq.zero_pronoun.morphology import analyse

FORMAT = 1
# Longer sentences take no part, and keep their line: aligners refuse them.
_MAX_CHARS = 1000


class Analysis:
    def __init__(self, pairs: Sequence[Pair], spacy_model: str | None) -> None:
        self._spacy = load_spacy(spacy_model)
        self._pairs = [p if max(map(len, p[:2])) <= _MAX_CHARS else Pair("", "") for p in pairs]
        self._texts = [" ".join(pair.target.split()) for pair in self._pairs]
        self.japanese = [[word.text for word in analyse(pair.source)] for pair in self._pairs]
        self.english = [[token.text for token in self._spacy.make_doc(x)] for x in self._texts]

    def report(self, dropper: Dropper, alignments: str | None = None) -> dict[str, Any]:
        if alignments:
            links = word_alignment.read_pharaoh(alignments, self.japanese, self.english)
        else:
            links = word_alignment.align(self.japanese, self.english)
        wanted = {pronoun.lower() for pronoun in analysis.PRONOUNS}
        rows = [i for i, words in enumerate(self.english) if wanted & set(map(str.lower, words))]
        parsed = self._spacy.pipe(self._texts[i] for i in rows)
        found = [
            list(analysis.find_occurrences(analyse(self._pairs[i].source), document, links[i]))
            for i, document in zip(
                tqdm(rows, desc="parsing", unit=" sentences", disable=None), parsed
            )
        ]
        occurrences = [one for sentence in found for one in sentence]
        counts = Counter((one.pronoun, one.omitted) for one in occurrences)
        predictions = analysis.predict_pronouns(occurrences)
        return {
            "format": FORMAT,
            "pairs": len(self._pairs),
            "skipped_as_too_long": self._pairs.count(Pair("", "")),
            "with_zero_pronoun": sum(any(one.omitted for one in sentence) for sentence in found),
            "changed_by_dropping": sum(bool(dropper.find(pair.source)) for pair in self._pairs),
            "pronouns": {
                p: {"overt": counts[p, False], "omitted": counts[p, True], **predictions.get(p, {})}
                for p in analysis.PRONOUNS
            },
        }
