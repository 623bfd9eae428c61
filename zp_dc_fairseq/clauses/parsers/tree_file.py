"""The user's own trees, one for each source line, in any language."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Iterator, Sequence

from zp_dc_fairseq.clauses.parsers.base import Parse, Parser
from zp_dc_fairseq.clauses.trees import read_tree
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.cache import digest_files
from zp_dc_fairseq.text.lines import read_lines


class TreeFile(Parser):
    makes_trees = True
    english_only = False

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UserError(
                f"Cannot find {path}. The trees parser reads one bracketed tree for each source "
                "line from it."
            )
        self._path = path
        self._lines: Iterator[str] = iter(())
        self._next: int | None = None

    def identity(self) -> object:
        return ["trees", digest_files([self._path])]

    def expect(self, count: int) -> None:
        lines = filled = 0
        for lines, line in enumerate(read_lines(self._path), 1):
            filled = lines if line.strip() else filled
        if not filled <= count <= lines:
            raise UserError(
                f"{self._path} has {lines} lines for {count} source lines, so line "
                f"{min(lines, count) + 1} has no partner. Write one tree a line, and an empty line "
                "for a sentence without one."
            )

    def parse(self, lines: Sequence[str], first: int = 0) -> list[Parse]:
        # Read on from the last call: the file may be far too large to hold.
        if self._next is None or first < self._next:
            self._lines, self._next = read_lines(self._path), 0
        skip = first - self._next
        trees = list(itertools.islice(self._lines, skip, skip + len(lines)))
        trees += [""] * (len(lines) - len(trees))
        self._next = first + len(lines)
        return [
            self._read(tree, line, number)
            for number, (tree, line) in enumerate(zip(trees, lines), first + 1)
        ]

    def _read(self, text: str, line: str, number: int) -> Parse:
        where = f"{self._path}, line {number}"
        try:
            tree = read_tree(text)
        except ValueError as error:
            return Parse(
                refusal=f"{where}: not a bracketed tree ({error}). Mend or empty the line."
            )
        if not tree.words:
            return Parse(None if line.strip() else [])
        clauses = tree.clauses(line)
        if clauses is None:
            return Parse(
                refusal=f"{where}: the tree's words are not those of source line {number}. "
                "Check that the two files are in step."
            )
        return Parse(clauses, tree)
