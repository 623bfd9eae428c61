"""Score a contrastive set with a checkpoint, its control, and another checkpoint."""

from __future__ import annotations

import math
from typing import Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.contrastive import (
    Accuracy,
    ContrastiveReport,
    contrastive_report,
    other_sources,
)
from zp_dc_fairseq.evaluation.scoring import score_candidates
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS
from zp_dc_fairseq.text.script import japanese_share, language_of
from zp_dc_fairseq.workflows.loading import System
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item

_SAMPLE = 200


class Scorer:
    def __init__(self, system: System, items: Sequence[Item]) -> None:
        self._system, self._items, task = system, items, system.task

        _check_direction(system, items[:_SAMPLE])

        def encode(text: str, side: int = 0) -> list[int]:
            return system.encode(text[:MAX_LINE_CHARS], side)

        sources = [encode(item.source) for item in items]
        contexts = [[encode(sentence) for sentence in item.context] for item in items]
        self._targets = [[encode(text, 1) for text in item.candidates] for item in items]
        self._inputs = task.model_inputs(sources, contexts)
        max_target = min(model.max_positions()[1] for model in system.models) - 1
        self.fits = [
            len(source) <= task.max_source
            and max(map(len, targets)) <= max_target
            and max(map(len, [item.source, *item.candidates])) <= MAX_LINE_CHARS
            for item, source, targets in zip(items, self._inputs, self._targets)
        ]

    def accuracy(self, chosen: Sequence[int], shuffled: bool = False) -> Accuracy:
        items, task = [self._items[i] for i in chosen], self._system.task
        origins = [chosen[k] for k in other_sources(items)] if shuffled else chosen
        scores = score_candidates(
            self._system.models,
            task.vocabularies[1],
            [self._inputs[i] for i in origins],
            [self._targets[i] for i in chosen],
            task.batch_tokens,
            task.cfg.left_pad_source,
        )
        if any(math.isnan(score) for own in scores for score in own):
            raise UserError(
                "The model gives NaN scores. Its training diverged, or try without --fp16."
            )
        return Accuracy(items, scores)


def _check_direction(system: System, items: Sequence[Item]) -> None:
    languages = system.task.languages
    for side, name in enumerate(("sources", "translations")):
        texts = [(item.source, item.correct)[side][:MAX_LINE_CHARS] for item in items]
        swapped = language_of(languages[side]) == "en" and japanese_share(texts) > 0.5
        if swapped or system.unknown_share(texts, side) > 0.9:
            raise UserError(
                f"{items[0].place} and on: the model translates {' to '.join(languages)}, and "
                f"cannot read these {name}. Check the direction, and tokenise the set as the "
                "training text was."
            )


def score_set(
    items: Sequence[Item], systems: Sequence[System], control: bool = True
) -> ContrastiveReport:
    """The report that `--json` holds, for one system or two.

    An item too long for either is skipped, and listed.
    """
    scorers = [Scorer(system, items) for system in systems]
    chosen = [i for i in range(len(items)) if all(scorer.fits[i] for scorer in scorers)]
    if not chosen:
        raise UserError(
            f"{items[0].place} and on: every item is longer than the model's positions."
        )
    scores = [scorer.accuracy(chosen).scores for scorer in scorers]
    control_scores = None
    if control and len(chosen) > 1:
        control_scores = [scorer.accuracy(chosen, shuffled=True).scores for scorer in scorers]
    return contrastive_report(items, chosen, scores, control_scores)
