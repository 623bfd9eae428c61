"""Everything about a system but its weights: its flags, data folder and checkpoints' records."""

from __future__ import annotations

import functools
import logging
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Sequence, cast

import regex

from zp_dc_fairseq.clauses import settings as dc
from zp_dc_fairseq.clauses.drafter import Drafter
from zp_dc_fairseq.clauses.merging import merge_class
from zp_dc_fairseq.decoding.runtime import Runtime, choose_device
from zp_dc_fairseq.decoding.settings import EngineSettings
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.codec import Codec
from zp_dc_fairseq.host.data_folder import DataFolder
from zp_dc_fairseq.host.record import Record
from zp_dc_fairseq.host.settings import HostSettings
from zp_dc_fairseq.host.subword_flags import find_subwords
from zp_dc_fairseq.settings import Spelling, Values, as_flag, declared, recorded, resolve
from zp_dc_fairseq.storage.cache import cache_folder
from zp_dc_fairseq.text.script import is_japanese
from zp_dc_fairseq.translation.settings import InputSettings, TextSettings
from zp_dc_fairseq.zero_pronoun import settings as zp
from zp_dc_fairseq.zero_pronoun.context import ContextLayout
from zp_dc_fairseq.zero_pronoun.resolver.resolver import Resolver
from zp_dc_fairseq.zero_pronoun.resolver.speakers import parse_speaker_pronouns

logger = logging.getLogger(__name__)

_FAIRSEQ_POSITIONS = 1024
# The settings that shape a model's input, with what a stock checkpoint has
_SHARED_BY_ENSEMBLE = {"context": 0, "split": None}


