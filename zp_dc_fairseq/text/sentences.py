"""Split a line into sentences, and join their translations.

`sentencex` knows each language's abbreviations, and judges the full stops that the rules here leave
open. It is shown only the words on either side: on whole lines its Python 3.8 release takes
quadratic time, and its releases differ over quotations and cut inside tags.
"""

from __future__ import annotations

import bisect
import itertools
import unicodedata
from typing import Iterator, Sequence

import regex

from zp_dc_fairseq.errors import require
from zp_dc_fairseq.text.enclosures import OPENING, Span, enclosures
from zp_dc_fairseq.text.items import Item, Kind, find_items
from zp_dc_fairseq.text.script import KANA_AND_KANJI, is_tokenised, primary_code

# What `blank_items` writes in place of an item that belongs to the words after it, or before it
LEADING, TRAILING = "\x02", "\x03"

_UNSPACED_LANGUAGES = frozenset("ja zh zho chi cmn yue wuu lzh chinese".split())
_UNSPACED = regex.compile(f"[{KANA_AND_KANJI}、。「」『』（）！？]")
_INNER_STOP = regex.compile(r"\p{Sentence_Terminal}[^\p{L}\p{N}]{0,200}+.")
_STOP = regex.compile(
    r"(?P<stop>\p{Sentence_Terminal}(?: ?\p{Sentence_Terminal})*+)"
    r"(?P<tail>(?:\s*+[\p{Pe}”»\x03]|[\"'’“](?![\p{Latin}\d])|\s[\"'](?!\S)|\[\d+\])*+)\s*+"
)
_QUOTATION_MARK = regex.compile(r"\p{Quotation_Mark}")
_LETTER = regex.compile(r"[\p{L}\p{N}\ue000]")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}.'’-]{0,40}")
_NEXT_WORDS = regex.compile(r"[^\p{L}\p{N}]{0,40}+([\p{L}\p{M}\p{N}]{0,40})(\.?) ?(\w{0,40})")
_LIST_LABEL = regex.compile(
    r"[\s\x02\x03(]*+(?:\d{1,3}(?:\.\d{1,3}){0,4}|[A-Za-z]|[IVXivx]{1,4}) ?"
)
# A particle cannot begin a sentence. Before more hiragana it may be a word's first letter.
_GOES_ON = regex.compile(
    r"[,;:、，を]|って|など|のよう|です[。.]"
    r"|と ?(?:[、,]|い[うっいわえ]|され|さ れ|し ?[てた]|する|あ[るりっ]|おっしゃ|の)"
    r"|(?:と ?[はも]?|[がはのにもへ]) ?(?:[おご]?\p{Han}|[\p{Katakana}\p{Latin}\d「『])"
)
_NUMBERED = regex.compile(r"Nos?\. ?(?:\d|X{5})")  # a long number is blanked
# Chat ends a sentence with a face, or with any emoji after a polite or a clear ending.
_LAUGH = regex.compile(r"[(（](?:笑|爆笑|苦笑|泣|涙|汗|怒|照)[)）]")
_FEELING = regex.compile(r"[(（m\\ヽ＼:;♪♫♬☺✨🎵🎶🎉👋👍🙏💦😀-🙏🤔🤗🤣🥰🥲🥳🥺]")
_HEART = regex.compile("[♡♥❤💓-💜]")  # in English it may be a verb
_CLEAR_ENDING = regex.compile(
    r"(?r)(?:です|ます|[でま]した|ません|ましょう|ださい|[ねよ])[ー〜～]* ?"
)
_PLAIN_ENDING = regex.compile(r"(?r)[ただいるうんなわぞかすくつむぶ][ー〜～]* ?")
_TWO_WORDS = regex.compile(r"(?r)\p{L} [\p{Latin}']{1,30} ?")
_CHAT_TAIL = regex.compile(r"[\s\x03\p{Sentence_Terminal}]*+")
_PARTICLE = regex.compile(
    r"(?!ところ|でも|では|はい|もし|もう|だが|だから)[とっなのがはにもでやだみへか等]"
)
_SPEECH_STOPS, _SPEECH_CHARS, _LONG_SPEECH_CHARS = 3, 30, 150

# English words that follow an abbreviation only where it also ends a sentence
_STARTERS = frozenset(
    (
        "The This That These Those There It Its He She We They You I His Her Our Their My Your A "
        "An But And So However Then In On At As If When After Since Although What Why How Who "
        "Please Let Thank Yes No Is Are Did Can Thanks Sorry Sure Well Oh Okay Hi Hello"
    ).split()
)
_NEVER_LAST = frozenset(
    "mr mrs ms dr prof mt e.g i.e cf vs v viz fig figs eq ref vol tel approx".split()
)
# `sentencex` takes these for the abbreviations of Maine, number, Illinois and so on.
_ALSO_WORDS = frozenset("me no may ill man mass miss wash art sat sun id us".split())
_PRONOUN_I = regex.compile(r"(?r)\b(?:am|was|do|did|have|can|will|would|than|nor) I")
_REPORTING = frozenset("said says asked asks cried shouted replied answered".split())


