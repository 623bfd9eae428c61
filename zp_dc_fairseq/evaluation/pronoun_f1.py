"""Are omitted pronouns right in the model's real output, and not only in contrastive scores?"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.significance import Bootstrap, Score
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS, ROLES, Mention
from zp_dc_fairseq.zero_pronoun.omission import Omission, read_pronouns

_COLUMNS = [Omission(pronoun, role) for role in ROLES for pronoun in PRONOUNS]


@dataclass(frozen=True)
class PrecisionRecall:
    """For one pronoun or one role, of which the references have `count` omissions."""

    count: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class WrongSentence:
    """An output that lacks an omitted pronoun of its reference, or has another. From line 1."""

    line: int
    source: str
    reference: str
    output: str
    expected: list[Omission]
    written: list[Omission]

    def to_json(self) -> JsonObject:
        return {
            **asdict(self),
            "expected": [omission._asdict() for omission in self.expected],
            "written": [omission._asdict() for omission in self.written],
        }


@dataclass(frozen=True)
class PronounScores:
    """One output's figures, each from 0 to 1. `sentences` counts those with an omission."""

    sentences: int
    by_pronoun: dict[str, PrecisionRecall]
    by_role: dict[str, PrecisionRecall]
    wrong: list[WrongSentence]
    f1: Score
    macro_f1: Score
    all_sentences_f1: Score

    def to_json(self) -> JsonObject:
        return {
            "sentences": self.sentences,
            "by_pronoun": {name: asdict(row) for name, row in self.by_pronoun.items()},
            "f1": self.f1.to_json(),
            "macro_f1": self.macro_f1.to_json(),
            "all_sentences_f1": self.all_sentences_f1.to_json(),
            "by_role": {name: asdict(row) for name, row in self.by_role.items()},
            "wrong": [sentence.to_json() for sentence in self.wrong],
        }


class _Verdict(NamedTuple):
    """One sentence's distinct omissions."""

    right: list[Omission]
    written: list[Omission]
    expected: list[Omission]


class PronounF1:
    """Over the sentences whose reference has a pronoun that the source omits.

    A pronoun counts once for a sentence in each role, and is right only in the reference's place:
    "You thought I knew" has none right for "I thought you knew". Writing more pronouns raises that
    F1, so its control is the F1 over all sentences, where a needless one costs precision.
    """

    def __init__(self, sources: Sequence[str], references: Sequence[str]) -> None:
        self._sources, self._references = sources, references
        self._readings = list(map(read_pronouns, sources, references))
        self._expected = [reading.omitted for reading in self._readings]
        self._rows = np.array([bool(mentions) for mentions in self._expected], dtype=bool)
        self._baseline: dict[str, Bootstrap] = {}

    def __len__(self) -> int:
        return int(self._rows.sum())

    def score(self, hypotheses: Sequence[str]) -> PronounScores:
        """Later outputs are tested against the first. There must be an omission to score."""
        verdicts = self._judge(hypotheses)
        statistics = _tabulate(verdicts)
        totals = _by_role_and_pronoun(statistics[self._rows].sum(axis=0))
        wrong = [
            WrongSentence(
                i + 1, self._sources[i], self._references[i], hypotheses[i], expected, written
            )
            for i, (right, written, expected) in enumerate(verdicts)
            if expected and len(right) < max(len(expected), len(written))
        ]
        resampled = {
            "f1": Bootstrap(statistics[self._rows], micro_f1),
            "macro_f1": Bootstrap(statistics[self._rows], _macro),
            "all_sentences_f1": Bootstrap(statistics, micro_f1),
        }
        scores = {
            name: one.against(self._baseline.setdefault(name, one))
            for name, one in resampled.items()
        }
        by_pronoun = _precision_recall(list(PRONOUNS), totals.sum(axis=1))
        by_role = _precision_recall(ROLES, totals.sum(axis=2))
        return PronounScores(len(self), by_pronoun, by_role, wrong, **scores)

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """For each sentence, the pronouns that are right, those written and those expected."""
        return _tabulate(self._judge(hypotheses))

    def _written(self, hypotheses: Sequence[str]) -> Iterator[list[Mention]]:
        """A generic or added pronoun counts too, unless the reference has it as well."""
        for source, hypothesis, reference in zip(self._sources, hypotheses, self._readings):
            reading, allowed = read_pronouns(source, hypothesis), _distinct(reference.unmatched)
            added = [m for m in reading.unmatched if (m.pronoun, m.role) not in allowed]
            yield sorted([*reading.omitted, *added], key=lambda mention: mention.position)

    def _judge(self, hypotheses: Sequence[str]) -> list[_Verdict]:
        verdicts = []
        for expected, written in zip(self._expected, self._written(hypotheses)):
            right = [
                Omission(pronoun, role)
                for role in ROLES
                for pronoun in _right_pronouns(
                    [mention for mention in expected if mention.role == role],
                    [mention for mention in written if mention.role == role],
                )
            ]
            verdicts.append(_Verdict(right, _distinct(written), _distinct(expected)))
        return verdicts


def _right_pronouns(expected: Sequence[Mention], written: Sequence[Mention]) -> set[str]:
    """Of one role. Mentions are paired by their verb or noun, and the rest by their order."""
    shared = {m.head for m in expected if m.head} & {m.head for m in written}
    right: set[str] = set()
    for head in shared:
        right |= _right_in_order(*([m for m in ms if m.head == head] for ms in (expected, written)))
    rest = ([m for m in mentions if m.head not in shared] for mentions in (expected, written))
    return right | _right_in_order(*rest)


def _right_in_order(*sides: Sequence[Mention]) -> set[str]:
    expected, written = (list(dict.fromkeys(m.pronoun for m in side)) for side in sides)
    if len(expected) != len(written):  # a clause is missing or added, so the order says nothing
        return set(expected) & set(written)
    return {wanted for wanted, given in zip(expected, written) if wanted == given}


def _distinct(mentions: Sequence[Mention]) -> list[Omission]:
    return list(dict.fromkeys(Omission(mention.pronoun, mention.role) for mention in mentions))


def _tabulate(verdicts: Sequence[_Verdict]) -> np.ndarray:
    rows = [[column in part for part in verdict for column in _COLUMNS] for verdict in verdicts]
    return np.array(rows, dtype=bool)


def _by_role_and_pronoun(sums: np.ndarray) -> np.ndarray:
    """The first axis is right, written and expected."""
    return sums.reshape(3, len(ROLES), len(PRONOUNS))


def _precision_recall(names: Sequence[str], totals: np.ndarray) -> dict[str, PrecisionRecall]:
    return {
        name: PrecisionRecall(
            count=int(expected),
            precision=float(right / max(written, 1)),
            recall=float(right / expected),
            f1=float(2 * right / (written + expected)),
        )
        for name, (right, written, expected) in zip(names, totals.T)
        if expected
    }


def micro_f1(sums: np.ndarray) -> float:
    """From a sum of rows of `PronounF1.statistics`."""
    right, written, expected = (part.sum() for part in np.split(sums, 3))
    return float(2 * right / max(written + expected, 1))


def columns_of(pronoun: str, statistics: np.ndarray) -> np.ndarray:
    """The part of `PronounF1.statistics` that is about one pronoun, for `micro_f1`."""
    return statistics[:, [column.pronoun == pronoun for column in _COLUMNS] * 3]


def _macro(sums: np.ndarray) -> float:
    right, written, expected = _by_role_and_pronoun(sums).sum(axis=1)
    return float((2 * right[expected > 0] / (written + expected)[expected > 0]).mean())
