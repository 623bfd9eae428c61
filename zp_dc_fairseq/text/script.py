"""Tell Japanese text from English by its script."""

from __future__ import annotations

import re
from typing import Iterable

KANA_AND_KANJI = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
"""For a character class of the `regex` package."""
LETTER = re.compile(r"[^\W\d_]")
JAPANESE_LETTER = re.compile("[\u3041-\u30ff\u3400-\u9fff\uff66-\uff9f]")
_LATIN_WORD = re.compile("[A-Za-zＡ-Ｚａ-ｚ]+")
_WORD_GAP = re.compile(r"(?<=[^\x00-\x7f]) (?=[^ ])|(?<=[^ ]) (?=[^\x00-\x7f])")
_JAPANESE_CODES = {"ja", "jp", "jpn", "japanese", "日本語"}
_ENGLISH_CODES = {"en", "eng", "english", "英語"}


def is_japanese(line: str) -> bool:
    """Each language quotes the other, so the test is which has more.

    A Japanese word is about two characters long.
    """
    return len(JAPANESE_LETTER.findall(line)) > 2 * len(_LATIN_WORD.findall(line))


def is_split_japanese(line: str) -> bool:
    """Whether a tokeniser has put spaces between its words."""
    return bool(re.search("[\u3041-\u3096] [\u3001-\u9fff]", line))


def is_tokenised(line: str) -> bool:
    """Whether it is Japanese with a space at nearly every word. People leave fewer, if any."""
    if line.endswith((" 。", " ！", " ？")):
        return True
    return is_split_japanese(line) and 3 * line.count(" ") > len(line.replace(" ", ""))


def join_words(text: str) -> str:
    """Without the spaces that a tokeniser puts between Japanese words."""
    return _WORD_GAP.sub("", text)


def offsets_before_joining(text: str) -> list[int]:
    """For each character of `join_words(text)`, its offset in `text`."""
    gaps = {gap.start() for gap in _WORD_GAP.finditer(text)}
    return [offset for offset in range(len(text)) if offset not in gaps]


def japanese_share(lines: Iterable[str]) -> float:
    """The share of Japanese among the lines that have words; 0 if none has."""
    votes = [is_japanese(x) for x in lines if JAPANESE_LETTER.search(x) or _LATIN_WORD.search(x)]
    return sum(votes) / max(len(votes), 1)


def language_of(name: str) -> str:
    """`ja` or `en` for their usual names and codes (`JP`, `en_XX`); any other in lower case."""
    stem = re.split(r"[-_ ]", name.strip().lower())[0]
    if stem in _JAPANESE_CODES:
        return "ja"
    return "en" if stem in _ENGLISH_CODES else name.strip().lower()


def primary_code(code: str) -> str:
    """`pt` for `pt-BR`, `ja` for `JP`."""
    return re.split("[-_ ]", language_of(code))[0]
