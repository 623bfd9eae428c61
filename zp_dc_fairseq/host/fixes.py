"""Mend the faults of the installed fairseq that would spoil a run, each only where it exists."""

from __future__ import annotations

import argparse
import collections
import functools
import inspect
import sys
from typing import Any, Iterator

import numpy as np
import omegaconf
import torch
from fairseq.data import data_utils
from fairseq.distributed import utils as distributed_utils
from fairseq.logging import meters
from fairseq.modules import transformer_layer

from zp_dc_fairseq.text.lines import chunks, read_lines


def mend_host() -> None:
    if loses_last_batch():
        _keep_last_batch()
    if hasattr(torch.serialization, "add_safe_globals"):
        _allow_checkpoint_types()
    if _has_broken_fast_path():
        _avoid_fast_path()


def mend_interactive_input() -> None:
    """fairseq-interactive's `--input` ends a line at a lone CR, and keeps a BOM."""

    def buffered_read(path: str, buffer_size: int) -> Iterator[list[str]]:
        return chunks((line.strip() for line in read_lines(path)), buffer_size)

    command: Any = sys.modules.get("fairseq_cli.interactive")
    if command:
        command.buffered_read = buffered_read


def loses_last_batch() -> bool:
    """fairseq-fixed and upstream main discard a last batch that is not a multiple of 8."""
    batches = data_utils.batch_by_size(
        np.arange(9), lambda _: 1, max_sentences=8, required_batch_size_multiple=8
    )
    return sum(map(len, batches)) < 9


def _keep_last_batch() -> None:
    original = data_utils.batch_by_size

    @functools.wraps(original)
    def batch_by_size(indices: Any, *args: Any, **kwargs: Any) -> list[np.ndarray]:
        if not isinstance(indices, np.ndarray):
            indices = np.fromiter(indices, dtype=np.int64)
        batches = list(original(indices, *args, **kwargs)) if len(indices) else []
        rest = indices[sum(map(len, batches)) :]
        return [*batches, rest] if len(rest) else batches

    data_utils.batch_by_size = batch_by_size


def _allow_checkpoint_types() -> None:
    """From 2.6, `torch.load` refuses types that it was not told of. Its protection stays on."""
    numbers = (np.int32, np.int64, np.float32, np.float64)
    rebuilders: list[Any] = [np.zeros(1).__reduce__()[0], np.int64(0).__reduce__()[0]]
    allowed: list[Any] = [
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
        *(omegaconf.base.ContainerMetadata, omegaconf.base.Metadata, Any, dict, list, int),
    ]
    if torch.__version__ >= "2.6":  # compares as a version
        for module in ("numpy.core.multiarray", "numpy._core.multiarray"):
            allowed += [(function, f"{module}.{function.__name__}") for function in rebuilders]
        for meter in (meters.AverageMeter, meters.StopwatchMeter, meters.TimeMeter):
            allowed.append((meter, f"fairseq.meters.{meter.__name__}"))
    torch.serialization.add_safe_globals(allowed)


def _has_broken_fast_path() -> bool:
    """0.12.2 calls a private torch function whose arguments changed in torch 1.13."""
    layer = transformer_layer.TransformerEncoderLayerBase
    return torch.__version__ >= "1.13" and "can_use_fastpath" in inspect.getsource(layer.__init__)


def _avoid_fast_path() -> None:
    # A property outranks the attribute that each layer sets for itself.
    transformer_layer.TransformerEncoderLayerBase.can_use_fastpath = property(
        lambda self: False, lambda self, value: None
    )
