"""One way for the model to read a sentence that has items, and to put them into its translation.

An item goes where the model wrote its stand-in, or else where `Projection` expects it.
"""

from __future__ import annotations

import re
import unicodedata
from typing import Iterator, Mapping, NamedTuple, Sequence

import regex

from zp_dc_fairseq.text.enclosures import Span
from zp_dc_fairseq.text.items import INLINE_TAGS, Item, Kind, find_items, tag_name
from zp_dc_fairseq.text.projection import Projection
from zp_dc_fairseq.text.script import KANA_AND_KANJI

SPANS = (Kind.ADDRESS, Kind.CODE, Kind.SYMBOL)
"""The kinds of item that stand in a sentence as nouns do."""
UNKNOWN_WORD = "<unk>"

_MARKUP = (Kind.OPENING, Kind.CLOSING, Kind.TAG)
_WHITE_SPACE = (Kind.SPACE, Kind.BREAK)
_UNSPACED = regex.compile(rf"[{KANA_AND_KANJI}\p{{Thai}}\u3000-\u303f\uff00-\uffef]")
_STARTS_WORD = regex.compile(r"(?!\p{Hiragana})\p{L}")
_WORD_BEFORE = regex.compile(r"(?r)[\p{Latin}\p{N}]|\p{Latin}[-'’]")
_WORD_AFTER = regex.compile(r"[\p{Latin}\p{N}]|-\p{Latin}")
_UNNUMBERED = re.compile(r"%[-+#.\d]*l*[sdifuxXeg@](?![A-Z_])|\{(?:[:!].*)?\}")
_PUNCTUATION = frozenset(",.;:!?")
_FULL_WIDTH = ord("Ａ") - ord("A")
_CONTEXT = 12


class Piece(NamedTuple):
    """An item, or the text between two."""

    text: str
    kind: Kind | None = None
    wants_spaces: bool = False


class StandIn(NamedTuple):
    """What the model reads for an item, and what it should write for it."""

    read: str
    written: str
    is_placeholder: bool = False


