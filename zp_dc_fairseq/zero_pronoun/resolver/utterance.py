"""What the resolver is given, and what it gives back."""

from __future__ import annotations

from typing import NamedTuple, Sequence


class Utterance(NamedTuple):
    """A Japanese sentence or line, with what is known about it."""

    text: str
    context: Sequence[str] = ()
    """The earlier sentences of its document, oldest first."""
    speakers: Sequence[str] = ()
    """If known, the speaker of each sentence of the context, and then of `text`."""
    pronoun: str | None = None
    """A subject that the caller knows. It is written in, whatever the model thinks."""


class RestoredPronoun(NamedTuple):
    pronoun: str
    """I, you, we, they, he or she."""
    role: str
    confidence: float
    """The model's probability that this pronoun was omitted; 1 for one that the caller gave."""


class Restored(NamedTuple):
    text: str
    pronouns: Sequence[RestoredPronoun] = ()
    """Those that were written into `text`, in their order."""
