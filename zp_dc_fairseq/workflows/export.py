"""One folder that translates wherever it is moved: models, dictionaries, subwords and settings."""

from __future__ import annotations

import argparse
import dataclasses
import json
import shutil
from pathlib import Path
from typing import Any, Sequence

import torch
from fairseq.tasks.translation import TranslationConfig
from omegaconf import OmegaConf

from zp_dc_fairseq.host import checkpoints
from zp_dc_fairseq.host.subword_flags import hub_flags, subword_files
from zp_dc_fairseq.storage.atomic import atomic_folder
from zp_dc_fairseq.tasks.clause_reorder import ClauseReorderTask
from zp_dc_fairseq.workflows.loading import EXPORT_FORMAT, MANIFEST, SEARCH, load_system


def export(data: str, path: str, out: str, flags: Sequence[str] = ()) -> None:
    with atomic_folder(out) as folder:
        system = load_system(data, path, flags)
        task = system.task
        divides = isinstance(task, ClauseReorderTask)
        for side in (0, 1):
            shutil.copyfile(task.dictionary_path(side), folder / task.dictionary_path(side).name)
        source, target = task.subword_models
        if source.splits_words:
            names = subword_files(source.kind, task.languages[1])
            (folder / names[0]).write_bytes(source.model)
            if target.model != source.model:
                (folder / names[1]).write_bytes(target.model)

        record = task.make_record()
        if divides:
            record["model1"] = _write_all(task.model1_paths, folder, "model1", system, None)
        # A sentence-level model is a stock one, and says so: it then loads without the plugin.
        is_stock = not divides and not task.record.get("settings", {}).get("context")
        paths = checkpoints.split_paths(path)
        names_written = _write_all(paths, folder, "model", system, record, is_stock)
        search = {name: system.config.generation[name.replace("-", "_")] for name in SEARCH}
        manifest = {"format": EXPORT_FORMAT, "models": names_written, "search": search}
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _write_all(
    paths: Sequence[str],
    folder: Path,
    stem: str,
    system: Any,
    record: dict[str, Any] | None,
    is_stock: bool = True,
) -> list[str]:
    """`model.pt`, the name that fairseq's hub looks for, then `model.2.pt` and so on."""
    names = [f"{stem}.{n}.pt" if n > 1 else f"{stem}.pt" for n in range(1, len(paths) + 1)]
    for path, name in zip(paths, names):
        state = checkpoints.read_checkpoint(path)
        history = state["optimizer_history"][-1]
        slim = {
            "args": None,
            "cfg": _portable_config(checkpoints.saved_config(state), system, is_stock),
            "model": state["model"],
            "task_state": checkpoints.pack_record(record) if record else {},
            "optimizer_history": [{**history, "lr_scheduler_state": {"best": None}}],
            "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
        }
        with open(folder / name, "wb") as file:
            torch.save(slim, file)
    return names


def _portable_config(saved: Any, system: Any, is_stock: bool) -> dict[str, Any]:
    """The trained model's flags among fairseq's defaults, with no path of the training run."""
    config: Any = _plain(system.config)
    config["common"]["user_dir"] = None
    kind = TranslationConfig if is_stock else type(system.task).__dict__["__dataclass"]
    own = {entry.name: config["task"][entry.name] for entry in dataclasses.fields(kind)}
    # The record has the settings.
    named = ("dc_", "zp_", "target_subword_model", "subword_flags")
    config["task"] = {
        **{name: value for name, value in own.items() if not name.startswith(named)},
        **{name: getattr(kind, name) for name in own if name.startswith(named[:3])},
        **({} if is_stock else {"subword_flags": None}),
        "_name": "translation" if is_stock else system.task.NAME,
        "data": ".",
        "source_lang": system.task.languages[0],
        "target_lang": system.task.languages[1],
        "max_source_positions": system.task.max_source + 1,
    }
    config["model"] = _without_paths(_plain(saved.model))
    config["criterion"] = _plain(saved.criterion)
    config["tokenizer"] = system.task.make_record()["tokenizer"]
    config["bpe"] = hub_flags(system.task.subword_models[0])
    return config


def _plain(group: Any) -> Any:
    if isinstance(group, argparse.Namespace):
        # Not as a Namespace: stock fairseq cannot load one on torch 2.6+.
        return json.loads(json.dumps(vars(group), default=str))
    return OmegaConf.to_container(group, resolve=True, enum_to_str=True)


def _without_paths(model: dict[str, Any]) -> dict[str, Any]:
    """An older architecture's flags are the whole command line."""
    return {k: None if isinstance(v, str) and "/" in v else v for k, v in model.items()}
