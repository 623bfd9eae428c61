"""Model 2's input (the paper's section 3.1): `segment @@@ draft ||| segment @@@ draft`."""

from __future__ import annotations

from typing import Any

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary

DRAFT_SEPARATOR = "@@@"
SEGMENT_SEPARATOR = "|||"


class Layout:
    """Extends the loaded dictionaries, in memory, with what model 2 reads beyond model 1."""

    def __init__(
        self, dictionaries: tuple[Any, Any], source: Vocabulary, target: Vocabulary
    ) -> None:
        source_dictionary = dictionaries[0]
        added = [DRAFT_SEPARATOR, SEGMENT_SEPARATOR]
        self.draft_separator, self.segment_separator = len(source), len(source) + 1
        # With separate dictionaries, the drafts would otherwise all be <unk>.
        self.from_target = list(range(len(target)))
        is_joined = source.symbols == target.symbols
        for i, symbol in enumerate([] if is_joined else target.symbols):
            if symbol in source_dictionary:
                self.from_target[i] = source_dictionary.index(symbol)
            else:
                self.from_target[i] = len(source) + len(added)
                added.append(symbol)
        # fairseq keeps sizes a multiple of 8, for fp16.
        added += ["madeupword"] * (-(len(source) + len(added)) % 8)
        # Shared embeddings need both to grow alike. The new symbols stay out of `indices`, so that
        # no text, not even "@@@", can encode to them.
        for dictionary in dictionaries[: 1 + is_joined]:
            dictionary.symbols[len(source) :] = added
            dictionary.count[len(source) :] = [0] * len(added)

    def lay_out(self, division: Division, rank: int = 0) -> Ids:
        ids: Ids = []
        for segment, draft in zip(division.segments, division.drafts[rank]):
            ids += [*segment, self.draft_separator]
            ids += [*(self.from_target[token] for token in draft), self.segment_separator]
        return ids[:-1]
