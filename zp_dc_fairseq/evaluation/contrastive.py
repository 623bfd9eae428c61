"""Accuracy on a contrastive set, from its candidates' scores. All shares are from 0 to 1."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from typing import Sequence

import numpy as np

from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.significance import Bootstrap, Difference, Estimate, mcnemar, wilson
from zp_dc_fairseq.zero_pronoun.english import ROLES, replacement_in
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item

FORMAT = 1
TIE = "tie"

CandidateScores = Sequence[Sequence[float]]
"""For each item, the score of each candidate, the correct one first."""


@dataclass(frozen=True)
class PronounAccuracy:
    """Over the items whose correct translation has one pronoun, or one role."""

    accuracy: Estimate
    count: int
    ties: int

    def to_json(self) -> JsonObject:
        return {**_fields("accuracy", self.accuracy), "count": self.count, "ties": self.ties}


@dataclass(frozen=True)
class Summary:
    """One system's figures, or its control's."""

    accuracy: Estimate
    count: int
    right: int
    ties: int
    macro_accuracy: Estimate | None
    """None if no item names its pronoun."""
    pairwise_accuracy: Estimate
    by_pronoun: dict[str, PronounAccuracy]
    confusion: dict[str, dict[str, int]]
    by_role: dict[str, PronounAccuracy]

    def to_json(self) -> JsonObject:
        return {
            **_fields("accuracy", self.accuracy),
            "count": self.count,
            "right": self.right,
            "ties": self.ties,
            **(_fields("macro_accuracy", self.macro_accuracy) if self.macro_accuracy else {}),
            **_fields("pairwise_accuracy", self.pairwise_accuracy),
            "by_pronoun": {name: row.to_json() for name, row in self.by_pronoun.items()},
            "confusion": self.confusion,
            "by_role": {name: row.to_json() for name, row in self.by_role.items()},
        }


@dataclass(frozen=True)
class PairedTest:
    """One system minus another. `only_this` and `only_other` count items that one got right."""

    accuracy: Difference
    only_this: int
    only_other: int
    macro_accuracy: Difference | None

    def to_json(self) -> JsonObject:
        fields: JsonObject = {
            "accuracy": self.accuracy._asdict(),
            "only_this": self.only_this,
            "only_other": self.only_other,
        }
        if self.macro_accuracy:
            fields["macro_accuracy"] = self.macro_accuracy._asdict()
        return fields


@dataclass(frozen=True)
class ItemResult:
    """A skipped item has no scores, and is neither right nor wrong."""

    source: str
    pronoun: str | None
    scores: list[float] | None = None
    right: bool | None = None
    tie: bool | None = None


@dataclass(frozen=True)
class SystemReport:
    """One system's figures, and its result on every item of the set."""

    summary: Summary
    control: Summary | None
    items: list[ItemResult]

    def to_json(self) -> JsonObject:
        fields = self.summary.to_json()
        if self.control:
            fields["control"] = self.control.to_json()
        return {**fields, "items": [asdict(item) for item in self.items]}


@dataclass(frozen=True)
class ContrastiveReport:
    """The figures of `contrastive_zp`, for one system or two."""

    systems: list[SystemReport]
    skipped: list[str]
    """The places of the items that were not scored."""
    difference: PairedTest | None
    """The first system minus the second."""

    def to_json(self) -> JsonObject:
        fields = {"format": FORMAT, **self.systems[0].to_json(), "skipped": self.skipped}
        if self.difference:
            second = self.systems[1].to_json()
            fields["compare"] = {**second, "difference": self.difference.to_json()}
        return fields


