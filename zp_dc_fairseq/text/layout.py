"""Take a line apart into its sentences and the layout between them, and put it together again.

Layout is what makes a file a list, a table, subtitles or Markdown: indentation, opening marks, line
breaks, block tags and fenced code. No model reads it.
"""

from __future__ import annotations

import bisect
import itertools
import unicodedata
from typing import Iterator, NamedTuple, Sequence

import regex

from zp_dc_fairseq.text.enclosures import Span
from zp_dc_fairseq.text.items import Item, Kind, find_items
from zp_dc_fairseq.text.script import KANA_AND_KANJI
from zp_dc_fairseq.text.sentences import (
    blank_items,
    is_unspaced,
    join_sentences,
    sentence_starts,
)

MAX_FENCED_LINES = 500
_FENCE = regex.compile(r"[\s>]*+(?:(?:[-*+]|\d{1,3}[.)]) ++)?(```++|~~~(?!~))([^`]*+)")

_JAPANESE = rf"[{KANA_AND_KANJI}「『]"
_NOT_A_NOUN = r"(?![はがをにのとでやもへ]\P{Hiragana}|[、〜～])"  # ①と②を比べる
_LABEL = (
    rf"(?P<label>\d{{1,3}})(?:[.)](?:\s++|(?={_JAPANESE}))|[．）](?!\d)\s*+)"
    r"|(?P<label>[a-z])[.)]\s++(?=\p{Lu})"
    rf"|(?P<label>[①-⑳]){_NOT_A_NOUN}\s*+"
)
_OPENING_MARKS = regex.compile(
    r"(?:\s++|>++(?=\s|[^\x00-\x7f]|\p{L})|＞|#{1,6}\s|[-*+]\s(?:\[[ xX]\]\s)?|[–—]\s"
    rf"|[-－](?=\p{{Lu}}|{_JAPANESE})|[•・･●■□◆◇▼▶※](?![・･●■□])"
    rf"|(?:[(（]\d{{1,3}}[)）]|[【\[]\d{{1,4}}[】\]]){_NOT_A_NOUN}|{_LABEL})*+"
)
_LIST_LABEL = regex.compile(rf"(?<![\p{{Latin}}\d.,．])(?:{_LABEL})(?=\p{{Lu}}|{_JAPANESE})")
_BEFORE_LIST = regex.compile(r"(?r)(?:^|[:：\p{Sentence_Terminal}])\s{0,9}")
_TABLE_ROW = regex.compile(r"(?m)^[ \t]*+\|.*\|[ \t\r]*$")
_CELL_EDGE = regex.compile(r"(?<!\\)\|")
_SPACED_BAR = regex.compile(r"(?<=\s)\|(?=\s)")
# At a line's start: a footnote's label, a link's definition, or a subtitle's times
_SYNTAX = regex.compile(
    r"\[\^[\w-]++\]:|\[[^\[\]]++\]: *+\S*[./#]\S*+(?: \".*\")?\r?$|\s*+\d[\d:.,]++ --> \d.*"
)
# A sentence that was only wrapped: the words before the break, and those after it
_UNFINISHED = regex.compile(
    r"(?r)(?:\p{L} [\p{Latin}']{1,30}|[,、を]"
    r"|[\p{Han}\p{Katakana}][はがにのへで]|[れにでと]は|ので) ?"
)
_CONTINUED = regex.compile(rf" *+(?:\p{{Ll}}(?![.)] )|{_JAPANESE})")


class Prose(NamedTuple):
    """A sentence, a heading, a list's item or a table's cell."""

    before: str
    """The layout since the one before, or since the line's start."""
    text: str
    items: Sequence[Item]
    """With offsets in `text`."""


class Line(NamedTuple):
    sentences: Sequence[Prose]
    after: str

    def join(self, translations: Sequence[str], language: str) -> str:
        """The line with a translation for each sentence. Mere spaces follow the `language`."""
        runs: list[tuple[str, list[str]]] = []
        for sentence, translation in zip(self.sentences, translations):
            if runs and not sentence.before.strip(" \u3000"):
                runs[-1][1].append(translation)
                continue
            before = sentence.before
            if runs and not is_unspaced(language) and _OPENING_MARKS.fullmatch(before):
                before = before if before[0].isspace() else " " + before
            runs.append((before, [translation]))
        text = "".join(before + join_sentences(run, language) for before, run in runs)
        # Two spaces end a line of Markdown.
        return text if self.after == " " else text + self.after


