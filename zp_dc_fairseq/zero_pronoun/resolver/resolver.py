"""Put omitted subjects back into Japanese text. torch is imported only when a resolver loads."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Iterable, Protocol, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS, SUBJECT
from zp_dc_fairseq.zero_pronoun.resolver.deferring import Probabilities
from zp_dc_fairseq.zero_pronoun.resolver.settings import CLASSES, MIN_CONFIDENCE, Manifest
from zp_dc_fairseq.zero_pronoun.resolver.utterance import Restored, RestoredPronoun, Utterance
from zp_dc_fairseq.zero_pronoun.resolver.writing import Sentence, check_pronoun, sentences_of

if TYPE_CHECKING:
    import torch

__all__ = ["Resolver", "Restored", "RestoredPronoun", "Utterance", "restore_known"]


class Classifier(Protocol):
    context_size: int

    def predict(self, utterances: Sequence[Utterance]) -> list[list[float]]:
        """The probability of each of `settings.CLASSES`, for each utterance of one sentence."""


class _Remembering:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier, self.context_size = classifier, classifier.context_size
        self._answers: dict[str, list[float]] = {}

    def predict(self, utterances: Sequence[Utterance]) -> list[list[float]]:
        new = {repr(x): x for x in utterances if repr(x) not in self._answers}
        if new:
            self._answers.update(zip(new, self._classifier.predict(list(new.values()))))
        return [self._answers[repr(x)] for x in utterances]


class Resolver:
    """It keeps nothing of one call for the next."""

    def __init__(self, classifier: Classifier, min_confidence: float = MIN_CONFIDENCE) -> None:
        self._classifier, self.min_confidence = classifier, min_confidence

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        device: str | torch.device | None = None,
        min_confidence: float | None = None,
    ) -> Resolver:
        """Load what `zp-dc train-resolver` wrote, without a network; by default on the GPU, if any.

        :param min_confidence: From 0 to 1; by default the folder's own.
        :raises UserError: If the folder is no resolver, is damaged, or is of a newer format.
        """
        manifest, name = Manifest.read(Path(folder)), "min_confidence"
        if min_confidence is None:
            min_confidence, name = manifest.min_confidence, f"min_confidence in {folder}"
        if not 0 <= min_confidence <= 1:
            raise UserError(f"{name} is {min_confidence}; give a number from 0 to 1.")
        from zp_dc_fairseq.zero_pronoun.resolver.network import Network, choose_device

        network = Network.load(Path(folder), manifest.context_size, choose_device(device))
        return cls(network, min_confidence)

    def remembering(self) -> Resolver:
        """The same resolver for several systems that read the same text: it answers once."""
        return Resolver(_Remembering(self._classifier), self.min_confidence)

    @property
    def context_size(self) -> int:
        """How many earlier sentences it reads. It ignores any more."""
        return self._classifier.context_size

    def restore(self, utterances: Iterable[Utterance]) -> list[Restored]:
        """Each text, with a subject written into each sentence that is likely to omit one.

        No character is changed or lost, and text that is split into words stays split. A sentence
        is left alone if it names a person as its subject, has no predicate, or is over-long.
        """
        utterances = list(utterances)
        lines = [sentences_of(x.text) if x.pronoun is None else [] for x in utterances]
        questions = {
            (row, place): self._in_context(utterances[row], sentences, place)
            for row, sentences in enumerate(lines)
            for place, sentence in enumerate(sentences)
            if sentence.may_omit_subject()
        }
        answers = dict(zip(questions, self._classifier.predict(list(questions.values()))))
        results = []
        for row, (utterance, sentences) in enumerate(zip(utterances, lines)):
            if utterance.pronoun is not None:
                results.append(restore_known(utterance.text, utterance.pronoun))
                continue
            parts = [self._write(x, answers.get((row, place))) for place, x in enumerate(sentences)]
            text = "".join(part.text for part in parts)
            pronouns = tuple(pronoun for part in parts for pronoun in part.pronouns)
            results.append(_within_limit(utterance.text, Restored(text, pronouns)))
        return results

    def guess(self, utterances: Sequence[Utterance]) -> list[Probabilities | None]:
        """How likely each subject is in each text's first sentence that may omit one, if any."""
        questions = {}
        for row, utterance in enumerate(utterances):
            sentences = sentences_of(utterance.text)
            places = (i for i, sentence in enumerate(sentences) if sentence.may_omit_subject())
            if (place := next(places, None)) is not None:
                questions[row] = self._in_context(utterance, sentences, place)
        guesses: list[Probabilities | None] = [None] * len(utterances)
        for row, answer in zip(questions, self._classifier.predict(list(questions.values()))):
            guesses[row] = dict(zip(CLASSES, answer))
        return guesses

    def _in_context(
        self, utterance: Utterance, sentences: Sequence[Sentence], place: int
    ) -> Utterance:
        """One sentence of a line. Those before it are context too, by the same speaker."""
        recent = [
            sentence.text for sentence in sentences[max(place - self.context_size, 0) : place]
        ]
        speakers = utterance.speakers
        if speakers:
            speakers = [*speakers, *[speakers[-1]] * len(recent)]
        return Utterance(sentences[place].text, [*utterance.context, *recent], speakers)

    def _write(self, sentence: Sentence, probabilities: Sequence[float] | None) -> Restored:
        if probabilities is None:
            return Restored(sentence.text)
        confidence, pronoun = max(zip(probabilities[1:], PRONOUNS))
        if not confidence >= self.min_confidence or sentence.names(pronoun):
            return Restored(sentence.text)
        restored = RestoredPronoun(pronoun, SUBJECT, confidence)
        return Restored(sentence.with_subject(pronoun), (restored,))


def restore_known(text: str, pronoun: str) -> Restored:
    """Write a subject that the caller knows into each sentence that lacks one, with no model.

    A greeting, a request and a sentence whose subject is a thing get none.

    :param pronoun: I, you, we, they, he or she.
    :raises UserError: For any other.
    """
    check_pronoun(pronoun)
    parts, pronouns = [], []
    for sentence in sentences_of(text):
        if sentence.has_room():
            parts.append(sentence.with_subject(pronoun))
            pronouns.append(RestoredPronoun(pronoun, SUBJECT, 1.0))
        else:
            parts.append(sentence.text)
    return _within_limit(text, Restored("".join(parts), tuple(pronouns)))


def _within_limit(original: str, restored: Restored) -> Restored:
    """A line that a translator would have taken must not grow into one that it refuses."""
    return restored if len(restored.text) <= MAX_LINE_CHARS else Restored(original)
