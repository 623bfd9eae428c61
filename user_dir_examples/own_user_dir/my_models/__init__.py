"""Your own `--user-dir` package. fairseq takes only one, so it imports the plugin."""

from argparse import Namespace

from fairseq.models import register_model_architecture
from fairseq.models.transformer import base_architecture

import zp_dc_fairseq  # noqa: F401


@register_model_architecture("transformer", "my_transformer")
def my_transformer(args: Namespace) -> None:
    args.encoder_layers = getattr(args, "encoder_layers", 4)
    args.decoder_layers = getattr(args, "decoder_layers", 2)
    base_architecture(args)
