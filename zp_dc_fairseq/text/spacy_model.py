"""Load spaCy's English model, or say how to get it."""

from __future__ import annotations

from typing import Any

from zp_dc_fairseq.errors import UserError, require

SpacyPipeline = Any
SpacyDoc = Any

_DEFAULT_MODEL = "en_core_web_sm"


def load_spacy(model: str | None) -> SpacyPipeline:
    """The tagger and parser of `model`, a package's name or a folder; by default the small one."""
    spacy = require("spacy", "The spaCy parser")
    try:
        return spacy.load(model or _DEFAULT_MODEL, exclude=["ner", "lemmatizer", "senter"])
    except OSError:
        raise UserError(
            f"spaCy's model {model or _DEFAULT_MODEL} is missing. Get the English one with:\n"
            f"  python -m spacy download {_DEFAULT_MODEL}"
        ) from None
