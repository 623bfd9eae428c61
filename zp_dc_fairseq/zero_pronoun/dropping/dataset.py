"""The training set: the user's pairs, and dropped copies beside them or in their place."""

from __future__ import annotations

import logging
from collections import Counter
from pathlib import Path
from typing import Sequence

import numpy as np

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.datasets import Pairs, Part, Rows, joined
from zp_dc_fairseq.host.language_tokens import PLAIN, Marks
from zp_dc_fairseq.host.types import FairseqDataset
from zp_dc_fairseq.host.vocabulary import Vocabulary
from zp_dc_fairseq.text.script import japanese_share
from zp_dc_fairseq.zero_pronoun.context import ContextLayout, in_context
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper
from zp_dc_fairseq.zero_pronoun.dropping.edits import DroppedCopies
from zp_dc_fairseq.zero_pronoun.settings import Settings

logger = logging.getLogger(__name__)

_SAMPLE = 500
_MAX_UNKNOWN = 0.05


class AugmentedPairs(Pairs):
    """Every original, then every dropped copy. Each epoch chooses among them.

    An index always means the same pair, and the choice is made where batches are planned. So
    workers need no news of the epoch, and a resumed run plans the same batches.
    """

    def __init__(
        self,
        stock: FairseqDataset,
        parts: Sequence[Part],
        layout: ContextLayout,
        dropper: Dropper,
        settings: Settings,
        seed: int,
        cache: Path,
        marks: Marks = PLAIN,
    ) -> None:
        # With --zp-drop-prob 0, a control or context alone, nothing need be droppable.
        if settings.probability:
            _check_source(parts, layout.vocabulary)
        copies = {p.name: DroppedCopies(p, layout.vocabulary, dropper, cache) for p in parts}
        if settings.probability:
            _report(parts, list(copies.values()))
        originals, dropped, targets, origins = [], [], [], []
        self._originals = 0
        for part in parts:
            copy = copies[part.name]
            plain, changed = in_context(part, layout, copy)
            for _ in range(part.repeats):
                originals.append(plain)
                dropped.append(changed)
                targets.append(Rows(part.target, copy.origins))
                origins.append(copy.origins + self._originals)
                self._originals += len(part)
        plain_targets = [part.target for part in parts for _ in range(part.repeats)]
        sources = joined(originals + dropped)
        super().__init__(stock, sources, joined(plain_targets + targets), marks)
        self._origins, self._probability = np.concatenate(origins), settings.probability
        self._mode, self._seed, self._epoch = settings.mode, seed, 1

    @property
    def can_reuse_epoch_itr_across_epochs(self) -> bool:
        return self._probability == 1

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def ordered_indices(self) -> np.ndarray:
        random = np.random.default_rng([self._seed, self._epoch])
        drawn = random.random(len(self._origins)) < self._probability
        chosen = np.concatenate([np.ones(self._originals, dtype=bool), drawn])
        if self._mode == "replace":
            chosen[self._origins[drawn]] = False
        logger.info(
            "epoch %d: %d pairs, %d of them with dropped pronouns",
            *(self._epoch, chosen.sum(), drawn.sum()),
        )
        return self.by_length(random.permutation(np.flatnonzero(chosen)))


def _check_source(parts: Sequence[Part], vocabulary: Vocabulary) -> None:
    sample = [
        part.sources(i, i + 1)[0]
        for part in parts
        for i in range(0, len(part), max(1, len(part) // _SAMPLE))
    ]
    texts = [vocabulary.decode(ids) for ids in sample]
    source, target = parts[0].languages
    if japanese_share(texts) < 0.1:
        raise UserError(
            f"Nothing can be dropped: the source side ({source}) of {parts[0]} is not Japanese. "
            f"This task trains Japanese to English; if that is the other direction, add "
            f"-s {target} -t {source}."
        )
    unknown = sum(vocabulary.encode(text).count(vocabulary.unk) for text in texts)
    unknown -= sum(ids.count(vocabulary.unk) for ids in sample)
    if unknown > _MAX_UNKNOWN * sum(map(len, sample)):
        raise UserError(
            f"The subword model makes pieces that {parts[0].folder}/dict.{source}.txt lacks. It is "
            "the wrong subword model or the wrong dictionary; use those that made the data."
        )


def _report(parts: Sequence[Part], copies: Sequence[DroppedCopies]) -> None:
    changed, total = sum(map(len, copies)), sum(map(len, parts))
    if not changed:
        raise UserError(
            f"Nothing can be dropped: none of the {total} sentences of {parts[0]} has a droppable "
            "pronoun. Check --zp-persons and --zp-lexicon, or train with --task translation."
        )
    counts: Counter[str] = sum((copy.by_pronoun() for copy in copies), Counter())
    logger.info(
        "dropping changes %d of %d sentences (%.1f%%); by pronoun: %s",
        *(changed, total, 100 * changed / total),
        ", ".join(f"{pronoun} {count}" for pronoun, count in counts.most_common()),
    )
