"""How to search, and on which engine."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Callable, Mapping

from zp_dc_fairseq.settings import Values, as_flag, declared, setting

OutputLimit = Callable[[int], int]
"""The most tokens that a source of this length may give."""

_ENGINES = {
    "auto": "lean where it can run, and otherwise fairseq",
    "lean": "our own search, for a stock Transformer",
    "fairseq": "fairseq's own search",
    "ctranslate2": "CTranslate2, converted on first use, and faster than lean on a small model or "
    "on a large input in int8",
}
_PRECISIONS = {"float": "the model's own", "int8": "faster, with other translations"}
FAIRSEQ_LIMIT = 200
"""The default of fairseq's --max-len-b."""
_MAX_LENPEN = 100
"""Past it, a length to that power overflows."""
# The flags of fairseq-generate that only its own search serves, at the values that turn them off
_FAIRSEQ_ONLY = {
    "sampling": False,
    "sampling_topk": -1,
    "sampling_topp": -1,
    "constraints": None,
    "lm_path": None,
    "match_source_len": False,
    "prefix_size": 0,
    "prefix_allowed_tokens_fn": None,
    "unnormalized": False,
    "temperature": 1,
    "diverse_beam_groups": -1,
    "diverse_beam_strength": 0.5,
    "diversity_rate": -1,
    "print_alignment": None,
    "replace_unk": None,
    "retain_dropout": False,
}


@dataclass(frozen=True)
class EngineSettings:
    engine: str = setting("auto", "what runs the model", choices=_ENGINES)
    precision: str = setting("float", "the numbers in matrix products", choices=_PRECISIONS)
    cache_dir: str | None = setting(
        None,
        "for caches (default: $ZP_DC_CACHE, or ~/.cache/zp_dc_fairseq)",
        metavar="FOLDER",
        recorded=False,
    )


def sentence_limit(length: int) -> int:
    """fairseq's 200 tokens, and more for a source whose translation that would cut short."""
    return max(FAIRSEQ_LIMIT, 2 * round_up(length, 50))


def round_up(number: int, step: int) -> int:
    return math.ceil(number / step) * step


@dataclass(frozen=True)
class Search:
    beam: int = setting(5, "the beam's width", minimum=1)
    lenpen: float = setting(
        1.0,
        "length penalty: above 1 favours longer translations",
        minimum=-_MAX_LENPEN,
        maximum=_MAX_LENPEN,
    )
    max_len_a: float = setting(
        0.0, "an output has at most A * source length + B tokens", minimum=0, metavar="A"
    )
    max_len_b: int | None = setting(
        None, "by default 200, and more for a long source unless you set A", minimum=0, metavar="B"
    )
    no_repeat_ngram_size: int = setting(0, "repeat no n-gram of this size; 0 is off", minimum=0)
    unkpen: float = setting(
        0.0, "the penalty for writing <unk>, in nats; inf forbids it", maximum=math.inf
    )
    nbest: int = 1
    min_len: int = 1
    default_limit: OutputLimit = field(default_factory=lambda: sentence_limit)
    fairseq_flags: Mapping[str, object] = field(default_factory=dict)
    """Those that only fairseq's own search serves."""
    generator_options: Mapping[str, object] = field(default_factory=dict)
    """Keywords for fairseq's `build_generator`, such as a language model."""

    @classmethod
    def from_fairseq(cls, flags: object, **generator_options: object) -> Search:
        """`flags` is fairseq's `generation` config, or a namespace with some of its names."""
        names = [*(one.field for one in declared(cls)), "nbest", "min_len"]
        values = {name: getattr(flags, name, None) for name in (*names, *_FAIRSEQ_ONLY)}
        given = {name: value for name, value in values.items() if value is not None}
        if given.get("max_len_b") == FAIRSEQ_LIMIT:  # fairseq fills it in if the user does not
            del given["max_len_b"]
        for one in declared(cls):
            if one.type is float and one.field in given:
                one.check(given[one.field], as_flag(one))
        fairseq_flags = {
            name: given[name]
            for name, off in _FAIRSEQ_ONLY.items()
            if name in given and given[name] is not False and given[name] != off
        }
        for name in ("seq_gen_cls", "prefix_allowed_tokens_fn"):
            if generator_options.get(name):
                fairseq_flags[name] = generator_options[name]
        return cls(
            **{name: given[name] for name in names if name in given},
            fairseq_flags=fairseq_flags,
            generator_options=generator_options,
        )

    @property
    def has_users_limit(self) -> bool:
        return self.max_len_a != 0 or self.max_len_b is not None

    def fairseq_values(self) -> Values:
        """Its settings as fairseq's `generation` config takes them."""
        values = {one.field: getattr(self, one.field) for one in declared(Search)}
        return {**values, "max_len_b": self._extra_tokens}

    @property
    def _extra_tokens(self) -> int:
        return FAIRSEQ_LIMIT if self.max_len_b is None else self.max_len_b

    def limit(self, length: int) -> int:
        """The most tokens, the end-of-sentence symbol apart, for a source of this length."""
        if self.has_users_limit:
            return int(self.max_len_a * (length + 1) + self._extra_tokens)
        return self.default_limit(length)
