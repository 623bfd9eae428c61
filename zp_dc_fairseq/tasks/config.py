"""The flags that both tasks share, and how a task's settings are resolved."""

# No `from __future__ import annotations` beside a config dataclass: fairseq reads the types.
from argparse import Namespace
from dataclasses import dataclass, field, fields
from typing import Any, Dict, Optional

from fairseq.tasks.translation import TranslationConfig
from omegaconf import II

from zp_dc_fairseq.errors import check_choice


def setting(help: str) -> Any:
    """A flag whose None means: as the preset, the checkpoint or the default has it."""
    return field(default=None, metadata={"help": help})


@dataclass
class PluginConfig(TranslationConfig):
    target_subword_model: Optional[str] = setting(
        "the target's SentencePiece model or BPE codes, if it has its own"
    )
    subword_flags: Any = II("bpe")
    tokenizer_flags: Any = II("tokenizer")
    seed: int = II("common.seed")
    cpu: bool = II("common.cpu")
    fp16: bool = II("common.fp16")
    max_tokens: Optional[int] = II("dataset.max_tokens")
    generation_shards: int = II("dataset.num_shards")
    generation_shard: int = II("dataset.shard_id")
    post_process: Optional[str] = II("common_eval.post_process")
    score_reference: bool = II("generation.score_reference")

    @classmethod
    def from_namespace(cls, args: Namespace) -> Any:
        """`tasks.setup_task(args)` has no other config groups to interpolate from."""
        config = super().from_namespace(args)
        for name, value in vars(config).items():
            if isinstance(value, str) and value.startswith("${"):
                setattr(config, name, None)
        config.seed = getattr(args, "seed", 1)
        if getattr(args, "bpe", None):
            config.subword_flags = {**vars(args), "_name": args.bpe}
        return config


def resolve_settings(
    kind: Any, cfg: Any, prefix: str, paper: Dict[str, Any], inherited: Dict[str, Any]
) -> Any:
    """A flag outranks the preset, which outranks the checkpoint and then the default."""
    values = dict(inherited)
    preset = getattr(cfg, f"{prefix}_preset")
    if preset is not None:
        check_choice(f"--{prefix}-preset", preset, ["paper"])
        values.update(paper)
    for name in (entry.name for entry in fields(kind)):
        given = getattr(cfg, f"{prefix}_{name}")
        if given is not None:
            values[name] = given
    return kind(**values)
