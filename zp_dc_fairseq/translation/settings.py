"""Which settings a translation takes, in `zp-dc translate`, `export` and the Python API."""

from __future__ import annotations

from zp_dc_fairseq.clauses import settings as dc
from zp_dc_fairseq.decoding.settings import EngineSettings, Search
from zp_dc_fairseq.host.settings import HostSettings
from zp_dc_fairseq.settings import declared
from zp_dc_fairseq.zero_pronoun import settings as zp

_TRAINING_ONLY = ("nbest", "init", "require_cache", "dataset_impl")

TRANSLATION = {
    "search": [*declared(Search), *(one for one in declared(zp.Settings) if one.name == "context")],
    "speed": declared(EngineSettings),
    "divide and conquer": [one for one in declared(dc.Settings) if one.name not in _TRAINING_ONLY],
    "your setup": [one for one in declared(HostSettings) if one.name not in _TRAINING_ONLY],
}
"""By the titles that `--help` gives them."""
