"""A corpus as two files, `PREFIX.ja` and `PREFIX.en`, perhaps with `PREFIX.docids`."""

from __future__ import annotations

import itertools
import logging
from pathlib import Path
from typing import Iterable, Iterator

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora.blocks import are_documents, number_blocks
from zp_dc_fairseq.text.corpora.broken_rows import sound_pairs
from zp_dc_fairseq.text.corpora.files import (
    COMPRESSED_SUFFIXES,
    CorpusFile,
    open_corpus_file,
    uncompressed_name,
)
from zp_dc_fairseq.text.corpora.languages import check_languages
from zp_dc_fairseq.text.corpora.pairs import Pair, Wanted, one_line
from zp_dc_fairseq.text.corpora.sampling import judge
from zp_dc_fairseq.text.documents import DocumentId, check_id_count, read_document_ids
from zp_dc_fairseq.text.lines import check_line_ends, is_regular_file

logger = logging.getLogger(__name__)


def find_member(prefix: str | Path, suffix: str) -> Path | None:
    """`PREFIX.SUFFIX`, compressed or not, if there is one."""
    paths = (Path(f"{prefix}.{suffix}{ending}") for ending in ("", *COMPRESSED_SUFFIXES))
    return next((path for path in paths if path.exists() and not path.is_dir()), None)


def check_not_one_side(path: str | Path, languages: tuple[str, str]) -> None:
    """Refuse one of a pair of files, given in place of their prefix."""
    plain = uncompressed_name(path)
    if plain.suffix[1:] not in languages:
        return
    prefix = plain.with_suffix("")
    if all(find_member(prefix, code) for code in languages):
        raise UserError(
            f"{path} is one of a pair of files. Give their prefix, {prefix}, once for both."
        )


def read_file_pair(
    prefix: str | Path, sides: tuple[Path, Path], wanted: Wanted, encoding: str
) -> Iterator[Pair]:
    """Yield line n of each side as a pair. Sides of unequal length are refused before any."""
    name = str(prefix)
    with open_corpus_file(sides[0], encoding) as source:  # noqa: SIM117
        with open_corpus_file(sides[1], encoding) as target:

            def read() -> Iterator[Pair]:
                return map(Pair, map(one_line, source.lines()), map(one_line, target.lines()))

            filled, length = _filled_lines(source, target)
            judge(read, lambda sample: check_languages(name, sample, wanted.languages))
            docids = find_member(prefix, "docids")
            if docids:
                logger.info("%s: documents are from %s", name, docids)
                pairs = _with_ids(read(), docids, filled, length)
            # A line that is blank in both files is less of an accident than a table's blank row.
            elif are_documents(name, map(bool, filled), min_breaks=1):
                pairs = number_blocks(read())
            else:
                pairs = itertools.compress(read(), filled)
            lines = itertools.compress(itertools.count(1), filled)
            yield from sound_pairs(name, "line", zip(lines, pairs), wanted)


def _filled_lines(source: CorpusFile, target: CorpusFile) -> tuple[bytes, int]:
    """For each line up to the last with text, whether either side has some; and all the lines."""
    sides = []
    for file in (source, target):
        sides.append(bytes(bool(line.strip()) for line in file.lines()))
        check_line_ends(file.name, list(itertools.islice(file.lines(), 2)))
    # Editors add blank lines at the end.
    counts = [len(side.rstrip(b"\0")) for side in sides]
    if counts[0] != counts[1] and len(sides[0]) != len(sides[1]):
        raise UserError(
            f"{source.name} has {counts[0]} lines but {target.name} has {counts[1]}, so line "
            f"{min(counts) + 1} has no partner. Line n of one must translate line n of the other."
        )
    return bytes(map(max, *sides)).rstrip(b"\0"), min(map(len, sides))


def _with_ids(pairs: Iterator[Pair], docids: Path, filled: bytes, length: int) -> Iterator[Pair]:
    """Blank lines may have ids, or none."""
    ids: Iterable[DocumentId]
    if is_regular_file(docids):
        ids, count = read_document_ids(docids), sum(1 for _ in read_document_ids(docids))
    else:
        ids = list(read_document_ids(docids))
        count = len(ids)
    if count != sum(filled):
        check_id_count(docids, count, length if count > len(filled) else len(filled))
        ids = itertools.compress(ids, filled)
    for pair, (document, number) in zip(itertools.compress(pairs, filled), ids):
        yield Pair(pair.source, pair.target, document, number)
