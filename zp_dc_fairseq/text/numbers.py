"""Find the numbers of a source that its translation lacks."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from typing import Iterator

_UNITS = {"十": 10, "百": 100, "千": 1000}
_MYRIADS = {"万": 10**4, "億": 10**8, "兆": 10**12}
_SCALES = {
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_KANJI_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_DIGITS = r"\d{1,30}(?:,\d{3}(?!\d)){0,9}(?:\.\d{1,30})?"
_AMOUNT = re.compile(rf"(?:{_DIGITS}|[十百千万億兆]){{1,12}}(?: ({'|'.join(_SCALES)}))?")
_TERM = re.compile(rf"({_DIGITS})|([十百千万億兆])")

_SMALL = (
    "one first once a an single january jan 元",
    "two second twice both february feb",
    "three third march mar",
    "four fourth april apr",
    "five fifth may",
    "six sixth june jun",
    "seven seventh july jul",
    "eight eighth august aug",
    "nine ninth september sep sept",
    "ten tenth october oct",
    "eleven eleventh november nov",
    "twelve twelfth noon december dec",
    *(f"{x}teen {x}teenth" for x in "thir four fif six seven eigh nine".split()),
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_WORDS = {
    "zero": 0,
    **{word: value for value, words in enumerate(_SMALL, 1) for word in words.split()},
    **{word: 10 * value for value, word in enumerate(_TENS, 2)},
}
_WORD = re.compile(rf"(?:({'|'.join(_TENS)})[- ](?=[a-z]))?([a-z]+|元)")


def missing_numbers(source: str, translation: str) -> list[str]:
    """Those that `source` writes with digits, and `translation` in no English or Japanese form.

    So 5月 may be "May", and 3万 "30,000". A number that was converted, as 15時 to "3 p.m.", counts
    as missing.
    """
    source = unicodedata.normalize("NFKC", source)
    amounts = [amount for amount in _AMOUNT.finditer(source) if re.search(_DIGITS, amount[0])]
    if not amounts:
        return []
    written = {Decimal(0), *_values(unicodedata.normalize("NFKC", translation).lower())}
    return [amount[0] for amount in amounts if _value(amount) not in written]


def _values(text: str) -> Iterator[Decimal]:
    def in_digits(words: re.Match[str]) -> str:
        if words[2] not in _WORDS:
            return f"{_WORDS[words[1]]} {words[2]}" if words[1] else words[0]
        return f" {_WORDS.get(words[1], 0) + _WORDS[words[2]]}"

    for spelling in (text, _WORD.sub(in_digits, text.translate(_KANJI_DIGITS))):
        yield from map(_value, _AMOUNT.finditer(spelling))


def _value(amount: re.Match[str]) -> Decimal:
    """1億2千万 is 120,000,000."""
    total = group = digits = Decimal(0)
    for number, unit in _TERM.findall(amount[0]):
        if number:
            digits = Decimal(number.replace(",", ""))
        elif unit in _UNITS:
            group, digits = group + (digits or 1) * _UNITS[unit], Decimal(0)
        else:
            total += (group + digits or 1) * _MYRIADS[unit]
            group = digits = Decimal(0)
    return (total + group + digits) * _SCALES.get(amount[1], 1)
