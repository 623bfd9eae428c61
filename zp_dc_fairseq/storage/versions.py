"""Everything that we store carries a format version."""

from __future__ import annotations

from pathlib import Path

from zp_dc_fairseq.errors import UserError


def check_version(what: str | Path, version: object, newest: int) -> None:
    if not isinstance(version, int) or version < 1:
        raise UserError(f"{what}: {version!r} is not a format version. Write {newest}.")
    if version > newest:
        raise UserError(
            f"{what} has format version {version}, and this zp_dc_fairseq reads up to {newest}. "
            "A newer release wrote it; upgrade zp_dc_fairseq."
        )
