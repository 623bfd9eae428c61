"""Notice text that is not English: an English parser would cut it at random."""

from __future__ import annotations

import re
from typing import Iterable

from zp_dc_fairseq.errors import UserError

_ENGLISH = frozenset(
    (
        "the of and to is are were be been has have had it that this with for from by at not "
        "he she they we you which who but or his her their my your would will can"
    ).split()
)
# Function words of German, French, Spanish, Italian, Portuguese and Dutch that English lacks
_OTHER = frozenset(
    (
        "der das und ist nicht ich ein eine dass sie es mit auf den zu le la les des une est "
        "et je que qui il dans pas du de nous vous el los las una por para con y en se del "
        "che di non è um uma não het een ik dat niet"
    ).split()
)
_WORD = re.compile(r"[^\W\d_]+")
_LATIN_WORD = re.compile(r"[A-Za-z\u00c0-\u024fＡ-Ｚａ-ｚ]+")


def is_foreign(line: str) -> bool:
    words = _WORD.findall(line.lower())
    if not _ENGLISH.isdisjoint(words):
        return False
    latin = _LATIN_WORD.findall(line)
    other_letters = sum(map(len, words)) - sum(map(len, latin))
    return other_letters > sum(map(len, latin)) or len(_OTHER.intersection(words)) >= 2


def check_english(lines: Iterable[str], source: str) -> None:
    votes = [is_foreign(line) for line in lines if line.strip()]
    if 2 * sum(votes) > len(votes):
        raise UserError(
            f"{source} is not English, and this parser reads only English. Check the direction "
            "(-s and -t), or bring your own trees: the trees parser serves any language."
        )
