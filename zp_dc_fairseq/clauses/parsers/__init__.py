"""Find each line's clauses (step 1 of the paper's Figure 1). No parser stands in for another."""

from __future__ import annotations

from pathlib import Path

from zp_dc_fairseq.clauses.parsers.base import Parser
from zp_dc_fairseq.clauses.parsers.punctuation import PunctuationParser
from zp_dc_fairseq.clauses.parsers.rules import RuleParser
from zp_dc_fairseq.clauses.parsers.rules_v1 import RuleParserV1
from zp_dc_fairseq.clauses.parsers.spacy_parser import SpacyParser
from zp_dc_fairseq.clauses.parsers.stanza_parser import StanzaParser
from zp_dc_fairseq.clauses.parsers.tree_file import TreeFile
from zp_dc_fairseq.clauses.segmentation import SPLIT_VERSION, check_version
from zp_dc_fairseq.clauses.settings import PARSERS
from zp_dc_fairseq.errors import UserError, check_choice
from zp_dc_fairseq.settings import Value


def build_parser(
    name: str,
    model: str | None = None,
    trees: str | Path | None = None,
    use_gpu: bool = False,
    workers: int = 1,
    version: int = SPLIT_VERSION,
) -> Parser:
    """The parser called `name`, as it was in that `version` of the splits.

    `model` is Stanza's folder or spaCy's model, and `trees` the file that the trees parser reads.
    """
    check_version(version)
    check_choice("The parser", name, list(PARSERS))
    if name == "stanza":
        return StanzaParser(model, use_gpu, workers)
    if name == "spacy":
        return SpacyParser(model, workers)
    if name == "rules":
        return RuleParserV1() if version == 1 else RuleParser()
    if name == "punctuation":
        return PunctuationParser()
    if trees is None:
        raise UserError(
            "The trees parser needs a tree for each line: give them with zp-dc's --trees FILE, or "
            "choose another parser (--parser, or --dc-parser in fairseq's commands)."
        )
    return TreeFile(Path(trees))


def choose_parser(name: Value, trees: str | None) -> Value:
    """`--trees` alone chooses the trees parser."""
    if trees and name not in (None, "trees"):
        raise UserError(f"--trees is for the trees parser, not {name}. Leave one of them out.")
    return "trees" if trees else name
