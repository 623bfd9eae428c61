"""Formats that corpora come in and that we do not read, each with the way to one that we do."""

from __future__ import annotations

import re

from zp_dc_fairseq.errors import UserError

START_BYTES = 1 << 16
_TO_TABLE = "Save it as TSV, JSON Lines or xlsx."
_TO_TMX = "Export it as TMX or CSV from your translation tool."
_BEFORE_ROOT = rb"[^\w<]*(?:<(?:\?[^>]*|![^>]*)>\s*)*<"
_FORMATS = (
    (rb"PAR1", f"is Parquet. {_TO_TABLE}"),
    (rb"\xd0\xcf\x11\xe0", f"is an old or encrypted Excel file. {_TO_TABLE}"),
    (_BEFORE_ROOT + rb"xliff\b", f"is XLIFF. {_TO_TMX}"),
    (
        _BEFORE_ROOT + rb"(?:dataset|mteval|srcset|refset|tstset)\b",
        "is WMT's XML or SGML. Convert it to TSV, as with sacrebleu -t SET -l PAIR --echo src ref.",
    ),
    (rb'[^\w#]*(?:#.*\n\s*)*msg(?:id|ctxt) "', f"is a gettext PO file. {_TO_TMX}"),
)


def refuse_unread_format(name: str, start: bytes) -> None:
    """`start` is the file's first `START_BYTES`."""
    for pattern, message in _FORMATS:
        if re.match(pattern, start):
            raise UserError(f"{name} {message}")
