"""Take the translations out of a log of `fairseq-generate` or `fairseq-interactive`."""

from __future__ import annotations

import re
from typing import Sequence

from zp_dc_fairseq.errors import UserError

_SOURCE = re.compile(r"S-(\d{1,12})(?:\t|$)")
_NO_LETTER = re.compile(r"[\W_]+")
_HYPOTHESIS = re.compile(r"([HD])-(\d{1,12})\t[^\t]*(?:\t(.*))?", re.S)


def logged_translations(path: str, lines: Sequence[str], count: int) -> list[str] | None:
    """The best translation of each of `count` sentences, in order; None if this is no log.

    N-best lists and joined shards are read. A missing sentence, or a second run, is refused.
    """
    sourced: set[int] = set()
    best: dict[str, dict[int, str]] = {"H": {}, "D": {}}
    latest: dict[str, int] = {}
    repeats: list[tuple[int, int]] = []
    for number, line in enumerate(lines, 1):
        if source := _SOURCE.match(line):
            sentence = int(source[1])
            if sentence in sourced:
                repeats.append((number, sentence))
            sourced.add(sentence)
        elif hypothesis := _HYPOTHESIS.fullmatch(line):
            kind, sentence = hypothesis[1], int(hypothesis[2])
            # A run prints one S- line for a sentence. Where those were filtered out, an n-best
            # list still shows by being unbroken.
            if sentence in best[kind] and sentence not in sourced and latest[kind] != sentence:
                repeats.append((number, sentence))
            best[kind].setdefault(sentence, hypothesis[3] or "")  # the best comes first
            latest[kind] = sentence
    translations = best["D"] or best["H"]
    if not translations:
        return None
    if repeats:
        number, sentence = repeats[0]
        raise UserError(
            f"{path}, line {number}: sentence {sentence} comes again, so the log holds more than "
            "one run. Keep one run, or each of its shards once, and write with > in place of >>."
        )
    unmatched = set(translations) ^ set(range(count))
    if unmatched:
        raise UserError(
            f"{path} has {len(translations)} translations for {count} source lines; the first that "
            f"does not match is line {min(unmatched) + 1}. Join the logs of all shards, and "
            "generate with the plugin's --user-dir: without it some fairseq versions lose the "
            "last batch."
        )
    return [translations[sentence] for sentence in range(count)]


def check_order(path: str, lines: Sequence[str], sources: Sequence[str]) -> None:
    """Refuse a log whose `S-` lines are these sources, but mostly under other numbers."""
    letters = [_NO_LETTER.sub("", source).lower() for source in sources]
    known, in_place, moved = set(letters), 0, []
    for match in filter(None, map(_SOURCE.match, lines)):
        sentence, text = int(match[1]), _NO_LETTER.sub("", match.string[match.end() :]).lower()
        if [text] == letters[sentence : sentence + 1]:
            in_place += 1
        elif text and text in known:
            moved.append((sentence, text))
    if len(moved) > in_place:
        sentence, text = min(moved)
        raise UserError(
            f"{path} has another order than the source: its sentence S-{sentence} is line "
            f"{letters.index(text) + 1}. Give the source and reference that were binarised."
        )
