"""Steps 1 to 3 of the paper's Figure 1, for one system: its parser, its model 1 and its caches."""

from __future__ import annotations

import functools
import gc
from pathlib import Path
from typing import Sequence

import torch

from zp_dc_fairseq.clauses import model1
from zp_dc_fairseq.clauses.divider import Divider
from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.drafts import Drafts
from zp_dc_fairseq.clauses.layout import Layout
from zp_dc_fairseq.clauses.model1 import Model1
from zp_dc_fairseq.clauses.parsers import build_parser
from zp_dc_fairseq.clauses.settings import Settings
from zp_dc_fairseq.decoding.lean.linear import has_int8_kernel
from zp_dc_fairseq.decoding.runtime import Runtime
from zp_dc_fairseq.host.codec import Codec
from zp_dc_fairseq.host.data_folder import DataFolder
from zp_dc_fairseq.host.datasets import Part
from zp_dc_fairseq.host.record import Record


class Drafter:
    """Each part is loaded when it is first needed: cached drafts need no model."""

    def __init__(
        self, settings: Settings, record: Record, data: DataFolder, codec: Codec, runtime: Runtime
    ) -> None:
        self.settings, self.codec, self.runtime = settings, codec, runtime
        self._record, self._data = record, data

    @functools.cached_property
    def layout(self) -> Layout:
        return Layout(self.codec.source, self.codec.target)

    @functools.cached_property
    def model1(self) -> Model1:
        return Model1(self.settings.model1, self._record, self._data, self.codec, self.runtime)

    def divider(self, trees: Path | None = None) -> Divider:
        """A new one. Only the trees parser reads `trees`."""
        self.codec.check()
        settings, parser = self.settings, None
        if settings.split != "none":
            use_gpu = self.runtime.device.type == "cuda"
            parser = build_parser(
                settings.parser,
                settings.parser_model,
                trees,
                use_gpu,
                settings.workers,
                settings.split_version,
            )
        return Divider(self.codec.source, self._data.languages[0], parser, settings)

    def draft(self, divisions: Sequence[Division], ranks: int) -> None:
        """Fill in model 1's drafts."""
        if divisions:
            model1.draft(self.model1.decoder, divisions, ranks, self.settings.beam)

    def drafts(self, part: Part, ranks: int) -> Drafts:
        """The cached segments of a corpus, with this many ranks of drafts."""
        keys = self._cache_keys(ranks) if ranks else [[]]
        divider = self.divider(part.file("trees"))
        return Drafts(part, divider, self.draft, keys, ranks, self.runtime.cache)

    def release(self) -> None:
        """Model 1 gives its memory back, before model 2 trains."""
        self.model1.close()
        gc.collect()
        torch.cuda.empty_cache()

    def _cache_keys(self, ranks: int) -> list[list[object]]:
        """New drafts go under the first."""
        beam, symbols = max(self.settings.beam, ranks), self.codec.target.symbols
        return [
            [self.model1.file_digest, symbols, [beam, engine, self.runtime.precision], half]
            for engine in _equal_engines(self.runtime)
            for half in (False, True)
        ]


def _equal_engines(runtime: Runtime) -> list[str]:
    """The names in cache keys of the engines whose drafts are those of this runtime's."""
    if runtime.precision == "float":
        return ["fairseq", "ctranslate2"]  # format 1 kept each one's apart
    if runtime.engine == "lean":
        return ["lean", "auto"]
    # Where the lean engine has int8, the model decides what `auto` is, and the key has the model.
    if runtime.engine == "auto":
        return ["auto", "lean"] if has_int8_kernel(runtime.device) else ["ctranslate2"]
    return [runtime.engine]
