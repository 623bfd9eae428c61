"""`--optimizer muon`: torch's Muon for the layers' matrices, and Adam for all else."""

from dataclasses import dataclass
from typing import Iterable, List

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II

from zp_dc_fairseq.errors import UserError


class MuonAndAdam(torch.optim.Optimizer):
    """Two optimisers as one, since fairseq schedules and saves only one."""

    def __init__(self, parameters: List[torch.Tensor], lr: float) -> None:
        # fairseq passes no names. The shared embedding is the matrix with the most rows.
        *matrices, embedding = sorted((p for p in parameters if p.dim() == 2), key=len)
        others = [embedding, *(p for p in parameters if p.dim() != 2)]
        self._parts = [
            torch.optim.Muon(matrices, lr, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(others, lr, betas=(0.9, 0.98), fused=True),
        ]
        super().__init__([part.param_groups[0] for part in self._parts], {})

    def step(self, closure: None = None) -> None:
        for part, group in zip(self._parts, self.param_groups):
            # Loading a checkpoint replaces both.
            part.param_groups, part.state = [group], self.state
            part.step()


@dataclass
class MuonConfig(FairseqDataclass):
    lr: List[float] = II("optimization.lr")


@register_optimizer("muon", dataclass=MuonConfig)
class Muon(FairseqOptimizer):
    def __init__(self, cfg: MuonConfig, parameters: Iterable[torch.Tensor]) -> None:
        if not hasattr(torch.optim, "Muon"):
            raise UserError(f"Muon needs torch 2.9 or later; this is {torch.__version__}.")
        super().__init__(cfg)
        self._optimizer = MuonAndAdam(list(parameters), cfg.lr[0])

    @property
    def optimizer_config(self) -> dict:
        return {"lr": self.cfg.lr[0]}
