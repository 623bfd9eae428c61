"""Step 4 of the paper's Figure 1: the ways in which drafts become one sentence.

Each is a module here that defines a `Merge`, and has its line in `MERGES`.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from zp_dc_fairseq.clauses.merging.base import BaseMerge

MERGES = {
    "model2": "a model that clause_reorder trained reorders and edits them",
    "guided": "the model at --path translates the whole sentence, rewarded for using its drafts",
    "concat": "the model at --path translates the segments, and they are joined",
}


def merge_class(name: str) -> type[BaseMerge]:
    """Imported only now, so that `--help` needs no torch."""
    return importlib.import_module(f"{__name__}.{name}").Merge
