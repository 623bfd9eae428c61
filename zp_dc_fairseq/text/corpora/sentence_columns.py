"""Choose the two columns that hold the sentences: by an exact header, and then by the content."""

from __future__ import annotations

import math
import re
import statistics
from collections import Counter
from functools import cached_property
from typing import Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora import header
from zp_dc_fairseq.text.corpora.languages import fits, japanese_density, script_of_texts
from zp_dc_fairseq.text.corpora.pairs import excerpt
from zp_dc_fairseq.text.script import primary_code

URL = re.compile(r"(\w+://|www\.)\S+|[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/\S*)?", re.ASCII)
_IDENTIFIER = re.compile(r"(?=\D*\d)[!-~]+|[\d:/ .,+TZ-]+|true|false", re.ASCII | re.I)
_WORD = re.compile(r"[^\W\d_]+")
_WIDE = re.compile("[\u3041-\u9fff\uac00-\ud7a3]")
_ENOUGH_CHARS = 1000
_MAX_CANDIDATES = 12


class NoSentences(UserError):
    """No two columns of a table can be the sentences."""


class Column:
    """A sample of one column."""

    def __init__(self, place: int, name: str, cells: Sequence[str]) -> None:
        self.place, self.name = place, name
        self.cells = [cell[:_ENOUGH_CHARS] for cell in cells]
        self.filled = [cell for cell in self.cells if cell]

    def __str__(self) -> str:
        return f"column {self.place + 1}" + (f" ({self.name})" if self.name else "")

    @cached_property
    def script(self) -> str | None:
        return script_of_texts(self.filled)

    @cached_property
    def is_text(self) -> bool:
        """Not numbers, dates, ids or addresses."""
        words = (x for x in self.filled if not _IDENTIFIER.fullmatch(x) and not URL.fullmatch(x))
        return 2 * sum(bool(_WORD.search(x)) for x in words) >= max(len(self.filled), 1)

    @cached_property
    def variety(self) -> float:
        """Near 1 for sentences; low for speakers, labels, rare notes and licence notices."""
        words = [set(_WORD.findall(cell.lower())) for cell in self.filled]
        counts = Counter(word for cell in words for word in cell)
        boilerplate = sum(n for n in counts.values() if n > max(0.8 * len(words), 1))
        distinct = len(set(self.filled)) / len(self.cells)
        return distinct * (1 - boilerplate / max(sum(counts.values()), 1))

    @cached_property
    def log_lengths(self) -> list[float]:
        """A kanji or kana says as much as two Latin letters and a bit."""
        return [math.log(1 + len(x) + 1.3 * len(_WIDE.findall(x))) for x in self.cells]


def choose_sentences(
    name: str, columns: Sequence[Column], languages: tuple[str, str]
) -> tuple[Column, Column]:
    """The source's column and the target's.

    Where neither the header nor the scripts tell the two apart, the source is on the left.
    Raises `NoSentences`, or a `UserError` that names the candidates if several are as good.
    """
    names = [column.name for column in columns]
    named = [[columns[i] for i in header.language_columns(names, code)] for code in languages]
    if len(named[0]) == len(named[1]) == 1 and named[0] != named[1]:
        return named[0][0], named[1][0]
    texts = [
        column for column in columns if column.is_text and not header.names_metadata(column.name)
    ]
    # "source" and "target" are the file's direction, which need not be the user's.
    roles = [columns[i] for side in (0, 1) for i in header.role_columns(names, side)]
    if len(roles) == 2 and all(column.is_text and column.variety > 0.5 for column in roles):
        texts = roles
    filled = [column for column in columns if column.filled]
    if len(texts) != 2 and len(columns) == 2:
        # A side may be a placeholder, as in a test set without references; but not ids or scores.
        texts = [c for c in columns if c.is_text or len(set(c.filled)) <= 1]
    sources, targets = (
        named[side] or _candidates([c for c in texts if c not in named[1 - side]], languages[side])
        for side in (0, 1)
    )
    choices = [(source, target) for source in sources for target in targets if source is not target]
    # Of two columns that fit either way round, keep one way.
    order = sorted(
        dict.fromkeys([*texts, *columns]), key=lambda column: _source_rank(column, languages)
    )
    choices = [
        (source, target)
        for source, target in choices
        if (target, source) not in choices or order.index(source) < order.index(target)
    ]
    if not choices:
        raise NoSentences(_nothing_fits(name, filled, languages, (sources, targets)))
    choice = _best(name, _most_varied(choices), languages)
    # With one language missing, what is left of it may be its speakers or a licence notice.
    if len(filled) > 2 and min(c.variety for c in choice) < 0.1 * max(c.variety for c in choice):
        raise NoSentences(
            f"{name}: the likeliest columns are {_listed(choice)}, but one of them keeps repeating "
            f"itself. If they are the sentences, say so with {_flag(choice)}."
        )
    return choice


