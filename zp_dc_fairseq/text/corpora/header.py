"""What the names in a table's header say."""

from __future__ import annotations

import re
import unicodedata
from typing import Sequence

from zp_dc_fairseq.text.corpora.languages import japanese_density
from zp_dc_fairseq.text.script import is_japanese, primary_code

_LANGUAGE_NAMES = {
    "ja": "和文 日文 和訳 日本文 日本語文 日本語訳",
    "en": "英文 英訳 英語文 英語訳",
    "zh": "chinese zho 中国語 中文",
    "ko": "korean kor 韓国語",
    "de": "german deutsch deu",
    "fr": "french français fra",
    "es": "spanish español spa",
    "ru": "russian rus",
}
_LANGUAGES = {name: code for code, names in _LANGUAGE_NAMES.items() for name in names.split()}
_ROLES = (
    {"source", "src", "original", "input", "原文"},
    {"target", "tgt", "trg", "translation", "reference", "ref", "output", "訳文", "翻訳", "訳"},
)
_ROLE = re.compile("|".join(_ROLES[0] | _ROLES[1]), re.I)
_TEXT_WORDS = {"sentence", "sentences", "sent", "text", "segment", "文"}
_METADATA = set(
    "id speaker author user name tag label genre domain url score note notes comment comments "
    "remarks attribution license licence 話者 備考 出典".split()
)
_VARIETIES = set("us gb uk au ca jp cn tw kr de fr es br pt ru xx latn jpan hans hant".split())
_DOCUMENT = re.compile(
    "(doc|document|article|scenario|talk|dialog|dialogue|conversation)(id)?|文書(id)?|(会話|対話|記事)(id|番号)"
)
_NUMBER = re.compile(
    "no|number|turn|(sent|sentence|turn|seg|segment)(id|no|number)|sentence|文?番号"
)
_SPEAKER = re.compile("(ja|en)?speaker(id|name|ja|en)?|(話|発話|発言)者名?")
_LABEL = re.compile(r"#|no\.|[^\W\d](?:[^\W\d]|[ ./:()（）-])*(?<!\.)\d?", re.I)
_RULE = re.compile(":?--+:?|:-:?|-:")
_MAX_LABEL_CHARS = 30


def _words_of(name: str) -> list[str]:
    """`translation.en_US` is translation, en and us."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower())


def language_columns(names: Sequence[str], code: str) -> list[int]:
    """The columns named for a language: `en` if there is one, else `English` or `en_sentence`.

    `en_id` and `en_speaker` are not.
    """
    exact = [i for i, name in enumerate(names) if _words_of(name) == _words_of(code)]
    return exact or [i for i, name in enumerate(names) if _language(name) == primary_code(code)]


def role_columns(names: Sequence[str], side: int) -> list[int]:
    """The columns called the source (`side` 0) or the target (1), whatever their language."""
    roles = ([word for word in _words_of(name) if word not in _TEXT_WORDS] for name in names)
    return [i for i, words in enumerate(roles) if len(words) == 1 and words[0] in _ROLES[side]]


def names_two_sides(cells: Sequence[str]) -> bool:
    """Whether a row names two languages, or a source and a target, as no translation would.

    "Japanese" beside 日本語 is a sentence pair: both name one language, so one side is missing.
    """
    if not all(len(cell) <= 2 * _MAX_LABEL_CHARS for cell in cells):
        return False
    named = {_language(cell) for cell in cells} & _LANGUAGE_NAMES.keys()
    return len(named) > 1 or all(role_columns(cells, side) for side in (0, 1))


def is_header_again(source: str, target: str) -> bool:
    """Whether a row's two sentences are the names of columns. It is quick for nearly any row."""
    if not (_is_label(source) and _is_label(target)):
        return {source, target} == {"0", "1"}  # pandas'
    may_name_a_side = _language(source) in _LANGUAGE_NAMES or _ROLE.search(source)
    return bool(may_name_a_side) and names_two_sides([source, target])


def may_name_both_sides(cells: Sequence[str], languages: tuple[str, str]) -> bool:
    """Whether a row has the user's two codes, or a language and a role: `English` and 訳文."""
    if not all(len(cell) <= 2 * _MAX_LABEL_CHARS for cell in cells):
        return False
    if all(language_columns(cells, code) for code in languages):
        return True
    has_language = any(_language(cell) in _LANGUAGE_NAMES for cell in cells)
    return has_language and any(role_columns(cells, side) for side in (0, 1))


def looks_like_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row has labels only, and one of them is of another kind than its column."""
    labels = [cell for cell in cells if cell]
    if labels == [str(number) for number in range(len(labels))]:  # as pandas names its columns
        return True
    if len(set(labels)) < len(labels) or not all(map(_is_label, labels)):
        return False
    for place, label in enumerate(cells):
        column = [row[place] for row in below if place < len(row) and row[place]]
        if not label or not column:
            continue
        if sum(_differs_in_kind(label, cell, labels) for cell in column) >= 0.8 * len(column):
            return True
    return False


def is_rule(cells: Sequence[str]) -> bool:
    """Whether a row is Markdown's line under a header."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return bool(filled) and all(map(_RULE.fullmatch, filled))


def names_metadata(name: str) -> bool:
    """Whether the column says something about the sentences, as `en_speaker` does."""
    return not _METADATA.isdisjoint(_words_of(name))


def document_column(names: Sequence[str]) -> int | None:
    return _first_match(_DOCUMENT, names)


def number_column(names: Sequence[str]) -> int | None:
    return _first_match(_NUMBER, names)


def speaker_column(names: Sequence[str]) -> int | None:
    return _first_match(_SPEAKER, names)


def may_name_documents(name: str) -> bool:
    """Whether the content may decide that this is the document: `id`, but no `tag` or `en_id`."""
    words = _words_of(name)
    if any(_language(word) in _LANGUAGE_NAMES for word in words) or "speaker" in words:
        return False
    return bool(words) and words[-1] in ("id", "title", "file", "filename")


def _language(name: str) -> str | None:
    ignored = _TEXT_WORDS.union(*_ROLES)
    words = [word for word in _words_of(name) if word not in ignored]
    if len(words) == 1 or (len(words) == 2 and words[1] in _VARIETIES):
        return _LANGUAGES.get(words[0], primary_code(words[0]))
    return None


def _is_label(cell: str) -> bool:
    return len(cell) <= _MAX_LABEL_CHARS and bool(_LABEL.fullmatch(cell))


def _differs_in_kind(label: str, cell: str, labels: Sequence[str]) -> bool:
    """A word above a number, Latin above Japanese, or Japanese above Latin."""
    if not any(map(str.isalpha, cell)):
        return any(map(str.isdigit, cell))
    if japanese_density([label]) == 0:
        # Japanese itself writes NHK or DNA, where its translation has words.
        is_acronym = label.isupper() and not all(map(str.isupper, labels))
        return is_japanese(cell) and not is_acronym
    return japanese_density([cell]) == 0


def _first_match(pattern: re.Pattern[str], names: Sequence[str]) -> int | None:
    joined = ("".join(_words_of(name)) for name in names)
    return next((i for i, name in enumerate(joined) if pattern.fullmatch(name)), None)
