"""Fine-tune the top of a network. A run that was stopped goes on to the very same weights."""

from __future__ import annotations

import hashlib
import json
import logging
import random
import time
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np
import torch
from tqdm import tqdm

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.atomic import atomic_file, writing
from zp_dc_fairseq.zero_pronoun.resolver.examples import Example, class_counts, class_weights
from zp_dc_fairseq.zero_pronoun.resolver.network import Network
from zp_dc_fairseq.zero_pronoun.resolver.settings import CLASSES, FORMAT, Training

logger = logging.getLogger(__name__)

_BATCH_SIZE = 32
_HEAD_LR = 5e-4
_WARM_UP = 0.1
_SAVE_SECONDS = 60


class DevScore(NamedTuple):
    """How often the likeliest pronoun is the omitted one, beside always guessing `majority`."""

    omissions: int
    accuracy: float
    macro_accuracy: float
    """The mean over those of I, you and we that occur."""
    majority: str
    majority_accuracy: float
    majority_macro_accuracy: float

    def __str__(self) -> str:
        return (
            f"dev accuracy {self.accuracy:.1%} on {self.omissions:,} omitted subjects "
            f'(majority baseline, always "{self.majority}": {self.majority_accuracy:.1%}); '
            f"mean of I, you and we {self.macro_accuracy:.1%} ({self.majority_macro_accuracy:.1%})"
        )


class Trainer:
    """`checkpoint` holds its progress; the caller removes it once the result is safe."""

    def __init__(
        self, network: Network, examples: Sequence[Example], settings: Training, checkpoint: Path
    ) -> None:
        self._network, self._examples = network, examples
        self._settings, self._checkpoint = settings, checkpoint
        top = network.layers()[-settings.trained_layers :]
        self._trained = torch.nn.ModuleList([top, network.head])
        network.requires_grad_(False)
        self._trained.requires_grad_(True)
        counts = class_counts(examples) + 1
        torch.nn.init.zeros_(network.head.weight)
        network.head.bias.data.copy_(torch.from_numpy(np.log(counts / counts.sum())))
        groups = [{"params": top.parameters()}, {"params": network.head.parameters()}]
        self._optimiser = torch.optim.AdamW(groups, foreach=True)
        self._identity = _identity(examples, settings)

    def train(self, valid: Sequence[Example]) -> DevScore:
        """Log the score on `valid` after each epoch, and return the last."""
        epochs, per_epoch = self._settings.epochs, -(-len(self._examples) // _BATCH_SIZE)
        done, saved_at = self._resume(), time.monotonic()
        for epoch in range(done // per_epoch, epochs):
            skipped, title = done % per_epoch, f"epoch {epoch + 1} of {epochs}"
            batches = self._batches(epoch)[skipped:]
            # In a log file, a line now and then stands in for the bar.
            progress = tqdm(batches, title, per_epoch, initial=skipped, leave=False, disable=None)
            for batch in progress:
                loss = self._update(batch, done, epochs * per_epoch)
                done += 1
                if done % per_epoch == 0 or time.monotonic() - saved_at > _SAVE_SECONDS:
                    self._save(done)
                    saved_at = time.monotonic()
                    if progress.disable:
                        logger.info("update %d of %d: loss %.2f", done, epochs * per_epoch, loss)
            if epoch + 1 < epochs:
                logger.info("%s: %s", title, self._score(valid))
        score = self._score(valid)
        logger.info("epoch %d of %d: %s", epochs, epochs, score)
        self._network.head.bias.data += self._log_weights()
        return score

    def _batches(self, epoch: int) -> list[list[Example]]:
        """Of like length. Some examples lose their speakers, since most text comes without."""
        chance = random.Random(f"{self._settings.seed} {epoch}")
        examples = [
            Example(utterance._replace(speakers=()) if chance.random() < 0.5 else utterance, label)
            for utterance, label in self._examples
        ]
        examples.sort(
            key=lambda x: len(self._network.encode(x.utterance).ids) + chance.random() * 4
        )
        batches = [examples[i : i + _BATCH_SIZE] for i in range(0, len(examples), _BATCH_SIZE)]
        chance.shuffle(batches)
        return batches

    def _update(self, batch: Sequence[Example], done: int, total: int) -> float:
        share = min((done + 1) / (_WARM_UP * total), (total - done) / ((1 - _WARM_UP) * total), 1)
        for group, peak in zip(self._optimiser.param_groups, (self._settings.lr, _HEAD_LR)):
            group["lr"] = share * peak
        logits = self._network([self._network.encode(example.utterance) for example in batch])
        labels = torch.tensor([example.label for example in batch], device=logits.device)
        loss = torch.nn.functional.cross_entropy(logits, labels)
        if not loss.isfinite():
            raise UserError("Training diverged. Try a lower --lr.")
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._trained[0].parameters(), 1.0)
        self._optimiser.step()
        return float(loss.item())

    def _log_weights(self) -> torch.Tensor:
        return torch.from_numpy(np.log(class_weights(self._examples))).to(self._network.head.bias)

    def _score(self, valid: Sequence[Example]) -> DevScore:
        omitted = [example for example in valid if example.label]
        labels = np.array([example.label for example in omitted])
        probabilities = np.array(self._network.predict([x.utterance for x in omitted]))
        guesses = 1 + (probabilities * class_weights(self._examples))[:, 1:].argmax(axis=1)
        majority = 1 + int(class_counts(self._examples)[1:].argmax())
        return DevScore(
            len(omitted),
            *_accuracies(np.equal(guesses, labels), labels),
            str(CLASSES[majority]),
            *_accuracies(np.equal(labels, majority), labels),
        )

    def _save(self, done: int) -> None:
        state = {
            "identity": self._identity,
            "updates": done,
            "weights": self._trained.state_dict(),
            "optimiser": self._optimiser.state_dict(),
        }
        with atomic_file(self._checkpoint) as part, writing(self._checkpoint):  # noqa: SIM117
            with open(part, "wb") as file:
                torch.save(state, file)

    def _resume(self) -> int:
        """How many updates are done."""
        if not self._checkpoint.exists():
            return 0
        try:
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        except Exception as error:  # zip and pickle each have their own
            raise UserError(f"Cannot resume from {self._checkpoint}. Remove it.") from error
        if state["identity"] != self._identity:
            logger.warning(
                "%s is of another corpus or other flags; starting anew", self._checkpoint
            )
            return 0
        self._trained.load_state_dict(state["weights"])
        self._optimiser.load_state_dict(state["optimiser"])
        logger.info("resuming after update %d", state["updates"])
        return int(state["updates"])


def _accuracies(is_right: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    common = (labels == CLASSES.index(pronoun) for pronoun in ("I", "you", "we"))
    recalls = [is_right[rows].mean() for rows in common if rows.any()]
    return float(is_right.mean()), float(sum(recalls) / max(len(recalls), 1))


def _identity(examples: Sequence[Example], settings: Training) -> str:
    digest = hashlib.sha256(json.dumps([FORMAT, asdict(settings)]).encode())
    for example in examples:
        digest.update(json.dumps(example).encode())
    return digest.hexdigest()