class Reading:
    def __init__(
        self,
        leading: Sequence[Piece],
        body: Sequence[Piece],
        trailing: Sequence[Piece],
        stand_ins: Mapping[int, StandIn],
    ) -> None:
        """The model reads the `body`. Its items that have no stand-in, by index, are left out."""
        self._leading, self._body, self._trailing = leading, body, trailing
        self._stand_ins = stand_ins
        self._offsets: dict[int, int] = {}
        """Where each item stands in `text`."""
        self.text = self._write()

    def lost(self, translation: str) -> list[int]:
        """The spans whose stand-ins did not come through once, whole and as words of their own."""
        spans = {i: x for i, x in self._stand_ins.items() if self._body[i].kind in SPANS}
        if not spans:
            return []
        slots, expected = self._slots(translation), {x.written for x in spans.values()}
        has_garbled_copy = any(
            kind in (Kind.ADDRESS, Kind.CODE) and translation[start:end] not in expected
            for start, end, kind in find_items(translation)
        )
        return [
            index
            for index, stand_in in spans.items()
            if index not in slots or (has_garbled_copy and not stand_in.is_placeholder)
        ]

    def restore(self, translation: str) -> str:
        """`translation` with each item in it: whole, once, and the markup in its first order."""
        if not (self._leading or self._offsets or self._trailing):
            return translation
        translation = self._without_copies(translation).strip()
        slots = self._slots(translation)
        places = {**self._guessed_places(translation, slots), **slots}
        # A program fills these in by their order.
        unnumbered = [i for i in sorted(places) if _is_unnumbered(self._body[i])]
        places.update(zip(unnumbered, sorted(places[i] for i in unnumbered)))
        for first, last in self._pairs():
            if places[first] == places[last] and not self._body[first].text.strip("*_~"):
                del places[first], places[last]  # **** would show as text
        pieces, position = list(self._leading), 0
        for index in sorted(places, key=lambda i: (places[i], i)):
            before, after = self._neighbours(index)
            item = self._body[index]._replace(wants_spaces=before.isspace() and after.isspace())
            pieces += [Piece(translation[position : places[index].start]), item]
            position = places[index].end
        return _joined([*pieces, Piece(translation[position:]), *self._trailing])

    def _write(self) -> str:
        """White space is held back until a word follows, so none doubles where an item was."""
        parts: list[str] = []
        length, space, ends_word = 0, "", False
        for index, piece in enumerate(self._body):
            text = piece.text
            if piece.kind:
                text = self._stand_ins[index].read if index in self._stand_ins else ""
                ends_word = ends_word or _parts_words(piece)
            elif text[:1] in _PUNCTUATION:
                space = ""
            words = text.strip()
            space = space or text[: len(text) - len(text.lstrip())]
            if not parts:
                space = ""
            elif words and ends_word and not space:
                space = _gap(parts[-1][-1], "a" if piece.kind in SPANS else words[0])
            if piece.kind:
                self._offsets[index] = length + (len(space) if self._opens_word(index) else 0)
            if words:
                parts.append(space + words)
                length += len(parts[-1])
                space, ends_word = text[len(text.rstrip()) :], piece.kind in SPANS
        return "".join(parts)

    def _slots(self, translation: str) -> dict[int, Span]:
        """Where the model has put each item. A span's stand-in must be there as often as read."""
        owners: dict[StandIn, list[int]] = {}
        for index, stand_in in sorted(self._stand_ins.items()):
            owners.setdefault(stand_in._replace(read=""), []).append(index)
        slots: dict[int, Span] = {}
        taken = bytearray(len(translation))
        for stand_in in sorted(owners, key=lambda x: -len(x.written)):  # one may hold another
            indices, written = owners[stand_in], stand_in.written
            is_entity = self._body[indices[0]].kind is Kind.ENTITY
            pattern = re.escape(written)
            if stand_in.is_placeholder:
                if traces(written, translation) > 1:
                    continue
                pattern = f"(?i)[{written}{chr(ord(written) + _FULL_WIDTH)}]"
            found = [
                Span(*match.span())
                for match in re.finditer(pattern, translation)
                if (is_entity or _is_word(match)) and not any(taken[match.start() : match.end()])
            ]
            if is_entity or len(found) == len(indices):
                for index, span in zip(indices, found):
                    slots[index] = span
                    taken[span.start : span.end] = b"\x01" * (span.end - span.start)
        return slots

    def _without_copies(self, translation: str) -> str:
        """A model may write, by chance, an item that it never saw."""
        pieces = [*self._leading, *self._body, *self._trailing]
        unseen = {piece.text for piece in pieces if piece.kind} - {UNKNOWN_WORD}
        unseen -= {stand_in.written for stand_in in self._stand_ins.values()}
        copies = [
            Item(*match.span(), Kind.CODE)
            for text in unseen
            if text in translation
            for match in re.finditer(re.escape(text), translation)
            if _is_word(match) or not text[0].isalnum()
        ]
        for start, end, _ in reversed(find_items(translation, copies) if copies else []):
            if translation[start:end] in unseen:
                translation = f"{translation[:start].rstrip(' ')} {translation[end:].lstrip(' ')}"
        return translation

    def _guessed_places(self, translation: str, slots: Mapping[int, Span]) -> dict[int, Span]:
        """For the items that have no slot. None falls inside a slot."""
        projection, offsets = Projection(self.text, translation), {}
        for index, offset in self._offsets.items():
            if index not in slots and not self._only_spells(index):
                place = projection.before_word if self._opens_word(index) else projection.after_word
                offsets[index] = place(offset)
        for first, last in self._pairs():
            only = first + 1 if last == first + 2 else None
            if only in slots:
                offsets[first], offsets[last] = slots[first + 1]
            elif only in offsets:
                offsets[first] = offsets[last] = offsets[first + 1]
            else:
                span = Span(self._offsets[first], self._offsets[last])
                offsets[first], offsets[last] = projection.around(span)
        slot_ends = {i: end for start, end in slots.values() for i in range(start + 1, end)}
        offsets = {index: slot_ends.get(offset, offset) for index, offset in offsets.items()}
        # Markup in its first order is nested as it was.
        markup = [index for index in offsets if self._body[index].kind in _MARKUP]
        for previous, index in zip(markup, markup[1:]):
            offsets[index] = max(offsets[index], offsets[previous])
        return {index: Span(offset, offset) for index, offset in offsets.items()}

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """Each opening and its closing, inner pairs first."""
        unclosed = []
        for index in self._offsets:
            if self._body[index].kind is Kind.OPENING:
                unclosed.append(index)
            elif self._body[index].kind is Kind.CLOSING and unclosed:
                yield unclosed.pop(), index

    def _opens_word(self, index: int) -> bool:
        """Whether the item goes before a word of the translation, and not after one."""
        kind, (before, after) = self._body[index].kind, self._neighbours(index)
        if kind in SPANS:
            return bool(after)
        is_attached = before.isspace() and after.isalnum()
        return kind is Kind.OPENING or (kind in (Kind.TAG, Kind.ENTITY) and is_attached)

    def _only_spells(self, index: int) -> bool:
        """Whether it is an entity that is translated with its word: caf&eacute;, it&#39;s."""
        if self._body[index].kind is not Kind.ENTITY:
            return False
        character = self._stand_ins[index].read
        is_in_word = all(map(str.isalpha, self._neighbours(index)))
        return character.isalpha() or (character in "'’" and is_in_word)

    def _neighbours(self, index: int) -> tuple[str, str]:
        """The characters before and after an item; empty at the body's edge."""
        before = self._body[index - 1].text[-1] if index else ""
        after = self._body[index + 1].text[0] if index + 1 < len(self._body) else ""
        return before, after


