"""Clauses read off spaCy's dependency parse: several times as fast as Stanza on a CPU."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from zp_dc_fairseq.clauses.parsers.base import EnglishParser, Parse
from zp_dc_fairseq.clauses.trees import Clauses
from zp_dc_fairseq.errors import require
from zp_dc_fairseq.storage.cache import digest_files
from zp_dc_fairseq.text.spacy_model import SpacyDoc, SpacyPipeline, load_spacy

SpacyToken = Any

_RULES_VERSION = 1
_CLAUSAL = {"ROOT", "ccomp", "xcomp", "advcl", "relcl", "csubj", "csubjpass", "pcomp", "parataxis"}
_SUBJECTS = {"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"}
_WH_TAGS = {"WDT", "WP", "WP$", "WRB"}


class SpacyParser(EnglishParser):
    def __init__(self, model: str | None, workers: int) -> None:
        super().__init__(workers)
        self._model = model
        self._pipeline()

    def identity(self) -> object:
        files = self.model_files()[1]
        return ["spacy", _RULES_VERSION, require("spacy", "").__version__, digest_files(files)]

    def model_files(self) -> tuple[Path, list[Path]]:
        folder = Path(self._pipeline().path)
        return folder, sorted(f for f in folder.rglob("*") if f.is_file() and f.suffix != ".pyc")

    def parse_sentences(self, sentences: Sequence[str]) -> list[Parse]:
        return [Parse(_clauses(doc)) for doc in self._pipeline().pipe(sentences, batch_size=64)]

    def _pipeline(self) -> SpacyPipeline:
        self._loaded = self._loaded or load_spacy(self._model)
        return self._loaded


def _clauses(doc: SpacyDoc) -> Clauses:
    """Where a treebank would put an `S`: inside "that" and "which", and without the comma."""
    clauses = []
    for head in filter(_heads_clause, doc):
        first, last = head.left_edge.i, head.right_edge.i
        if head.dep_ not in ("ROOT", "conj"):
            openers = (
                t.i for t in doc[first : head.i][:3] if t.dep_ == "mark" or t.tag_ in _WH_TAGS
            )
            first = max(openers, default=first - 1) + 1
        conjunct = next((t for t in head.rights if t.dep_ == "conj" and _heads_clause(t)), None)
        if conjunct is not None:
            last = conjunct.left_edge.i - 1
        if head.dep_ != "ROOT" or conjunct is not None:
            while last > head.i and (doc[last].text in ",.;:!?" or doc[last].dep_ == "cc"):
                last -= 1
            while first < head.i and doc[first].text in ",;:":
                first += 1
        clauses.append((doc[first].idx, doc[last].idx + len(doc[last])))
    return clauses


def _heads_clause(token: SpacyToken) -> bool:
    if not token.tag_.startswith(("VB", "MD")):
        return False
    if token.dep_ == "conj":
        return any(child.dep_ in _SUBJECTS for child in token.lefts)
    if token.dep_ == "acl":  # a bare participle is only a verb phrase
        return any(child.dep_ == "mark" or child.tag_ == "TO" for child in token.lefts)
    return token.dep_ in _CLAUSAL