def is_unspaced(language: str) -> bool:
    """Whether it is written with no spaces between its words and sentences."""
    return primary_code(language) in _UNSPACED_LANGUAGES


def join_sentences(translations: Sequence[str], language: str) -> str:
    """One line of the target `language`. Blank translations are left out.

    Japanese and Chinese take no space between sentences, unless the text is tokenised or the
    sentences would run together, as two Latin words or a URL and what follows it would.
    """
    if len(translations) == 1:
        return translations[0]
    sentences = [translation.strip() for translation in translations if translation.strip()]
    if not is_unspaced(language) or any(map(is_tokenised, sentences)):
        return " ".join(sentences)
    parts = sentences[:1]
    for previous, sentence in zip(sentences, sentences[1:]):
        is_closed = previous[-1] in "。！？」』）>" or (
            previous[-1] in ".!?" and _UNSPACED.match(previous[-2:])
        )
        parts.append(sentence if is_closed else " " + sentence)
    return "".join(parts)


def shared_marks(sentences: Sequence[str]) -> list[tuple[str, str]]:
    """Each sentence's first and last character, if it is a mark that encloses several of them."""
    if len(sentences) < 2:
        return [("", "")] * len(sentences)
    ends = list(itertools.accumulate(len(sentence) + 1 for sentence in sentences))
    first = {start: index for index, start in enumerate([0, *ends])}
    last = {end - 1: index for index, end in enumerate(ends)}
    openings, closings = [""] * len(sentences), [""] * len(sentences)
    text = " ".join(sentences)
    for start, end in enclosures(blank_items(text)):
        if start in first and end in last and first[start] < last[end]:
            openings[first[start]], closings[last[end]] = text[start], text[end - 1]
    return list(zip(openings, closings))


def marks_in(language: str, opening: str, closing: str) -> tuple[str, str]:
    """The quotation marks of `language` for those of another. Brackets stay brackets."""
    quotes = "「」" if primary_code(language) == "ja" else '""'
    opening, closing = (unicodedata.normalize("NFKC", mark) for mark in (opening, closing))
    return (
        quotes[0] if _QUOTATION_MARK.match(opening) else opening,
        quotes[1] if _QUOTATION_MARK.match(closing) else closing,
    )


def sentence_starts(text: str, language: str, items: Sequence[Item] | None = None) -> list[int]:
    """The offsets at which sentences begin, after the first.

    None is inside an item, nor inside brackets or a quotation that are only a part of their
    sentence, unless that is a long speech. `language` is the user's code; one that `sentencex`
    does not know gets English abbreviations. `items` are those of `text`, if they are known.
    """
    items = find_items(text) if items is None else items
    blanked = blank_items(text, items)
    after_stops = _starts_after_stops(blanked, primary_code(language))
    return sorted({*after_stops, *_starts_after_emoji(text, blanked, items)})


def blank_items(text: str, items: Sequence[Item] | None = None) -> str:
    """`text` with the same offsets, but no item whose punctuation could mislead.

    An address or code becomes one word of capitals, and markup or an emoji `LEADING` or `TRAILING`.
    """
    parts, position = [], 0
    for start, end, kind in find_items(text) if items is None else items:
        if kind is Kind.SYMBOL:
            continue
        if kind in (Kind.ADDRESS, Kind.CODE):
            filler = "X"
        elif kind in (Kind.SPACE, Kind.BREAK):
            filler = " "
        elif kind is Kind.ENTITY:  # &quot; may be either
            filler = LEADING if text[start - 1 : start].isspace() else TRAILING
        elif kind is Kind.BLOCK:
            filler = TRAILING if text.startswith("</", start) else LEADING
        else:
            filler = LEADING if kind is Kind.OPENING else TRAILING
        parts += [text[position:start], filler * (end - start)]
        position = end
    return "".join([*parts, text[position:]])


def _starts_after_emoji(text: str, blanked: str, items: Sequence[Item]) -> Iterator[int]:
    """A missed cut costs less than a wrong one, so the words on both sides must allow it."""
    marks = [Span(start, end) for start, end, kind in items if kind is Kind.EMOJI]
    marks += [Span(*laugh.span()) for laugh in _LAUGH.finditer(blanked)]
    enclosed = enclosures(blanked) if marks else []
    for mark in marks:
        is_feeling = bool(_FEELING.match(text, mark.start))
        is_japanese = _CLEAR_ENDING.match(blanked, 0, mark.start)
        if is_feeling or _HEART.match(text, mark.start):
            is_japanese = is_japanese or _PLAIN_ENDING.match(blanked, 0, mark.start)
        if not (is_japanese or _TWO_WORDS.match(blanked, 0, mark.start)):
            continue
        outer = bisect.bisect_left(enclosed, (mark.start,)) - 1
        if outer >= 0 and mark.start < enclosed[outer].end:
            continue
        end = _CHAT_TAIL.match(blanked, mark.end).end()
        word = _NEXT_WORDS.match(blanked, end)[1]
        if is_japanese:
            may_start = word and not (_GOES_ON.match(word) or _PARTICLE.match(word))
        else:
            may_start = word in _STARTERS or (is_feeling and word.istitle())
        if may_start and (blanked[end].isalnum() or blanked[end] in f'{LEADING}「"“'):
            yield end


