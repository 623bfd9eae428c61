"""A parallel corpus as the resolver's examples. The English side gives the labels."""

from __future__ import annotations

import random
from typing import Iterable, NamedTuple, Sequence

import numpy as np

from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.zero_pronoun.earlier_pairs import with_earlier
from zp_dc_fairseq.zero_pronoun.english import SUBJECT
from zp_dc_fairseq.zero_pronoun.omission import find_omissions
from zp_dc_fairseq.zero_pronoun.resolver.settings import CLASSES
from zp_dc_fairseq.zero_pronoun.resolver.utterance import Utterance
from zp_dc_fairseq.zero_pronoun.resolver.writing import Sentence

_MAX_BOOST = 3
_ENOUGH_COMPLETE_SENTENCES = 5000


class Example(NamedTuple):
    utterance: Utterance
    label: int
    """The place in `CLASSES` of the first omitted subject; 0 if there is none."""


def examples_of(pairs: Iterable[Pair], context_size: int) -> list[Example]:
    """One for each pair about which the resolver would be asked."""
    examples = []
    for pair, earlier in with_earlier(pairs, context_size):
        if pair.target and Sentence(pair.source).may_omit_subject():
            omissions = find_omissions(pair.source, pair.target)
            subject = next((x.pronoun for x in omissions if x.role == SUBJECT), None)
            examples.append(Example(_utterance(pair, earlier), CLASSES.index(subject)))
    return examples


def _utterance(pair: Pair, earlier: Sequence[Pair]) -> Utterance:
    """With speakers only if each turn has one."""
    speakers = [turn.speaker or "" for turn in (*earlier, pair)]
    context = [turn.source for turn in earlier]
    return Utterance(pair.source, context, speakers if all(speakers) else ())


def thin_out(examples: Sequence[Example], seed: int) -> list[Example]:
    """Of a large corpus, every omission and as many sentences without one. The rest add little."""
    complete = [index for index, example in enumerate(examples) if not example.label]
    wanted = max(len(examples) - len(complete), _ENOUGH_COMPLETE_SENTENCES)
    random.Random(seed).shuffle(complete)
    left_out = set(complete[wanted:])
    return [example for index, example in enumerate(examples) if index not in left_out]


def class_counts(examples: Sequence[Example]) -> np.ndarray:
    """How many examples each of `CLASSES` has."""
    return np.bincount([example.label for example in examples], minlength=len(CLASSES))


def class_weights(examples: Sequence[Example]) -> np.ndarray:
    """Factors for the probabilities that make the classes about equally likely beforehand.

    A translator says "I" when in doubt, so a resolver that leant the same way would mend little.
    The factors are bounded, or a handful of examples would outweigh thousands.
    """
    counts = class_counts(examples)
    commonest = counts[1:].max()
    return commonest / counts.clip(commonest / _MAX_BOOST, commonest * _MAX_BOOST)
