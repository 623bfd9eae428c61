"""What a parser is, and what the English ones share."""

from __future__ import annotations

import abc
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from zp_dc_fairseq.clauses.trees import Clauses, Tree
from zp_dc_fairseq.text.language import is_foreign

LibraryPipeline = Any
"""Stanza's or spaCy's."""

MAX_PARSED_WORDS = 2000
_CHUNK = 250
# White space that a parser would take for a sentence end, and characters that it would drop
_SPACE = re.compile(r"[\s\x00-\x1f\u200b\ufeff]")
_PRIVATE = re.compile("[\ue000-\uf8ff]")


class Parse(NamedTuple):
    """What a parser made of one line."""

    clauses: Clauses | None = None
    """None if the line did not parse; it then stays whole."""
    tree: Tree | None = None
    refusal: str | None = None
    """A mistake in the user's tree for this line."""


class Parser(abc.ABC):
    """Gives one `Parse` for each line, in order. A line that fails never costs the others."""

    makes_trees = False
    english_only = True

    @abc.abstractmethod
    def parse(self, lines: Sequence[str], first: int = 0) -> list[Parse]:
        """`first` is the place of `lines[0]` in its file, counted from 0."""

    @abc.abstractmethod
    def identity(self) -> object:
        """All that the result depends on, for a cache's key."""

    def model_files(self) -> tuple[Path, list[Path]]:
        """Its model's folder, and the files there that it needs; none if it has no model."""
        return Path(), []

    def expect(self, count: int) -> None:  # noqa: B027
        """Told how many lines there are in all."""

    def close(self) -> None:  # noqa: B027
        """Give the model's memory back."""


class EnglishParser(Parser):
    """Screens the lines, and shares those that can be parsed among `workers` processes."""

    def __init__(self, workers: int = 1) -> None:
        self._workers = workers
        self._pool: ProcessPoolExecutor | None = None
        self._loaded: LibraryPipeline = None

    @abc.abstractmethod
    def parse_sentences(self, sentences: Sequence[str]) -> list[Parse]:
        """Each is English, not blank, and has only plain spaces."""

    def parse(self, lines: Sequence[str], first: int = 0) -> list[Parse]:
        parses = [Parse(None if line.strip() else []) for line in lines]
        # One character for one, so that offsets hold.
        plain = [_PRIVATE.sub("X", _SPACE.sub(" ", line)) for line in lines]
        usable = [
            i
            for i, line in enumerate(plain)
            if 0 < len(line.split()) <= MAX_PARSED_WORDS and not is_foreign(line)
        ]
        usable.sort(key=lambda i: len(plain[i]))
        # The chunks are the same for any number of workers, and so are the parses.
        chunks = [[plain[i] for i in usable[k : k + _CHUNK]] for k in range(0, len(usable), _CHUNK)]
        if self._workers > 1 and len(chunks) > 1:
            self._pool = self._pool or self._start_pool()
            results = list(self._pool.map(_parse_in_worker, chunks))
        else:
            results = [self.parse_sentences(chunk) for chunk in chunks]
        for i, parse in zip(usable, (parse for chunk in results for parse in chunk)):
            parses[i] = parse
        return parses

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = self._loaded = None

    def worker_gpus(self) -> Sequence[int]:
        """The GPUs that the workers take in turn; none for a parser on the CPU."""
        return []

    def _start_pool(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")
        arguments = self, self.worker_gpus(), context.Value("i", 0)
        return ProcessPoolExecutor(self._workers, context, _start_worker, arguments)

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_pool": None, "_loaded": None}


_worker_parser: list[EnglishParser] = []


def _start_worker(parser: EnglishParser, gpus: Sequence[int], started: Synchronized[int]) -> None:
    import torch

    torch.set_num_threads(1)
    with started.get_lock():
        number = started.value
        started.value += 1
    if gpus:  # a new process starts on GPU 0, whichever its parent has
        torch.cuda.set_device(gpus[number % len(gpus)])
    _worker_parser.append(parser)


def _parse_in_worker(sentences: Sequence[str]) -> list[Parse]:
    return _worker_parser[0].parse_sentences(sentences)
