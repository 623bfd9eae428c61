"""Delete pronouns, with their particles, from a Japanese sentence (the paper's section 4.1)."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError, check_choice
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS
from zp_dc_fairseq.text.script import join_words, offsets_before_joining
from zp_dc_fairseq.zero_pronoun.dropping import lexicon as lexicons
from zp_dc_fairseq.zero_pronoun.dropping.safe_rules import Sentence
from zp_dc_fairseq.zero_pronoun.morphology import analyse
from zp_dc_fairseq.zero_pronoun.settings import RULES, Settings

RULES_VERSION = 2
"""Raise it when the rules' results change, so that cached drops are found again."""


class Drop(NamedTuple):
    """The characters to delete: a pronoun, its particle, and any comma after them."""

    start: int
    end: int
    pronoun: str


class Dropper:
    """Finds the pronouns of `persons` that `rules` would delete. It can be pickled."""

    def __init__(
        self,
        rules: str = "safe",
        persons: Sequence[int] = (1, 2, 3),
        lexicon_file: str | None = None,
    ) -> None:
        check_choice("The rule set", rules, list(RULES))
        lexicon = lexicons.SAFE if rules == "safe" else lexicons.PAPER
        if lexicon_file:
            lexicon = lexicons.read_lexicon(lexicon_file, lexicon)
        self.rules, self.lexicon = rules, lexicon.only(persons)
        if not self.lexicon.pronouns:
            raise UserError(f"{lexicon_file} has no pronoun of the persons that were asked for.")
        pronouns, particles = _longest(self.lexicon.pronouns), _longest(self.lexicon.particles)
        self._pattern = re.compile(f"({pronouns})({particles})")

    @classmethod
    def of(cls, settings: Settings) -> Dropper:
        return cls(settings.rules, lexicons.parse_persons(settings.persons), settings.lexicon)

    def identity(self) -> object:
        """All that the result depends on, for a cache's key."""
        return [RULES_VERSION, self.rules, self.lexicon]

    def find(self, text: str) -> list[Drop]:
        """Every droppable pronoun, in order. The text may be split into words."""
        # This cheap match spares most sentences from MeCab.
        if len(text) > MAX_LINE_CHARS or not self._pattern.search(text.replace(" ", "")):
            return []
        joined, offsets = join_words(text), offsets_before_joining(text)
        if self.rules == "paper":
            drops = [Drop(*m.span(), m[1]) for m in self._pattern.finditer(joined)]
        else:
            drops = self._find_safe(joined)
        return [d._replace(start=offsets[d.start], end=offsets[d.end - 1] + 1) for d in drops]

    def _find_safe(self, text: str) -> list[Drop]:
        sentence = Sentence(text, analyse(text))
        drops = []
        for match in self._pattern.finditer(text):
            # The longest particle may run into the next word, as のこと does in のことば.
            shorter = (match[2][:length] for length in range(len(match[2]), 0, -1))
            for particle in (p for p in shorter if p in self.lexicon.particles):
                end = sentence.droppable_end(match.start(), match[1], particle)
                if end is not None:
                    drops.append(Drop(match.start(), end, match[1]))
                    break
        return drops


def delete(text: str, drops: Iterable[Drop]) -> str:
    """Remove the drops, and the space after one where two would meet or a line would start."""
    kept, position = [], 0
    at_gap = True
    for drop in drops:
        if drop.start > position:
            kept.append(text[position : drop.start])
            at_gap = text[drop.start - 1].isspace()
        position = drop.end
        if at_gap and text[position : position + 1].isspace():
            position += 1
    return "".join(kept) + text[position:]


def _longest(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
