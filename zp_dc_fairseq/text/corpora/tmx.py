"""Translation memories in TMX, read as a stream."""

from __future__ import annotations

import logging
import re
from typing import Any, Iterator

from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.text.corpora.broken_rows import sound_pairs
from zp_dc_fairseq.text.corpora.files import CorpusFile
from zp_dc_fairseq.text.corpora.languages import check_languages
from zp_dc_fairseq.text.corpora.pairs import Pair, Wanted, one_line
from zp_dc_fairseq.text.corpora.sampling import judge
from zp_dc_fairseq.text.lines import reading
from zp_dc_fairseq.text.script import primary_code

logger = logging.getLogger(__name__)

LxmlElement = Any

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_MARKUP = [f"{{*}}{tag}" for tag in ("bpt", "ept", "it", "ph", "ut")]
"""These hold the original file's formatting codes, which are not part of the sentence."""
_BREAK = re.compile(r"(?i)<br\b|\\[nt]|\s")
_SHORT_TAG = re.compile(r"<(?P<closes>/?)(?P<name>[a-z]{1,2}\d+)(?P<alone>/?)>")
"""OmegaT writes those codes into the text, as `<t0/>` or `<f1>` and `</f1>`."""


def read_tmx(file: CorpusFile, wanted: Wanted) -> Iterator[Pair]:
    """A pair for each unit that has both languages. The file declares its own encoding."""

    def complete_pairs() -> Iterator[Pair]:
        return filter(None, (_pair(unit, wanted.languages) for unit in _units(file)))

    judge(complete_pairs, lambda sample: check_languages(file.name, sample, wanted.languages))
    return sound_pairs(file.name, "unit", _numbered_pairs(file, wanted.languages), wanted)


def _numbered_pairs(file: CorpusFile, languages: tuple[str, str]) -> Iterator[tuple[int, Pair]]:
    codes: set[str] = set()
    complete = incomplete = 0
    for number, unit in enumerate(_units(file), 1):
        codes.update(unit)
        pair = _pair(unit, languages)
        if pair:
            complete += 1
            yield number, pair
        else:
            incomplete += 1
    if not codes:
        raise UserError(
            f"{file.name} is XML with no translation unit of TMX. Convert it to TMX or TSV."
        )
    if not complete:
        raise UserError(
            f"{file.name} has no unit in both {' and '.join(languages)}. Its languages are "
            f"{', '.join(sorted(codes))}; check the language codes."
        )
    if incomplete:
        logger.warning("%s: left out %d unit(s) that lack a language", file.name, incomplete)


def _pair(unit: dict[str, str], languages: tuple[str, str]) -> Pair | None:
    source, target = (_segment(unit, code) for code in languages)
    return Pair(source, target) if source and target else None


def _segment(unit: dict[str, str], code: str) -> str | None:
    exact = unit.get(code.lower().replace("_", "-"))
    related = (text for tag, text in unit.items() if primary_code(tag) == primary_code(code))
    return exact or next(related, None)


def _units(file: CorpusFile) -> Iterator[dict[str, str]]:
    """Each unit's segments, by language tag."""
    etree = require("lxml.etree", "Reading TMX", "lxml")
    with file.content() as stream, reading(f"{file.name} as TMX"):
        for _, unit in etree.iterparse(stream, tag="{*}tu", resolve_entities=False):
            for code in unit.iter(*_MARKUP):
                if _BREAK.match(code.text or "") or code.get("type") == "lb":
                    code.tail = f" {code.tail or ''}"
            etree.strip_elements(unit, *_MARKUP, with_tail=False)
            segments = {_language(variant): _text(variant) for variant in unit.iterfind("{*}tuv")}
            unit.clear()
            while unit.getprevious() is not None:
                del unit.getparent()[0]
            yield segments


def _language(variant: LxmlElement) -> str:
    return str(variant.get(_XML_LANG) or variant.get("lang", "")).lower()  # TMX 1.1 has `lang`


def _text(variant: LxmlElement) -> str:
    text = "".join(part for x in variant.iterfind("{*}seg") for part in x.itertext())

    def replacement(tag: re.Match[str]) -> str:
        if not (tag["closes"] or tag["alone"] or f"</{tag['name']}>" in text):
            return tag[0]  # as in Vec<u8>
        return " " if tag["name"].startswith("br") else ""

    return one_line(_SHORT_TAG.sub(replacement, text))
