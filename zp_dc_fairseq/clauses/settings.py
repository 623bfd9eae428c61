"""What `--dc-*` sets."""

from __future__ import annotations

from dataclasses import dataclass

from zp_dc_fairseq.clauses.merging import MERGES
from zp_dc_fairseq.clauses.segmentation import SPLIT_VERSION
from zp_dc_fairseq.settings import Values, setting

TASK, PREFIX = "clause_reorder", "dc"
PARSERS = {
    "stanza": "Stanza's constituency parser",
    "spacy": "spaCy's dependency parser",
    "rules": "connectives and punctuation, with no model",
    "punctuation": "punctuation alone, in any language",
    "trees": "your own trees, in any language",
}
SPLITS = {
    "merged": "clauses, with short ones joined to a neighbour",
    "paper": "at the start and end of every clause",
    "none": "the whole sentence",
}
PAPER: Values = {
    "parser": "stanza",
    "split": "paper",
    "nbest": 4,
    "beam": 4,
    "init": "random",
    "hide": 0.0,
    "kbest": 1,
    "min_length": 0,
}
FORMAT_1: Values = {"split_version": 1, "hide": 0.0}
"""What a model 2 was trained with before these settings were recorded."""


@dataclass(frozen=True)
class Settings:
    model1: str | None = setting(
        None, "model 1's checkpoint, or an ensemble as A.pt:B.pt", metavar="PATH", recorded=False
    )
    preset: str | None = setting(
        None,
        "several settings at once",
        choices={"paper": "Stanza, a cut at every clause, four ranks of drafts, a random start"},
        recorded=False,
    )
    merge: str = setting(
        "model2",
        "how the drafts become one sentence; a stock checkpoint divides only if you give one",
        choices=MERGES,
    )
    parser: str = setting(
        "stanza",
        "what finds the clauses; guided search has rules, or else punctuation",
        choices=PARSERS,
    )
    parser_model: str | None = setting(
        None, "Stanza's resources folder, or spaCy's model", metavar="PATH"
    )
    workers: int = setting(1, "processes that parse", minimum=1, recorded=False)
    split: str = setting("merged", "where to cut", choices=SPLITS)
    split_version: int = setting(
        SPLIT_VERSION, "of the rules that cut; a model 2 keeps the one it was trained on", minimum=1
    )
    min_words: int = setting(4, "the shortest merged segment", minimum=1)
    beam: int = setting(
        4, "model 1's beam, widened to the ranks needed", minimum=1, name="draft_beam"
    )
    nbest: int = setting(4, "ranks of drafts that training takes", minimum=1)
    kbest: int = setting(1, "ranks of drafts to decode model 2 from, keeping the best", minimum=1)
    min_length: int = setting(
        0, "a source of fewer subwords goes to model 1 alone; guided search has 21", minimum=0
    )
    hide: float = setting(
        0.0, "the share of segments whose source words training hides from model 2", minimum=0
    )
    init: str | None = setting(
        None,
        "model 2's first weights, by default model 1's if the architectures agree",
        choices={"model1": "model 1's", "random": "new ones"},
    )
    require_cache: bool = setting(
        False, "stop if zp-dc draft has not made the drafts", recorded=False
    )
