"""Read a parallel corpus: a file pair's prefix, a table (TSV or CSV), or BSD JSON."""

from __future__ import annotations

import itertools
import json
import re
from pathlib import Path
from typing import Iterator, NamedTuple

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import check_line_ends, read_lines
from zp_dc_fairseq.text.script import japanese_share, language_of
from zp_dc_fairseq.text.table import read_table

_SAMPLE = 200
_FIRST_BLOCK = "#1"


class Pair(NamedTuple):
    source: str
    target: str
    document: str | None = None
    number: int | None = None
    """The sentence's place in its document, where the corpus gives one; it may have gaps."""

    def follows(self, other: Pair) -> bool:
        """Whether `other`, the pair above, is the sentence just before this one."""
        if self.document is None or self.document != other.document:
            return False
        return self.number is None or self.number - 1 == other.number


def read_corpus(
    path: str | Path, source_lang: str, target_lang: str, encoding: str = "utf-8"
) -> Iterator[Pair]:
    """Yield the pairs in order.

    Where the corpus names no documents, blank lines divide them. With none of those either, its
    sentences are isolated: neighbours are not each other's context.
    """
    path = Path(path)
    pairs = _mark_documents(_rows(path, source_lang, target_lang, encoding))
    head = list(itertools.islice(pairs, _SAMPLE))
    if not head:
        raise UserError(f"{path} holds no sentence pairs. Check that it is the right file.")
    _check_languages(path, head, source_lang, target_lang)
    pairs = itertools.chain(head, pairs)
    if head[-1].document == _FIRST_BLOCK:
        again = _mark_documents(_rows(path, source_lang, target_lang, encoding))
        if all(pair.document == _FIRST_BLOCK for pair in again):
            pairs = (pair._replace(document=None) for pair in pairs)
    yield from pairs


def _rows(path: Path, source_lang: str, target_lang: str, encoding: str) -> Iterator[Pair]:
    sides = [_side(path, lang) for lang in (source_lang, target_lang)]
    if sides[0] and sides[1]:
        return _read_file_pair(sides[0], sides[1], encoding)
    if not path.is_file():
        missing = [f"{path}.{x}" for x, side in zip((source_lang, target_lang), sides) if not side]
        raise UserError(
            f"Cannot find {path} or {' and '.join(missing)}. "
            "Give a TSV file, a BSD JSON file, or the prefix of a pair of files."
        )
    if path.name.lower().endswith((".json", ".json.gz")):
        return _read_bsd(path, source_lang, target_lang, encoding)
    return (Pair(*row) for row in read_table(path, source_lang, target_lang, encoding))


def one_line(text: str) -> str:
    """With plain spaces for any others but Japanese's own."""
    return re.sub(r"[^\S\u3000]+", " ", text).strip()


def _side(prefix: Path, lang: str) -> Path | None:
    names = (Path(f"{prefix}.{lang}{suffix}") for suffix in ("", ".gz"))
    return next((name for name in names if name.is_file()), None)


def _count_lines(path: Path, encoding: str) -> tuple[int, int]:
    """All the lines, and those up to the last that has text: editors add blank ones."""
    total, filled, top = 0, 0, []
    for total, line in enumerate(read_lines(path, encoding), 1):
        if line.strip():
            filled = total
        if total <= 2:
            top.append(line)
    check_line_ends(path, top)
    return total, filled


def _read_file_pair(source: Path, target: Path, encoding: str) -> Iterator[Pair]:
    totals, counts = zip(*(_count_lines(side, encoding) for side in (source, target)))
    if counts[0] != counts[1] and totals[0] != totals[1]:
        raise UserError(
            f"{source} has {counts[0]} lines but {target} has {counts[1]}, so line "
            f"{min(counts) + 1} has no partner. Line n of one must translate line n of the other."
        )
    return map(Pair, read_lines(source, encoding), read_lines(target, encoding))


def _read_bsd(path: Path, source_lang: str, target_lang: str, encoding: str) -> Iterator[Pair]:
    keys = [f"{language_of(lang)}_sentence" for lang in (source_lang, target_lang)]
    try:
        scenarios = json.loads("\n".join(read_lines(path, encoding)))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON ({error}). Mend it there.") from None
    for place, scenario in enumerate(scenarios if isinstance(scenarios, list) else [scenarios], 1):
        try:
            for turn in scenario["conversation"]:
                source, target = (turn[key].strip() for key in keys)
                yield Pair(source, target, str(scenario["id"]), int(turn["no"]))
        except (KeyError, TypeError, ValueError, AttributeError):
            raise UserError(
                f'{path}, scenario {place}: expected BSD\'s layout, an "id" and a "conversation" '
                f'whose turns have "no", "{keys[0]}" and "{keys[1]}".'
            ) from None


def _mark_documents(rows: Iterator[Pair]) -> Iterator[Pair]:
    """Leave blank rows out. Pairs with no document get `#1`, `#2`, ... between blank rows."""
    block, started = 1, False
    for row in rows:
        row = row._replace(source=one_line(row.source), target=one_line(row.target))
        if row.source or row.target:
            started = True
            yield row if row.document is not None else row._replace(document=f"#{block}")
        elif started:
            block, started = block + 1, False


def _check_languages(path: Path, pairs: list[Pair], source_lang: str, target_lang: str) -> None:
    shares = {
        language_of(source_lang): japanese_share(pair.source for pair in pairs),
        language_of(target_lang): japanese_share(pair.target for pair in pairs),
    }
    if shares.get("en", 0) > 0.5 > shares.get("ja", 1):
        raise UserError(
            f"{path}: the English side is Japanese and the Japanese side is not. "
            "The languages are swapped; exchange the files' or the columns' names."
        )
