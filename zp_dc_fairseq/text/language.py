"""Notice text in the wrong language, by its script."""

from __future__ import annotations

import logging
import re
from typing import Iterable

import regex

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.items import without_items
from zp_dc_fairseq.text.script import JAPANESE_LETTER, LETTER, language_of

logger = logging.getLogger(__name__)

_NAMES = {"en": "English", "ja": "Japanese"}
_LATIN = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1effＡ-Ｚａ-ｚ]")
_OWN_LETTER = {
    "en": regex.compile(r"(?=\p{L})\p{Latin}"),
    "ja": regex.compile(r"(?=\p{L})[\p{Han}\p{Hiragana}\p{Katakana}]"),
}
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")
# ISO 639's codes of two letters, those with a script, and the commonest of three
_LANGUAGE_CODE = re.compile(
    r"([a-z]{2}|[a-z]{3}(?=[-_][a-z]{4}$)|deu|ger|fra|fre|spa|ita|por|nld|dut|rus|zho|chi|kor)"
    r"([-_].*)?"
)
_MOST = 0.9
# A first line or two from a pipe may be a title, and say nothing about the rest.
ENOUGH_LINES = 20
_ENOUGH_LETTERS = 5


def has_words(text: str, code: str) -> bool:
    """Whether it has a letter of the language `code`. Of any but English and Japanese, a digit
    or a letter of any script will do."""
    return bool(_OWN_LETTER.get(language_of(code), _LETTER_OR_DIGIT).search(text))


def is_foreign(line: str, language: str = "en") -> bool:
    """Whether the line has letters, and they are not those of `language`, `en` or `ja`."""
    line = without_items(line)
    if language == "ja":
        return not JAPANESE_LETTER.search(line) and bool(LETTER.search(line))
    return not line.isascii() and len(LETTER.findall(line)) > 2 * len(_LATIN.findall(line))


def check_language(lines: Iterable[str], code: str, name: str, whole: bool = True) -> None:
    """Refuse text that is nearly all in another script than that of the language `code`.

    Only English and Japanese are judged. A few such lines get a warning, and so do a few that are
    not the `whole` text.
    """
    language = language_of(code)
    if language not in _NAMES:
        return
    worded = [line for line in lines if LETTER.search(without_items(line))]
    foreign = [line for line in worded if is_foreign(line, language)]
    if not foreign:
        return
    is_enough = whole or len(worded) >= ENOUGH_LINES
    has_letters = sum(len(LETTER.findall(line)) for line in foreign) >= _ENOUGH_LETTERS
    if is_enough and has_letters and len(foreign) >= _MOST * len(worded):
        raise UserError(
            f"{name} is not {_NAMES[language]}: it begins {foreign[0][:40]!r}. Check the file, and "
            "the direction (-s and -t). To cut another language into clauses, use the trees or "
            "punctuation parser."
        )
    logger.warning(
        "%s has %d line(s) that are not %s, such as %r",
        *(name, len(foreign), _NAMES[language], foreign[0][:40]),
    )


def names_another_language(code: str) -> bool:
    """Whether `code` is that of a language other than English; `src` names none."""
    language = language_of(code)
    return language != "en" and bool(_LANGUAGE_CODE.fullmatch(language))
