"""Model 2's input (the paper's section 3.1): `segment @@@ draft ||| segment @@@ draft`."""

from __future__ import annotations

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.host.types import FairseqDictionary
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary

DRAFT_SEPARATOR = "@@@"
SEGMENT_SEPARATOR = "|||"


class Layout:
    """What model 2 reads beyond model 1: the separators, and the drafts' tokens."""

    def __init__(self, source: Vocabulary, target: Vocabulary) -> None:
        self._size, self._is_joined = len(source), source.symbols == target.symbols
        self._added = [DRAFT_SEPARATOR, SEGMENT_SEPARATOR]
        self.draft_separator, self.segment_separator = len(source), len(source) + 1
        self.from_target = list(range(len(target)))
        """Each target token's id in model 2's source. Without it, drafts would all be <unk>."""
        if not self._is_joined:
            known = {symbol: i for i, symbol in enumerate(source.symbols)}
            for i, symbol in enumerate(target.symbols):
                self.from_target[i] = known.get(symbol, len(source) + len(self._added))
                if symbol not in known:
                    self._added.append(symbol)
        # fairseq keeps sizes a multiple of 8, for fp16.
        self._added += ["madeupword"] * (-(len(source) + len(self._added)) % 8)

    def extend(self, source: FairseqDictionary, target: FairseqDictionary) -> None:
        """Make these dictionaries model 2's, in memory. Shared embeddings need both to grow alike.

        The new symbols stay out of `indices`, so that no text, not even "@@@", can encode to them.
        """
        for dictionary in (source, target) if self._is_joined else (source,):
            dictionary.symbols[self._size :] = self._added
            dictionary.count[self._size :] = [0] * len(self._added)

    def lay_out(self, division: Division, rank: int = 0) -> Ids:
        ids: Ids = []
        for segment, draft in zip(division.segments, division.drafts[rank]):
            ids += [*segment, self.draft_separator]
            ids += [*(self.from_target[token] for token in draft), self.segment_separator]
        return ids[:-1]
