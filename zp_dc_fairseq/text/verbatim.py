"""Carry emoji, URLs, e-mail addresses and markup tags past the model, into its translation.

Items at a sentence's edge are set aside. Inside it, an address is a noun that the grammar needs,
so the model reads a letter in its place. Tags and emoji are taken out, because a placeholder where
no word belongs spoils the translation, and they go back where `Projection` expects them.
"""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from typing import Callable, Iterator, NamedTuple, Sequence

import regex

from zp_dc_fairseq.text.enclosures import Span
from zp_dc_fairseq.text.items import Item, Kind, find_items, replace_items
from zp_dc_fairseq.text.projection import Projection
from zp_dc_fairseq.text.script import KANA_AND_KANJI

# Letters, not numbers: a model takes a number for a year or a sum, and builds on that.
_PLACEHOLDERS = "XYZQWVKJxq"
# A lone letter as a model may write it: doubled, or in full width
_LONE_LETTER = regex.compile(
    r"(?<![\p{Latin}\p{N}]|\p{Latin}['’])([A-Za-zＡ-Ｚａ-ｚ])\1?(?![\p{Latin}\p{N}]|-\p{Latin})"
)
_WORD_CHARACTER = regex.compile(r"[\p{L}\p{N}]")
_INVISIBLE = regex.compile(r"[\s\p{Cf}]+")
_UNSPACED = regex.compile(rf"[{KANA_AND_KANJI}\p{{Thai}}\u3000-\u303f\uff00-\uffef]")
_STARTS_WORD = regex.compile(r"(?!\p{Hiragana})\p{L}")
_TAG_NAME = regex.compile(r"<(/?)([\w:.-]*)")
_INLINE_TAGS = frozenset("a b i u s em strong span font mark small sub sup code g".split())
_PUNCTUATION = frozenset(",.;:!?")
_UNKNOWN_WORD = "<unk>"
_CONTEXT = 12


class _Inner(NamedTuple):
    """An item that stood inside its sentence."""

    text: str
    kind: Kind
    offset: int
    """Where it stood in `Masked.text`."""
    placeholder: str | None
    space_before: bool
    space_after: bool


class _Piece(NamedTuple):
    """A part of a restored translation."""

    text: str
    kind: Kind | None = None
    """None for text that is no item."""
    wants_spaces: bool = False


