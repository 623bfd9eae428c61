"""A GPU that is only a label on CPU memory, with a real one's rules.

Tensors of two devices may not meet, NumPy may not read the GPU's, and its float32 products are
rounded to TF32. It knows nothing of kernels, memory or speed.
"""

import contextlib
import sys
from unittest import mock

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_flatten, tree_map

from tests.commands import USER_DIR

CUDA = torch.device("cuda", 0)
_PRODUCTS = {"linear", "matmul", "bmm", "baddbmm", "scaled_dot_product_attention"}
_MOVES = {"to", "cpu", "cuda", "type_as"}
_TAKE_ANY_INDEX = {"__getitem__", "__setitem__"}
_NOT_OPERATIONS = "device __get__ __set__ _parse_to _has_compatible_shallow_copy_type".split()


class WrongDevice(RuntimeError):
    pass


def is_on_gpu(tensor):
    return not tensor.is_mkldnn and hasattr(tensor.untyped_storage(), "is_simulated")


def _device_type(argument):
    is_device = isinstance(argument, (str, torch.device)) and (
        str(argument).partition(":")[0] in ("cpu", "cuda")
    )
    return torch.device(argument).type if is_device else None


def _as_tf32(value):
    """With 10 bits of mantissa."""
    if not isinstance(value, torch.Tensor) or value.dtype != torch.float32:
        return value
    mantissa, exponent = torch.frexp(value.detach())
    rounded = torch.ldexp((mantissa * 2048).round() / 2048, exponent)
    return torch.where(value.isfinite(), rounded, value)


class SimulatedGpu(TorchFunctionMode):
    def __init__(self, ignored_line=None):
        super().__init__()
        self.device_lines = set()
        """The package's lines that have passed `device=`."""
        self.ignored_line = ignored_line
        """One of them, whose `device=` is to count as removed."""
        self.products, self.cudnn_attentions = 0, 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), dict(kwargs or {})
        if function == torch.Tensor.device.__get__ and is_on_gpu(args[0]):
            return CUDA
        if function == torch.Tensor.is_cuda.__get__:
            return is_on_gpu(args[0])
        if name in _NOT_OPERATIONS:
            return function(*args, **kwargs)
        if _device_type(kwargs.get("device")) == "cuda":
            self._note_device(kwargs, sys._getframe(1))
        if name == "cuda":
            function, args = torch.Tensor.to, (args[0], CUDA)

        arguments = tree_flatten((args, kwargs))[0]
        tensors = [x for x in arguments if isinstance(x, torch.Tensor)]
        to_gpu = self._lands_on_gpu(name, tensors, set(map(_device_type, arguments)))
        args, kwargs = tree_map(lambda x: "cpu" if _device_type(x) else x, (args, kwargs))
        if to_gpu and name in _PRODUCTS:
            self.products += 1
            if function is functional.scaled_dot_product_attention:
                self.cudnn_attentions += torch.backends.cuda.cudnn_sdp_enabled()
            args = tree_map(_as_tf32, args)
        result = function(*args, **kwargs)
        if name in _MOVES and is_on_gpu(tensors[0]) != to_gpu:
            result = result.clone()
        for one in tree_flatten(result)[0] if to_gpu else ():
            if isinstance(one, torch.Tensor):
                one.untyped_storage().is_simulated = True
        return result

    def _note_device(self, kwargs, caller):
        if caller.f_code.co_filename.startswith(str(USER_DIR)):
            line = caller.f_code.co_filename, caller.f_lineno
            self.device_lines.add(line)
            if line == self.ignored_line:
                del kwargs["device"]

    @staticmethod
    def _lands_on_gpu(name, tensors, devices):
        if name == "cpu" or devices & {"cpu", "cuda"}:
            return "cuda" in devices
        if name in _MOVES or name == "copy_":
            return is_on_gpu(tensors[0 if name == "copy_" else -1])
        on_gpu = any(map(is_on_gpu, tensors))
        # A number may come from the CPU, and so may an index.
        others = tensors[:1] if name in _TAKE_ANY_INDEX else tensors
        if on_gpu and (
            name in ("numpy", "__array__") or any(x.dim() and not is_on_gpu(x) for x in others)
        ):
            raise WrongDevice(f"{name} has tensors on the CPU and on the GPU")
        return on_gpu


@contextlib.contextmanager
def simulated_gpu(**options):
    """It has no bfloat16, as a T4."""
    answers = {"is_available": lambda: True, "get_device_capability": lambda *_: (7, 5)}
    answers.update(is_current_stream_capturing=lambda: False)
    with mock.patch.multiple(torch.cuda, **answers), SimulatedGpu(**options) as gpu:
        yield gpu
