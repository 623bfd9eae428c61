"""Find, once, how dropping changes each training sentence's ids.

Batches are sized before they are fetched, so each dropped copy's length must be known ahead. The
cache holds only the edit; the copy itself is made when its batch is.
"""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import numpy as np
import torch
from fairseq.data import FairseqDataset

from zp_dc_fairseq.host.datasets import Part, ids_of
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary
from zp_dc_fairseq.storage.cache import Cache
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper, delete

_BLOCK = 20_000
# A row is empty, or these four, the pronouns' places in the lexicon, and the new ids.
_SIZE, _KEPT_BEFORE, _KEPT_AFTER, _PRONOUNS, _HEAD = range(5)


class DroppedCopies(FairseqDataset):
    """The dropped copy of each sentence that has one."""

    def __init__(self, part: Part, vocabulary: Vocabulary, dropper: Dropper, cache: Path) -> None:
        self._source, self._eos = part.source, vocabulary.eos
        self._pronouns = sorted(dropper.lexicon.pronouns)

        def compute(start: int, stop: int) -> list[list[int]]:
            return [self._edit(ids, vocabulary, dropper) for ids in part.sources(start, stop)]

        depends_on = [part.identity(), vocabulary.identity(), dropper.identity()]
        self._edits = Cache(cache, "drops", depends_on, len(part), compute, _BLOCK).table()
        self.origins = self._edits.filled_rows()
        self.sizes = self._edits.column(_SIZE, self.origins)

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, index: int) -> torch.Tensor:
        origin = int(self.origins[index])
        edit, ids = self._edits[origin], ids_of(self._source[origin])
        ids[edit[_KEPT_BEFORE] : len(ids) - edit[_KEPT_AFTER]] = edit[_HEAD + edit[_PRONOUNS] :]
        return torch.from_numpy(np.array([*ids, self._eos], dtype=np.int64))

    def by_pronoun(self) -> Counter[str]:
        """How many sentences lose each pronoun."""
        counts: Counter[str] = Counter()
        numbers = self._edits.column(_PRONOUNS, self.origins)
        for place in range(numbers.max(initial=0)):
            pronouns = self._edits.column(_HEAD + place, self.origins[numbers > place])
            sentences = np.bincount(pronouns)
            counts.update({word: int(n) for word, n in zip(self._pronouns, sentences) if n})
        return counts

    def _edit(self, ids: Ids, vocabulary: Vocabulary, dropper: Dropper) -> list[int]:
        # Pieces straddle a pronoun's edges, so delete in the text and encode again.
        text = vocabulary.decode(ids)
        drops = dropper.find(text)
        if not drops:
            return []
        dropped = vocabulary.encode(delete(text, drops))
        if not dropped or dropped.count(vocabulary.unk) > ids.count(vocabulary.unk):
            return []
        before = _common_length(ids, dropped)
        after = _common_length(ids[before:][::-1], dropped[before:][::-1])
        pronouns = sorted({self._pronouns.index(drop.pronoun) for drop in drops})
        middle = dropped[before : len(dropped) - after]
        return [len(dropped) + 1, before, after, len(pronouns), *pronouns, *middle]


def _common_length(first: Ids, second: Ids) -> int:
    differing = (i for i, (a, b) in enumerate(zip(first, second)) if a != b)
    return next(differing, min(len(first), len(second)))
