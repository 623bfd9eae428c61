"""Find the items of a line: what must come through a translation unchanged, and is never cut."""

from __future__ import annotations

import enum
import html
from typing import Iterable, Iterator, NamedTuple

import regex

from zp_dc_fairseq.text.script import KANA_AND_KANJI


class Kind(enum.Enum):
    ADDRESS = "address"
    """A URL or an e-mail address."""
    CODE = "code"
    """Inline code, a format string, an order or telephone number, or what the user protects."""
    ENTITY = "entity"
    OPENING = "opening"
    """The start of inline markup: `<b>`, `**`, or the bracket of a Markdown link."""
    CLOSING = "closing"
    TAG = "tag"
    """Inline markup with no partner: an image, a comment, a ruby reading."""
    SPACE = "space"
    """An entity for white space."""
    BREAK = "break"
    """A newline, a written `\\n` or `<br>`. A sentence may go on after it."""
    BLOCK = "block"
    """A block's tag or a tab. No sentence goes on after it."""
    EMOJI = "emoji"
    """Also a kaomoji, and the notes and stars of chat."""
    SYMBOL = "symbol"
    """A sign such as © or ○, which is ordinary text to a model that knows it."""


class Item(NamedTuple):
    start: int
    end: int
    kind: Kind


_BLOCK_TAGS = frozenset(
    """address article aside blockquote body button caption dd details div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 head header hr html label legend li main nav ol option p
    pre section select summary table tbody td textarea tfoot th thead title tr ul""".split()
)
_VOID_TAGS = frozenset("area base col embed img input link meta source track wbr".split())
INLINE_TAGS = frozenset(
    """a abbr b big cite code del em font g i ins mark q rb rp rt ruby s small span strong sub sup
    u var""".split()
)
"""Those that may stand inside a word."""

