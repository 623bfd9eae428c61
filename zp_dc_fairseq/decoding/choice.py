"""Choose the engine for a model and a search, and say which it was."""

from __future__ import annotations

import logging
from typing import Sequence

from zp_dc_fairseq.decoding.ctranslate2_engine import CTranslate2Engine
from zp_dc_fairseq.decoding.engine import Engine, Unsupported
from zp_dc_fairseq.decoding.fairseq_engine import FairseqEngine
from zp_dc_fairseq.decoding.lean.engine import LeanEngine
from zp_dc_fairseq.decoding.runtime import Runtime
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.language_tokens import PLAIN

logger = logging.getLogger(__name__)

# Fastest first. Only the lean engine and fairseq's give a score for each token.
_AUTO = {"float": ("lean", "fairseq"), "int8": ("lean", "ctranslate2")}


def choose_engine(
    ensemble: Ensemble, runtime: Runtime, fairseq_flags: Sequence[str], name: str
) -> Engine:
    """The runtime's engine, or under `auto` the first that can; a UserError if none can.

    `fairseq_flags` are those that not every engine serves. `name` is the model's, for the log.
    """
    candidates = _AUTO[runtime.precision] if runtime.engine == "auto" else (runtime.engine,)
    obstacle = ""
    for candidate in candidates:
        try:
            engine = _build(candidate, ensemble, runtime, fairseq_flags)
        except Unsupported as error:
            obstacle = f"the {candidate} engine cannot {error}"
        else:
            because = f", since {obstacle}" if obstacle else ""
            precision = " in int8" if runtime.precision == "int8" else ""
            logger.info("%s runs on the %s engine%s%s", name, candidate, precision, because)
            return engine
    if runtime.engine == "fairseq":
        remedy = "Use the auto engine, or the float precision."
    elif runtime.precision == "int8":
        remedy = "Use the fairseq engine, and the float precision."
    else:
        remedy = "Use the fairseq engine, or auto."
    raise UserError(f"{obstacle[0].upper()}{obstacle[1:]}. {remedy}")


def _build(name: str, ensemble: Ensemble, runtime: Runtime, fairseq_flags: Sequence[str]) -> Engine:
    int8 = runtime.precision == "int8"
    if name == "fairseq":
        if int8:
            raise Unsupported("run in int8")
        if ensemble.marks != PLAIN and {"print_alignment", "replace_unk"} & set(fairseq_flags):
            raise UserError("Alignments would count the language tokens. Use the model's own task.")
        return FairseqEngine(ensemble, runtime.max_tokens)
    if unserved := [flag for flag in fairseq_flags if (name, flag) != ("lean", "unkpen")]:
        raise Unsupported(f"do --{unserved[0].replace('_', '-')}")
    # The other engines copy the weights, and would not see the next update.
    if not all(model._is_generation_fast for model in ensemble.models):
        raise Unsupported("run a model that may still train (see prepare_for_inference_)")
    if name == "lean":
        return LeanEngine(ensemble, runtime.max_tokens, int8)
    return CTranslate2Engine(ensemble, runtime.max_tokens, int8, runtime.cache)
