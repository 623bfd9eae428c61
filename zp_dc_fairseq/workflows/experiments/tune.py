"""The zero-pronoun paper's model selection: Optuna over its Table 6, on dev BLEU."""

from __future__ import annotations

import json
import logging
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.hooks import PACKAGE_FOLDER, mend_host
from zp_dc_fairseq.storage.cache import digest
from zp_dc_fairseq.storage.locks import exclusive
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.workflows.commands import run_command
from zp_dc_fairseq.zero_pronoun import dropouts

logger = logging.getLogger(__name__)

OptunaStudy = Any
OptunaTrial = Any

FORMAT = 1
_ATTEMPTS = 3
_RATE, _LR = (0.1, 0.6), (0.0001, 0.001)
_RESERVED = ("--lr", "--label-smoothing", "--zp-dropouts", "--save-dir", "--task", "--criterion")


class Trial(NamedTuple):
    """A finished trial."""

    bleu: float
    parameters: dict[str, float]
    checkpoint: str


def tune(data: str, out: Path, train_flags: Sequence[str], trials: int, seed: int) -> list[Trial]:
    """Run trials until `trials` have finished, earlier runs' included. Best first.

    A trial that crashes gives way to one with other parameters. When several crash in a row, the
    last one's UserError ends the search.
    """
    optuna = require("optuna", "zp-dc tune")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for flag in (flag.split("=")[0] for flag in train_flags):
        if flag in _RESERVED:
            raise UserError(f"zp-dc tune sets {flag} itself. Leave it out.")
    with exclusive(out, "zp-dc tune"):
        return _search(optuna, data, out, list(train_flags), trials, seed)


def _search(
    optuna: ModuleType, data: str, out: Path, flags: list[str], trials: int, seed: int
) -> list[Trial]:
    study = optuna.create_study(
        storage=f"sqlite:///{out.resolve() / 'study.db'}",
        study_name="zp-dc",
        direction="maximize",
        load_if_exists=True,
    )
    states = optuna.trial.TrialState

    def finished() -> list[Trial]:
        complete = study.get_trials(states=[states.COMPLETE])
        results = [Trial(t.value, t.params, t.user_attrs["checkpoint"]) for t in complete]
        return sorted(results, key=lambda trial: -trial.bleu)

    check_version(out, study.user_attrs.get("format", FORMAT), FORMAT)
    if finished() and study.user_attrs["flags"] != flags:
        raise UserError(
            f"{out} holds trials with other flags ({' '.join(study.user_attrs['flags'])}), "
            "which cannot be compared with these. Choose another --out."
        )
    study.set_user_attr("format", FORMAT)
    study.set_user_attr("flags", flags)
    for trial in study.get_trials(states=[states.RUNNING]):
        study.tell(trial.number, state=states.FAIL)
        _resume(study, trial, _folder(out, trial.params, flags))
    crashes = 0
    while len(finished()) < trials:
        # Seeded anew for each trial, or a resumed search would repeat its earlier draws.
        drawn = {digest(trial.params) for trial in study.get_trials() if trial.params}
        study.sampler = optuna.samplers.TPESampler(seed=seed + len(drawn), n_startup_trials=5)
        trial = study.ask()
        rates = [trial.suggest_float(name, *_RATE) for name in (*dropouts.NAMES, "label_smoothing")]
        lr = trial.suggest_float("lr", *_LR, log=True)
        folder = _folder(out, trial.params, flags)
        trial.set_user_attr("checkpoint", str(folder / "checkpoint_best.pt"))
        logger.info("trial %d of %d: %s", len(finished()) + 1, trials, folder)
        try:
            study.tell(trial, _train(data, folder, flags, rates, lr))
            crashes = 0
        except UserError as error:
            study.tell(trial, state=states.FAIL)
            crashes += 1
            if crashes == _ATTEMPTS:
                raise UserError(f"{crashes} trials in a row crashed. {error}") from None
            logger.warning("It crashed, and other parameters take its place: see %s", folder)
    return finished()


def _resume(study: OptunaStudy, trial: OptunaTrial, folder: Path) -> None:
    """Queue a trial that was cut off; fairseq goes on from its last checkpoint.

    One that keeps dying at the same point is given up: it may be what kills the whole job.
    """
    last = folder / "checkpoint_last.pt"
    progress = last.stat().st_mtime_ns if last.exists() else 0
    cut_off_at = [*trial.user_attrs.get("cut_off_at", []), progress]
    if cut_off_at.count(progress) < _ATTEMPTS:
        study.enqueue_trial(trial.params, user_attrs={"cut_off_at": cut_off_at})
    else:
        logger.warning("giving up %s: cut off %d times with no new checkpoint", folder, _ATTEMPTS)


def _folder(out: Path, parameters: dict[str, float], flags: list[str]) -> Path:
    return out / f"trial-{digest([parameters, flags])[:8]}"


def _train(data: str, folder: Path, flags: list[str], rates: list[float], lr: float) -> float:
    folder.mkdir(exist_ok=True)
    trial_flags = [
        *("--user-dir", PACKAGE_FOLDER, "--task", "zp_augmented_translation", "--save-dir", folder),
        *("--criterion", "label_smoothed_cross_entropy", "--label-smoothing", str(rates[-1])),
        *("--zp-dropouts", ",".join(map(str, rates[:-1])), "--lr", str(lr)),
        *("--eval-bleu", "--eval-bleu-args", json.dumps({"beam": 5}), "--no-epoch-checkpoints"),
        *("--best-checkpoint-metric", "bleu", "--maximize-best-checkpoint-metric"),
    ]
    run_command(["fairseq-train", data, *map(str, trial_flags), *flags], folder / "train.log")

    mend_host()
    from zp_dc_fairseq.host.checkpoints import read_checkpoint, split_paths

    (best,) = split_paths(str(folder / "checkpoint_best.pt"))
    return float(read_checkpoint(best).state["extra_state"]["val_loss"])
