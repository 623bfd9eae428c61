"""Accuracy on a contrastive set, from its candidates' scores."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any, Sequence

import numpy as np

from zp_dc_fairseq.evaluation.significance import Bootstrap, Estimate, mcnemar, wilson
from zp_dc_fairseq.zero_pronoun.english import replacement_in
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item

TIE = "tie"


class Accuracy:
    """An item is right only if the correct translation strictly beats every other."""

    def __init__(self, items: Sequence[Item], scores: Sequence[Sequence[float]]) -> None:
        self.items, self.scores = items, scores
        self.right = np.array([all(own[0] > other for other in own[1:]) for own in scores])
        self.tied = np.array([own[0] == max(own[1:]) for own in scores])
        counts = Counter(item.pronoun for item in items if item.pronoun)
        self.pronouns = [pronoun for pronoun, _ in counts.most_common()]
        self._of = np.array([[item.pronoun == p for p in self.pronouns] for item in items], bool)

    def overall(self) -> Estimate:
        return wilson(int(self.right.sum()), len(self.right))

    def accuracy(self) -> Bootstrap:
        return _share(self.right, np.ones(len(self.right)))

    def macro(self) -> Bootstrap:
        """The mean over pronouns, which always choosing the commonest cannot raise."""

        def mean(sums: np.ndarray) -> float:
            right, count = np.split(sums, 2)
            return float((right[count > 0] / count[count > 0]).mean()) if count.any() else 0.0

        return Bootstrap(np.hstack([self._of & self.right[:, None], self._of]), mean)

    def pairwise(self) -> Bootstrap:
        """The share of wrong candidates that the correct one beats."""
        wins = [sum(own[0] > other for other in own[1:]) for own in self.scores]
        return _share(np.array(wins), np.array([len(own) - 1 for own in self.scores]))

    def confusion(self) -> dict[str, dict[str, int]]:
        """For each correct pronoun, how often each was chosen."""
        table: dict[str, Counter[str]] = defaultdict(Counter)
        for item, scores, right, tied in zip(self.items, self.scores, self.right, self.tied):
            if item.pronoun:
                best = item.incorrect[int(np.argmax(scores[1:]))]
                wrong = replacement_in(item.correct, best, item.pronoun) or "other"
                table[item.pronoun][item.pronoun if right else TIE if tied else wrong] += 1
        return {pronoun: dict(table[pronoun]) for pronoun in self.pronouns}

    def summary(self) -> dict[str, Any]:
        by_pronoun = {
            pronoun: {
                **_fields("accuracy", wilson(int(self.right[own].sum()), int(own.sum()))),
                "count": int(own.sum()),
                "ties": int(self.tied[own].sum()),
            }
            for pronoun, own in zip(self.pronouns, self._of.T)
        }
        return {
            **_fields("accuracy", self.overall()),
            "count": len(self.items),
            "right": int(self.right.sum()),
            "ties": int(self.tied.sum()),
            **(_fields("macro_accuracy", self.macro().estimate()) if self.pronouns else {}),
            **_fields("pairwise_accuracy", self.pairwise().estimate()),
            "by_pronoun": by_pronoun,
            "confusion": self.confusion(),
        }

    def minus(self, other: Accuracy) -> dict[str, Any]:
        """Paired: both have scored the same items."""
        gained, lost = (
            int((self.right & ~other.right).sum()),
            int((other.right & ~self.right).sum()),
        )
        overall = self.accuracy().minus(other.accuracy())._replace(p_value=mcnemar(gained, lost))
        result = {"accuracy": overall._asdict(), "only_this": gained, "only_other": lost}
        if self.pronouns:
            result["macro_accuracy"] = self.macro().minus(other.macro())._asdict()
        return result


def other_sources(items: Sequence[Item]) -> list[int]:
    """For the control: each item gets another's source, so only the target's prior can help."""
    order = np.random.default_rng(1).permutation(len(items))
    partners = np.empty_like(order)
    partners[order] = np.roll(order, 1)
    return partners.tolist()


def _share(part: np.ndarray, whole: np.ndarray) -> Bootstrap:
    return Bootstrap(np.column_stack([part, whole]), lambda sums: float(sums[0] / sums[1]))


def _fields(name: str, estimate: Estimate) -> dict[str, Any]:
    return {name: estimate.value, f"{name}_interval": [estimate.low, estimate.high]}