def _starts_after_stops(text: str, language: str) -> list[int]:
    if not _INNER_STOP.search(text):
        return []
    enclosed = _adjoin(enclosures(text))
    openings = [span.start for span in enclosed]
    speeches = {span for span in enclosed if _is_speech(text, span)}
    letters = [match.start() for match in _LETTER.finditer(text)]
    starts = [0]
    for stop in _STOP.finditer(text):
        if not letters or stop.end() > letters[-1]:
            break
        first_letter = bisect.bisect_left(letters, starts[-1])
        sentence = Span(letters[first_letter], stop.start())
        if sentence.start >= sentence.end:
            continue
        end = stop.end()
        index = bisect.bisect_left(openings, stop.start()) - 1
        is_enclosed = index >= 0 and stop.start() < enclosed[index].end
        if is_enclosed and enclosed[index] in speeches and end < enclosed[index].end:
            is_enclosed = False
        if is_enclosed and not _may_end_in(text, enclosed[index], sentence, end):
            continue
        # A straight quotation mark after the stop may open the next sentence.
        if index + 1 < len(openings) and text[openings[index + 1]] in "\"'“":
            end = min(end, openings[index + 1])
        if _ends_sentence(text, sentence, stop, end, language):
            starts.append(end)
    return starts[1:]


def _adjoin(spans: list[Span]) -> list[Span]:
    """Quotations in a row share what follows them: 「はい。」「いいえ。」と答えた。"""
    joined: list[Span] = []
    for span in spans:
        if joined and joined[-1].end == span.start:
            joined[-1] = Span(joined[-1].start, span.end)
        else:
            joined.append(span)
    return joined


def _is_speech(text: str, enclosure: Span) -> bool:
    """Whether a model that read all of it at once would drop some of its sentences."""
    stops, length = len(_STOP.findall(text, *enclosure)), enclosure.end - enclosure.start
    return length >= (_SPEECH_CHARS if stops >= _SPEECH_STOPS else _LONG_SPEECH_CHARS)


def _may_end_in(text: str, enclosure: Span, sentence: Span, end: int) -> bool:
    """Whether a stop inside `enclosure` may end `sentence` at offset `end`."""
    following = text[enclosure.end : enclosure.end + 40].lstrip(f" \u3000{TRAILING}")
    if following[:1].islower() or _GOES_ON.match(following) or _PARTICLE.match(following):
        return False
    if enclosure.start < sentence.start:  # it stands alone, if it also ends with a stop
        inside = text[max(enclosure.start, enclosure.end - 8) : enclosure.end]
        return not following or bool(_STOP.search(inside))
    if end < enclosure.end:
        return False
    return text[enclosure.start] in "\"'“‘„«" or following.partition(" ")[0] in _STARTERS


def _ends_sentence(
    text: str, sentence: Span, stop: regex.Match[str], end: int, language: str
) -> bool:
    marks, tail = stop["stop"], stop["tail"]
    if _GOES_ON.match(text, end):
        return False
    if marks.strip(" .．!?！？") or marks[-1] in "！？":  # 。, । and their like have no other use
        return True
    before = text[max(0, sentence.end - 2) : sentence.end].rstrip()[-1:]
    if _LIST_LABEL.fullmatch(text, sentence.start, sentence.end) and marks in ".．":
        return False
    is_spaced = text[end - 1].isspace() or text[end - 1] == TRAILING
    if _UNSPACED.match(before) and (is_spaced or marks[-1] in "!?" or _UNSPACED.match(text, end)):
        return ".." not in marks
    if not is_spaced:
        return False

    next_words = _NEXT_WORDS.match(text, end)
    word, dot, second_word = next_words.groups()
    # Text that starts no sentence with a capital cannot be asked for one.
    if word.islower() and word.isalpha() and not text[sentence.start].islower():
        return False
    if marks[-1] != "." and tail.strip(TRAILING):  # "Why?" Tom asked.
        return second_word not in _REPORTING
    word_end = sentence.end - 1 if text[sentence.end - 1] == " " else sentence.end
    last_word = _LAST_WORD.match(text, sentence.start, word_end)[0]
    if marks.count(".") > 1:
        is_ellipsis_and_stop = marks == ". . . ."
        return is_ellipsis_and_stop or (word in _STARTERS and word != "I")
    if not last_word or tail:
        return True
    if language == "en" and marks == ".":
        if last_word.lower() in _NEVER_LAST or _NUMBERED.match(text, word_end - len(last_word)):
            return False
        if last_word.istitle() and _NUMBERED.match(text, end):  # Pat. No. 1
            return False
        if word in _STARTERS and not dot and text[end] not in OPENING:
            return True
        if last_word in _ALSO_WORDS and word[:1].isalpha():
            return True
        if _PRONOUN_I.match(text, sentence.start, word_end):
            return True
    sentencex = require("sentencex", "Splitting lines into sentences")
    return len(list(sentencex.segment(language, f"{last_word}{marks[-1]} {word}"))) > 1
