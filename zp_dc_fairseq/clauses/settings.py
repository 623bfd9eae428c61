"""What `--dc-*` sets, checked once."""

from __future__ import annotations

from dataclasses import dataclass

from zp_dc_fairseq.clauses.parsers import PARSERS
from zp_dc_fairseq.clauses.segmentation import SPLITS
from zp_dc_fairseq.errors import UserError, check_choice

INITS = ("model1", "random")
ENGINES = ("fairseq", "ctranslate2")
PRECISIONS = ("float", "int8")
MERGES = ("model2", "concat")
PAPER = {
    "parser": "stanza",
    "split": "paper",
    "nbest": 4,
    "beam": 4,
    "init": "random",
    "kbest": 1,
    "min_length": 0,
}


@dataclass(frozen=True)
class Settings:
    parser: str = "stanza"
    parser_model: str | None = None
    split: str = "merged"
    min_words: int = 4
    nbest: int = 4
    beam: int = 4
    init: str | None = None
    """None: from model 1 if the architectures agree."""
    engine: str = "fairseq"
    precision: str = "float"
    merge: str = "model2"
    kbest: int = 1
    min_length: int = 0

    def __post_init__(self) -> None:
        check_choice("--dc-parser", self.parser, PARSERS)
        check_choice("--dc-split", self.split, SPLITS)
        check_choice("--dc-init", self.init or INITS[0], INITS)
        check_choice("--dc-engine", self.engine, ENGINES)
        check_choice("--dc-precision", self.precision, PRECISIONS)
        check_choice("--dc-merge", self.merge, MERGES)
        for name in ("min_words", "nbest", "beam", "kbest"):
            if getattr(self, name) < 1:
                raise UserError(f"--dc-{name.replace('_', '-')} must be 1 or more.")
        if self.precision == "int8" and self.engine != "ctranslate2":
            raise UserError("--dc-precision int8 needs --dc-engine ctranslate2.")
