"""The flags of `fairseq-train` that a checkpoint was trained with, as far as a fine-tune needs."""

from __future__ import annotations

import argparse
import dataclasses
from typing import Iterator, NamedTuple, NoReturn, Sequence

from fairseq import options
from fairseq.tasks.translation import TranslationConfig

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import Checkpoint, plain_config
from zp_dc_fairseq.host.types import FairseqArgument, FairseqState

_GROUPS = "distributed_training dataset optimization task criterion optimizer model".split()
# Besides the flags of the architecture, the optimiser and the criterion
_INHERITED = (
    "clip_norm sentence_avg max_tokens batch_size left_pad_source left_pad_target "
    "max_source_positions max_target_positions truncate_source"
).split()
# These chose the first weights, from files that may be gone.
_INITIALISATION = ("_embed_path", "_layers_to_keep", "load_pretrained", "pretrained_")
_USUAL_RATE, _USUAL_MAX_TOKENS = 5e-4, 4096


class Batch(NamedTuple):
    """An update has `update_freq` batches on each of `devices`."""

    max_tokens: int | None
    sentences: int | None
    size_multiple: int
    update_freq: int
    devices: int


class TrainingFlags:
    def __init__(self, checkpoint: Checkpoint, overrides: Sequence[str]) -> None:
        """`flags` ends with `overrides`, and is one that fairseq-train accepts."""
        self._saved, self._overrides = _saved_values(checkpoint), list(overrides)
        saved = self._saved
        # An averaged or exported checkpoint may have lost its optimiser, and its rate with it.
        self.peak_rate = float(saved["lr"][0]) if saved.get("optimizer") else _USUAL_RATE
        self.fp16 = bool(saved.get("fp16"))
        """Its batches may fit a GPU only in half precision."""
        # One device gathers the batches of all, so that an update is as large as it was.
        update_freq = saved.get("update_freq", [1])[-1] * saved.get("distributed_world_size", 1)
        basics = {
            "--arch": saved["arch"],
            "--optimizer": saved.get("optimizer") or "adam",
            "--criterion": saved.get("criterion") or "cross_entropy",
            "--distributed-world-size": "1",
            "--update-freq": str(update_freq),
        }
        kept = (pair for pair in basics.items() if not has_flag(overrides, pair[0]))
        self._inherited = [word for pair in kept for word in pair]
        if not saved.get("max_tokens") and not saved.get("batch_size"):
            saved["max_tokens"] = _USUAL_MAX_TOKENS
        self._inherit()
        self.flags = [*self._inherited, *self._overrides]
        args = parse_training_flags(self.flags)[1]
        self.seed = int(args.seed)
        self.batch = Batch(
            args.max_tokens,
            args.batch_size,
            args.required_batch_size_multiple,
            args.update_freq[-1],
            args.distributed_world_size,
        )

    def _inherit(self) -> None:
        """One flag at a time, since an architecture derives its other defaults from each."""
        parser, args = parse_training_flags([*self._inherited, *self._overrides])
        general = {action.dest for action in options.get_training_parser()._actions}
        general |= {field.name for field in dataclasses.fields(TranslationConfig)}
        for action in parser._actions:
            name, value = action.dest, self._saved.get(action.dest)
            if name in general and name not in _INHERITED:
                continue
            if any(part in name for part in _INITIALISATION) or value in (None, "???"):
                continue
            flag, before = list(_spelt(action, value)), getattr(args, name, action.default)
            if flag and str(before) != str(value):
                args = parse_training_flags([*self._inherited, *flag, *self._overrides])[1]
                if getattr(args, name) != before:  # or else it is overridden
                    self._inherited += flag


def has_flag(flags: Sequence[str], name: str) -> bool:
    return any(flag.split("=")[0] == name for flag in flags)


def parse_training_flags(
    flags: Sequence[str],
) -> tuple[argparse.ArgumentParser, argparse.Namespace]:
    """fairseq-train's parser, grown by these flags' choices, and what it makes of them."""

    def refuse(message: str) -> NoReturn:
        raise UserError(f"fairseq-train would stop: {message}. Mend that with its flags after --.")

    parser = options.get_training_parser()
    parser.error = refuse
    return parser, options.parse_args_and_arch(parser, [".", *flags])


def _spelt(action: argparse.Action, value: FairseqArgument) -> Iterator[str]:
    if action.nargs == 0:  # a switch, which may turn its setting on or off
        if value == action.const:
            yield action.option_strings[0]
    else:
        yield from (action.option_strings[0], str(value))


def _saved_values(checkpoint: Checkpoint) -> FairseqState:
    """By the names of fairseq-train's arguments. Without Hydra, the model's group has them all."""
    saved: FairseqState = {}
    for group in _GROUPS:
        config = checkpoint.config.get(group)
        values = {} if config is None else dict(_flattened(plain_config(config)))
        saved["arch" if group == "model" else group] = values.get("_name")
        saved.update(values)
    return saved


def _flattened(values: FairseqState, prefix: str = "") -> Iterator[tuple[str, FairseqArgument]]:
    """Hydra's `encoder.layers` is `--encoder-layers`."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}_")
        else:
            yield prefix + name, value
