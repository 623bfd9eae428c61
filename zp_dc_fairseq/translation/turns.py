"""Calls from several threads share a batch, which is faster than taking turns."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from typing import Callable, Sequence

from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.translation.result import Result

_GATHERING_SECONDS = 0.003


@dataclass(eq=False)
class _Call:
    requests: Sequence[Request]
    search: Search
    results: list[Result] | None = None


class Turns:
    """Whichever thread has the turn also serves the waiting calls that have its search."""

    def __init__(self, translate: Callable[[Sequence[Request], Search], list[Result]]) -> None:
        self._translate = translate
        self._waiting: list[_Call] = []
        self._last_thread = threading.get_ident()
        self.lock = threading.Lock()

    def translate(self, requests: Sequence[Request], search: Search) -> list[Result]:
        call = _Call(requests, search)
        self._waiting.append(call)
        try:
            with self.lock:
                if call.results is None:
                    self._serve_together(search)
                return self._translate(requests, search) if call.results is None else call.results
        finally:
            self._waiting.remove(call)

    def _serve_together(self, search: Search) -> None:
        if self._last_thread != threading.get_ident():  # a program of one thread never waits
            self._last_thread = threading.get_ident()
            time.sleep(_GATHERING_SECONDS)
        calls = [x for x in self._waiting.copy() if x.results is None and x.search == search]
        if len(calls) < 2:
            return
        try:
            results = iter(self._translate([x for call in calls for x in call.requests], search))
        except Exception:  # each call then runs alone, so that only its own error reaches it
            return
        for call in calls:
            call.results = [next(results) for _ in call.requests]
