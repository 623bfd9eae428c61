"""Which settings a translation takes, in `zp-dc translate`, `export` and the Python API."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from zp_dc_fairseq.clauses import settings as dc
from zp_dc_fairseq.decoding.settings import EngineSettings, Search
from zp_dc_fairseq.host.settings import HostSettings
from zp_dc_fairseq.settings import declared, setting
from zp_dc_fairseq.zero_pronoun import settings as zp


@dataclass(frozen=True)
class TextSettings:
    whole_lines: bool = setting(
        False, "give the model each line as it is, with no split into sentences"
    )
    resolver: str | None = setting(
        None,
        "restore omitted subjects, with what zp-dc train-resolver made",
        metavar="FOLDER",
        recorded=False,
    )
    min_confidence: float | None = setting(
        None,
        "the resolver has no say below this probability; by default its folder's own",
        minimum=0,
        maximum=1,
        metavar="P",
    )


@dataclass(frozen=True)
class InputSettings:
    """What only raw text has, and so fairseq's commands do not."""

    protect: Sequence[str] = setting(
        (), "carry what matches into the translation unchanged; may be repeated", metavar="REGEX"
    )
    speaker_pronouns: Sequence[str] = setting(
        (), "whether that speaker says I or we; may be repeated", metavar="NAME=we"
    )


_TRAINING_ONLY = ("nbest", "hide", "init", "require_cache", "dataset_impl")

TRANSLATION = {
    "text": [
        *declared(TextSettings, InputSettings),
        *(x for x in declared(zp.Settings) if x.name == "context"),
    ],
    "search": declared(Search),
    "speed": declared(EngineSettings),
    "divide and conquer": [one for one in declared(dc.Settings) if one.name not in _TRAINING_ONLY],
    "your setup": [one for one in declared(HostSettings) if one.name not in _TRAINING_ONLY],
}
"""By the titles that `--help` gives them."""
SETTINGS = {one.name: one for group in TRANSLATION.values() for one in group}