def _source_rank(column: Column, languages: tuple[str, str]) -> float:
    """Lower for the likelier source. Only Japanese is told by degree."""
    codes = [primary_code(code) for code in languages]
    if codes.count("ja") != 1:
        return 0
    density = japanese_density(column.filled)
    return -density if codes[0] == "ja" else density


def _candidates(columns: Sequence[Column], code: str) -> list[Column]:
    fitting = [column for column in columns if fits(column.script, code)]
    return fitting[:_MAX_CANDIDATES]


def _most_varied(choices: list[tuple[Column, Column]]) -> list[tuple[Column, Column]]:
    if len(choices) == 1:
        return choices
    varieties = [source.variety * target.variety for source, target in choices]
    return [choice for choice, x in zip(choices, varieties) if x >= 0.6 * max(varieties)]


def _best(
    name: str, choices: list[tuple[Column, Column]], languages: tuple[str, str]
) -> tuple[Column, Column]:
    """The choice whose lengths clearly go together best. Few rows must show it more clearly."""
    if len(choices) == 1:
        return choices[0]
    mismatches = [_length_mismatch(*choice) for choice in choices]
    rows = len(choices[0][0].cells)
    margin = 0.12 + 0.7 / math.sqrt(rows) if rows > 2 else 1.3
    close = [choice for choice, x in zip(choices, mismatches) if x <= min(mismatches) + margin]
    # Names and titles go together too.
    close += [choice for choice in choices if choice not in close and _is_longer(choice, close[0])]
    if len(close) == 1:
        return close[0]
    candidates = sorted({column for choice in close for column in choice}, key=lambda c: c.place)
    raise UserError(
        f"{name}: cannot tell which columns hold the {languages[0]} and {languages[1]} sentences: "
        f"{_listed(candidates)}. Give them in that order, as in {_flag(close[0])}, "
        "or name them in a header row."
    )


def _is_longer(choice: tuple[Column, Column], other: tuple[Column, Column]) -> bool:
    return all(sum(a.log_lengths) > sum(b.log_lengths) for a, b in zip(choice, other))


def _flag(choice: tuple[Column, Column]) -> str:
    return f"--columns {choice[0].place + 1},{choice[1].place + 1}"


def _length_mismatch(source: Column, target: Column) -> float:
    return statistics.fmean(abs(a - b) for a, b in zip(source.log_lengths, target.log_lengths))


def _nothing_fits(
    name: str,
    columns: Sequence[Column],
    languages: tuple[str, str],
    candidates: tuple[list[Column], list[Column]],
) -> str:
    missing = [code for code, fitting in zip(languages, candidates) if not fitting]
    if not missing:  # one column fits both languages
        missing = [languages[1]]
    missing = ["Japanese" if primary_code(code) == "ja" else code for code in missing]
    return (
        f"{name}: no column holds {' or '.join(missing)} sentences: {_listed(columns)}. Check the "
        "language codes, name the columns with --columns, or give the prefix of a pair of files."
    )


def _listed(columns: Sequence[Column]) -> str:
    shown = (column for column in columns[:_MAX_CANDIDATES] if column.filled)
    return "; ".join(f"{column} has {excerpt(column.filled[0], 30)}" for column in shown)
