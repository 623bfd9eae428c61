"""One folder that translates wherever it is moved: models, dictionaries, subwords and settings."""

from __future__ import annotations

import os
import shutil
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Sequence

import torch
from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import Checkpoint, plain_config, read_checkpoint
from zp_dc_fairseq.host.record import Record
from zp_dc_fairseq.host.subword_flags import hub_flags, write_vocabularies
from zp_dc_fairseq.host.types import FairseqState
from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.storage.atomic import atomic_folder
from zp_dc_fairseq.translation.loading import read_system
from zp_dc_fairseq.translation.manifest import write_manifest
from zp_dc_fairseq.translation.setup import Setup

PARSER_FOLDER, RESOLVER_FOLDER = "parser", "resolver"


def export(
    data: str, path: str | None, out: str, given: Values, with_parser_model: bool = False
) -> None:
    """Write any system that `translate` can run to the new folder `out`, with no path in it."""
    with atomic_folder(out) as folder:
        system = read_system(data, path, given)
        setup = system.setup
        setup.codec.check()
        decoder = system.load().decoder
        decoder.engine(system.search)
        record = replace(
            setup.make_record(),
            max_source=decoder.max_source,
            subwords=[
                model.state()
                for model in write_vocabularies(setup.data, setup.codec.subwords, folder)
            ],
        )
        if setup.divides:
            parser_model = _write_parser_model(setup, folder, with_parser_model)
            record = replace(record, settings={**record.settings, "parser_model": parser_model})
        elif with_parser_model:
            raise UserError("This system has no parser. Leave --with-parser-model out.")
        if setup.resolver_folder:
            shutil.copytree(setup.resolver_folder, folder / RESOLVER_FOLDER)
            record = replace(record, settings={**record.settings, "resolver": RESOLVER_FOLDER})
        config = _default_config(setup, record, system.search.fairseq_values())
        if setup.has_model2:
            model1 = setup.drafter.model1
            model1.decoder.engine(Search())
            stock = Record(languages=record.languages, symbols=record.symbols, marks=record.marks)
            checkpoints = [read_checkpoint(file) for file in model1.paths]
            names = _write_models(checkpoints, folder, "model1", config, stock, "translation")
            record = replace(record, model1=names)
        # A sentence-level model is a stock one, and says so: it then loads without the plugin.
        is_stock = not (setup.divides or setup.needs_its_task or record.marks)
        task = "translation" if is_stock else setup.task
        names = _write_models(system.checkpoints, folder, "model", config, record, task)
        write_manifest(folder, names, system.search)


def _write_parser_model(setup: Setup, folder: Path, wanted: bool) -> str | None:
    """Return what the record is to say of it: our copy, a package's name, or nothing."""
    if wanted:
        parser = setup.drafter.divider().parser
        root, files = parser.model_files() if parser else (Path(), [])
        if not files:
            raise UserError("This system's parser has no model. Leave --with-parser-model out.")
        for file in files:
            copy = folder / PARSER_FOLDER / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        return PARSER_FOLDER
    name = setup.clauses.parser_model
    return None if not name or os.sep in name or os.path.exists(name) else name


def _default_config(setup: Setup, record: Record, search: Values) -> FairseqState:
    """fairseq's defaults, and of the task only what every version has."""
    args = options.parse_args_and_arch(options.get_generation_parser(), ["."])
    config = _without_paths(plain_config(convert_namespace_to_omegaconf(args)))
    config["generation"].update(search)
    config["task"] = {
        "data": ".",
        "source_lang": record.languages[0],
        "target_lang": record.languages[1],
        "left_pad_source": setup.host.left_pad_source,
        "max_source_positions": int(record.max_source or 0) + 1,
    }
    return {**config, "tokenizer": record.tokenizer, "bpe": hub_flags(setup.codec.subwords[0])}


def _write_models(
    checkpoints: Sequence[Checkpoint],
    folder: Path,
    stem: str,
    config: FairseqState,
    record: Record,
    task: str,
) -> list[str]:
    """`model.pt`, the name that fairseq's hub looks for, then `model.2.pt` and so on."""
    names = [f"{stem}.{n}.pt" if n > 1 else f"{stem}.pt" for n in range(1, len(checkpoints) + 1)]
    for checkpoint, name in zip(checkpoints, names):
        saved, history = checkpoint.config, checkpoint.state["optimizer_history"][-1]
        model = _without_paths(plain_config(saved.model))
        is_bart = "bart" in str(model.get("arch"))  # which reads flags that only a Namespace keeps
        slim = {
            "args": None,
            "cfg": {
                **config,
                "task": {**config["task"], "_name": task},
                "model": Namespace(**model) if is_bart else model,
                "criterion": _without_paths(plain_config(saved.criterion)),
            },
            "model": checkpoint.weights,
            "task_state": record.pack(),
            "optimizer_history": [{**history, "lr_scheduler_state": {"best": None}}],
            "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
        }
        with open(folder / name, "wb") as file:
            torch.save(slim, file)
    return names


def _without_paths(flags: FairseqState) -> FairseqState:
    """An older architecture's flags are the whole command line."""
    return {
        name: _without_paths(value) if isinstance(value, dict) else value
        for name, value in flags.items()
        if isinstance(value, dict) or os.sep not in str(value)
    }
