"""Zero pronouns (Ja→En) and divide and conquer (En→Ja), as a fairseq `--user-dir` plugin.

Importing this does not import fairseq or torch, so that `zp-dc --help` starts at once.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from zp_dc_fairseq.registration import register_with_fairseq

if TYPE_CHECKING:
    from zp_dc_fairseq.workflows.translate import Translator


def load(folder: str | os.PathLike[str], *flags: str) -> Translator:
    """Load a folder that `zp-dc export` wrote. `flags` are those of `fairseq-generate`."""
    from zp_dc_fairseq.workflows.loading import load_system
    from zp_dc_fairseq.workflows.translate import Translator

    return Translator(load_system(os.fspath(folder), flags=flags))


register_with_fairseq()
