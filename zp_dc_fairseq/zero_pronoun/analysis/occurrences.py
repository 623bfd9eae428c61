"""The paper's section 3: how often pronouns are omitted, and what in the sentence predicts them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from zp_dc_fairseq.errors import require
from zp_dc_fairseq.text.spacy_model import SpacyDoc
from zp_dc_fairseq.zero_pronoun.analysis.word_alignment import Links
from zp_dc_fairseq.zero_pronoun.english import POSSESSIVE
from zp_dc_fairseq.zero_pronoun.morphology import Word
from zp_dc_fairseq.zero_pronoun.omission import Reading

PRONOUNS = ("I", "you", "we", "they", "he", "she", "us", "them", "him", "her")
"""Those of the paper's Table 1."""

FOLDS = 5
_BY_FORM = {pronoun.lower(): pronoun for pronoun in PRONOUNS}
# Footnote 4's 記号 is 補助記号 in UniDic.
_FUNCTION_WORDS = ("助詞", "助動詞", "補助記号")
_CUES = 8
_MIN_CUE_COUNT = 3


class Occurrence(NamedTuple):
    """One English pronoun, and whether the Japanese omits it."""

    pronoun: str
    omitted: bool
    local_context: list[str]
    """The Japanese predicate and the function words after it; empty if it is not aligned."""


@dataclass(frozen=True)
class Prediction:
    """How well the local context tells one omitted pronoun. Recalls are from 0 to 1."""

    examples: int
    recall: float
    baseline_recall: float
    """Of guessing by the training distribution, which recalls each pronoun at its own share."""
    cues: list[str]
    """N-grams of the local context, strongest first."""


def find_occurrences(
    reading: Reading, japanese: Sequence[Word], english: SpacyDoc, links: Links
) -> Iterator[Occurrence]:
    """Steps 2 to 4: each of `PRONOUNS` in the English, in order, except in set phrases.

    `reading` and `english` are of the same text. The paper takes a pronoun for omitted when it is
    aligned to nothing, but aligners miss 我々 and link "I" to a particle. So `reading` decides
    that, and the links only find the predicate.
    """
    is_omitted = {mention.start: True for mention in reading.omitted}
    is_omitted.update((mention.start, False) for mention in reading.overt)
    possessives = {m.start for m in reading.english.mentions if m.role == POSSESSIVE}
    for token in english:
        pronoun = _BY_FORM.get(token.lower_)
        if pronoun is None or token.idx not in is_omitted or token.idx in possessives:
            continue
        heads = [j for j, e in links if e == token.head.i]
        content = [j for j in heads if not japanese[j].is_a(*_FUNCTION_WORDS)] or heads
        context: list[str] = []
        if content:
            first = end = max(content)
            while end + 1 < len(japanese) and _is_function_word(japanese[end + 1]):
                end += 1
            context = [word.text for word in japanese[first : end + 1]]
        yield Occurrence(pronoun, is_omitted[token.idx], context)


def _is_function_word(word: Word) -> bool:
    # UniDic splits 確認します and ている where the paper's dictionary has one verb and its ending.
    return word.is_a(*_FUNCTION_WORDS, "動詞-非自立可能")


def predict_pronouns(occurrences: Sequence[Occurrence]) -> dict[str, Prediction]:
    """Section 3.3: each pronoun's recall under cross-validation, and its strongest cues.

    A pronoun with fewer examples than folds is left out.
    """
    examples = [one for one in occurrences if one.omitted and one.local_context]
    counts = Counter(one.pronoun for one in examples)
    # Each fold needs one of every class.
    examples = [one for one in examples if counts[one.pronoun] >= FOLDS]
    labels = np.array([one.pronoun for one in examples])
    if len(set(labels)) < 2:
        return {}
    text, linear, selection = (
        require(f"sklearn.{name}", "zp-dc analyze", "scikit-learn")
        for name in ("feature_extraction.text", "linear_model", "model_selection")
    )
    vectorizer = text.CountVectorizer(
        tokenizer=str.split, token_pattern=None, lowercase=False, ngram_range=(1, 3), binary=True
    )
    features = vectorizer.fit_transform(" ".join(one.local_context) for one in examples)
    model = linear.LogisticRegression(max_iter=1000)
    folds = selection.StratifiedKFold(FOLDS, shuffle=True, random_state=1)
    predicted = selection.cross_val_predict(model, features, labels, cv=folds)
    weights = model.fit(features, labels).coef_
    weights = np.vstack([-weights, weights]) if len(weights) == 1 else weights
    names, frequent = vectorizer.get_feature_names_out(), features.sum(axis=0).A1 >= _MIN_CUE_COUNT
    predictions = {}
    for pronoun, row in zip(model.classes_, weights):
        cues = [names[i] for i in np.argsort(-row) if frequent[i] and row[i] > 0]
        predictions[str(pronoun)] = Prediction(
            examples=counts[pronoun],
            recall=float((predicted[labels == pronoun] == pronoun).mean()),
            baseline_recall=counts[pronoun] / len(labels),
            cues=cues[:_CUES],
        )
    return predictions
