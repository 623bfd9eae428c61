"""Steps 1 and 2 of the paper's Figure 1, on ids.

Every command parses the text that it rebuilds from the ids, because that is all that a data-bin
has. So training, `fairseq-generate` and raw text get the same segments.
"""

from __future__ import annotations

from typing import Iterable, Sequence

from zp_dc_fairseq.clauses import segmentation
from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.parsers.base import Parse, Parser
from zp_dc_fairseq.clauses.parsers.language import check_english
from zp_dc_fairseq.clauses.settings import Settings
from zp_dc_fairseq.clauses.trees import Clauses
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary


class Divider:
    def __init__(self, vocabulary: Vocabulary, parser: Parser | None, settings: Settings) -> None:
        """`--dc-split none` needs no parser."""
        self.vocabulary, self.parser, self._settings = vocabulary, parser, settings

    def check_language(self, lines: Iterable[str], name: str) -> None:
        if self.parser and self.parser.english_only:
            check_english(lines, name)

    def parse(self, sources: Sequence[Ids], first: int = 0) -> list[Parse]:
        if self.parser is None:
            return [Parse([]) for _ in sources]
        return self.parser.parse([self.vocabulary.decode(ids) for ids in sources], first)

    def divide(self, source: Ids, clauses: Clauses | None) -> Division:
        if self.vocabulary.is_blank(source):
            return Division([])
        text = self.vocabulary.decode(source)
        cuts = segmentation.cuts(
            text, clauses or [], self._settings.split, self._settings.min_words
        )
        if not self.vocabulary.subwords.splits_words:
            cuts = segmentation.between_words(text, cuts)
        if not cuts:
            return Division([source], parsed=clauses is not None)
        encoded = (self.vocabulary.encode(part) for part in segmentation.segments(text, cuts))
        return Division([segment for segment in encoded if segment])

    def identity(self) -> object:
        """What the segments depend on besides the parses."""
        return [segmentation.SPLIT_VERSION, self._settings.split, self._settings.min_words]