class Accuracy:
    """An item is right only if the correct translation strictly beats every other."""

    def __init__(self, items: Sequence[Item], scores: CandidateScores) -> None:
        self.items, self.scores = items, scores
        self.right = np.array([all(correct > x for x in wrong) for correct, *wrong in scores])
        self.tied = np.array([correct == max(wrong) for correct, *wrong in scores])
        counts = Counter(item.pronoun for item in items if item.pronoun)
        self.pronouns = [pronoun for pronoun, _ in counts.most_common()]
        self._has_pronoun = np.array(
            [[item.pronoun == pronoun for pronoun in self.pronouns] for item in items], bool
        )

    def accuracy(self) -> Bootstrap:
        """The share of items that are right."""
        return _share(self.right, np.ones(len(self.right)))

    def macro(self) -> Bootstrap:
        """The mean over pronouns, which always choosing the commonest cannot raise."""

        def mean(sums: np.ndarray) -> float:
            right, count = np.split(sums, 2)
            return float((right[count > 0] / count[count > 0]).mean()) if count.any() else 0.0

        is_right = self._has_pronoun & self.right[:, None]
        return Bootstrap(np.hstack([is_right, self._has_pronoun]), mean)

    def pairwise(self) -> Bootstrap:
        """The share of wrong candidates that the correct one beats."""
        wins = [sum(correct > x for x in wrong) for correct, *wrong in self.scores]
        return _share(np.array(wins), np.array([len(wrong) for _, *wrong in self.scores]))

    def of_pronoun(self, pronoun: str) -> Accuracy:
        """On the items whose correct translation has it."""
        rows = [i for i, item in enumerate(self.items) if item.pronoun == pronoun]
        return Accuracy([self.items[i] for i in rows], [self.scores[i] for i in rows])

    def confusion(self) -> dict[str, dict[str, int]]:
        """For each correct pronoun, how often each was chosen."""
        table: dict[str, Counter[str]] = defaultdict(Counter)
        for item, scores, right, tied in zip(self.items, self.scores, self.right, self.tied):
            if not item.pronoun:
                continue
            if right:
                choice = item.pronoun
            elif tied:
                choice = TIE
            else:
                best = item.incorrect[int(np.argmax(scores[1:]))]
                choice = replacement_in(item.correct, best, item.pronoun) or "other"
            table[item.pronoun][choice] += 1
        return {pronoun: dict(table[pronoun]) for pronoun in self.pronouns}

    def summary(self) -> Summary:
        """Every figure, with its 95% interval."""
        by_pronoun = dict(zip(self.pronouns, map(self._over, self._has_pronoun.T)))
        roles = np.array([item.role for item in self.items])
        names = [role for role in dict.fromkeys([*ROLES, *roles.tolist()]) if role in roles]
        return Summary(
            accuracy=wilson(int(self.right.sum()), len(self.items)),
            count=len(self.items),
            right=int(self.right.sum()),
            ties=int(self.tied.sum()),
            macro_accuracy=self.macro().estimate() if self.pronouns else None,
            pairwise_accuracy=self.pairwise().estimate(),
            by_pronoun=by_pronoun,
            confusion=self.confusion(),
            by_role={role: self._over(roles == role) for role in names},
        )

    def _over(self, rows: np.ndarray) -> PronounAccuracy:
        right, count = int(self.right[rows].sum()), int(rows.sum())
        return PronounAccuracy(wilson(right, count), count, int(self.tied[rows].sum()))

    def minus(self, other: Accuracy) -> PairedTest:
        """Paired: both have scored the same items."""
        gained = int((self.right & ~other.right).sum())
        lost = int((other.right & ~self.right).sum())
        overall = self.accuracy().minus(other.accuracy())._replace(p_value=mcnemar(gained, lost))
        macro = self.macro().minus(other.macro()) if self.pronouns else None
        return PairedTest(overall, gained, lost, macro)


def contrastive_report(
    items: Sequence[Item],
    chosen: Sequence[int],
    scores_per_system: Sequence[CandidateScores],
    control_scores_per_system: Sequence[CandidateScores] | None = None,
) -> ContrastiveReport:
    """The report on one system, or on two with a paired test.

    `chosen` holds the indices of the items that were scored, at least one; the rest are listed as
    skipped. Each system's scores follow `chosen`, and so do those of its control, in which the
    sources were exchanged as `other_sources` says. For no control, give None or an empty list.
    """
    scored = [items[i] for i in chosen]
    accuracies = [Accuracy(scored, scores) for scores in scores_per_system]
    systems = []
    for number, accuracy in enumerate(accuracies):
        control = None
        if control_scores_per_system:
            control = Accuracy(scored, control_scores_per_system[number]).summary()
        results = [ItemResult(item.source, item.pronoun) for item in items]
        for i, scores, right, tied in zip(chosen, accuracy.scores, accuracy.right, accuracy.tied):
            source, pronoun = items[i].source, items[i].pronoun
            results[i] = ItemResult(source, pronoun, list(scores), bool(right), bool(tied))
        systems.append(SystemReport(accuracy.summary(), control, results))
    skipped = [items[i].place for i in sorted(set(range(len(items))) - set(chosen))]
    difference = accuracies[0].minus(accuracies[1]) if len(accuracies) > 1 else None
    return ContrastiveReport(systems, skipped, difference)


def other_sources(items: Sequence[Item]) -> list[int]:
    """For the control: each item gets another's source, so only the target's prior can help."""
    order = np.random.default_rng(1).permutation(len(items))
    partners = np.empty_like(order)
    partners[order] = np.roll(order, 1)
    return partners.tolist()


def _share(part: np.ndarray, whole: np.ndarray) -> Bootstrap:
    return Bootstrap(np.column_stack([part, whole]), lambda sums: float(sums[0] / sums[1]))


def _fields(name: str, estimate: Estimate) -> JsonObject:
    return {name: estimate.value, f"{name}_interval": [estimate.low, estimate.high]}