@dataclass(frozen=True)
class Masked:
    """A sentence without its items, and what is needed to put them back."""

    text: str
    """What the model reads. If it is empty, `restore("")` gives the sentence itself."""
    leading: tuple[_Piece, ...] = ()
    inner: tuple[_Inner, ...] = ()
    trailing: tuple[_Piece, ...] = ()

    def restore(self, translation: str) -> str:
        """`translation` with each item in it: whole, once, and the tags in their first order.

        That holds whatever the model wrote. With nothing to carry, `translation` is unchanged.
        """
        if not (self.leading or self.inner or self.trailing):
            return translation
        if not self.text:
            return "".join(piece.text for piece in self.leading)
        translation, slots = self._without_placeholders(self._without_copies(translation).strip())
        offsets = self._offsets(Projection(self.text, translation), slots)
        pieces, position = list(self.leading), 0
        for offset, item in sorted(zip(offsets, self.inner), key=lambda placed: placed[0]):
            pieces.append(_Piece(translation[position:offset]))
            stood_apart = item.space_before and item.space_after
            wants_spaces = stood_apart or item.kind is not Kind.TAG
            pieces.append(_Piece(item.text, item.kind, wants_spaces))
            position = offset
        return _joined([*pieces, _Piece(translation[position:]), *self.trailing])

    def _without_copies(self, translation: str) -> str:
        """A model may write, by chance, an item that it never saw."""
        carried = {piece.text for piece in (*self.leading, *self.trailing)}
        carried = carried.union(item.text for item in self.inner) - {_UNKNOWN_WORD}
        return replace_items(translation, lambda item, kind: "" if item in carried else item)

    def _without_placeholders(self, translation: str) -> tuple[str, dict[str, int]]:
        """The translation without placeholders, and the offset at which each first stood."""
        placeholders = {_folded(item.placeholder) for item in self.inner if item.placeholder}
        parts: list[str] = []
        slots: dict[str, int] = {}
        position = length = 0
        for match in _LONE_LETTER.finditer(translation):
            letter = _folded(match[1])
            if letter in placeholders:
                part = translation[position : match.start()]
                parts.append(part.rstrip(" ") if letter in slots else part)
                length += len(parts[-1])
                slots.setdefault(letter, length)
                position = match.end()
        return "".join([*parts, translation[position:]]), slots

    def _offsets(self, projection: Projection, slots: dict[str, int]) -> list[int]:
        """Each inner item's offset in the translation."""
        offsets = []
        for item in self.inner:
            if item.placeholder and _folded(item.placeholder) in slots:
                offsets.append(slots[_folded(item.placeholder)])
            elif item.kind is Kind.ADDRESS or (item.space_before and self._precedes_word(item)):
                offsets.append(projection.before_word(item.offset))
            else:
                offsets.append(projection.after_word(item.offset))
        for first, last in self._tag_pairs():
            span = Span(self.inner[first].offset, self.inner[last].offset)
            if last == first + 2 and not _WORD_CHARACTER.search(self._words(span, first + 1)):
                offsets[first] = offsets[last] = offsets[first + 1]  # it holds one item alone
            else:
                offsets[first], offsets[last] = projection.around(span)
        # Tags in their first order are nested as they were.
        tags = [index for index, item in enumerate(self.inner) if item.kind is Kind.TAG]
        for previous, tag in zip(tags, tags[1:]):
            offsets[tag] = max(offsets[tag], offsets[previous])
        return offsets

    def _precedes_word(self, item: _Inner) -> bool:
        is_attached = item.kind is Kind.TAG and not item.space_after
        return is_attached and self.text[item.offset : item.offset + 1].isalnum()

    def _words(self, span: Span, index: int) -> str:
        return self.text[span.start : span.end].replace(self.inner[index].placeholder or "", "", 1)

    def _tag_pairs(self) -> Iterator[tuple[int, int]]:
        """The indices of each inner opening tag and its closing tag, inner pairs first."""
        unclosed: dict[str, list[int]] = {}
        for index, item in enumerate(self.inner):
            if item.kind is Kind.TAG:
                slash, name = _TAG_NAME.match(item.text).groups()
                if not slash:
                    unclosed.setdefault(name, []).append(index)
                elif unclosed.get(name):
                    yield unclosed[name].pop(), index


def spans(text: str) -> list[Span]:
    """Where `text` has an emoji, a URL, an e-mail address or a tag: no cut may fall inside."""
    return [Span(start, end) for start, end, kind in find_items(text) if kind is not Kind.SYMBOL]


def mask(sentence: str, can_read: Callable[[str], bool]) -> Masked:
    """Take the items out of `sentence`.

    `can_read` tells whether the model encodes a text without an unknown token. A sign such as ©
    stays if the model can read it; every other item is carried in any case. A literal `</s>` or
    `<pad>` is a tag like any other, and `<unk>` is carried as the word that it stands for.
    """
    items = [
        item._replace(kind=Kind.ADDRESS) if _text(sentence, item) == _UNKNOWN_WORD else item
        for item in find_items(sentence)
        if item.kind is not Kind.SYMBOL or not can_read(_text(sentence, item))
    ]
    if not items and not _INVISIBLE.fullmatch(sentence):
        return Masked(sentence)
    # Text and items by turns, with text first and last
    pieces, position = [], 0
    for item in items:
        pieces += [
            _Piece(sentence[position : item.start]),
            _Piece(_text(sentence, item), item.kind),
        ]
        position = item.end
    pieces.append(_Piece(sentence[position:]))
    if not any(_WORD_CHARACTER.search(piece.text) for piece in pieces[::2]):
        return Masked("", leading=(_Piece(sentence),))

    filled = [index for index in range(0, len(pieces), 2) if pieces[index].text.strip()]
    first, last = filled[0], filled[-1]
    head, tail = pieces[first].text, pieces[last].text
    leading, trailing = pieces[:first], pieces[last + 1 :]
    if leading:
        leading.append(_Piece(head[: len(head) - len(head.lstrip())]))
    if trailing:
        trailing.insert(0, _Piece(tail[len(tail.rstrip()) :]))
    body = pieces[first : last + 1]
    body[0] = _Piece(head.lstrip())
    text, inner = _mask_inner(body, can_read)
    return Masked(text.rstrip(), tuple(leading), tuple(inner), tuple(trailing))


