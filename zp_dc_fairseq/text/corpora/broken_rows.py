"""Check every row of a corpus, and refuse or leave out those that are broken."""

from __future__ import annotations

import logging
from typing import Iterable, Iterator, NamedTuple

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora.languages import is_swapped, japanese_side
from zp_dc_fairseq.text.corpora.pairs import Pair, Wanted, excerpt

logger = logging.getLogger(__name__)

_MAX_SHARE = 0.01
_NAMED = 5
_ENOUGH_TO_JUDGE = 1000


class Broken(NamedTuple):
    """What a reader yields for a row that it cannot make a pair of."""

    fault: str


def sound_pairs(
    name: str, unit: str, rows: Iterable[tuple[int, Pair | Broken]], wanted: Wanted
) -> Iterator[Pair]:
    """The pairs of `rows`, each of which has its number, counted in the file's `unit`.

    A broken or swapped row is refused; or, where rows may be skipped, more than noise explains.
    """
    japanese = japanese_side(wanted.languages)
    faults: list[str] = []
    broken = read = 0
    for number, row in rows:
        read += 1
        if isinstance(row, Pair):
            if japanese is None or not is_swapped(row, japanese):
                yield row
                continue
            row = _swapped(row, wanted.languages)
        broken += 1
        if len(faults) < _NAMED:
            faults.append(f"{name}, {unit} {number}: {row.fault}")
        if not wanted.skip_broken_rows:
            raise UserError(faults[0])
        if broken >= _ENOUGH_TO_JUDGE and broken > _MAX_SHARE * read:
            break
    if broken > _MAX_SHARE * read:
        raise UserError(f"{faults[0]} {broken} of {read} rows are broken.")
    for fault in faults:
        logger.warning("%s", fault)
    if broken:
        logger.warning("%s: left out %d broken row(s)", name, broken)


def _swapped(pair: Pair, languages: tuple[str, str]) -> Broken:
    return Broken(
        f"the languages have swapped sides: {languages[0]} is {excerpt(pair.source, 30)} and "
        f"{languages[1]} is {excerpt(pair.target, 30)}. Keep each language on one side throughout."
    )
