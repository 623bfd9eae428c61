"""A linear layer on the fastest kernel for its device and precision."""

from __future__ import annotations

import warnings
from typing import Callable

import torch
from torch.nn import functional

Linear = Callable[[torch.Tensor], torch.Tensor]

# oneDNN lays a weight out for about this many rows. Other numbers work as well.
_USUAL_ROWS = 256


def has_int8_kernel(device: torch.device) -> bool:
    engines = set(torch.backends.quantized.supported_engines) - {"none"}
    return device.type == "cpu" and bool(engines) and hasattr(torch.ops.quantized, "linear_dynamic")


def pack(weight: torch.Tensor, bias: torch.Tensor | None, int8: bool, relu: bool = False) -> Linear:
    """`x @ weight.T + bias`, and then ReLU if asked. The weight is copied where that is faster."""
    if int8:
        return _int8(weight.float(), None if bias is None else bias.float(), relu)
    if weight.device.type == "cpu" and weight.dtype == torch.float32 and _has_onednn():
        # torch's default, MKL, packs the weight at each call and uses no AVX-512 on AMD's cores.
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _USUAL_ROWS)
        kernel, after = torch.ops.mkldnn._linear_pointwise.default, "relu" if relu else "none"
        return lambda x: kernel(x, packed, bias, after, [], "")
    if relu:
        return lambda x: functional.linear(x, weight, bias).relu_()
    return lambda x: functional.linear(x, weight, bias)


def _has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and hasattr(
        torch.ops.mkldnn, "_reorder_linear_weight"
    )


def _int8(weight: torch.Tensor, bias: torch.Tensor | None, relu: bool) -> Linear:
    scales = (weight.abs().amax(dim=1) / 127).clamp(min=1e-12).double()
    zeros = torch.zeros(len(weight), dtype=torch.long)
    with warnings.catch_warnings():
        # torch deprecates this type, which is not the user's affair.
        warnings.simplefilter("ignore")
        quantized = torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8)
        packed = torch.ops.quantized.linear_prepack(quantized, bias)
    operations = torch.ops.quantized
    kernel = operations.linear_relu_dynamic if relu else operations.linear_dynamic
    # Seven bits for the input, or sums could overflow on a processor without VNNI.
    return lambda x: kernel(x, packed, True)
