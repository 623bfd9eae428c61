"""The two fairseq tasks. Importing this registers them and mends the host."""

from __future__ import annotations

import sys
from typing import Any

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import explain
from zp_dc_fairseq.host.fixes import mend_host
from zp_dc_fairseq.tasks import clause_reorder, zp_augmented_translation  # noqa: F401

_previous_hook = sys.excepthook


def _report(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
    """A user's mistake ends fairseq's commands with one message too, even if they wrap it."""
    for candidate in (error, error.__context__):
        message = str(candidate) if isinstance(candidate, UserError) else explain(candidate)
        if message:
            print(f"zp_dc_fairseq: error: {message}", file=sys.stderr)
            return
    _previous_hook(kind, error, traceback)


mend_host()
sys.excepthook = _report
