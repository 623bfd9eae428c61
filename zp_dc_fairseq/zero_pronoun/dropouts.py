"""The four dropouts of the paper's Table 6, where fairseq has one.

They are set on the built modules, so the checkpoint stays a stock Transformer's.
"""

from __future__ import annotations

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.types import FairseqModel

NAMES = (
    "source_embedding_dropout",
    "target_embedding_dropout",
    "encoder_dropout",
    "decoder_dropout",
)


def parse_dropouts(text: str) -> list[float]:
    """The rates of `--zp-dropouts`, in the order of `NAMES`."""
    try:
        rates = [float(part) for part in text.split(",")]
    except ValueError:
        rates = []
    if len(rates) != len(NAMES) or not all(0 <= rate < 1 for rate in rates):
        raise UserError(f"--zp-dropouts is {text!r}; give four rates, such as 0.1,0.1,0.3,0.3.")
    return rates


def set_dropouts(model: FairseqModel, rates: list[float]) -> None:
    """Change a Transformer in place; any other model is refused."""
    try:
        sides = (model.encoder, model.decoder)
        for side, embedding_rate, layer_rate in zip(sides, rates[:2], rates[2:]):
            side.dropout_module.p = embedding_rate
            for layer in side.layers:
                layer.dropout_module.p = layer_rate
    except AttributeError:
        raise UserError("--zp-dropouts needs a Transformer. Use --dropout.") from None
