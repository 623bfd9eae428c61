"""Divide-and-conquer translation (Kano, Sudoh and Nakamura): train and run model 2."""

import copy
import functools
import gc
import logging
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Dict, List, Optional, Sequence

import torch
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask

from zp_dc_fairseq.clauses import settings
from zp_dc_fairseq.clauses.dataset import Model2Pairs, SourcesWithDrafts
from zp_dc_fairseq.clauses.divider import Divider
from zp_dc_fairseq.clauses.drafts import Drafts
from zp_dc_fairseq.clauses.generator import Concatenator, SegmentAndReorder, model2_limit
from zp_dc_fairseq.clauses.layout import Layout
from zp_dc_fairseq.clauses.model1 import Model1
from zp_dc_fairseq.clauses.parsers import build_parser
from zp_dc_fairseq.clauses.warm_start import first_mismatch, grow_vocabulary
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host import checkpoints
from zp_dc_fairseq.host.ctranslate2_engine import CTranslate2Engine
from zp_dc_fairseq.host.datasets import Part
from zp_dc_fairseq.host.engine import Engine, output_limit
from zp_dc_fairseq.host.generator import SentenceGenerator
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.storage.cache import cache_folder, digest_files
from zp_dc_fairseq.tasks.config import PluginConfig, setting
from zp_dc_fairseq.tasks.plugin_task import PluginTask

logger = logging.getLogger(__name__)

NAME = "clause_reorder"


@dataclass
class ClauseReorderConfig(PluginConfig):
    dc_model1: Optional[str] = setting("model 1's checkpoint, or an ensemble as A.pt:B.pt")
    dc_preset: Optional[str] = setting("paper: Stanza, a cut at every clause, a random start")
    dc_parser: Optional[str] = setting("stanza (default), spacy, rules or trees (SPLIT.trees)")
    dc_parser_model: Optional[str] = setting("Stanza's resources folder, or spaCy's model")
    dc_split: Optional[str] = setting("merged (default), paper or none")
    dc_min_words: Optional[int] = setting("merged joins shorter segments to others (default: 4)")
    dc_nbest: Optional[int] = setting("ranks of drafts that training takes (default: 4)")
    dc_beam: Optional[int] = setting("model 1's beam, widened to the ranks needed (default: 4)")
    dc_init: Optional[str] = setting("model1 (default, if the architectures agree) or random")
    dc_engine: Optional[str] = setting("fairseq (default) or ctranslate2")
    dc_precision: Optional[str] = setting("float (default) or, on ctranslate2, int8")
    dc_merge: Optional[str] = setting("model2 (default), or concat to join model 1's drafts")
    dc_kbest: Optional[int] = setting("decode from this many ranks, keep the best (default: 1)")
    dc_min_length: Optional[int] = setting("sources of fewer subwords go to model 1 alone")
    dc_cache_dir: Optional[str] = setting("for parses and drafts (default: ~/.cache/zp_dc_fairseq)")
    dc_workers: int = field(default=1, metadata={"help": "processes that parse"})
    dc_require_cache: bool = field(
        default=False, metadata={"help": "stop if zp-dc draft has not made the drafts"}
    )


