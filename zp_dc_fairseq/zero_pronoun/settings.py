"""What `--zp-*` sets, checked once."""

from __future__ import annotations

from dataclasses import dataclass

from zp_dc_fairseq.errors import UserError, check_choice
from zp_dc_fairseq.zero_pronoun.dropping.dropper import RULES
from zp_dc_fairseq.zero_pronoun.dropping.lexicon import parse_persons

MODES = ("append", "replace")
PAPER = {"mode": "append", "drop_prob": 1.0, "rules": "paper", "persons": "1,2,3"}


@dataclass(frozen=True)
class Settings:
    mode: str = "append"
    drop_prob: float | None = None
    rules: str = "safe"
    persons: str = "1,2"
    context: int = 0

    def __post_init__(self) -> None:
        check_choice("--zp-mode", self.mode, MODES)
        check_choice("--zp-rules", self.rules, RULES)
        parse_persons(self.persons)
        if not 0 <= self.probability <= 1:
            raise UserError(f"--zp-drop-prob is {self.drop_prob}; give a number from 0 to 1.")
        if self.context < 0:
            raise UserError(f"--zp-context is {self.context}; give 0 or more sentences.")

    @property
    def probability(self) -> float:
        """That a droppable sentence's dropped copy is in an epoch."""
        if self.drop_prob is not None:
            return self.drop_prob
        return 1.0 if self.mode == "append" else 0.5