def _mask_inner(body: list[_Piece], can_read: Callable[[str], bool]) -> tuple[str, list[_Inner]]:
    placeholders = _free_placeholders(" ".join(piece.text for piece in body[::2]), can_read)
    parts, inner = [body[0].text], []
    length, last_character = len(parts[0]), parts[0][-1]
    for before, item, after in zip(body[::2], body[1::2], body[2::2]):
        assert item.kind is not None
        space_before, space_after = before.text[-1:].isspace(), after.text[:1].isspace()
        placeholder = next(placeholders, None) if item.kind is Kind.ADDRESS else None
        following = after.text
        if placeholder:
            addition = _gap(last_character, placeholder) + placeholder
            addition += _gap(placeholder, following[:1])
        elif last_character.isspace():
            addition, following = "", following.lstrip()
            if not space_after and following[:1] in _PUNCTUATION and parts[-1].strip():
                length -= len(parts[-1]) - len(parts[-1].rstrip())
                parts[-1] = parts[-1].rstrip()
        elif item.kind is Kind.TAG and _TAG_NAME.match(item.text)[2].lower() in _INLINE_TAGS:
            addition = ""
        else:
            addition = _gap(last_character, following[:1])
        inner.append(_Inner(item.text, item.kind, length, placeholder, space_before, space_after))
        if addition or following:
            parts.append(addition + following)
            length += len(parts[-1])
            last_character = parts[-1][-1]
    return "".join(parts), inner


def _free_placeholders(text: str, can_read: Callable[[str], bool]) -> Iterator[str]:
    """The letters that the model can read and the user's own text does not use."""
    taken = {_folded(match[1]) for match in _LONE_LETTER.finditer(text)}
    for letter in _PLACEHOLDERS:
        if _folded(letter) not in taken and can_read(letter):
            taken.add(_folded(letter))
            yield letter


def _folded(letter: str) -> str:
    """Other small letters than x and q are words in some language, and no placeholders."""
    letter = unicodedata.normalize("NFKC", letter)
    return letter.upper() if letter in "xq" else letter


def _text(sentence: str, item: Item) -> str:
    return sentence[item.start : item.end]


def _gap(before: str, after: str) -> str:
    """The space that belongs between a word's end and a word, if their script has spaces."""
    ends_word = before.isalnum() or before in _PUNCTUATION
    if ends_word and after.isalnum() and not _UNSPACED.search(before + after):
        return " "
    return ""


def _joined(pieces: Sequence[_Piece]) -> str:
    """Join the pieces, with a space where an item would run into its neighbour."""
    pieces = [piece for piece in pieces if piece.text]
    parts: list[str] = []
    for index, piece in enumerate(pieces):
        if piece.kind is None:
            parts.append(piece.text)
            continue
        before = parts[-1][-_CONTEXT:] if parts else ""
        after = "".join(other.text[:_CONTEXT] for other in pieces[index + 1 : index + 3])
        left = right = ""
        if piece.wants_spaces or piece.kind is Kind.ADDRESS:
            left, right = _gap(before[-1:], "a"), _gap("a", after[:1])
        if piece.kind is Kind.ADDRESS and _STARTS_WORD.match(after):
            right = " "
        if not _stays_whole(before + left, piece.text, ""):
            left = " "
        if not _stays_whole("", piece.text, right + after):
            right = " "
        parts.append(left + piece.text + right)
    return "".join(parts)


def _stays_whole(before: str, item: str, after: str) -> bool:
    wanted = (len(before), len(before) + len(item))
    return any((start, end) == wanted for start, end, _ in find_items(before + item + after))
