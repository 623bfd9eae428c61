"""What goes into the pipeline."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace
from typing import Mapping, Sequence

import torch

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS


@dataclass(frozen=True)
class Request:
    """One line to translate."""

    text: str
    """The user's own, or rebuilt from the ids where a data-bin has nothing else."""
    ids: Ids | None = None
    """None for raw text, which the pipeline encodes."""
    context: Sequence[Request] = ()
    """The lines before it in its document, oldest first."""
    place: int = 0
    """In its file, counted from 0, for messages and for a file of trees."""
    is_code: bool = False
    """Whether it is in a fenced block, and so is copied."""
    pronoun: str | None = None
    """Its omitted subject, if the caller knows it."""
    speaker: str | None = None
    division: Division | None = None
    """Its segments, and perhaps their drafts, if a cache has them."""
    forced: Mapping[str, torch.Tensor] | None = None
    """Its row of fairseq's `prefix_tokens` or `constraints`."""


class RunningText:
    """Gives each line the lines before it. A blank line starts a new document."""

    def __init__(self, size: int, earlier: Sequence[Request] = ()) -> None:
        self._earlier: deque[Request] = deque(maxlen=size)
        for request in earlier:
            self.follow(request)

    def follow(self, request: Request, continues: bool = True) -> Request:
        """`request` with its context. It has none unless it `continues` the line above."""
        is_blank = not request.text.strip() or len(request.text) > MAX_LINE_CHARS
        if is_blank or not continues:
            self._earlier.clear()
        in_context = replace(request, context=tuple(self._earlier)) if self._earlier else request
        if not is_blank:
            self._earlier.append(request)
        return in_context