class Fences:
    """Tells which lines are code: a fenced block, or in WebVTT all but a cue's text."""

    def __init__(self) -> None:
        self._fence, self._room = "", 0
        self._is_webvtt = self._in_cue = False

    def mark(self, lines: Sequence[str], last: bool = True) -> list[bool]:
        """Whether each is in a block. More lines are to come, unless these are the `last`.

        A fence that does not close opens no block, so that it cannot cost a file its other lines.
        """
        fences = [_FENCE.fullmatch(line) for line in lines]
        marks = []
        for index, fence in enumerate(fences):
            marks.append(self._is_webvtt_syntax(lines[index]) or bool(self._room or fence))
            if self._room:
                self._room = 0 if self._closes(fence) else self._room - 1
            elif fence:
                self._fence = fence[1]
                following = fences[index + 1 : index + 1 + MAX_FENCED_LINES]
                may_close_later = not last and len(following) < MAX_FENCED_LINES
                if may_close_later or any(map(self._closes, following)):
                    self._room = MAX_FENCED_LINES
        return marks

    def _is_webvtt_syntax(self, line: str) -> bool:
        """A cue's text runs from its times to the next blank line."""
        self._is_webvtt = self._is_webvtt or line.split()[:1] == ["WEBVTT"]
        self._in_cue = "-->" in line or (self._in_cue and bool(line.strip()))
        return self._is_webvtt and not self._in_cue and bool(line.strip())

    def _closes(self, fence: regex.Match[str] | None) -> bool:
        return fence is not None and fence[1].startswith(self._fence) and not fence[2].strip()


def split_line(line: str, language: str, protect: Sequence[regex.Pattern[str]] = ()) -> Line:
    """No character is lost. `language` is the user's code, and `protect` their own patterns."""
    protected = (match.span() for pattern in protect for match in pattern.finditer(line))
    given = [Item(start, end, Kind.CODE) for start, end in protected if start < end]
    items = find_items(line, [*_whole_line_blocks(line), *given])
    starts = [item.start for item in items]

    def cut(span: Span) -> tuple[str, list[Item]]:
        inside = items[
            bisect.bisect_left(starts, span.start) : bisect.bisect_left(starts, span.end)
        ]
        moved = [Item(start - span.start, end - span.start, kind) for start, end, kind in inside]
        return line[span.start : span.end], moved

    blanked = blank_items(line, items)
    sentences, position = [], 0
    for block in _blocks(line, blanked, items):
        block = _without_marks(blanked, block)
        text, own = cut(block)
        offsets = [block.start + offset for offset in sentence_starts(text, language, own)]
        for span in map(Span, [block.start, *offsets], [*offsets, block.end]):
            span = _without_marks(blanked, span)
            if span.start < span.end:
                sentences.append(Prose(line[position : span.start], *cut(span)))
                position = span.end
    return Line(sentences, line[position:])


def _whole_line_blocks(text: str) -> Iterator[Item]:
    """Fenced code in a text of several lines, and the lines of `_SYNTAX`."""
    lines = text.split("\n")
    ends = itertools.accumulate(len(line) + 1 for line in lines)
    for line, end, is_fenced in zip(lines, ends, Fences().mark(lines)):
        start = end - 1 - len(line)
        if line and is_fenced:
            yield Item(start, min(end, len(text)), Kind.BLOCK)
        elif syntax := _SYNTAX.match(line):
            yield Item(start, start + len(syntax[0].rstrip()), Kind.BLOCK)


def _blocks(line: str, blanked: str, items: Sequence[Item]) -> Iterator[Span]:
    """The stretches that no sentence can cross."""
    gaps = [
        Span(start, end)
        for start, end, kind in items
        if kind is Kind.BLOCK or (kind is Kind.BREAK and not _only_wraps(line, start, end))
    ]
    for row in _TABLE_ROW.finditer(line):
        gaps += [Span(*edge.span()) for edge in _CELL_EDGE.finditer(blanked, *row.span())]
    gaps += [Span(*bar.span()) for bar in _SPACED_BAR.finditer(blanked)]
    position = 0
    for gap in [*sorted(set(gaps)), Span(len(line), len(line))]:
        labels = [position + offset for offset in _list_labels(blanked[position : gap.start])]
        yield from map(Span, [position, *labels], [*labels, gap.start])
        position = gap.end


def _only_wraps(line: str, start: int, end: int) -> bool:
    return bool(_UNFINISHED.match(line, 0, start) and _CONTINUED.match(line, end))


def _list_labels(text: str) -> list[int]:
    """Where the labels of an inline list begin. They count up, from one that starts a clause."""
    labels: list[int] = []
    expected = None
    for match in _LIST_LABEL.finditer(text):
        label = unicodedata.normalize("NFKC", match["label"])
        number = int(label) if label.isdecimal() else ord(label) + 1000
        if number == expected or (not labels and _BEFORE_LIST.match(text, 0, match.start())):
            labels.append(match.start())
            expected = number + 1
    # "1. Go to page 2. Then wait." is one step: a list's items all have a full stop, or none has.
    is_one_step = len(labels) == 2 and not labels[0] and text.rstrip().endswith(".")
    return [] if len(labels) < 2 or is_one_step else labels


def _without_marks(blanked: str, span: Span) -> Span:
    start = _OPENING_MARKS.match(blanked, span.start, span.end).end()
    return Span(start, start + len(blanked[start : span.end].rstrip()))
