"""Steps 1 and 2 of the paper's Figure 1, on ids.

Every command parses the text that it rebuilds from the ids, because that is all that a data-bin
has. So training, `fairseq-generate` and raw text get the same segments.
"""

from __future__ import annotations

from typing import Iterable, Sequence

from zp_dc_fairseq.clauses import segmentation
from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.parsers.base import Parse, Parser
from zp_dc_fairseq.clauses.settings import Settings
from zp_dc_fairseq.clauses.trees import Clauses
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary
from zp_dc_fairseq.text.language import check_language, names_another_language


class Divider:
    def __init__(
        self, vocabulary: Vocabulary, language: str, parser: Parser | None, settings: Settings
    ) -> None:
        """`language` is the source's code. `--dc-split none` needs no parser."""
        if parser and parser.english_only and names_another_language(language):
            raise UserError(
                f"The source language, {language}, is not English, and the {settings.parser} "
                "parser reads only English. Check the direction (-s and -t), or choose a parser "
                "that serves any language: trees or punctuation."
            )
        self.vocabulary, self.parser, self._settings = vocabulary, parser, settings
        self._language = language

    def check_language(self, lines: Iterable[str], name: str) -> None:
        """Refuse text that the parser would cut at random."""
        if self.parser and self.parser.english_only:
            check_language(lines, "en", name)

    def divide(self, sources: Sequence[Ids], first: int = 0) -> list[Division]:
        """Parse and cut. `first` is the place of `sources[0]` in its file, for a file of trees."""
        return [
            Division([], refusal=parse.refusal)
            if parse.refusal and source
            else self.cut(source, parse.clauses)
            for source, parse in zip(sources, self.parse(sources, first))
        ]

    def parse(self, sources: Sequence[Ids], first: int) -> list[Parse]:
        if self.parser is None:
            return [Parse([]) for _ in sources]
        return self.parser.parse([self.vocabulary.decode(ids) for ids in sources], first)

    def cut(self, source: Ids, clauses: Clauses | None) -> Division:
        """`clauses` is None for a source that did not parse. A blank one has no segments."""
        if self.vocabulary.is_blank(source):
            return Division([])
        text = self.vocabulary.decode(source)
        settings = self._settings
        cuts = segmentation.cuts(
            text,
            clauses or [],
            settings.split,
            settings.min_words,
            settings.split_version,
            self._language,
        )
        if not self.vocabulary.subwords.splits_words:
            cuts = segmentation.between_words(text, cuts)
        if not cuts:
            return Division([source], parsed=clauses is not None)
        encoded = (self.vocabulary.encode(part) for part in segmentation.segments(text, cuts))
        return Division([segment for segment in encoded if segment])

    def identity(self) -> object:
        """What the segments depend on besides the parses."""
        return [self._settings.split_version, self._settings.split, self._settings.min_words]
