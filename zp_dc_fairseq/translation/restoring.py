"""The stage that gives Japanese sentences their omitted subjects.

A caller's own pronoun is written in before the model reads the sentence. The resolver's, or a known
speaker's, must win against the plain translation: see `zero_pronoun/resolver/deferring.py`.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Protocol, Sequence

from zp_dc_fairseq.clauses.merging.base import Merged
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.codec import TARGET
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.text.language import names_another_language
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.translation.result import Decoded
from zp_dc_fairseq.translation.setup import Setup
from zp_dc_fairseq.zero_pronoun.english import SUBJECT
from zp_dc_fairseq.zero_pronoun.resolver import deferring, speakers
from zp_dc_fairseq.zero_pronoun.resolver.deferring import Candidate, Probabilities
from zp_dc_fairseq.zero_pronoun.resolver.resolver import restore_known
from zp_dc_fairseq.zero_pronoun.resolver.settings import MIN_CONFIDENCE
from zp_dc_fairseq.zero_pronoun.resolver.utterance import RestoredPronoun, Utterance
from zp_dc_fairseq.zero_pronoun.resolver.writing import write_first_subject


class Model(Protocol):
    def decode(self, requests: Sequence[Request], search: Search) -> list[Decoded]: ...

    def log_probabilities(
        self, requests: Sequence[Request], targets: Sequence[Sequence[Ids]]
    ) -> list[list[float]]: ...


class Restorer:
    def __init__(self, setup: Setup, model: Model) -> None:
        self._model, self._codec = model, setup.codec
        self._resolver, self._speakers = setup.resolver, setup.speaker_pronouns
        self._min_confidence = self._resolver.min_confidence if self._resolver else MIN_CONFIDENCE
        self.has_a_say = bool(self._resolver or self._speakers)
        if self.has_a_say:
            self._codec.check()

    def translate(self, requests: Sequence[Request], search: Search) -> list[Decoded]:
        """Each request's translations, with the source that won."""
        known = {i: restore_known(r.text, r.pronoun) for i, r in enumerate(requests) if r.pronoun}
        requests = [
            self._rewritten(request, known[i].text) if i in known else request
            for i, request in enumerate(requests)
        ]
        if self.has_a_say:
            decoded = self._deferring(requests, search)
        else:
            decoded = self._model.decode(requests, search)
        for i, restored in known.items():
            decoded[i] = decoded[i]._replace(pronouns=restored.pronouns)
        return decoded

    def _deferring(self, requests: Sequence[Request], search: Search) -> list[Decoded]:
        # The beam's other hypotheses cost nothing, and one may have the right subject.
        plain = self._model.decode(requests, replace(search, nbest=search.beam))
        beliefs = self._beliefs(plain)
        tried = {}
        for i, belief in beliefs.items():
            subject = self._subject(requests[i], plain[i].hypotheses[0])
            # A belief that is below the resolver's threshold rests on the speaker alone.
            threshold = min(self._min_confidence, max(belief.values()))
            pronoun = deferring.subject_to_try(belief, subject, threshold)
            if pronoun and (text := write_first_subject(requests[i].text, pronoun)):
                tried[i] = pronoun, self._rewritten(requests[i], text)
        second = self._model.decode([request for _, request in tried.values()], search)
        restored = {
            i: decoded._replace(pronouns=[RestoredPronoun(pronoun, SUBJECT, beliefs[i][pronoun])])
            for (i, (pronoun, _)), decoded in zip(tried.items(), second)
        }
        # Only in English can we read which subject a translation has.
        if names_another_language(self._codec.languages[TARGET]):
            return [restored.get(i, decoded) for i, decoded in enumerate(plain)]

        rivals = {i: list(plain[i].hypotheses) for i in beliefs}
        for i, decoded in restored.items():
            best, request = decoded.hypotheses[0], requests[i]
            # With the plain translation's subject it could not win, so it need not be scored.
            if self._subject(request, best) != self._subject(request, rivals[i][0]):
                rivals[i].append(best)
        results = list(plain)
        for i, candidates in self._candidates(plain, rivals, search.lenpen).items():
            winner = deferring.choose(beliefs[i], candidates)
            if winner == len(plain[i].hypotheses):
                results[i] = restored[i]
            elif winner:
                ranked = list(plain[i].hypotheses)
                ranked.insert(0, ranked.pop(winner))
                results[i] = plain[i]._replace(hypotheses=ranked)
            subject = candidates[winner].subject if winner else None
            pronouns = [RestoredPronoun(subject, SUBJECT, beliefs[i][subject])] if subject else []
            results[i] = results[i]._replace(pronouns=pronouns)
        return results

    def _beliefs(self, plain: Sequence[Decoded]) -> dict[int, Probabilities]:
        """How likely each subject is, for the sentences of which anything is known."""
        asked = {i: one.request for i, one in enumerate(plain) if not one.request.pronoun}
        guesses: Sequence[Probabilities | None] = [None] * len(asked)
        if self._resolver:
            guesses = self._resolver.guess(list(map(_utterance, asked.values())))
        beliefs = {}
        for (i, request), guess in zip(asked.items(), guesses):
            pronoun = self._speakers.get(speakers.speaker_key(request.speaker))
            if pronoun and speakers.introduces(request.text):
                continue
            if not (pronoun and speakers.may_speak_for_side(request.text)):
                pronoun = None
            if guess and pronoun:
                guess = speakers.for_speaker(guess, pronoun)
            if guess and max(guess.values()) >= self._min_confidence:
                beliefs[i] = guess
            elif pronoun:
                subject = self._subject(request, plain[i].hypotheses[0])
                if subject in speakers.OWN_SIDE:
                    beliefs[i] = speakers.for_speaker(speakers.certain(subject), pronoun)
        return beliefs

    def _candidates(
        self, plain: Sequence[Decoded], rivals: dict[int, list[Merged]], lenpen: float
    ) -> dict[int, list[Candidate]]:
        """A plain search has scored its own hypotheses. The others are scored now."""
        known = {
            i: [
                one.hypothesis.score * one.hypothesis.length**lenpen
                for one in plain[i].hypotheses
                if one.route == "model"
            ]
            for i in rivals
        }
        unscored = [i for i in rivals if len(known[i]) < len(rivals[i])]
        targets = [[one.hypothesis.ids for one in rivals[i][len(known[i]) :]] for i in unscored]
        scores = self._model.log_probabilities([plain[i].request for i in unscored], targets)
        for i, own in zip(unscored, scores):
            known[i] += own
        return {
            i: [
                Candidate(self._subject(plain[i].request, one), score, one.hypothesis.length)
                for one, score in zip(rivals[i], known[i])
            ]
            for i in rivals
        }

    def _subject(self, request: Request, translation: Merged) -> str | None:
        english = self._codec.display(translation.hypothesis.ids)
        return deferring.omitted_subject(request.text, english)

    def _rewritten(self, request: Request, text: str) -> Request:
        # Text that was rebuilt from ids has been through the tokeniser already.
        ids = None if request.ids is None else self._codec.source.encode(text)
        return replace(request, text=text, ids=ids)


def _utterance(request: Request) -> Utterance:
    names = [speakers.speaker_key(one.speaker) for one in (*request.context, request)]
    return Utterance(
        request.text, [one.text for one in request.context], names if all(names) else ()
    )
