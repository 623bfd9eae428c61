"""Constituency trees in Penn Treebank brackets, and the clauses in them."""

from __future__ import annotations

import re
from typing import List, NamedTuple, Tuple

from zp_dc_fairseq.text.alignment import locate

CLAUSE_LABELS = frozenset({"S", "SINV", "SQ"})
"""Our reading of the paper's "clause". `SBAR` would cut "time / that /"."""

MAX_DEPTH = 2000

Clauses = List[Tuple[int, int]]
"""Each clause's start and end, as character offsets in its line."""

_TOKEN = re.compile(r"[()]|[^\s()]+")
_ESCAPES = {
    **dict(zip(("-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"), "()[]{}")),
    **{"``": '"', "''": '"', "\\/": "/", "\\*": "*"},
}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))


class Tree(NamedTuple):
    """Flat, so that no depth can overflow the stack."""

    words: list[str]
    phrases: list[tuple[str, int, int]]
    """Label, first word and end, inner phrases first. Parts of speech are left out."""

    def clauses(self, line: str) -> Clauses | None:
        """None if this is not the line's tree."""
        starts = locate([_ESCAPE.sub(lambda m: _ESCAPES[m[0]], w) for w in self.words], line)
        if starts is None:
            return None
        starts.append(len(line))
        return [(starts[i], starts[j]) for label, i, j in self.phrases if label in CLAUSE_LABELS]

    def linearize(self) -> str:
        """Aharoni and Goldberg's form, the paper's second baseline: `(S (NP I )NP ... )S`."""
        before, after = [""] * len(self.words), [""] * len(self.words)
        for label, first, end in self.phrases:
            if label not in ("", "ROOT", "TOP"):
                before[first] = f"({label} {before[first]}"
                after[end - 1] += f" ){label}"
        return " ".join(map("".join, zip(before, self.words, after)))


def read_tree(text: str) -> Tree:
    """Raises ValueError. Empty elements and function tags are dropped."""
    words: list[str] = []
    phrases: list[tuple[str, int, int]] = []
    opened: list[tuple[str, int]] = []
    tokens = _TOKEN.findall(text)
    for i, token in enumerate(tokens):
        if token == "(":
            opened.append(("", len(words)))
            if len(opened) > MAX_DEPTH:
                raise ValueError(f"it is nested deeper than {MAX_DEPTH}")
        elif not opened:
            raise ValueError(f"{token[:20]!r} stands outside the brackets")
        elif token == ")":
            label, first = opened.pop()
            label = re.split("(?<=.)[-=]", label)[0].upper()
            is_tag = tokens[max(i - 3, 0)] == "(" and tokens[i - 1] != ")"
            if first < len(words) and (not is_tag or label in CLAUSE_LABELS):
                phrases.append((label, first, len(words)))
        elif tokens[i - 1] == "(":
            opened[-1] = token, len(words)
        elif opened[-1][0] != "-NONE-":
            words.append(token)
    if opened:
        raise ValueError("a bracket is not closed")
    return Tree(words, phrases)
