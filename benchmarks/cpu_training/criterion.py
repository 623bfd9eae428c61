"""`--criterion chunked_cross_entropy`: `loss.py`, in bfloat16 where the processor has it."""

from typing import Dict, Tuple

import torch
from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterion,
    LabelSmoothedCrossEntropyCriterionConfig,
)
from torch import Tensor

from zp_dc_fairseq.host.types import FairseqModel, FairseqSample

from .loss import smoothed_loss

_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
# On sentences this short, the fused attention kernel is the slower one. The switch also rules CPUs.
torch.backends.cuda.enable_flash_sdp(False)


@register_criterion("chunked_cross_entropy", dataclass=LabelSmoothedCrossEntropyCriterionConfig)
class ChunkedCrossEntropy(LabelSmoothedCrossEntropyCriterion):
    def forward(
        self, model: FairseqModel, sample: FairseqSample, reduce: bool = True
    ) -> Tuple[Tensor, int, Dict[str, object]]:
        is_token = sample["target"] != self.padding_idx
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            states = model(**sample["net_input"], features_only=True)[0][is_token]
        targets, weights = sample["target"][is_token], model.decoder.output_projection.weight
        loss, nll_loss = smoothed_loss(
            states.float(),
            weights,
            targets,
            self.eps,
            torch.bfloat16 if _HAS_BFLOAT16 else torch.float32,
        )
        size = len(targets)
        log = {"loss": loss.data, "nll_loss": nll_loss, "ntokens": size, "sample_size": size}
        return loss, size, {**log, "nsentences": len(is_token)}
