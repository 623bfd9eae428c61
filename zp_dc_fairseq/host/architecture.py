"""Tell whether weights that fit a model would also mean there what they meant in training."""

from __future__ import annotations

from collections import defaultdict

from zp_dc_fairseq.host.checkpoints import TASK_MARK, Weights
from zp_dc_fairseq.host.fixes import is_host_specific
from zp_dc_fairseq.host.types import FairseqModel

# What changes a module's output and no weight's shape, with the flags that set it
_SETTINGS = {
    "num_heads": "--encoder-attention-heads or --decoder-attention-heads",
    "normalize_before": "--encoder-normalize-before or --decoder-normalize-before",
    "embed_scale": "--no-scale-embedding",
    "activation_fn": "--activation-fn",
    "embed_positions": "--no-token-positional-embeddings",
    "cross_self_attention": "--cross-self-attention",
    "residuals": "residual connections",
}


def shape_difference(weights: Weights, model: FairseqModel) -> str | None:
    """A weight that only one of the two has, or that has another shape in each."""
    expected = model.state_dict()
    for name in (*expected, *weights):
        if is_host_specific(name) or name.startswith(TASK_MARK):
            continue
        if name not in expected or name not in weights:
            return name
        if expected[name].shape != weights[name].shape:
            return name
    return None


def silent_difference(trained: FairseqModel, model: FairseqModel) -> str | None:
    """A flag by which `model` would load `trained`'s weights without a word, and misread them."""
    modules = dict(trained.named_modules())
    for name, module in model.named_modules():
        for attribute, flags in _SETTINGS.items():
            if hasattr(module, attribute) and hasattr(modules.get(name), attribute):
                ours, theirs = getattr(module, attribute), getattr(modules[name], attribute)
                if _comparable(ours) != _comparable(theirs):
                    return flags
    weights, sharing = trained.state_dict(), defaultdict(list)
    for name, tensor in model.state_dict().items():
        if name in weights and tensor.dim() > 1 and not is_host_specific(name):
            sharing[tensor.data_ptr()].append(weights[name])
    for first, *others in sharing.values():
        if not all(first.equal(other) for other in others):
            return "--share-all-embeddings or --share-decoder-input-output-embed"
    return None


def _comparable(value: object) -> object:
    """A function goes by its name, and a module by its class."""
    return getattr(value, "__name__", type(value)) if callable(value) else value
