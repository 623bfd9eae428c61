"""Excel workbooks (xlsx). Each visible sheet is a table."""

from __future__ import annotations

import io
import logging
from typing import Iterator

from zp_dc_fairseq.errors import require
from zp_dc_fairseq.text.corpora.files import CorpusFile
from zp_dc_fairseq.text.corpora.pairs import Pair, Row, Wanted
from zp_dc_fairseq.text.corpora.sentence_columns import NoSentences
from zp_dc_fairseq.text.corpora.table import Table, read_table
from zp_dc_fairseq.text.lines import reading

logger = logging.getLogger(__name__)


def read_workbook(file: CorpusFile, wanted: Wanted) -> Iterator[Pair]:
    """The pairs of each sheet in turn. A sheet of notes is named and left out."""
    sheets: dict[str, Iterator[Pair]] = {}
    refusals = []
    for title, rows in _sheets(file).items():
        if not any(sum(map(bool, cells)) > 1 for _, cells in rows):
            refusals.append(NoSentences(f"{file.name}, sheet {title}: no row has two cells."))
            continue
        try:
            table = Table(f"{file.name}, sheet {title}", rows.__iter__, unit="row")
            sheets[title] = read_table(table, wanted)
        except NoSentences as refusal:
            refusals.append(refusal)
    if refusals and not sheets:
        raise refusals[0]
    for skipped in refusals:
        logger.warning("Left out a sheet. %s", skipped)
    for title, pairs in sheets.items():
        for pair in pairs:
            if pair.document is not None and len(sheets) > 1:
                pair = pair._replace(document=f"{title}/{pair.document}")
            yield pair


def _sheets(file: CorpusFile) -> dict[str, list[Row]]:
    openpyxl = require("openpyxl", "Reading an xlsx file")
    unescape = require("openpyxl.utils.escape", "Reading an xlsx file", "openpyxl").unescape
    sheets = {}
    with file.content() as stream, reading(f"{file.name} as an xlsx workbook"):
        workbook = openpyxl.load_workbook(io.BytesIO(stream.read()), read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs record a wrong size
            rows = [
                ["" if value is None else unescape(str(value)) for value in values]
                for values in sheet.iter_rows(values_only=True)
            ]
            if any(map(any, rows)):
                width = max(map(len, rows))
                padded = (cells + [""] * (width - len(cells)) for cells in rows)
                sheets[sheet.title] = list(enumerate(padded, 1))
    return sheets
