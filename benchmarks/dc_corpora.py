"""The English to Japanese corpora of the long-sentence benchmark, and how each is split."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Dict, Iterator, List, Tuple

from zp_dc_fairseq.clauses.parsers.base import Parser
from zp_dc_fairseq.text.corpus import read_corpus

Pair = Tuple[str, str]
Splits = Dict[str, List[Pair]]


def read_pairs(path: Path) -> list[Pair]:
    return [(pair.source, pair.target) for pair in read_corpus(path, "en", "ja")]


def ready_splits(folder: Path) -> Splits:
    files = {"train": "train", "valid": "dev", "test": "test"}
    return {split: read_pairs(folder / f"{name}.tsv.gz") for split, name in files.items()}


def with_clauses(pairs: list[Pair], parser: Parser) -> Iterator[Pair]:
    """Those whose English has two or more clauses."""
    for first in range(0, len(pairs), 1000):
        block = pairs[first : first + 1000]
        parses = parser.parse([english for english, _ in block])
        yield from (pair for pair, parse in zip(block, parses) if len(parse.clauses or []) >= 2)


def hold_out(pairs: list[Pair], candidates: Iterator[Pair], test: int, dev: int) -> Splits:
    """The first candidates are held out. No other pair, in any split, has a side of theirs."""
    sides: set[str] = set()
    held = []
    for pair in itertools.islice(filter(sides.isdisjoint, candidates), test + dev):
        held.append(pair)
        sides.update(pair)
    if len(held) < test + dev:
        raise ValueError(f"Only {len(held)} pairs can be held out, not {test + dev}.")
    train = list(filter(sides.isdisjoint, pairs))
    return {"train": train, "valid": held[test:], "test": held[:test]}


def write_tables(splits: Splits, folder: Path) -> list[str | Path]:
    """Returns the flags that name them to `zp-dc prepare`."""
    folder.mkdir(parents=True, exist_ok=True)
    flags: list[str | Path] = []
    for split, pairs in splits.items():
        table = folder / f"{split}.tsv"
        table.write_text("".join(f"{en}\t{ja}\n" for en, ja in [("en", "ja"), *pairs]), "utf-8")
        flags += [f"--{split}", table]
    return flags
