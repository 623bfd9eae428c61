"""The faults of some fairseq versions, and what mends each. `hooks.py` installs them."""

from __future__ import annotations

import argparse
import collections
import functools
import inspect
import re
import typing
from typing import Callable, Iterable, Iterator

import numpy as np
import omegaconf
import torch
from fairseq import ngram_repeat_block
from fairseq.data import data_utils
from fairseq.distributed import utils as distributed_utils
from fairseq.logging import meters
from fairseq.modules import transformer_layer

from zp_dc_fairseq.host.ngrams import block_repeats
from zp_dc_fairseq.host.types import FairseqArgument, FairseqModule, FairseqState
from zp_dc_fairseq.text.lines import chunks, read_lines

Batcher = Callable[..., Iterable[np.ndarray]]
Upgrade = Callable[[FairseqState], FairseqState]

# 0.12.2 keeps copies of an encoder layer's weights for its fast path, and makes them anew when it
# loads. The positions' buffer holds nothing, and a host that wants one supplies it.
_HOST_SPECIFIC = re.compile(
    r"(.*\.)?layers\.\d+\.(in_proj|out_proj|fc1|fc2)_(weight|bias)|.*embed_positions\._float_tensor"
)


def loses_last_batch() -> bool:
    """fairseq-fixed and upstream main discard a last batch that is not a multiple of 8."""
    batches = data_utils.batch_by_size(
        np.arange(9), lambda _: 1, max_sentences=8, required_batch_size_multiple=8
    )
    return sum(map(len, batches)) < 9


def keeping_last_batch(original: Batcher) -> Batcher:
    @functools.wraps(original)
    def batch_by_size(
        indices: Iterable[int], *args: FairseqArgument, **kwargs: FairseqArgument
    ) -> list[np.ndarray]:
        array = indices if isinstance(indices, np.ndarray) else np.fromiter(indices, np.int64)
        batches = list(original(array, *args, **kwargs)) if len(array) else []
        rest = array[sum(map(len, batches)) :]
        return [*batches, rest] if len(rest) else batches

    return batch_by_size


def ignores_repeated_ngrams() -> bool:
    """Without its CUDA extension, fairseq compares the padding after a hypothesis, not its end."""
    blocker = ngram_repeat_block.NGramRepeatBlock(2, use_extension=False)
    return bool(blocker(torch.tensor([[2, 4, 5, 4, 1, 1]]), torch.zeros(1, 6), 1, 1, 3)[0, 5] == 0)


def no_repeat_ngram(
    blocker: FairseqModule,
    tokens: torch.Tensor,
    lprobs: torch.Tensor,
    bsz: int,
    beam_size: int,
    step: int,
) -> torch.Tensor:
    """In place of `NGramRepeatBlock._no_repeat_ngram`."""
    return block_repeats(tokens[:, : step + 1], lprobs, blocker.no_repeat_ngram_size)


def has_broken_fast_path() -> bool:
    """0.12.2 calls a private torch function whose arguments changed in torch 1.13."""
    layer = transformer_layer.TransformerEncoderLayerBase
    return torch.__version__ >= "1.13" and "can_use_fastpath" in inspect.getsource(layer.__init__)


def is_host_specific(name: str) -> bool:
    """Whether a checkpoint has this weight only because of the fairseq version that saved it."""
    return bool(_HOST_SPECIFIC.fullmatch(name))


def for_any_host(original: Upgrade) -> Upgrade:
    """Extend `_upgrade_state_dict`, so that a checkpoint of one version loads in the others."""

    @functools.wraps(original)
    def upgrade(state: FairseqState) -> FairseqState:
        state = original(state)
        for name in list(filter(is_host_specific, state["model"])):
            del state["model"][name]
        state.setdefault("task_state", {})  # so that a task hears of every checkpoint
        return state

    return upgrade


def checkpoint_types() -> list[FairseqArgument]:
    """What fairseq pickles. From 2.6, `torch.load` refuses types that it was not told of."""
    numbers = (np.int32, np.int64, np.float32, np.float64)
    rebuilders: list[FairseqArgument] = [np.zeros(1).__reduce__()[0], np.int64(0).__reduce__()[0]]
    allowed: list[FairseqArgument] = [
        argparse.Namespace,
        collections.defaultdict,
        # The counts of --eval-bleu
        np.ndarray,
        np.dtype,
        *(type(np.dtype(number)) for number in numbers),
        *rebuilders,
        # Checkpoints from before fairseq 0.10 hold meters.
        meters.AverageMeter,
        meters.StopwatchMeter,
        meters.TimeMeter,
        # Rank 0 sends a resumed checkpoint to the others through torch.load.
        distributed_utils._TensorPlaceholder,
        *(omegaconf.DictConfig, omegaconf.ListConfig, omegaconf.AnyNode),
        *(omegaconf.base.ContainerMetadata, omegaconf.base.Metadata, typing.Any, dict, list, int),
    ]
    if torch.__version__ >= "2.6":  # compares as a version
        for module in ("numpy.core.multiarray", "numpy._core.multiarray"):
            allowed += [(function, f"{module}.{function.__name__}") for function in rebuilders]
        for meter in (meters.AverageMeter, meters.StopwatchMeter, meters.TimeMeter):
            allowed.append((meter, f"fairseq.meters.{meter.__name__}"))
    return allowed


def with_working_flags(original: Callable[..., argparse.Namespace]) -> Callable[..., object]:
    """Extend `parse_args_and_arch`.

    fairseq-validate takes the task from the checkpoint, yet fails to parse without `--task`.
    fairseq-train fails with `--fp16` where it has no GPU.
    """

    @functools.wraps(original)
    def parse(
        parser: argparse.ArgumentParser, *args: FairseqArgument, **kwargs: FairseqArgument
    ) -> object:
        if "--task" in parser._option_string_actions and parser.get_default("task") is None:
            parser.set_defaults(task="translation")
        flags = original(parser, *args, **kwargs)
        is_half_training = getattr(flags, "fp16", False) and hasattr(flags, "max_update")
        if is_half_training and (flags.cpu or not torch.cuda.is_available()):
            flags.fp16 = flags.memory_efficient_fp16 = False
        return flags

    return parse


def buffered_read(path: str, buffer_size: int) -> Iterator[list[str]]:
    """In place of fairseq-interactive's, which ends a line at a lone CR and keeps a BOM."""
    return chunks((line.strip() for line in read_lines(path)), buffer_size)
