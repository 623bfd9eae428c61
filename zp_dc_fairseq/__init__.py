"""Zero pronouns (Ja→En) and divide and conquer (En→Ja), as a fairseq `--user-dir` plugin.

Importing this does not import fairseq or torch, so that `zp-dc --help` starts at once.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Mapping

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.hooks import await_fairseq, mend_host

if TYPE_CHECKING:
    from zp_dc_fairseq.settings import Value
    from zp_dc_fairseq.translation.translator import Translator

__all__ = ["UserError", "load"]


def load(
    folder: str | os.PathLike[str],
    *flags: str,
    path: str | os.PathLike[str] | None = None,
    speaker_pronouns: Mapping[str, str] | None = None,
    **settings: Value | os.PathLike[str],
) -> Translator:
    """Load a system to translate with. It leaves your logging as it was.

    :param folder: What `zp-dc export` wrote, or a data folder.
    :param flags: Those of `fairseq-generate`, for a search that has no keyword (`--sampling`).
    :param path: With a data folder, the checkpoint, or an ensemble as `A.pt:B.pt`.
    :param speaker_pronouns: Whether each speaker says "I" or "we": `{"agent": "we"}`.
    :param settings: The flags of `zp-dc translate` as keywords: `beam=4`, `merge="concat"`.
    :raises UserError: If the system cannot run; the message names the cause and the remedy.
    :raises TypeError: For a keyword that is no setting.
    """
    mend_host()
    from zp_dc_fairseq.workflows.api import load_translator

    given = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in settings.items()}
    if speaker_pronouns is not None:
        if not isinstance(speaker_pronouns, Mapping):
            raise TypeError('speaker_pronouns takes a dict, such as {"agent": "we"}')
        given["speaker_pronouns"] = [f"{name}={one}" for name, one in speaker_pronouns.items()]
    return load_translator(os.fspath(folder), os.fspath(path) if path else None, flags, given)


await_fairseq()
