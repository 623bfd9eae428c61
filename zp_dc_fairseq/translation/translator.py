"""The pipeline for raw text: `zp-dc translate`, and what `zp_dc_fairseq.load` returns."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import Iterable, Iterator, Sequence

from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.text.items import without_items
from zp_dc_fairseq.text.language import ENOUGH_LINES, check_language, has_words
from zp_dc_fairseq.text.layout import Fences
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS, Arrival, chunks
from zp_dc_fairseq.text.script import LETTER, language_of
from zp_dc_fairseq.translation.loading import System
from zp_dc_fairseq.translation.pipeline import Pipeline
from zp_dc_fairseq.translation.request import Request, RunningText
from zp_dc_fairseq.translation.result import Result
from zp_dc_fairseq.zero_pronoun.resolver.speakers import split_speaker

logger = logging.getLogger(__name__)

CHUNK = 4000
"""Lines that are translated together, and so sorted by length."""

_SAMPLE = 300
_MAX_UNKNOWN = 0.3


class Translator:
    """A loaded system. It may be used from several threads."""

    def __init__(self, pipeline: Pipeline, search: Search) -> None:
        self.pipeline, self.search, self._setup = pipeline, search, pipeline.setup
        # What cannot work is refused now, before any input is read.
        self._setup.codec.check()
        self._divider = pipeline.divider if self._setup.divides else None
        pipeline.decoder.engine(search)

    @classmethod
    def of(cls, system: System, trees: str | None = None) -> Translator:
        """Load the system's models. `trees` is a file with a tree for each line to come."""
        return cls(system.load(trees), system.search)

    def translate(self, lines: Iterable[str]) -> list[str]:
        """One translation for each line. A blank line starts a new document.

        A line past the length limit gets an empty one, and a warning.
        """
        return [result.text for result in self.results(lines)]

    def results(
        self,
        lines: Iterable[str],
        context: Sequence[str] | Sequence[Sequence[str]] | None = None,
        nbest: int = 1,
        pronouns: Sequence[str | None] | None = None,
        speakers: Sequence[str | None] | None = None,
    ) -> list[Result]:
        """A `Result` for each line, with its score, alternatives, sentences and clauses.

        :param lines: Running text, in which each line is the context of the next.
        :param context: The sentences before the first line. Or, as a list for each line, that
            line's own context; the lines are then independent.
        :param nbest: How many alternatives to give. The beam is widened if it must be.
        :param pronouns: For each Japanese line, its omitted subject if you know it (I, you, we,
            they, he or she), or None. It overrides the resolver, and needs none.
        :param speakers: For each line, its speaker's name or None; see `speaker_pronouns`.
        :raises TypeError: If an item is not a string; the message names it.
        :raises UserError: If 20 lines or more are nearly all in the wrong script.
        """
        if not isinstance(nbest, int) or nbest < 1:
            raise ValueError(f"nbest is {nbest!r}; give 1 or more")
        texts = _texts(lines, "lines")
        if pronouns is not None:
            self._setup.check_japanese_source("pronouns=")
        known = zip(
            texts, _one_each(pronouns, "pronouns", texts), _one_each(speakers, "speakers", texts)
        )
        requests = [
            Request(text, place=place, pronoun=pronoun, speaker=speaker)
            for place, (text, pronoun, speaker) in enumerate(known)
        ]
        requests = self._in_context(requests, context)
        self._check_language(_sample(requests))
        search = replace(self.search, nbest=nbest, beam=max(self.search.beam, nbest))
        results = [
            result
            for chunk in chunks(requests, CHUNK)
            for result in self.pipeline.translate(chunk, search)
        ]
        for refusal in filter(None, (result.refusal for result in results)):
            logger.warning("%s", refusal)
        return results

    def stream(
        self,
        arrivals: Iterable[Arrival],
        count: int | None = None,
        follows: Sequence[int] = (),
        has_speakers: bool = False,
    ) -> Iterator[list[Result]]:
        """Each chunk's results as it arrives.

        A file of trees must have `count` lines. `follows` says of each line whether the one above
        is its context; without it, only a blank line starts a new document. If the text
        `has_speakers`, each line is a speaker, a tab and what they say.
        """
        if count is not None and self._divider and self._divider.parser:
            self._divider.parser.expect(count)
        running, fences, first = RunningText(self._setup.context_size), Fences(), 0
        sample: list[str] = []
        for lines, last in arrivals:
            requests = []
            for place, line in enumerate(lines, first):
                speaker, text = split_speaker(line) if has_speakers else (None, line)
                requests.append(Request(text, place=place, speaker=speaker))
            requests = self._mark_code(requests, fences, last)
            if len(sample) < ENOUGH_LINES:  # a slow pipe brings them one by one
                sample += _sample(requests)
                if last or len(sample) >= ENOUGH_LINES:
                    self._check_language(sample)
            requests = [running.follow(r, not follows or bool(follows[r.place])) for r in requests]
            yield self.pipeline.translate(requests, self.search)
            first += len(lines)

    def _in_context(
        self, requests: list[Request], context: Sequence[str] | Sequence[Sequence[str]] | None
    ) -> list[Request]:
        if isinstance(context, str):
            raise TypeError("context takes a list of sentences, not one string")
        items = [] if context is None else list(context)
        if not any(isinstance(item, (list, tuple)) for item in items):
            earlier = [Request(text) for text in _texts(items, "context")]
            requests = self._mark_code(requests, Fences(), last=True)
            return list(map(RunningText(self._setup.context_size, earlier).follow, requests))
        if len(items) != len(requests):
            raise ValueError(f"context has {len(items)} lists for {len(requests)} lines")
        contexts = (map(Request, _texts(item, f"context[{i}]")) for i, item in enumerate(items))
        return [
            RunningText(self._setup.context_size, list(earlier)).follow(request)
            for request, earlier in zip(requests, contexts)
        ]

    def _mark_code(self, requests: list[Request], fences: Fences, last: bool) -> list[Request]:
        if not self.pipeline.splits_lines:
            return requests
        marks = fences.mark([request.text for request in requests], last)
        return [replace(r, is_code=True) if mark else r for r, mark in zip(requests, marks)]

    def _check_language(self, lines: Sequence[str]) -> None:
        """A few lines in another script are only copied, unless a parser would cut them."""
        language, codec = self._setup.data.languages[0], self._setup.codec
        check_language(lines, language, "The input", whole=False)
        parser = self._divider and self._divider.parser
        if parser and parser.english_only and language_of(language) != "en":
            check_language(lines, "en", "The input")
        unknown = codec.unknown_share([line for line in lines if has_words(line, language)])
        if unknown > _MAX_UNKNOWN:
            logger.warning(
                "The model does not know %.0f%% of the input. Is it %s, tokenised as in training?",
                *(100 * unknown, language),
            )


