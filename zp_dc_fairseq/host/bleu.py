"""`--eval-bleu` on text. fairseq's own splits Japanese at spaces, and scores it about 0."""

from __future__ import annotations

import functools
import logging
from typing import Iterable, NamedTuple

import torch
from sacrebleu.metrics import BLEU
from sacrebleu.metrics.bleu import BLEUScore

from zp_dc_fairseq.errors import require
from zp_dc_fairseq.host.vocabulary import Vocabulary
from zp_dc_fairseq.text.subwords import UNKNOWN

logger = logging.getLogger(__name__)


@functools.lru_cache(maxsize=None)
def _metric(japanese: bool) -> BLEU:
    if japanese:
        require("ipadic", "BLEU for Japanese", "'sacrebleu[ja]'")
    return BLEU(tokenize="ja-mecab" if japanese else "13a")


class DevBleu(NamedTuple):
    vocabulary: Vocabulary
    japanese: bool
    print_samples: bool

    def score(
        self, hypotheses: Iterable[torch.Tensor], references: Iterable[torch.Tensor]
    ) -> BLEUScore:
        # Two unknown tokens are not a match.
        written = [self._text(tokens, "UNKNOWNINHYP") for tokens in hypotheses]
        expected = [self._text(tokens, "UNKNOWNINREF") for tokens in references]
        if self.print_samples:
            logger.info("example hypothesis: %s\nexample reference: %s", written[0], expected[0])
        return _metric(self.japanese).corpus_score(written, [expected])

    def _text(self, tokens: torch.Tensor, unknown: str) -> str:
        ids = [i for i in tokens.tolist() if self.vocabulary.unk <= i < len(self.vocabulary)]
        return self.vocabulary.decode(ids).replace(UNKNOWN, unknown)
