"""The tasks' flags, made from the settings, and a `Setup` made from those flags."""

# No `from __future__ import annotations` beside a config dataclass: fairseq reads the types.
from argparse import Namespace
from dataclasses import dataclass, field, make_dataclass
from functools import partial
from typing import Optional, Sequence

from fairseq.tasks.translation import TranslationConfig
from omegaconf import II

from zp_dc_fairseq.host.codec import tokenizer_flags
from zp_dc_fairseq.host.data_folder import DataFolder
from zp_dc_fairseq.host.settings import HostSettings
from zp_dc_fairseq.host.types import FairseqConfig
from zp_dc_fairseq.settings import Setting, as_task_flag, declared
from zp_dc_fairseq.translation.setup import Setup

_HOST = {one.name: one for one in declared(HostSettings)}


def _flag(one: Setting) -> FairseqConfig:
    """Its None means: as the preset, the checkpoint or the default has it."""
    return field(default=False if one.type is bool else None, metadata={"help": one.help})


@dataclass
class PluginConfig(TranslationConfig):
    target_subword_model: Optional[str] = _flag(_HOST["target_subword_model"])
    fixed_dictionary: Optional[str] = _flag(_HOST["fixed_dictionary"])
    lang_dict: Optional[str] = _flag(_HOST["lang_dict"])
    langs: Optional[str] = _flag(_HOST["langs"])
    loaded_checkpoints: Optional[str] = II("common_eval.path")
    first_checkpoint: Optional[str] = II("checkpoint.finetune_from_model")
    restored_checkpoint: Optional[str] = II("checkpoint.restore_file")
    checkpoint_folder: Optional[str] = II("checkpoint.save_dir")
    subword_flags: FairseqConfig = II("bpe")
    tokenizer_flags: FairseqConfig = II("tokenizer")
    seed: int = II("common.seed")
    cpu: bool = II("common.cpu")
    fp16: bool = II("common.fp16")
    max_tokens: Optional[int] = II("dataset.max_tokens")
    generation_shards: int = II("dataset.num_shards")
    generation_shard: int = II("dataset.shard_id")
    post_process: Optional[str] = II("common_eval.post_process")
    score_reference: bool = II("generation.score_reference")

    @classmethod
    def from_namespace(cls, args: Namespace) -> FairseqConfig:
        """`tasks.setup_task(args)` has no other config groups to interpolate from."""
        config = super().from_namespace(args)
        for name, value in vars(config).items():
            if isinstance(value, str) and value.startswith("${"):
                setattr(config, name, None)
        config.seed = getattr(args, "seed", 1)
        if getattr(args, "bpe", None):
            config.subword_flags = {**vars(args), "_name": args.bpe}
        if getattr(args, "tokenizer", None):
            config.tokenizer_flags = tokenizer_flags(
                args.tokenizer, [args.source_lang, args.target_lang]
            )
        return config


def task_config(name: str, module: str, prefix: str, settings: Sequence[Setting]) -> type:
    """The config class `name` of `module`, with a flag for each of the settings."""
    flags = [
        (f"{prefix}_{one.field}", bool if one.type is bool else Optional[one.type], _flag(one))
        for one in settings
    ]
    config = make_dataclass(name, flags, bases=(PluginConfig,))
    config.__module__ = module  # so that it can be pickled
    return config


def read_setup(
    cfg: FairseqConfig, task: str, prefix: str, settings: Sequence[Setting], data: DataFolder
) -> Setup:
    """What the flags say, before any checkpoint is known."""
    given = {one.name: getattr(cfg, f"{prefix}_{one.field}") for one in settings}
    # Reading an unset path from the config itself would raise an error.
    subwords = getattr(cfg.subword_flags, "_content", cfg.subword_flags) or {}
    texts = {name: str(value) for name, value in subwords.items()}
    named = {name: text for name, text in texts.items() if text not in ("???", "None")}
    has_default_positions = cfg.max_source_positions == PluginConfig.max_source_positions
    host = HostSettings(
        bpe=named.get("_name"),
        sentencepiece_model=named.get("sentencepiece_model"),
        bpe_codes=named.get("bpe_codes"),
        bpe_separator=named.get("bpe_separator", HostSettings.bpe_separator),
        target_subword_model=cfg.target_subword_model,
        fixed_dictionary=cfg.fixed_dictionary,
        lang_dict=cfg.lang_dict,
        langs=cfg.langs,
        max_tokens=cfg.max_tokens or HostSettings.max_tokens,
        cpu=bool(cfg.cpu),
        fp16=bool(cfg.fp16),
        left_pad_source=cfg.left_pad_source,
        max_source_positions=None if has_default_positions else cfg.max_source_positions,
    )
    tokenizer = dict(cfg.tokenizer_flags) if cfg.tokenizer_flags else None
    return Setup(task, data, host, given, tokenizer, partial(as_task_flag, prefix))
