"""Score a contrastive set with a checkpoint, its control, and another checkpoint."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Sequence

from zp_dc_fairseq.decoding.decoder import NAN_SCORES
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.contrastive import (
    ContrastiveReport,
    contrastive_report,
    other_sources,
)
from zp_dc_fairseq.host.codec import SOURCE, TARGET, Codec
from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.text.language import is_foreign
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS
from zp_dc_fairseq.text.script import language_of
from zp_dc_fairseq.translation.loading import read_system
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.translation.translator import Translator
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item

_SAMPLE = 200


def load_systems(data: str, paths: Sequence[str | None], given: Values) -> list[Translator]:
    """They share a dictionary, so a stock checkpoint can use the subwords that another carries.

    They share a resolver that is `given`, too.
    """
    systems = [read_system(data, path, given) for path in paths]
    carried = next((s.setup.record.subwords for s in systems if s.setup.record.subwords), ())
    setups = [replace(system.setup, spare_subwords=carried) for system in systems]
    if given.get("resolver") and setups[0].resolver:
        resolver = setups[0].resolver.remembering()
        setups = [replace(setup, shared_resolver=resolver) for setup in setups]
    return [Translator.of(replace(system, setup=setup)) for system, setup in zip(systems, setups)]


class Scorer:
    """One system's scores for the items."""

    def __init__(self, system: Translator, items: Sequence[Item]) -> None:
        pipeline = system.pipeline
        self._decoder, self._items, codec = pipeline.decoder, items, pipeline.setup.codec
        _check_direction(codec, items[:_SAMPLE])
        self._inputs = pipeline.model_inputs([_request(item) for item in items], system.search)
        self._targets = [
            [codec.encode(text[:MAX_LINE_CHARS], TARGET) for text in item.candidates]
            for item in items
        ]
        max_source, max_target = self._decoder.max_source, self._decoder.ensemble.max_target
        self.fits = [
            len(source) <= max_source
            and max(map(len, targets)) <= max_target
            and max(map(len, [item.source, *item.candidates])) <= MAX_LINE_CHARS
            for item, source, targets in zip(items, self._inputs, self._targets)
        ]

    def scores(self, chosen: Sequence[int], shuffled: bool = False) -> list[list[float]]:
        """For the candidates of each chosen item, given its own source or else another's."""
        origins = chosen
        if shuffled:
            origins = [chosen[k] for k in other_sources([self._items[i] for i in chosen])]
        inputs, targets = [self._inputs[i] for i in origins], [self._targets[i] for i in chosen]
        scores = self._decoder.score(inputs, targets)
        if any(math.isnan(score) for item_scores in scores for score in item_scores):
            raise UserError(NAN_SCORES)
        return scores


def _request(item: Item) -> Request:
    context = [Request(text[:MAX_LINE_CHARS]) for text in item.context if text.strip()]
    return Request(item.source[:MAX_LINE_CHARS], context=context)


def _check_direction(codec: Codec, items: Sequence[Item]) -> None:
    for side, name in ((SOURCE, "sources"), (TARGET, "translations")):
        texts = [(item.source, item.correct)[side][:MAX_LINE_CHARS] for item in items]
        language = language_of(codec.languages[side])
        foreign = sum(is_foreign(text, language) for text in texts if language in ("en", "ja"))
        if 2 * foreign > len(texts) or codec.unknown_share(texts, side) > 0.9:
            raise UserError(
                f"{items[0].place} and on: the model translates {' to '.join(codec.languages)}, "
                f"and cannot read these {name}. Check the direction, and tokenise the set as the "
                "training text was."
            )


def score_set(
    items: Sequence[Item], systems: Sequence[Translator], control: bool = True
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
    scores = [scorer.scores(chosen) for scorer in scorers]
    control_scores = None
    if control and len(chosen) > 1:
        control_scores = [scorer.scores(chosen, shuffled=True) for scorer in scorers]
    return contrastive_report(items, chosen, scores, control_scores)