def traces(letter: str, text: str) -> int:
    """How often `text` has what a model could have made of that placeholder: X, Xmail, xx, ×."""
    text = unicodedata.normalize("NFKC", text).replace("×", " x ")
    lone = regex.findall(rf"(?<!\p{{Latin}}){letter.lower()}++(?!\p{{Latin}})", text)
    return text.count(letter.upper()) + len("".join(lone))


def _is_unnumbered(piece: Piece) -> bool:
    return piece.kind is Kind.CODE and bool(_UNNUMBERED.match(piece.text))


def _is_word(match: re.Match[str]) -> bool:
    text = match.string
    return not (_WORD_BEFORE.match(text, 0, match.start()) or _WORD_AFTER.match(text, match.end()))


def _parts_words(item: Piece) -> bool:
    """Whether what stands on its two sides is two words, even with no space."""
    if item.kind in _MARKUP:
        return tag_name(item.text) not in ("", *INLINE_TAGS)
    return item.kind is not Kind.ENTITY


def _gap(before: str, after: str) -> str:
    """The space that belongs between a word's end and a word, if their script has spaces."""
    ends_word = before.isalnum() or before in _PUNCTUATION
    if ends_word and after.isalnum() and not _UNSPACED.search(before + after):
        return " "
    return ""


def _joined(pieces: Sequence[Piece]) -> str:
    """Join the pieces, with a space where an item would run into its neighbour."""
    pieces = [piece for piece in pieces if piece.text]
    parts: list[str] = []
    for index, piece in enumerate(pieces):
        if piece.kind is None or piece.kind in _WHITE_SPACE:
            follows_space = index and pieces[index - 1].kind in _WHITE_SPACE
            parts.append(piece.text.lstrip(" ") if follows_space else piece.text)
            continue
        before = parts[-1][-_CONTEXT:] if parts else ""
        after = "".join(other.text[:_CONTEXT] for other in pieces[index + 1 : index + 3])
        is_word = piece.kind in (*SPANS, Kind.EMOJI)
        left = right = ""
        if piece.wants_spaces or is_word:
            left, right = _gap(before[-1:], "a"), _gap("a", after[:1])
        if piece.kind is Kind.ADDRESS and _STARTS_WORD.match(after):
            right = " "
        if piece.kind is Kind.OPENING and {before[-1:], piece.text[0]} <= set("*_~"):
            left = " "  # **a***b* is other Markdown
        if is_word and _stays_whole("", piece.text, ""):
            if not _stays_whole(before + left, piece.text, ""):
                left = " "
            if not _stays_whole("", piece.text, right + after):
                right = " "
        parts.append(left + piece.text + right)
    return "".join(parts)


def _stays_whole(before: str, item: str, after: str) -> bool:
    wanted = (len(before), len(before) + len(item))
    return any((start, end) == wanted for start, end, _ in find_items(before + item + after))
