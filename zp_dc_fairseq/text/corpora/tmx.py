"""Translation memories in TMX, read as a stream."""

from __future__ import annotations

import logging
from typing import Any, Iterator

from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.text.corpora.files import CorpusFile
from zp_dc_fairseq.text.corpora.languages import check_languages
from zp_dc_fairseq.text.corpora.pairs import Pair, one_line
from zp_dc_fairseq.text.corpora.sampling import judge
from zp_dc_fairseq.text.lines import reading
from zp_dc_fairseq.text.script import primary_code

logger = logging.getLogger(__name__)

LxmlElement = Any

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_MARKUP = [f"{{*}}{tag}" for tag in ("bpt", "ept", "it", "ph", "ut")]
"""These hold the original file's formatting codes, which are not part of the sentence."""


def read_tmx(file: CorpusFile, languages: tuple[str, str]) -> Iterator[Pair]:
    """A pair for each unit that has both languages. The file declares its own encoding."""

    def complete_pairs() -> Iterator[Pair]:
        return filter(None, (_pair(unit, languages) for unit in _units(file)))

    judge(complete_pairs, lambda sample: check_languages(file.name, sample, languages))
    codes: set[str] = set()
    complete = incomplete = 0
    for unit in _units(file):
        codes.update(unit)
        pair = _pair(unit, languages)
        if pair:
            complete += 1
            yield pair
        else:
            incomplete += 1
    if codes and not complete:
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
            etree.strip_elements(unit, *_MARKUP, with_tail=False)
            segments = {_language(variant): _text(variant) for variant in unit.iterfind("{*}tuv")}
            unit.clear()
            while unit.getprevious() is not None:
                del unit.getparent()[0]
            yield segments


def _language(variant: LxmlElement) -> str:
    return str(variant.get(_XML_LANG) or variant.get("lang", "")).lower()  # TMX 1.1 has `lang`


def _text(variant: LxmlElement) -> str:
    return one_line("".join(text for x in variant.iterfind("{*}seg") for text in x.itertext()))