# Quantifiers are possessive and matches start at a word's start, so that time stays linear.
_NAME = r"[A-Za-z_][A-Za-z0-9_:.-]*+"
_ATTRIBUTE = rf"""\s++[@:]?{_NAME}\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++)"""
# Bare words alone make no tag: "a<b and c>d".
_FLAG = r"\s++(?:async|autoplay|checked|controls|defer|disabled|hidden|open|required|selected)\b"
_ATTRIBUTES = rf"(?:(?:\s++{_NAME}(?!\s*=))*+{_ATTRIBUTE})++(?:\s++{_NAME})*+|(?:{_FLAG})*+"
_TAG = (
    rf"<{_NAME}(?:{_ATTRIBUTES})\s*+/?>|</{_NAME}\s*+>|</?\d\d?/?>"
    r"|<(?:v|lang)(?:\.[\w.-]++)? [^<>]{1,60}+>"  # a subtitle's <v Roger>
)
_TAG_NAME = regex.compile(rf"</?({_NAME})")
_CLOSED_NAME = regex.compile(rf"</({_NAME})")
_ELEMENT = r"(?i:<(?P<name>{})\b[^<>]*+>(?:(?!</?(?P=name)\b).)*+</(?P=name)>)"
_LONE_TAG = (
    r"<!--(?:(?!<!--|-->).)*+-->|<[!?][A-Za-z\[][^<>]*+>"
    r"|\{\\[^{}]*+\}|<\d\d:[\d:]++\.\d{3}>"  # a subtitle's {\an8} and <00:01.500>
    r"|\[\^[\w-]++\]|\[![A-Z]++\]|\{#[\w-]++\}"  # Markdown's footnote, alert and anchor
    r"|\(&[A-Za-z]\)"  # a menu's access key
    rf"|{_ELEMENT.format('rt|rp|script|style')}"
)
_TARGET = r"\((?:[^()\n]|\([^()\n]*+\))*+\)|\[[\w -]*+\]"
_MARKDOWN = (
    rf"(?P<opener>!?\[)(?P<inside>(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+)(?<![\[\d]\d?\d?(?=\]\[))"
    rf"\](?:{_TARGET})"
    r"|(?<![*~_\p{Latin}\d])(?P<opener>\*{1,3}+|_{1,3}+|~~)(?=[^\s*~_])"
    r"(?P<inside>(?:(?!(?P=opener)).){1,500}+)(?<=\S)(?P=opener)(?![\p{Latin}\d])"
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

_FORMAT_STRING = (
    r"%%|(?<![\d%])%(?:[A-Z_]++%|(?:\d++\$|\(\w++\))?[-+#]?\d*+(?:\.\d++)?l{0,2}[sdifuxXeg@](?![A-Za-z]))"
    r"|[$%#]?\{[\w.\[\]-]*+(?:[:!,] ?[^{}\s]{1,20}+){0,2}\}|\{\{++[^{}]*+\}\}++|\{%[^{}]*%\}"
    r"|\{\w++, ?\w++,(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"  # ICU's plural and select
    r"|<%[^<>]*%>|(?<![A-Za-z])\$[A-Z_][A-Z0-9_]++"
)
_VARIABLE = (
    r"(?<![A-Za-z0-9_])(?:[A-Za-z][A-Za-z0-9]*+(?:_[A-Za-z0-9]++)++|__[a-z]++__(?=\.[a-z]))"
    r"(?:\.[a-z]{1,4}+(?![A-Za-z]))?"
)
_COMPUTER_WORD = (
    r"(?<![A-Za-z0-9_/.:#@&<-])(?:(?:~|\.\.?)?(?:/(?:\.?[A-Za-z0-9_-]++)++){2,}+/?"  # a path
    r"|--[a-z][a-z0-9-]++|[@#][A-Za-z][A-Za-z0-9_]++|:[a-z][a-z0-9_]++:|<[@#][A-Z0-9]++>)"
)
_DASH = r"[-‐−－]"
_AREA_CODE = r"(?:\+\d{1,3} ?|[0０]\d{1,4})?[(（]\d++[)）] ?"
_DIGITS = rf"(?:{_AREA_CODE}|\+)?\d++(?:(?:{_DASH}|ー)\d++)*+"
_IDENTIFIER = (
    rf"(?<![\p{{Latin}}\d,.]|[\p{{Latin}}\d]{_DASH})(?:"
    r"\+\d{1,3}(?: \d{1,4}){3,4}"
    r"|(?=(?:[-‐−－ー+()（） .]{0,2}\d){9})"  # a date has eight digits
    rf"(?:(?=(?:\+\d++ )?\S*?[-‐−－ー)）]){_DIGITS}|\d{{1,4}}+(?:\.\d{{1,4}}+){{2,4}}+)"
    r"|(?:\d{7,}+(?<!000)|[0０]\d{4,}+)"
    rf"|[#〒](?=(?:{_DASH}?\d){{4}}){_DIGITS}"
    r"|(?=(?:[A-Z-]*+\d){4})(?=[\d-]*+[A-Z][A-Z-]*+\d)[A-Z\d]++(?:-[A-Z\d]++)*+"
    r")(?![\p{Latin}\d]|[.,]\d)"
)
_CODE = (
    rf"(?<!`)(?P<ticks>`++)(?:(?!(?P=ticks)).)++(?P=ticks)|{_ELEMENT.format('code|kbd|samp|tt')}"
    rf"|{_FORMAT_STRING}|{_VARIABLE}|{_COMPUTER_WORD}|{_IDENTIFIER}|<unk>"
    r"|(?<![A-Za-z])[A-Z]:(?:\\[A-Za-z0-9_.$~-]*)+(?<!\.)"  # C:\new has no line break
)
_FACE_PARTS = "\\^＾_＿´`｀ﾟ゜∀ω▽∇Дд◕‿≧≦><＞＜;；*＊"
_KAOMOJI = (
    rf"(?:(?<![A-Za-z])[m\\ヽ＼])?[(（](?=[^()（）]{{0,10}}[{_FACE_PARTS}])"
    rf"(?:[{_FACE_PARTS}TOoxv・･。.'ー ノﾉ-]){{3,12}}+[)）](?:[m/ノﾉ／](?![A-Za-z]))?"
    r"|[(（][\^＾]{2}[)）]|¯\\_\(ツ\)_/¯"
    r"|(?<!\S)[:;]-?[)(DP](?!\S)|[♪♫♬☆★♡♥][\ufe0e\ufe0f]?"
)

_ITEM = regex.compile(
    rf"(?P<address><(?:{_URL}|{_EMAIL})>|{_URL}|{_EMAIL})|(?P<emoji>{_EMOJI}|{_KAOMOJI})"
    rf"|(?P<code>{_CODE})|(?P<tag>{_LONE_TAG})|(?P<html>{_TAG})|(?P<markdown>{_MARKDOWN})"
    r"|(?P<entity>&(?:[A-Za-z][A-Za-z0-9]{1,30}+|#\d{1,7}+|#[xX][0-9A-Fa-f]{1,6}+);)"
    r"|(?P<break>\r?\n|[\u2028\u2029]|(?:\\r)?\\[nN])|(?P<block>\t|\\t)"
    rf"|(?P<symbol>{_SIGN}\ufe0e?)",
    regex.VERSION1,
)
_JOINT = regex.compile(r"[-+/:.=]?")
_NAMED_KINDS = Kind.ADDRESS, Kind.EMOJI, Kind.CODE, Kind.TAG, Kind.BREAK, Kind.BLOCK, Kind.SYMBOL
_HINT = regex.compile(
    rf"[<@/:;\[{{%$`\\#〒\t\n\u2028\u2029\u20e3{_FACE_PARTS}~(（]|[wW]\.|--|\d(?:\D{{0,3}}\d){{3}}"
    rf"|{_PICTURE}|{_SIGN}",
    regex.VERSION1,
)


def find_items(text: str, given: Iterable[Item] = ()) -> list[Item]:
    """Each item of `text`, in order, with those that the caller has found. None overlaps another.

    An item inside another is a part of it, and two that overlap are one piece of code. So is code
    that only a sign joins: `%d%%`, `{a}/{b}`, `<kbd>Ctrl</kbd>+<kbd>C</kbd>`.
    """
    found = _find(text, 0, len(text), set(_CLOSED_NAME.findall(text))) if _HINT.search(text) else ()
    items: list[Item] = []
    for item in sorted([*given, *found], key=lambda item: (item.start, -item.end)):
        follows_code = items and items[-1].kind is item.kind is Kind.CODE
        if (
            follows_code
            and item.start >= items[-1].end
            and _JOINT.fullmatch(text, items[-1].end, item.start)
        ):
            items[-1] = Item(items[-1].start, item.end, Kind.CODE)
        elif not items or item.start >= items[-1].end:
            items.append(item)
        elif item.end > items[-1].end:
            items[-1] = Item(items[-1].start, item.end, Kind.CODE)
    return items


def without_items(text: str, items: Iterable[Item] | None = None) -> str:
    """The words of `text`, which alone are in a language. `items` are its own, if known."""
    parts, position = [], 0
    for start, end, _ in find_items(text) if items is None else items:
        parts.append(text[position:start])
        position = end
    return " ".join([*parts, text[position:]])


def tag_name(tag: str) -> str:
    """In lower case; empty for what is no HTML or XML tag."""
    match = _TAG_NAME.match(tag)
    return match[1].lower() if match else ""


def _find(text: str, start: int, end: int, closed: set[str]) -> Iterator[Item]:
    """`closed` has the names of the line's closing tags."""
    for match in _ITEM.finditer(text, start, end):
        kind: Kind | None
        if match["markdown"]:
            first, last = match.span("inside")
            yield Item(match.start(), first, Kind.OPENING)
            yield from _find(text, first, last, closed)
            yield Item(last, match.end(), Kind.CLOSING)
            continue
        if match["html"]:
            kind = _tag_kind(match[0], closed)
        elif match["entity"]:
            kind = _entity_kind(match[0])
        else:
            kind = next(kind for kind in _NAMED_KINDS if match[kind.value])
        if kind:
            yield Item(match.start(), match.end(), kind)


def _tag_kind(tag: str, closed: set[str]) -> Kind | None:
    """None for a name in angle brackets, such as <Kojiki>."""
    name, written = tag_name(tag), tag[1:-1]
    if name in _BLOCK_TAGS:
        return Kind.BLOCK
    if name == "br":
        return Kind.BREAK
    if tag.startswith("</"):
        return Kind.CLOSING
    if name in _VOID_TAGS or tag.endswith("/>"):
        return Kind.TAG
    is_word = written.isalpha() and written.istitle()
    return None if is_word and name not in INLINE_TAGS and written not in closed else Kind.OPENING


def _entity_kind(entity: str) -> Kind | None:
    """None for what only looks like one: R&D;"""
    character = html.unescape(entity)
    if character == entity:
        return None
    return Kind.ENTITY if character.strip() else Kind.SPACE
