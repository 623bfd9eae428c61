"""Fine-tune the top of a network. A run that was stopped goes on to the very same weights."""

from __future__ import annotations

import contextlib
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
from zp_dc_fairseq.zero_pronoun.resolver.examples import (
    Example,
    class_counts,
    class_weights,
    thin_out,
)
from zp_dc_fairseq.zero_pronoun.resolver.frozen_layers import FrozenLayers
from zp_dc_fairseq.zero_pronoun.resolver.network import Network
from zp_dc_fairseq.zero_pronoun.resolver.settings import CLASSES, Training

logger = logging.getLogger(__name__)

_BATCH_SIZE = 32
_HEAD_LR = 5e-4
_WARM_UP = 0.1
_SAVE_SECONDS = 60
# A checkpoint of another recipe has other batches behind its count of updates.
_RECIPE = 2
# torch 2.4 brought the fused kernel to the CPU.
_FASTEST_ADAM = {"fused": True} if torch.__version__ >= (2, 4) else {"foreach": True}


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
        self._network, self._examples = network, thin_out(examples, settings.seed)
        self._settings, self._checkpoint = settings, checkpoint
        self._class_weights = class_weights(self._examples)
        top = network.layers()[-settings.trained_layers :]
        self._frozen_count = len(network.layers()) - len(top)
        self._trained = torch.nn.ModuleList([top, network.head])
        network.requires_grad_(False)
        self._trained.requires_grad_(True)
        self._start_from_the_corpus_priors()
        groups = [{"params": top.parameters()}, {"params": network.head.parameters()}]
        self._optimiser = torch.optim.AdamW(groups, **_FASTEST_ADAM)
        self._identity = _identity(examples, settings)

    def train(self, valid: Sequence[Example]) -> DevScore:
        """Log the score on `valid` after each epoch, and return the last."""
        epochs, batches = self._settings.epochs, self._batches()
        done = self._resume()
        # One epoch meets no batch twice.
        cached_layers = self._frozen_count if epochs > 1 else 0
        frozen = FrozenLayers(self._network, cached_layers, self._checkpoint.parent)
        with contextlib.closing(frozen):
            for epoch in range(done // len(batches), epochs):
                self._train_epoch(epoch, batches, frozen, max(done - epoch * len(batches), 0))
                if epoch + 1 < epochs:
                    logger.info("epoch %d of %d: %s", epoch + 1, epochs, self._score(valid))
        score = self._score(valid)
        logger.info("epoch %d of %d: %s", epochs, epochs, score)
        self._network.head.bias.data += self._log_weights()
        return score

    def _start_from_the_corpus_priors(self) -> None:
        """A resolver's head has its classes weighted equally; an empty one knows nothing."""
        head = self._network.head
        if head.weight.any():
            head.bias.data -= self._log_weights()
        else:
            counts = class_counts(self._examples) + 1
            head.bias.data.copy_(torch.from_numpy(np.log(counts / counts.sum())))

    def _batches(self) -> list[list[Example]]:
        """Of like length, and the same in each epoch, so that the frozen layers run only once.

        Some examples lose their speakers, since most text comes without.
        """
        chance = random.Random(self._settings.seed)
        examples = [
            Example(utterance._replace(speakers=()) if chance.random() < 0.5 else utterance, label)
            for utterance, label in self._examples
        ]
        examples.sort(
            key=lambda x: len(self._network.encode(x.utterance).ids) + chance.random() * 2
        )
        return [examples[i : i + _BATCH_SIZE] for i in range(0, len(examples), _BATCH_SIZE)]

    def _train_epoch(
        self, epoch: int, batches: Sequence[Sequence[Example]], frozen: FrozenLayers, skipped: int
    ) -> None:
        order = list(range(len(batches)))
        random.Random(f"{self._settings.seed} {epoch}").shuffle(order)
        epochs, saved_at = self._settings.epochs, time.monotonic()
        done, total = epoch * len(batches) + skipped, epochs * len(batches)
        title = f"epoch {epoch + 1} of {epochs}"
        # In a log file, a line now and then stands in for the bar.
        progress = tqdm(
            order[skipped:], title, len(batches), initial=skipped, leave=False, disable=None
        )
        for number in progress:
            batch = batches[number]
            logits = frozen.logits(number, [self._network.encode(x.utterance) for x in batch])
            loss = self._update(logits, [example.label for example in batch], done, total)
            done += 1
            if number == order[-1] or time.monotonic() - saved_at > _SAVE_SECONDS:
                self._save(done)
                saved_at = time.monotonic()
                if progress.disable:
                    logger.info("update %d of %d: loss %.2f", done, total, loss)

    def _update(self, logits: torch.Tensor, labels: list[int], done: int, total: int) -> float:
        share = min((done + 1) / (_WARM_UP * total), (total - done) / ((1 - _WARM_UP) * total), 1)
        for group, peak in zip(self._optimiser.param_groups, (self._settings.lr, _HEAD_LR)):
            group["lr"] = share * peak
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor(labels, device=logits.device))
        if not loss.isfinite():
            raise UserError("Training diverged. Try a lower --lr.")
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._trained[0].parameters(), 1.0)
        self._optimiser.step()
        return float(loss.item())

    def _log_weights(self) -> torch.Tensor:
        return torch.from_numpy(np.log(self._class_weights)).to(self._network.head.bias)

    def _score(self, valid: Sequence[Example]) -> DevScore:
        omitted = [example for example in valid if example.label]
        labels = np.array([example.label for example in omitted])
        probabilities = np.array(self._network.predict([x.utterance for x in omitted]))
        guesses = 1 + (probabilities * self._class_weights)[:, 1:].argmax(axis=1)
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
                "%s is of another corpus, other flags or another release; starting anew",
                self._checkpoint,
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
    digest = hashlib.sha256(json.dumps([_RECIPE, asdict(settings)]).encode())
    for example in examples:
        digest.update(json.dumps(example).encode())
    return digest.hexdigest()
