"""Japanese words with their parts of speech, from MeCab and unidic-lite."""

from __future__ import annotations

import functools
import os
import re
import shlex
from typing import Any, NamedTuple

from zp_dc_fairseq.errors import require
from zp_dc_fairseq.text.subwords import UNKNOWN

MeCabTagger = Any

# MeCab stops at NUL, and its output is split at tabs and line ends.
_UNSAFE = re.compile(r"[\x00-\x20\ud800-\udfff]")


class Word(NamedTuple):
    """One of UniDic's short units. `start` and `end` are offsets in the analysed text."""

    text: str
    start: int
    lemma: str
    pos: str
    """UniDic's, with its levels joined: `名詞-普通名詞-副詞可能`."""
    form: str
    """The inflected form, such as `連体形-一般`; empty if the word does not inflect."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def is_a(self, *kinds: str) -> bool:
        """Whether its part of speech is one of `kinds`, or falls under one."""
        return self.pos.startswith(kinds)


EDGE = Word("", -1, "", "", "")
"""What lies before the first word and after the last."""


@functools.lru_cache(maxsize=None)
def _tagger() -> MeCabTagger:
    """One for each process: a tagger cannot be pickled."""
    mecab = require("MeCab", "Japanese analysis", "mecab-python3")
    dictionary = require("unidic_lite", "Japanese analysis", "unidic-lite").DICDIR
    return mecab.Tagger(f"-r {shlex.quote(os.devnull)} -d {shlex.quote(dictionary)}")


def analyse(text: str) -> list[Word]:
    """The words of `text`; none if it is too long for MeCab."""
    # What was <unk> is most often a rare kanji; MeCab would take its stand-in for punctuation.
    text = _UNSAFE.sub(" ", text).replace(UNKNOWN, "鰻")
    words, position = [], 0
    for row in (_tagger().parse(text) or "").split("\n")[:-2]:
        surface, _, _, lemma, pos, _, form, *_ = row.split("\t")
        position = text.index(surface, position)  # MeCab omits spaces
        if pos != "空白":
            words.append(Word(surface, position, lemma.split("-")[0], pos, form))
        position += len(surface)
    return words
