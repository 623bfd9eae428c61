"""What `--zp-*` sets."""

from __future__ import annotations

from dataclasses import dataclass

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.settings import Values, setting
from zp_dc_fairseq.zero_pronoun.dropping.lexicon import parse_persons

TASK, PREFIX = "zp_augmented_translation", "zp"
MODES = {"append": "the original and a dropped copy", "replace": "one of the two each epoch"}
RULES = {
    "safe": "those that MeCab confirms and the sentence can spare",
    "paper": "every string match",
}
PAPER: Values = {"mode": "append", "drop_prob": 1.0, "rules": "paper", "persons": "1,2,3"}


@dataclass(frozen=True)
class Settings:
    preset: str | None = setting(
        None,
        "several settings at once",
        choices={"paper": "drop by string match in all three persons, and append the copies"},
        recorded=False,
    )
    mode: str = setting("append", "what an epoch holds", choices=MODES)
    drop_prob: float | None = setting(
        None, "how often a sentence's dropped copy is used (default: 1 for append, else 0.5)"
    )
    rules: str = setting("safe", "which pronouns may be dropped", choices=RULES)
    persons: str = setting(
        "1,2",
        "which persons to drop: 1 is I and we, 2 is you, 3 is he, she and they",
        metavar="LIST",
    )
    lexicon: str | None = setting(
        None, "pronouns, each with a tab and its person", metavar="FILE", recorded=False
    )
    context: int = setting(0, "earlier sentences that a 2to1 model reads", minimum=0)
    dropouts: str | None = setting(
        None,
        "source embedding, target embedding, encoder and decoder dropout, in place of --dropout",
        metavar="A,B,C,D",
        recorded=False,
    )

    def __post_init__(self) -> None:
        parse_persons(self.persons)
        if not 0 <= self.probability <= 1:
            raise UserError(f"--zp-drop-prob is {self.drop_prob}; give a number from 0 to 1.")

    @property
    def probability(self) -> float:
        """That a droppable sentence's dropped copy is in an epoch."""
        if self.drop_prob is not None:
            return self.drop_prob
        return 1.0 if self.mode == "append" else 0.5