@dataclass(frozen=True)
class Setup:
    """A flag outranks the preset, which outranks the checkpoint and then the default."""

    task: str
    data: DataFolder
    host: HostSettings = field(default_factory=HostSettings)
    given: Values = field(default_factory=dict)
    """The method's and the engine's settings, by their names in `zp-dc`."""
    tokenizer: Values | None = None
    spelling: Spelling = as_flag
    records: tuple[Record, ...] = ()
    """One for each checkpoint of the ensemble; none in training."""
    spare_subwords: Sequence[dict[str, str]] = ()
    """Fallback subword models, from `--compare`."""
    shared_resolver: Resolver | None = None
    """The one at `resolver_folder`, if another system has loaded it."""

    def with_checkpoint(self, record: Record, name: str = "the checkpoint") -> Setup:
        """The setup in which that checkpoint runs too, or a UserError if it cannot."""
        self.data.check_symbols(record.symbols, name)
        bound = replace(self, records=(*self.records, record))
        bound._check_method(record)
        for setting, default in _SHARED_BY_ENSEMBLE.items():
            values = {one.settings.get(setting, default) for one in bound.records}
            if len(values) > 1:
                raise UserError(
                    f"The ensemble's checkpoints differ in {self._flag(setting)}, so they cannot "
                    "read the same input. Use checkpoints that agree."
                )
        return bound

    @property
    def record(self) -> Record:
        """The first that one of our tasks wrote."""
        return next((record for record in self.records if record.task), Record())

    @property
    def divides(self) -> bool:
        return self.task == dc.TASK

    @property
    def has_model2(self) -> bool:
        return self.divides and merge_class(self.clauses.merge).has_model2

    @property
    def needs_its_task(self) -> bool:
        """Whether the model reads something other than a plain sentence."""
        if self.divides:
            return self.has_model2
        return bool(self.record.settings.get("context") if self.records else self.context)

    @functools.cached_property
    def zero_pronoun(self) -> zp.Settings:
        return resolve(zp.Settings, self.given, self.spelling, *self._fallbacks(zp.TASK, zp.PAPER))

    @functools.cached_property
    def clauses(self) -> dc.Settings:
        fallbacks = self._fallbacks(dc.TASK, dc.PAPER)
        if self.record.model1:
            fallbacks.append(dc.FORMAT_1)
        merge = resolve(dc.Settings, self.given, self.spelling, *fallbacks).merge
        fallbacks.append(merge_class(merge).defaults(self.data.languages[0]))
        settings = resolve(dc.Settings, self.given, self.spelling, *fallbacks)
        if self.given.get("parser_model") or not settings.parser_model:
            return settings
        return replace(settings, parser_model=self._inherited_parser_model(settings))

    @functools.cached_property
    def text(self) -> TextSettings:
        return resolve(TextSettings, self.given, self.spelling, self.record.settings)

    @functools.cached_property
    def input(self) -> InputSettings:
        return resolve(InputSettings, self.given, self.spelling, self.record.settings)

    @property
    def protected(self) -> list[regex.Pattern[str]]:
        """The user's patterns, compiled."""
        if self.given.get("protect") and self.text.whole_lines:
            raise UserError(
                f"{self._flag('whole_lines')} gives the model each line as it is. Leave it or "
                f"{self._flag('protect')} out."
            )
        try:
            return list(map(regex.compile, self.input.protect))
        except regex.error as error:
            raise UserError(
                f"{self._flag('protect')} {error.pattern!r} is no regular expression: {error}."
            ) from None

    @functools.cached_property
    def engine(self) -> EngineSettings:
        inherited = dict(self.record.settings)
        # Another engine than the checkpoint's runs in its precision only if it can.
        if self.given.get("engine") == "fairseq":
            inherited.pop("precision", None)
        return resolve(EngineSettings, self.given, self.spelling, inherited)

    @functools.cached_property
    def runtime(self) -> Runtime:
        host, engine, device = self.host, self.engine, choose_device(self.host.cpu)
        half, cache = host.fp16 and device.type == "cuda", cache_folder(engine.cache_dir)
        return Runtime(
            device,
            half,
            engine.engine,
            engine.precision,
            host.max_tokens,
            cache,
            host.left_pad_source,
        )

    @functools.cached_property
    def codec(self) -> Codec:
        subwords = find_subwords(self.host, self.data, self.record)
        if self.spare_subwords and not subwords[0].splits_words:
            subwords = find_subwords(self.host, self.data, Record(subwords=self.spare_subwords))
        return Codec(self.data, subwords, self.tokenizer or self.record.tokenizer)

    @functools.cached_property
    def drafter(self) -> Drafter:
        return Drafter(self.clauses, self.record, self.data, self.codec, self.runtime)

    @property
    def resolver_folder(self) -> Path | None:
        """An export names its own, inside it."""
        folder = self.text.resolver
        if not folder:
            return None
        return Path(folder) if self.given.get("resolver") else self.data.path / folder

    @functools.cached_property
    def resolver(self) -> Resolver | None:
        if self.resolver_folder is None:
            if self.given.get("min_confidence") is not None:
                raise UserError(
                    f"{self._flag('min_confidence')} is a resolver's setting. Leave it out, or add "
                    f"{self._flag('resolver')}."
                )
            return None
        self.check_japanese_source("A resolver")
        min_confidence = self.text.min_confidence  # refused before the resolver loads
        return self.shared_resolver or Resolver.load(
            self.resolver_folder, self.runtime.device, min_confidence
        )

    @property
    def speaker_pronouns(self) -> dict[str, str]:
        """By `speaker_key`."""
        flag = self._flag("speaker_pronouns")
        pronouns = parse_speaker_pronouns(self.input.speaker_pronouns, flag)
        if pronouns:
            self.check_japanese_source(flag)
        return pronouns

    def check_japanese_source(self, feature: str) -> None:
        if not any(map(is_japanese, self.codec.source.symbols)) or self.codec.japanese_target:
            raise UserError(
                f"{feature} is for Japanese sources, and this system translates "
                f"{' to '.join(self.data.languages)}. Leave it out."
            )

    @property
    def context_size(self) -> int:
        """How many earlier sentences the model or the resolver reads."""
        return max(self.context, self.resolver.context_size if self.resolver else 0)

    @property
    def context(self) -> int:
        """How many earlier sentences the model reads."""
        return 0 if self.divides else self.zero_pronoun.context

    @functools.cached_property
    def context_layout(self) -> ContextLayout:
        return ContextLayout(self.codec.source, self.context, self.max_source)

    @property
    def max_source(self) -> int:
        """The most source tokens that the flags and the record allow. A model may take fewer."""
        positions, marks = self.host.max_source_positions, self.data.marks.in_source
        if not self.records:
            return (positions or _FAIRSEQ_POSITIONS) - marks
        limits = [positions and positions - marks, self.record.max_source]
        return min(filter(None, limits), default=1 << 30)

    def make_record(self) -> Record:
        """What a checkpoint of this system keeps."""
        method = self.clauses if self.divides else self.zero_pronoun
        record = Record(
            self.task,
            recorded(method, self.engine, self.text, self.input),
            self.data.languages,
            self.max_source,
            self.data.symbols,
            [model.state() for model in self.codec.subwords],
            self.codec.tokenizer_flags,
            marks=self.data.marks.to_record(),
        )
        parser_model = self.clauses.parser_model if self.divides else None
        if parser_model and Path(parser_model).exists():  # not a package's name
            settings = {**record.settings, "parser_model": os.path.abspath(parser_model)}
            record = replace(record, settings=settings)
        if self.has_model2:
            model1 = self.drafter.model1
            record = replace(record, model1=model1.paths, model1_digests=model1.digests)
        return record

    def _fallbacks(self, task: str, paper: Values) -> list[Values]:
        preset = paper if self.given.get("preset") == "paper" else {}
        return [preset, self.record.settings if self.record.task == task else {}]

    def _inherited_parser_model(self, settings: dc.Settings) -> str | None:
        model = str(settings.parser_model)
        if self.record.settings["parser"] != settings.parser:
            return None
        if not os.path.isabs(model):  # in an export, or a package's name
            return str(self.data.path / model) if (self.data.path / model).is_dir() else model
        if os.path.exists(model):
            return model
        logger.warning("the parser's model %s is gone; looking in the usual place", model)
        return None

    def _check_method(self, record: Record) -> None:
        if not self.divides:
            if record.task == dc.TASK:
                raise UserError(f"This checkpoint needs --task {record.task}.")
            trained = cast(int, record.settings.get("context") or 0)
            if len(self.records) == 1 and self.context > trained:
                raise UserError(
                    f"{self._flag('context')} is {self.context}, but the checkpoint was trained "
                    f"with {trained}. Leave it out."
                )
        elif record.settings.get("context"):
            raise UserError(f"This checkpoint reads context, and needs --task {zp.TASK}.")
        elif record.model1 and not self.has_model2:
            raise UserError(
                f"{self._flag('merge')} {self.clauses.merge} takes model 1 as --path, and this is "
                "a model 2."
            )
        elif self.has_model2 and not record.model1:
            raise UserError(
                "The checkpoint is not a model 2. Give one that clause_reorder trained, or say "
                f"with {self._flag('merge')} how this model's own drafts are to be merged."
            )

    def _flag(self, name: str) -> str:
        settings = declared(zp.Settings, dc.Settings, TextSettings, InputSettings)
        return self.spelling(next(one for one in settings if one.name == name))