def _sample(requests: Sequence[Request]) -> list[str]:
    """The words of some lines that have any, from all over the text."""
    lines = [
        request.text
        for request in requests
        if not request.is_code
        and len(request.text) <= MAX_LINE_CHARS
        and LETTER.search(request.text)
    ]
    spread = lines[:: max(1, len(lines) // _SAMPLE)]
    return [words for words in map(without_items, spread) if LETTER.search(words)]


def _one_each(
    items: Sequence[str | None] | None, name: str, lines: Sequence[str]
) -> Sequence[str | None]:
    if items is None:
        return [None] * len(lines)
    if isinstance(items, str) or len(items) != len(lines):
        raise ValueError(f"{name} takes one item for each of the {len(lines)} lines")
    for index, item in enumerate(items):
        if item is not None and not isinstance(item, str):
            raise TypeError(f"{name}[{index}] is {item!r}, not a string or None")
    return items


def _texts(items: Iterable[object], name: str) -> list[str]:
    if isinstance(items, (str, bytes)) or not isinstance(items, Iterable):
        raise TypeError(f"{name} takes a list of strings, not one {type(items).__name__}")
    texts = []
    for index, item in enumerate(items):
        if not isinstance(item, str):
            raise TypeError(f"{name}[{index}] is {item!r}, not a string")
        # Half a surrogate pair is no character, and nothing could encode it.
        texts.append(item.encode("utf-8", "replace").decode("utf-8"))
    return texts
