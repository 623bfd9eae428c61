"""Losses that attend to the English pronouns."""

from dataclasses import dataclass, field
from typing import Any, Tuple

import torch
from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterion,
    LabelSmoothedCrossEntropyCriterionConfig,
)

from zp_dc_fairseq.zero_pronoun.english import PRONOUNS

_STRENGTH = 3.0


@dataclass
class PronounLossConfig(LabelSmoothedCrossEntropyCriterionConfig):
    pronoun_loss: str = field(default="weight", metadata={"help": "weight, rank or balanced"})


@register_criterion("zp_candidate", dataclass=PronounLossConfig)
class PronounLoss(LabelSmoothedCrossEntropyCriterion):
    """Adds a term at each subject pronoun of the reference.

    weight: its own negative log-probability again. rank: the same among the pronouns alone, which
    ranks it above its swaps at that position. balanced: rank, with each pronoun weighted by the
    inverse of its share so far.
    """

    def __init__(
        self, task: Any, sentence_avg: bool, label_smoothing: float, pronoun_loss: str
    ) -> None:
        super().__init__(task, sentence_avg, label_smoothing)
        self._kind = pronoun_loss
        names = [name.lower() for name in PRONOUNS]
        words = [symbol[1:].lower() if symbol[0] == "▁" else "" for symbol in task.tgt_dict.symbols]
        self._class = torch.tensor([names.index(w) if w in names else -1 for w in words])
        self._seen = torch.ones(len(names))

    def get_lprobs_and_target(self, *args: Any) -> Tuple[torch.Tensor, torch.Tensor]:
        self._last = super().get_lprobs_and_target(*args)
        return self._last

    def compute_loss(self, model: Any, *args: Any, **kwargs: Any) -> Tuple[Any, Any]:
        loss, nll = super().compute_loss(model, *args, **kwargs)
        if not model.training:
            return loss, nll
        log_probs, target = self._last
        classes = self._class.to(target.device)
        rows = classes[target] >= 0
        log_probs, target = log_probs[rows], target[rows]
        extra = -log_probs.gather(1, target[:, None])[:, 0]
        if self._kind != "weight":
            extra = extra + log_probs[:, classes >= 0].logsumexp(dim=1)
        if self._kind == "balanced":
            own = classes[target].cpu()
            self._seen += torch.bincount(own, minlength=len(self._seen))
            extra = extra * (self._seen.mean() / self._seen)[own].to(extra)
        return loss + _STRENGTH * extra.sum(), nll
