"""Find what is carried past the model and never cut: emoji, addresses and markup tags."""

from __future__ import annotations

import enum
from typing import Callable, NamedTuple

import regex

from zp_dc_fairseq.text.script import KANA_AND_KANJI


class Kind(enum.Enum):
    TAG = "tag"
    ADDRESS = "address"
    """A URL or an e-mail address. It stands in its sentence as a noun does."""
    EMOJI = "emoji"
    SYMBOL = "symbol"
    """A sign such as © or ♪, which is ordinary text to a model that knows it."""


class Item(NamedTuple):
    start: int
    end: int
    kind: Kind


# Quantifiers are possessive and matches start at a word's start, so that time stays linear.
_NAME = r"[A-Za-z_][A-Za-z0-9_:.-]*+"
_ATTRIBUTE = rf"""\s++[@:]?{_NAME}\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++)"""
# Bare words alone make no tag: "a<b and c>d".
_FLAG = r"\s++(?:async|autoplay|checked|controls|defer|disabled|hidden|open|required|selected)\b"
_ATTRIBUTES = rf"(?:(?:\s++{_NAME}(?!\s*=))*+{_ATTRIBUTE})++(?:\s++{_NAME})*+|(?:{_FLAG})*+"
_TAG = (
    rf"<{_NAME}(?:{_ATTRIBUTES})\s*+/?>|</{_NAME}\s*+>"
    r"|<!--(?:(?!<!--|-->).)*+-->|<[!?][A-Za-z\[][^<>]*+>"
)

_UNSPACED = rf"{KANA_AND_KANJI}\p{{Hangul}}\p{{Thai}}"
_URL_CHARACTER = rf"[[!#-&*-;=?-Z^_a-z~\p{{L}}\p{{Mn}}]--[{_UNSPACED}\ufe0fＡ-ｚ]]"
# Japanese goes on after a URL without a space, yet a path may be Japanese: /wiki/京都を見る
_URL_WORD = (
    rf"(?<=[/=#_:(-])(?:(?![にでがはへと]|から)[[{_UNSPACED}]--[を]]++(?![を、。！？])"
    rf"|[[{_UNSPACED}]--[を]]++(?=[\s_/(])"
    r"|(?<=/wiki/)\p{Hiragana}[\p{Hiragana}--[を]]*+(?:[\p{Han}\p{Katakana}ー]++)?"
    r"|[\p{Han}\p{Katakana}ー]++)"
)
_URL_PART = rf"(?:{_URL_CHARACTER}|{_URL_WORD})"
_URL = (
    r"(?<![A-Za-z0-9@.+-])(?:[A-Za-z][A-Za-z0-9+]{1,15}+://|(?i:www)\.|mailto:"
    r"|(?:[a-z0-9-]++\.)++(?:com|org|net|edu|gov|io|jp|uk|de|ly|be)(?=/))"
    rf"(?:{_URL_PART}|\({_URL_PART}*+\)|\[{_URL_PART}*+\]|'(?=[A-Za-z]))+(?<![.,;:!?*])"
)
_LETTER = r"\p{Latin}0-9"
_EMAIL = (
    rf"(?<![{_LETTER}_%+-]|[{_LETTER}_%+-][.'])[{_LETTER}_%+-]++(?:[.'][{_LETTER}_%+-]++)*+"
    rf"@[{_LETTER}-]++(?:\.[{_LETTER}-]++)++"
)

_MODIFIERS = r"[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
# The range takes in emoji that are newer than the installed tables.
_PICTURE = r"[\p{Emoji_Presentation}\U0001f300-\U0001faff]"
_SIGN = r"[[\p{Emoji}\p{So}]--[\x00-\x7f°\ufffd]]"
_EMOJI = (
    r"\p{Regional_Indicator}{2}|[0-9#*]\ufe0f?\u20e3"
    rf"|(?:{_PICTURE}|{_SIGN}(?=[\ufe0f\u200d\p{{Emoji_Modifier}}])){_MODIFIERS}"
    rf"(?:\u200d(?:{_PICTURE}|{_SIGN}){_MODIFIERS})*+"
)

_ITEM = regex.compile(
    rf"(?P<tag>{_TAG})|(?P<address><(?:{_URL}|{_EMAIL})>|{_URL}|{_EMAIL})"
    rf"|(?P<emoji>{_EMOJI})|(?P<symbol>{_SIGN}\ufe0e?)",
    regex.VERSION1,
)
_HINT = regex.compile(rf"[<@/:\u20e3]|[wW]\.|{_PICTURE}|{_SIGN}", regex.VERSION1)


def find_items(text: str) -> list[Item]:
    """Each item of `text`, in order. None overlaps another."""
    if not _HINT.search(text):
        return []
    return [
        Item(match.start(), match.end(), Kind(match.lastgroup)) for match in _ITEM.finditer(text)
    ]


def replace_items(text: str, replacement: Callable[[str, Kind], str]) -> str:
    """`text` with `replacement(item, kind)` in place of each item."""
    parts, position = [], 0
    for start, end, kind in find_items(text):
        parts += [text[position:start], replacement(text[start:end], kind)]
        position = end
    return "".join([*parts, text[position:]])
