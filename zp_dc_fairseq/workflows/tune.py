"""The zero-pronoun paper's model selection: Optuna over its Table 6, on dev BLEU."""

from __future__ import annotations

import json
import logging
from pathlib import Path
from typing import Any, Sequence

from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.registration import PACKAGE_FOLDER
from zp_dc_fairseq.storage.cache import digest
from zp_dc_fairseq.storage.locks import lock
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.workflows.commands import run_command
from zp_dc_fairseq.zero_pronoun import dropouts

logger = logging.getLogger(__name__)

FORMAT = 1
_RATE, _LR = (0.1, 0.6), (0.0001, 0.001)
_RESERVED = ("--lr", "--label-smoothing", "--zp-dropouts", "--save-dir", "--task", "--criterion")


def tune(data: str, out: Path, train_flags: Sequence[str], trials: int, seed: int) -> list[Any]:
    """Run trials until `trials` have finished, earlier runs' included. Best first."""
    optuna = require("optuna", "zp-dc tune")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for flag in (flag.split("=")[0] for flag in train_flags):
        if flag in _RESERVED:
            raise UserError(f"zp-dc tune sets {flag} itself. Leave it out.")
    try:
        with lock(out / "lock", "Choose another --out.", wait=False):
            return _search(optuna, data, out, list(train_flags), trials, seed)
    except TimeoutError:
        raise UserError(f"Another zp-dc tune is running in {out}. Wait for it.") from None


def _search(optuna: Any, data: str, out: Path, flags: list[str], trials: int, seed: int) -> Any:
    study = optuna.create_study(
        storage=f"sqlite:///{out.resolve() / 'study.db'}",
        study_name="zp-dc",
        direction="maximize",
        load_if_exists=True,
    )
    states = optuna.trial.TrialState

    def finished() -> list[Any]:
        return sorted(study.get_trials(states=[states.COMPLETE]), key=lambda trial: -trial.value)

    check_version(out, study.user_attrs.get("format", FORMAT), FORMAT)
    if finished() and study.user_attrs["flags"] != flags:
        raise UserError(
            f"{out} holds trials with other flags ({' '.join(study.user_attrs['flags'])}), "
            "which cannot be compared with these. Choose another --out."
        )
    study.set_user_attr("format", FORMAT)
    study.set_user_attr("flags", flags)
    # A trial that was cut off runs again, and fairseq goes on from its last checkpoint.
    for trial in study.get_trials(states=[states.RUNNING]):
        study.tell(trial.number, state=states.FAIL)
        study.enqueue_trial(trial.params)
    while len(finished()) < trials:
        # Seeded anew for each trial, or a resumed search would repeat its first draws.
        study.sampler = optuna.samplers.TPESampler(seed=seed + len(finished()), n_startup_trials=5)
        trial = study.ask()
        rates = [trial.suggest_float(name, *_RATE) for name in (*dropouts.NAMES, "label_smoothing")]
        lr = trial.suggest_float("lr", *_LR, log=True)
        folder = out / f"trial-{digest([trial.params, flags])[:8]}"
        trial.set_user_attr("checkpoint", str(folder / "checkpoint_best.pt"))
        logger.info("trial %d of %d: %s", len(finished()) + 1, trials, folder)
        study.tell(trial, _train(data, folder, flags, rates, lr))
    return finished()


def _train(data: str, folder: Path, flags: list[str], rates: list[float], lr: float) -> float:
    folder.mkdir(exist_ok=True)
    own = [
        *("--user-dir", PACKAGE_FOLDER, "--task", "zp_augmented_translation", "--save-dir", folder),
        *("--criterion", "label_smoothed_cross_entropy", "--label-smoothing", str(rates[-1])),
        *("--zp-dropouts", ",".join(map(str, rates[:-1])), "--lr", str(lr)),
        *("--eval-bleu", "--eval-bleu-args", json.dumps({"beam": 5}), "--no-epoch-checkpoints"),
        *("--best-checkpoint-metric", "bleu", "--maximize-best-checkpoint-metric"),
    ]
    run_command(["fairseq-train", data, *map(str, own), *flags], folder / "train.log")

    from zp_dc_fairseq.host.checkpoints import read_checkpoint, split_paths
    from zp_dc_fairseq.host.fixes import mend_host

    mend_host()
    (best,) = split_paths(str(folder / "checkpoint_best.pt"))
    return float(read_checkpoint(best)["extra_state"]["val_loss"])
