"""Carry a sentence's items past the model, into its translation.

A *span*, such as an address or a format string, is a noun that the grammar needs. The model first
reads it as it is. If it does not come through, the model reads a letter in its place, and at last
nothing. Markup and emoji are taken out, because a placeholder where no word belongs spoils the
translation. This module chooses among those readings; `reading.py` makes one and restores it.
"""

from __future__ import annotations

import html
import unicodedata
from typing import Iterator, Mapping, Protocol, Sequence

import regex

from zp_dc_fairseq.text.enclosures import Span
from zp_dc_fairseq.text.items import Item, Kind, find_items
from zp_dc_fairseq.text.reading import SPANS, UNKNOWN_WORD, Piece, Reading, StandIn, traces

# Letters, not numbers: a model takes a number for a year or a sum, and builds on that.
_PLACEHOLDERS = "XYZQWVKJxzq"
_PLACEHOLDER_TRIES = 2
_PARTICLE = regex.compile(r"[はがをにのともへかや]|で[すは]|だ[。っ]")


class Spelling(Protocol):
    """What the model's vocabularies allow."""

    def can_read(self, text: str) -> bool: ...

    def can_copy(self, text: str) -> bool: ...


class Masked:
    """A sentence and its items. Those at its edges stay there, unread."""

    def __init__(self, sentence: str, items: Sequence[Item], spelling: Spelling) -> None:
        self._spelling = spelling
        pieces = _pieces(sentence, items, spelling)
        read = [i for i in range(len(pieces)) if not _stays_at_edge(pieces, i)] or [0]
        self._leading, self._trailing = pieces[: read[0]], pieces[read[-1] + 1 :]
        self._body = pieces[read[0] : read[-1] + 1]
        first, last = self._body[0].text, self._body[-1].text
        if self._leading:
            self._leading.append(Piece(first[: len(first) - len(first.lstrip())]))
        if self._trailing:
            self._trailing.insert(0, Piece(last[len(last.rstrip()) :]))

    def reading(self, translations: Mapping[str, str]) -> Reading:
        """What the model is to read, given its `translations` of earlier readings' texts.

        Call it again until the reading's text is among them: that translation is the one to use.
        """
        spans = [i for i, piece in enumerate(self._body) if piece.kind in SPANS]
        stand_ins = {i: own for i in spans if (own := self._own_spelling(self._body[i]))}
        lost = [i for i in spans if i not in stand_ins]
        if not lost:
            reading = self._reading(stand_ins)
            lost = _lost(reading, translations)
            if not lost:
                return reading
        # With no spans, the model shows which letters it writes of its own accord: Charles X.
        bare = self._reading({})
        if bare.text not in translations:
            return bare
        copied = (stand_in.read for i, stand_in in stand_ins.items() if i not in lost)
        letters = self._free_letters(" ".join([bare.text, translations[bare.text], *copied]))
        for attempt in range(_PLACEHOLDER_TRIES + 1):
            for i in lost:
                stand_ins.pop(i, None)
                if attempt < _PLACEHOLDER_TRIES and (letter := next(letters, None)):
                    stand_ins[i] = StandIn(letter, letter, is_placeholder=True)
            reading = self._reading(stand_ins)
            lost = _lost(reading, translations)
            if not lost:
                return reading
        return bare

    def _reading(self, stand_ins: Mapping[int, StandIn]) -> Reading:
        """An entity is always read as its character."""
        characters = {
            index: StandIn(html.unescape(piece.text), html.unescape(piece.text))
            for index, piece in enumerate(self._body)
            if piece.kind is Kind.ENTITY
        }
        return Reading(self._leading, self._body, self._trailing, {**characters, **stand_ins})

    def _own_spelling(self, span: Piece) -> StandIn | None:
        if span.kind is Kind.SYMBOL:  # a model that knows <unk> puts it in its place
            return StandIn(span.text, UNKNOWN_WORD)
        for text in (span.text, unicodedata.normalize("NFKC", span.text)):
            if text == text.strip() and self._spelling.can_copy(text):
                return StandIn(text, text)
        return None

    def _free_letters(self, text: str) -> Iterator[str]:
        for letter in _PLACEHOLDERS:
            if not traces(letter, text) and self._spelling.can_copy(letter):
                text += f" {letter}"
                yield letter


def spans(text: str) -> list[Span]:
    """Where `text` has an item, inside which no cut may fall."""
    return [Span(start, end) for start, end, kind in find_items(text) if kind is not Kind.SYMBOL]


def _lost(reading: Reading, translations: Mapping[str, str]) -> list[int]:
    """None before the reading is translated."""
    return reading.lost(translations[reading.text]) if reading.text in translations else []


def _pieces(sentence: str, items: Sequence[Item], spelling: Spelling) -> list[Piece]:
    """The text and the items of a sentence. A sign that the model can read is text.

    Any other sign, or an emoji, is a span if a particle makes it a noun: 答えは○です.
    """
    pieces, position = [], 0
    for start, end, kind in items:
        text = sentence[start:end]
        if kind is Kind.SYMBOL and spelling.can_read(text):
            continue
        if kind in (Kind.SYMBOL, Kind.EMOJI):
            kind = Kind.SYMBOL if _PARTICLE.match(sentence, end) else Kind.EMOJI
        pieces += [Piece(sentence[position:start]), Piece(text, kind)]
        position = end
    pieces.append(Piece(sentence[position:]))
    return [piece for piece in pieces if piece.text] or pieces


def _stays_at_edge(pieces: Sequence[Piece], index: int) -> bool:
    piece = pieces[index]
    if piece.kind is None:
        return not piece.text.strip()
    if piece.kind is Kind.ADDRESS:  # unless the sentence goes on from it
        following = pieces[index + 1].text.lstrip() if index + 1 < len(pieces) else ""
        return not (following[:1].islower() or _PARTICLE.match(following))
    return piece.kind not in (*SPANS, Kind.ENTITY)
