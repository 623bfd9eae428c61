"""Whether a side of a corpus is written in the script of the language that it is declared to be."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from typing import Iterable, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora.pairs import Pair, excerpt
from zp_dc_fairseq.text.script import LETTER, is_japanese, primary_code

_CODES = {
    "JAPANESE": "ja",
    "CHINESE": "zh zho cmn",
    "HANGUL": "ko kor",
    "CYRILLIC": "ru rus uk bg",
    "ARABIC": "ar fa ur",
    "DEVANAGARI": "hi mr ne",
    "GREEK": "el",
    "HEBREW": "he",
    "THAI": "th",
    "LATIN": "en de fr es it pt nl sv da fi pl cs ro hu tr vi id ms deu fra spa",
}
_SCRIPTS = {code: script for script, codes in _CODES.items() for code in codes.split()}
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9f]")
_HIRAGANA = re.compile("[\u3041-\u3096]")
_HAN = re.compile("[\u3400-\u9fff]")
_CHINESE_WORDS = re.compile("[们們这這吗嗎你说没很]|的.*[了是]|[了是].*的")
_ASIAN_STOPS = ("。", "？", "！")
_ENOUGH_CHARS = 200


def _script_of_language(code: str) -> str | None:
    """None for a code that says nothing of its script, such as `src`."""
    return _SCRIPTS.get(primary_code(code))


def script_of_texts(texts: Iterable[str]) -> str | None:
    """The script of most of the texts that have letters; None if none has.

    Technical Japanese is full of Latin words, and English about Japan quotes Japanese. Texts that
    could be either are `MIXED`.
    """
    worded = [text[:_ENOUGH_CHARS] for text in texts if LETTER.search(text)]
    if not worded:
        return None
    asian = [text for text in worded if _KANA.search(text) or _HAN.search(text)]
    if 2 * sum(map(_is_asian, asian)) > len(worded):
        return "CHINESE" if _is_chinese(asian) else "JAPANESE"
    if 3 * len(asian) >= len(worded):
        return "MIXED"
    letters = Counter(LETTER.findall(unicodedata.normalize("NFKC", " ".join(worded))))
    scripts: Counter[str] = Counter()
    for letter, count in letters.items():
        scripts[unicodedata.name(letter, "OTHER").split()[0]] += count
    return scripts.most_common(1)[0][0]


def _is_asian(text: str) -> bool:
    """English would not end so, or begin so, whatever it quotes."""
    return text.endswith(_ASIAN_STOPS) or (is_japanese(text) and not text[0].isascii())


def _is_chinese(texts: Sequence[str]) -> bool:
    """A Japanese name or title may be all kanji, but few sentences are."""
    if 5 * sum(bool(_KANA.search(text)) for text in texts) >= len(texts):
        return False
    sentences = sum(text.endswith(_ASIAN_STOPS) for text in texts)
    return sentences >= 10 or 3 * sum(bool(_CHINESE_WORDS.search(x)) for x in texts) >= len(texts)


def japanese_density(texts: Iterable[str]) -> float:
    """The share of kana and kanji among the characters."""
    text = "".join(texts)
    return (len(_KANA.findall(text)) + len(_HAN.findall(text))) / max(len(text), 1)


def fits(script: str | None, code: str) -> bool:
    """Whether text in `script` may be in the language `code`."""
    expected = _script_of_language(code)
    if script in (None, "MIXED") or expected is None:
        return True
    # Without sentences, Chinese cannot be told from Japanese written in kanji.
    return script == expected or (script, expected) == ("JAPANESE", "CHINESE")


def check_languages(name: str, pairs: Sequence[Pair], languages: tuple[str, str]) -> None:
    """Refuse sides that are swapped, a Japanese side that is not, and an English one that is."""
    sides = [pair.source for pair in pairs], [pair.target for pair in pairs]
    scripts = [script_of_texts(side) for side in sides]
    if not any(map(fits, scripts, languages)) and all(map(fits, reversed(scripts), languages)):
        raise UserError(
            f"{name}: the {languages[0]} side is in {_spelt(scripts[0])} script and the "
            f"{languages[1]} side in {_spelt(scripts[1])}. The languages are swapped; "
            "exchange the files' or the columns' names."
        )
    for side, script, code in zip(sides, scripts, languages):
        # Other languages are also trained in transliteration, so only Japanese is insisted on.
        if not fits(script, code) and "JAPANESE" in (script, _script_of_language(code)):
            example = next(text for text in side if LETTER.search(text))
            verdict = "is Japanese" if script == "JAPANESE" else "is not Japanese"
            raise UserError(
                f"{name}: the {code} side {verdict}; it has {excerpt(example)}. "
                "Check the language codes, and the files' or the columns' names."
            )


def japanese_side(languages: tuple[str, str]) -> int | None:
    """Which side, 0 or 1, is Japanese, if the other's script tells the two apart."""
    scripts = [_script_of_language(code) for code in languages]
    if scripts.count("JAPANESE") != 1 or "CHINESE" in scripts:
        return None
    return scripts.index("JAPANESE")


def is_swapped(pair: Pair, japanese: int) -> bool:
    """Whether the side `japanese` is not Japanese, and the other side is."""
    own, other = (pair.target, pair.source) if japanese else (pair.source, pair.target)
    if other.isascii() or not own or is_japanese(own):
        return False
    if japanese_density([other]) <= japanese_density([own]):
        return False
    # English may quote a name or a term, but does not begin with it or inflect it.
    first_letter = LETTER.search(other)
    reads_so = _HIRAGANA.search(other) or (first_letter and not first_letter[0].isascii())
    return other.endswith(_ASIAN_STOPS) or (is_japanese(other) and bool(reads_so))


def _spelt(script: str | None) -> str:
    return str(script).capitalize()
