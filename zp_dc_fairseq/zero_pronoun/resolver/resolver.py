"""Put omitted subjects back into Japanese text. torch is imported only when a resolver loads."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Iterable, Protocol, Sequence

from zp_dc_fairseq.text.lines import MAX_LINE_CHARS
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS, SUBJECT
from zp_dc_fairseq.zero_pronoun.resolver.settings import MIN_CONFIDENCE, Manifest
from zp_dc_fairseq.zero_pronoun.resolver.utterance import Restored, RestoredPronoun, Utterance
from zp_dc_fairseq.zero_pronoun.resolver.writing import Sentence, sentences_of, write_pronoun

if TYPE_CHECKING:
    import torch

__all__ = ["Resolver", "Restored", "RestoredPronoun", "Utterance", "restore_known"]


class Classifier(Protocol):
    context_size: int

    def predict(self, utterances: Sequence[Utterance]) -> list[list[float]]:
        """The probability of each of `settings.CLASSES`, for each utterance of one sentence."""


class Resolver:
    """It keeps nothing of one call for the next."""

    def __init__(self, classifier: Classifier, min_confidence: float = MIN_CONFIDENCE) -> None:
        self._classifier, self.min_confidence = classifier, min_confidence

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], device: str | torch.device | None = None
    ) -> Resolver:
        """Load what `zp-dc train-resolver` wrote, without a network; by default on the GPU, if any.

        :raises UserError: If the folder is no resolver, is damaged, or is of a newer format.
        """
        manifest = Manifest.read(Path(folder))
        from zp_dc_fairseq.zero_pronoun.resolver.network import Network, choose_device

        network = Network.load(Path(folder), manifest.context_size, choose_device(device))
        return cls(network, manifest.min_confidence)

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
    """Write in a subject that the caller knows, with no model. See `writing.write_pronoun`."""
    written = write_pronoun(text, pronoun)
    if written == text:
        return Restored(text)
    return _within_limit(text, Restored(written, (RestoredPronoun(pronoun, SUBJECT, 1.0),)))


def _within_limit(original: str, restored: Restored) -> Restored:
    """A line that a translator would have taken must not grow into one that it refuses."""
    return restored if len(restored.text) <= MAX_LINE_CHARS else Restored(original)
