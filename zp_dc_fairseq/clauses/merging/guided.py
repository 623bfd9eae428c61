"""Guided search: model 1 translates the whole sentence, with a reward for using each draft once.

A model drops and repeats text in a long sentence, and seldom in a clause. So the drafts say what
belongs in the translation, and how long it is; the model itself chooses the order and the grammar.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.drafter import Drafter
from zp_dc_fairseq.clauses.merging.base import BaseMerge, Merged
from zp_dc_fairseq.clauses.model1 import draft_limit
from zp_dc_fairseq.decoding.decoder import Decoder
from zp_dc_fairseq.decoding.engine import Guide, Hypothesis, Source
from zp_dc_fairseq.decoding.pieces import mean_score
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.text.language import names_another_language

_LONG = 50
"""A source of this many subwords is guided even if nothing cuts it: it is no single clause."""
NO_REPEAT = 4
"""No n-gram of this size is repeated, unless the drafts repeat it or the user names a size."""

# Each is a multiple of what a draft's token cost the model, so a surer model is steered less.
_DRAFT_REWARD = 0.5
_LENGTH_REWARD = 2.5
_RUN_BONUS = 0.4
_LOOSE_NO_REPEAT = 16


class Merge(BaseMerge):
    @classmethod
    def defaults(cls, source_lang: str) -> Values:
        parser = "punctuation" if names_another_language(source_lang) else "rules"
        return {"parser": parser, "min_length": 21}

    def __init__(self, decoder: Decoder, drafter: Drafter) -> None:
        super().__init__(decoder, drafter)
        _ = decoder.guided_engine  # another architecture is refused before any input is read

    def translate(
        self, sources: Sequence[Source], divisions: Sequence[Division], search: Search
    ) -> list[list[Merged]]:
        _check_guidable(sources, search)
        lines = [
            line
            for line, (source, division) in enumerate(zip(sources, divisions))
            if _is_guided(source, division) and len(source.ids) <= self.decoder.max_source
        ]
        segments = [segment for line in lines for segment in divisions[line].segments]
        drafted = iter(self._draft(segments, search))
        drafts = [[next(drafted) for _ in divisions[line].segments] for line in lines]
        guided = [
            sources[line]._replace(guide=_guide(line_drafts))
            for line, line_drafts in zip(lines, drafts)
        ]
        no_repeat = search.no_repeat_ngram_size or NO_REPEAT
        decoded = self.decoder.translate(guided, replace(search, no_repeat_ngram_size=no_repeat))

        results: list[list[Merged]] = [[] for _ in sources]
        for line, line_drafts, hypotheses in zip(lines, drafts, decoded):
            ids = [draft.ids for draft in line_drafts]
            results[line] = [Merged(h, "guided", divisions[line].segments, ids) for h in hypotheses]
        rest = [line for line, merged in enumerate(results) if not merged]
        for line, hypotheses in zip(
            rest, self.decoder.translate([sources[i] for i in rest], search)
        ):
            results[line] = [Merged(hypothesis, "model1") for hypothesis in hypotheses]
        return results

    def _draft(self, segments: Sequence[Ids], search: Search) -> list[Hypothesis]:
        """With the user's length penalty, since the drafts set the translation's length."""
        beam = self.drafter.settings.beam
        search = Search(beam, search.lenpen, unkpen=search.unkpen, default_limit=draft_limit)
        drafts: dict[int, Hypothesis] = {}
        # A segment that repeats itself, as a list does, needs a draft that may.
        for repeats, size in ((False, NO_REPEAT), (True, _LOOSE_NO_REPEAT)):
            places = [i for i, segment in enumerate(segments) if _repeats(segment) == repeats]
            sources = [Source(segments[i]) for i in places]
            decoded = self.decoder.translate(sources, replace(search, no_repeat_ngram_size=size))
            drafts.update(zip(places, (hypotheses[0] for hypotheses in decoded)))
        return [_with_mean_score(drafts[i], search.lenpen) for i in range(len(segments))]


def _is_guided(source: Source, division: Division) -> bool:
    """Short sentences, which have no segments, and single clauses take the plain search."""
    return len(division.segments) > 1 or (bool(division.segments) and len(source.ids) >= _LONG)


def _guide(drafts: Sequence[Hypothesis]) -> Guide:
    """The rewards for a sentence with these drafts, whose scores are means over their tokens."""
    length = sum(len(draft.ids) for draft in drafts)
    cost = -mean_score(drafts)
    ids = [draft.ids for draft in drafts]
    return Guide(ids, _DRAFT_REWARD * cost, _RUN_BONUS, length, _LENGTH_REWARD * cost)


def _check_guidable(sources: Sequence[Source], search: Search) -> None:
    """Refuse what only fairseq's own search can do."""
    flags = list(search.fairseq_flags)
    if any(source.forced for source in sources):
        flags.append("prefix_size")
    if flags:
        raise UserError(f"Guided search cannot do --{flags[0].replace('_', '-')}. Leave it out.")


def _repeats(ids: Ids) -> bool:
    ngrams = list(zip(*(ids[start:] for start in range(NO_REPEAT))))
    return len(set(ngrams)) < len(ngrams)


def _with_mean_score(draft: Hypothesis, lenpen: float) -> Hypothesis:
    return replace(draft, score=draft.score * draft.length ** (lenpen - 1))
