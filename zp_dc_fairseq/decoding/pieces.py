"""Cut a source that is longer than the model, and join translations."""

from __future__ import annotations

from typing import Sequence

from zp_dc_fairseq.decoding.engine import Hypothesis
from zp_dc_fairseq.host.codec import Codec
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary
from zp_dc_fairseq.text.script import is_split_japanese
from zp_dc_fairseq.text.subwords import WORD_START

_SENTENCE_ENDS = tuple(".?!。？！")
_PAUSES = tuple(",;:、，")


def cut_to_fit(ids: Ids, vocabulary: Vocabulary, length: int) -> list[Ids]:
    """Pieces of at most `length`, cut after a sentence, else a pause, else between words."""
    symbols = vocabulary.pieces(ids)

    def fitness(cut: int) -> tuple[int, int]:
        before, after = symbols[cut - 1], symbols[cut]
        apart = vocabulary.subwords.starts_word(before, after) and before != WORD_START
        if not apart and before.isascii():
            return 0, cut
        points = 1 if apart else 0
        if before.endswith(_SENTENCE_ENDS):
            points += 3
        elif before.endswith(_PAUSES):
            points += 2
        return points, cut

    pieces, start = [], 0
    while len(ids) - start > length:
        cut = max(range(start + max(1, length // 4), start + length + 1), key=fitness)
        pieces.append(ids[start:cut])
        start = cut
    return [*pieces, ids[start:]]


def join(parts: Sequence[Hypothesis], codec: Codec) -> Hypothesis:
    """The translations one after another, with no space between them in Japanese."""
    ids = [token for part in parts for token in part.ids]
    if codec.japanese_target and codec.target.subwords.splits_words and len(parts) > 1:
        texts = [codec.target.decode(part.ids) for part in parts]
        if not any(map(is_split_japanese, texts)):
            ids = codec.target.encode("".join(texts))
    return Hypothesis(ids, mean_score(parts))


def mean_score(parts: Sequence[Hypothesis]) -> float:
    """Weighted by their lengths."""
    lengths = [part.length for part in parts]
    return sum(part.score * length for part, length in zip(parts, lengths)) / sum(lengths)
