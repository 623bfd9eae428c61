"""Raw text in, raw text out, through the generator that fairseq's commands use."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any, Iterable, Iterator, NamedTuple

from zp_dc_fairseq.clauses import segmentation
from zp_dc_fairseq.clauses.drafts import BLOCK
from zp_dc_fairseq.clauses.generator import Trace
from zp_dc_fairseq.clauses.layout import DRAFT_SEPARATOR, SEGMENT_SEPARATOR
from zp_dc_fairseq.evaluation.outputs import TRACE_FORMAT
from zp_dc_fairseq.host.datasets import ids_of
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.tasks.clause_reorder import ClauseReorderTask
from zp_dc_fairseq.text.alignment import locate
from zp_dc_fairseq.text.lines import screened_chunks
from zp_dc_fairseq.workflows.loading import System

logger = logging.getLogger(__name__)


class Translation(NamedTuple):
    source: str
    text: str
    trace: Trace | None
    refusal: str | None
    """Why the line was not translated; its text is then empty."""


class Translator:
    def __init__(self, system: System, trees: str | None = None) -> None:
        self._system, self._task = system, system.task
        self._divider = None
        if isinstance(self._task, ClauseReorderTask):
            self._divider = self._task.divider(Path(trees) if trees else None)
        self._generator = self._task.build_generator(system.models, system.config.generation)

    def translate(self, lines: Iterable[str]) -> list[str]:
        """One translation for each line. A blank line starts a new document."""
        if isinstance(lines, str):
            raise TypeError("translate() takes a list of lines, not one string")
        results = list(self.stream(lines))
        for refusal in filter(None, (result.refusal for result in results)):
            logger.warning("%s", refusal)
        return [result.text for result in results]

    def stream(
        self, lines: Iterable[str], count: int | None = None, buffer_size: int = BLOCK
    ) -> Iterator[Translation]:
        """`count` is the number of lines, if known, to check a tree file against."""
        self._task.new_document()
        if count is not None and self._divider and self._divider.parser:
            self._divider.parser.expect(count)
        for first, chunk, usable, refusals in screened_chunks(lines, buffer_size):
            if first == 0:
                self._check_language(usable)
            sources = list(map(self._system.encode, usable))
            divisions = self._divide(sources, first, refusals)
            found = self._generator.translate(self._task.follow(sources), None, divisions)
            for line, (best, *_), refusal in zip(chunk, found, refusals):
                text = self._system.display(ids_of(best["tokens"]))
                yield Translation(line, text, best.get("trace"), refusal)

    def _check_language(self, lines: list[str]) -> None:
        if self._divider:
            self._divider.check_language(lines, "The input")
        unknown = self._system.unknown_share(lines)
        if unknown > 0.3:
            logger.warning(
                "The model does not know %.0f%% of the input. Is it %s, tokenised as in training?",
                *(100 * unknown, self._task.languages[0]),
            )

    def describe(self, number: int, result: Translation) -> dict[str, Any]:
        """A line of `--trace`."""
        trace = result.trace or Trace("model", [], [])
        segments = [self._system.display(ids, side=0) for ids in trace.segments]
        # The user's own characters, where the model saw <unk> or a normalised form.
        starts = locate([text.replace("<unk>", "?") for text in segments], result.source)
        if starts and len(own := segmentation.segments(result.source, starts[1:])) == len(segments):
            segments = own
        drafts = [self._system.display(ids) for ids in trace.drafts]
        pairs = (f"{segment} {DRAFT_SEPARATOR} {draft}" for segment, draft in zip(segments, drafts))
        route = trace.route if result.source.strip() else "blank"
        return {
            "format": TRACE_FORMAT,
            "line": number,
            "source": result.source,
            "route": "refused" if result.refusal else route,
            "segments": segments,
            "drafts": drafts,
            "input": f" {SEGMENT_SEPARATOR} ".join(pairs) if trace.route == "model2" else None,
            "translation": result.text,
        }

    def _divide(self, sources: list[Ids], first: int, refusals: list[str | None]) -> Any:
        """Lines whose tree is refused are emptied in `sources`, and named in `refusals`."""
        if self._divider is None:
            return None
        parses = self._divider.parse(sources, first)
        for i, parse in enumerate(parses):
            if parse.refusal and not refusals[i]:
                sources[i], refusals[i] = [], parse.refusal
        return list(map(self._divider.divide, sources, (parse.clauses for parse in parses)))