@register_task(NAME, dataclass=ClauseReorderConfig)
class ClauseReorderTask(PluginTask):
    """Model 1 translates each clause; this task's model reorders and edits the drafts."""

    NAME, PREFIX = NAME, "dc"
    SETTINGS, PAPER = settings.Settings, settings.PAPER
    SHARED_BY_ENSEMBLE = ("split",)
    settings: Any

    @property
    def concatenates(self) -> bool:
        return self.settings.merge == "concat"

    def inherit(self, record: Dict[str, Any]) -> None:
        if self.concatenates and self.is_own(record):
            raise UserError("--dc-merge concat takes model 1 as --path, and this is a model 2.")
        if not self.concatenates and not self.is_own(record):
            raise UserError(
                "The checkpoint is not a model 2. Give one that clause_reorder trained, or add "
                "--dc-merge concat to join this model's translations of the segments."
            )
        super().inherit(record)
        model = self.settings.parser_model
        if not model or model != record.get("settings", {}).get("parser_model"):
            return
        if record["settings"]["parser"] != self.settings.parser:
            self.settings = replace(self.settings, parser_model=None)
        elif os.path.isabs(model) and not os.path.exists(model):
            logger.warning("the parser's model %s is gone; looking in the usual place", model)
            self.settings = replace(self.settings, parser_model=None)

    def make_record(self) -> Dict[str, Any]:
        record = super().make_record()
        model = self.settings.parser_model
        if model and Path(model).exists():  # not a package's name
            record["settings"]["parser_model"] = os.path.abspath(model)
        return {**record, "model1": [os.path.abspath(path) for path in self.model1_paths]}

    # Model 2

    @functools.cached_property
    def layout(self) -> Layout:
        return Layout((self.src_dict, self.tgt_dict), *self.vocabularies)

    def before_model(self, from_checkpoint: bool) -> None:
        if not self.concatenates:
            _ = self.layout
        elif not from_checkpoint:
            raise UserError(
                "--dc-merge concat has no model 2 to train. Use it in fairseq-generate."
            )

    def after_model(self, model: Any, from_checkpoint: bool) -> None:
        if self.concatenates:
            return
        if not from_checkpoint:
            sizes = len(self.vocabularies[0]), len(self.vocabularies[1])
            grow = functools.partial(
                grow_vocabulary, own=model.state_dict(), layout=self.layout, sizes=sizes
            )
            self._start_from_model1(model, grow)
            checkpoints.before_loading(model, grow)  # for --finetune-from-model M1.pt
        checkpoints.require_task(model, NAME)

    def _start_from_model1(self, model: Any, grow: Any) -> None:
        paths = self.model1_paths
        if self.settings.init == "random":
            return
        weights = dict(self._load_model1(paths[0]).state_dict())
        grow(weights)
        mismatch = first_mismatch(weights, model.state_dict())
        if mismatch is None:
            torch.nn.Module.load_state_dict(model, weights)
            logger.info("model 2 starts from model 1's weights")
        elif self.settings.init:
            raise UserError(
                f"--dc-init model1 needs model 1's architecture, but the two differ in {mismatch}. "
                "Give model 1's architecture flags, or --dc-init random."
            )
        else:
            logger.warning("model 2 starts at random: it differs from model 1 in %s", mismatch)

    # Model 1

    @functools.cached_property
    def model1_paths(self) -> List[str]:
        if self.cfg.dc_model1:
            return checkpoints.split_paths(self.cfg.dc_model1)
        # An exported folder's paths are relative to it; a training run's are absolute.
        paths = [self.data / path for path in self.record.get("model1", [])]
        if not paths or not all(path.is_file() for path in paths):
            gone = f" It was {paths[0]} in training, which is gone." if paths else ""
            raise UserError(f"Name model 1 with --dc-model1 (--model1 in zp-dc).{gone}")
        logger.info("model 1: %s", paths[0])
        return [str(path) for path in paths]

    @functools.cached_property
    def _model1_task(self) -> Any:
        """Model 1 is built with the dictionaries as the user has them."""
        config = TranslationConfig(source_lang=self.languages[0], target_lang=self.languages[1])
        return TranslationTask(config, *map(copy.deepcopy, self.plain_dictionaries))

    def _load_model1(self, path: str) -> Any:
        state = checkpoints.read_checkpoint(path)
        if any(name.startswith(checkpoints.TASK_MARK) for name in state["model"]):
            raise UserError(f"{path} cannot be model 1. Give a checkpoint of --task translation.")
        symbols = [vocabulary.symbols for vocabulary in self.vocabularies]
        checkpoints.check_trained_on(path, state, self.data, self.languages, symbols)
        checkpoints.check_sizes(state["model"], list(map(len, symbols)), self.data, path)
        config = checkpoints.saved_config(state)
        # Building a model draws random numbers, and a run must not depend on what was cached.
        with torch.random.fork_rng(devices=[]):
            model = checkpoints.load_model(path, state, self._model1_task)
        return checkpoints.ready_for_inference(model, config, torch.device("cpu"), half=False)

    @functools.cached_property
    def model1(self) -> Model1:
        def load() -> List[Any]:
            models = [self._load_model1(path).to(self.device) for path in self.model1_paths]
            return [model.half() for model in models] if self._half else models

        return Model1(load, functools.partial(self._engine, self._model1_task), self.settings.beam)

    @property
    def _half(self) -> bool:
        return bool(self.cfg.fp16) and self.device.type == "cuda"

    def _engine(self, owner: Any, models: Any, search: Any, limit: Any, **kwargs: Any) -> Engine:
        if self.settings.engine == "fairseq":
            return self.fairseq_engine(owner, models, search, limit, **kwargs)
        int8, cache = self.settings.precision == "int8", cache_folder(self.cfg.dc_cache_dir)
        vocabulary = self.vocabularies[0]
        return CTranslate2Engine(models, search, vocabulary, limit, self.batch_tokens, int8, cache)

    # Segments and drafts

    def divider(self, trees: Optional[Path] = None) -> Divider:
        self.check_vocabularies()
        parser = None
        if self.settings.split != "none":
            name, model = self.settings.parser, self.settings.parser_model
            parser = build_parser(
                name, model, trees, self.device.type == "cuda", self.cfg.dc_workers
            )
        return Divider(self.vocabularies[0], parser, self.settings)

    def drafts(self, part: Part, ranks: int) -> Drafts:
        drafted_by: List[Any] = []
        if ranks:
            search = [max(self.settings.beam, ranks), self.settings.engine, self.settings.precision]
            drafted_by = [self._model1_digest, self.vocabularies[1].symbols, search, self._half]
        divider, cache = self.divider(part.file("trees")), cache_folder(self.cfg.dc_cache_dir)
        return Drafts(part, divider, self.model1, drafted_by, ranks, cache)

    @functools.cached_property
    def _model1_digest(self) -> str:
        return digest_files(self.model1_paths)

    def _model2_pairs(self, stock: Any, parts: List[Part], ranks: int) -> Any:
        if self.concatenates:
            raise UserError("--dc-merge concat has no model 2, so it cannot score a reference.")
        tables = [self.drafts(part, ranks).table(self.cfg.dc_require_cache) for part in parts]
        # Model 1 gives its memory back before model 2 trains.
        self.model1.close()
        gc.collect()
        torch.cuda.empty_cache()
        return Model2Pairs(stock, parts, tables, ranks, self.layout, self.max_source)

    def training_set(self, stock: Any, parts: List[Part]) -> Any:
        return self._model2_pairs(stock, parts, self.settings.nbest)

    def scoring_set(self, stock: Any, parts: List[Part]) -> Any:
        return self._model2_pairs(stock, parts, 1)

    def decoding_set(self, stock: Any, part: Part) -> Any:
        drafts = self.drafts(part, 0 if self.concatenates else self.settings.kbest)
        return SourcesWithDrafts(stock, drafts.table(self.cfg.dc_require_cache))

    def model_inputs(self, sources: Sequence[Ids], contexts: Sequence[Sequence[Ids]]) -> List[Ids]:
        if self.concatenates:
            raise UserError("--dc-merge concat has no model 2, so it cannot score a reference.")
        divider = self.divider()
        divisions = list(map(divider.divide, sources, (p.clauses for p in divider.parse(sources))))
        self.model1.draft(divisions, 1)
        # A source without drafts is empty or too long, and is passed on as such.
        return [self.layout.lay_out(d) if d.drafts else s for d, s in zip(divisions, sources)]

    def sentence_generator(self, models: Any, search: Any, **kwargs: Any) -> SentenceGenerator:
        for flag in ("print_alignment", "replace_unk", "match_source_len"):
            if getattr(search, flag, None):
                raise UserError(
                    f"--{flag.replace('_', '-')} does not work with {NAME}: the model does not "
                    "read the source as it stands."
                )
        limit = own_limit = output_limit(search)
        if limit and not self.concatenates:
            own_limit = model2_limit
        engine = self._engine(self, models, search, own_limit, **kwargs)
        engine.max_source = min(engine.max_source, self.max_source)
        common = engine, self.divider, self.vocabularies, self.japanese_target, self.settings
        if self.concatenates:
            return Concatenator(*common)

        def whole() -> SentenceGenerator:
            found = self._engine(self._model1_task, self.model1.models, search, limit)
            return SentenceGenerator(found, *self.vocabularies, self.japanese_target)

        _ = self.model1_paths  # a missing model 1 is reported before any input is read
        return SegmentAndReorder(*common, layout=self.layout, model1=self.model1, whole=whole)
