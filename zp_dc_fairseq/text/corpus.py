"""Read a parallel corpus in any of its layouts. `corpora/` has a reader for each."""

from __future__ import annotations

import logging
import re
from pathlib import Path
from typing import Iterator, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora.delimited import delimited_table
from zp_dc_fairseq.text.corpora.file_pair import check_not_one_side, find_member, read_file_pair
from zp_dc_fairseq.text.corpora.files import CorpusFile, open_corpus_file, uncompressed_name
from zp_dc_fairseq.text.corpora.json_corpus import read_json
from zp_dc_fairseq.text.corpora.pairs import Pair, Wanted, excerpt, one_line
from zp_dc_fairseq.text.corpora.table import read_table
from zp_dc_fairseq.text.corpora.tmx import read_tmx
from zp_dc_fairseq.text.corpora.unread_formats import START_BYTES, refuse_unread_format
from zp_dc_fairseq.text.corpora.workbook import read_workbook
from zp_dc_fairseq.text.lines import name_of, reading

__all__ = ["Pair", "check_columns", "corpus_files", "one_line", "read_corpora", "read_corpus"]
from zp_dc_fairseq.text.script import primary_code

logger = logging.getLogger(__name__)

_XML = re.compile(rb"\W{0,4}<(\?xml|tmx|!DOCTYPE tmx)")
_JSON = re.compile(r'\s*(\[\s*)?(\{\s*("[^"]*"\s*:|$)|(?<=\[)$)')


def read_corpus(
    path: str | Path,
    source_lang: str,
    target_lang: str,
    encoding: str = "utf-8",
    columns: Sequence[str] = (),
    skip_broken_rows: bool = False,
) -> Iterator[Pair]:
    """Yield the pairs in order, and log the columns chosen and the first pair.

    `path` is a file, a pipe, `-`, or the prefix of a pair of files. Where the corpus names no
    documents, blank rows may divide them. Otherwise its sentences are isolated: neighbours are not
    each other's context.

    `columns` are the values of `--columns`: `[CORPUS=]SOURCE,TARGET[,DOCUMENT[,NUMBER]]`.
    A row with too few or too many cells, or with swapped languages, is refused, unless
    `skip_broken_rows` lets up to 1% of them be named and left out. Anything else that cannot be
    read raises `UserError`.
    """
    name, languages = name_of(path), (source_lang, target_lang)
    wanted = Wanted(languages, _columns_for(path, columns), skip_broken_rows)
    pairs = _read(path, wanted, encoding)
    first = next(pairs, None)
    if first is None:
        raise UserError(f"{name} holds no sentence pairs. Check that it is the right file.")
    logger.info(
        "%s: the first pair is %s %s, %s %s",
        *(name, source_lang, excerpt(first.source), target_lang, excerpt(first.target)),
    )
    yield first
    yield from pairs


def read_corpora(
    paths: Sequence[str | Path],
    source_lang: str,
    target_lang: str,
    encoding: str = "utf-8",
    columns: Sequence[str] = (),
    skip_broken_rows: bool = False,
) -> Iterator[Pair]:
    """`read_corpus` for each path in turn. No document runs on from one corpus into the next."""
    check_columns(columns, paths)
    for index, path in enumerate(paths, 1):
        for pair in read_corpus(
            path, source_lang, target_lang, encoding, columns, skip_broken_rows
        ):
            if pair.document is not None:
                pair = pair._replace(document=f"{index}/{pair.document}")
            yield pair


def corpus_files(paths: Sequence[str | Path], source_lang: str, target_lang: str) -> list[str]:
    """Every file that reading these corpora may open."""
    suffixes = source_lang, target_lang, "docids"
    members = (find_member(path, suffix) for path in paths for suffix in suffixes)
    return [str(path) for path in (*paths, *members) if path]


def check_columns(columns: Sequence[str], paths: Sequence[str | Path]) -> None:
    """Refuse a value of `--columns` that is malformed, or is for none of a command's corpora."""
    for value in columns:
        corpus, _ = _parse_columns(value)
        if corpus and Path(corpus) not in map(Path, paths):
            raise UserError(
                f"--columns {value}: {corpus} is not among the corpora. Spell it alike."
            )


def _parse_columns(value: str) -> tuple[str, tuple[str, ...]]:
    corpus, _, listed = value.rpartition("=")
    names = tuple(name.strip() for name in listed.split(","))
    if not 2 <= len(set(names)) == len(names) <= 4 or not all(names):
        raise UserError(
            f"--columns {value}: give two to four different columns, by name or counted from 1: "
            "the source, the target, and if you like the document and the sentence's number."
        )
    return corpus, names


def _columns_for(path: str | Path, columns: Sequence[str]) -> tuple[str, ...]:
    parsed = [_parse_columns(value) for value in columns]
    for_all = [names for corpus, names in parsed if not corpus]
    for_this = [names for corpus, names in parsed if corpus and Path(corpus) == Path(path)]
    applicable = for_this or for_all
    return applicable[-1] if applicable else ()


def _read(path: str | Path, wanted: Wanted, encoding: str) -> Iterator[Pair]:
    if str(path) != "-":
        source, target = (find_member(path, code) for code in wanted.languages)
        if not (source or target):  # mBART's ja_XX is the user's ja
            source, target = (find_member(path, primary_code(x)) for x in wanted.languages)
        if source and target and source != target:
            yield from read_file_pair(path, (source, target), wanted, encoding)
            return
        check_not_one_side(path, wanted.languages)
        if not Path(path).exists() or Path(path).is_dir():
            missing = [f"{path}.{x}" for x in wanted.languages if not find_member(path, x)]
            raise UserError(
                f"Cannot find {path} or {' and '.join(missing)}. Give a table, a JSON, TMX or "
                "xlsx file, or the prefix of a pair of files."
            )
    with open_corpus_file(path, encoding) as file:
        yield from _read_file(file, wanted)


def _read_file(file: CorpusFile, wanted: Wanted) -> Iterator[Pair]:
    """A pipe has no suffix, so the first bytes tell the format too."""
    suffix = uncompressed_name(file.name).suffix.lower()
    with file.content() as stream, reading(file.name):
        start = stream.read(START_BYTES)
    refuse_unread_format(file.name, start)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(file, wanted)
    if suffix == ".tmx" or _XML.match(start):
        return read_tmx(file, wanted)
    first_line = next(filter(str.strip, file.lines()), "")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(first_line):
        return read_json(file, wanted)
    return read_table(delimited_table(file), wanted)
