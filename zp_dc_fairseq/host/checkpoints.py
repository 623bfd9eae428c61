"""Read a fairseq checkpoint, and build its model as it was trained or not at all."""

from __future__ import annotations

import argparse
import functools
import hashlib
import json
import os
import pickle
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Dict, Sequence

import torch
from fairseq import checkpoint_utils, models
from fairseq.data import data_utils
from fairseq.models.nat import FairseqNATModel
from omegaconf import OmegaConf

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.data_folder import NO_VALIDATION, DataFolder, refuse_ctranslate2
from zp_dc_fairseq.host.language_tokens import PLAIN, PRETRAINING_TASK, LanguageTokens, Marks
from zp_dc_fairseq.host.record import Record
from zp_dc_fairseq.host.settings import HostSettings
from zp_dc_fairseq.host.types import FairseqConfig, FairseqModel, FairseqState, FairseqTask
from zp_dc_fairseq.text.script import primary_code

TASK_MARK = "run_this_checkpoint_with_task_"

Weights = Dict[str, torch.Tensor]


@dataclass(frozen=True)
class Checkpoint:
    path: str
    state: FairseqState

    @property
    def config(self) -> FairseqConfig:
        return self.state["cfg"]

    @property
    def weights(self) -> Weights:
        return self.state["model"]

    @functools.cached_property
    def record(self) -> Record:
        return Record.unpack(self.state.get("task_state"))

    @property
    def needs_its_task(self) -> bool:
        """Whether its model reads something other than a plain sentence."""
        return any(name.startswith(TASK_MARK) for name in self.weights)

    def digest(self) -> str:
        """Of the weights alone: the same in a copy, in an export and on any host."""
        content = hashlib.sha256()
        for name in sorted(self.weights):
            content.update(self.weights[name].float().contiguous().numpy().data)
        return content.hexdigest()[:24]

    def languages(self, data: Path) -> tuple[str, str] | None:
        """Its source and target, if known. Without `-s` and `-t`, fairseq did not save them.

        The folder that it names then tells, but only if it has the dictionaries of `data`.
        """
        task = self.config.task
        saved = [getattr(task, name, None) for name in ("source_lang", "target_lang")]
        source, target = self.record.languages or saved
        if source and target:
            return source, target
        if getattr(task, "lang_pairs", None):  # it has many
            return None
        origin = Path(str(getattr(task, "data", None)).split(os.pathsep)[0])
        try:
            source, target = data_utils.infer_language_pair(str(origin))
            names = f"dict.{source}.txt", f"dict.{target}.txt"
            if all((origin / name).read_bytes() == (data / name).read_bytes() for name in names):
                return str(source), str(target)
        except OSError:
            pass
        return None

    def language_tokens(self, host: HostSettings) -> LanguageTokens | None:
        check_kind(self.path, self.config.model, self.config.task, translates=False)
        configs = self.config.model, self.config.task
        return LanguageTokens.of(self.path, configs, self.record, host)

    def check_against(self, data: DataFolder) -> None:
        """Refuse what is known not to translate `data`, before any model is built."""
        check_kind(self.path, self.config.model, self.config.task)
        check_direction(self.path, self.languages(data.path), data)
        data.check_symbols(self.record.symbols, self.path)
        data.check_marks(self._marks_for(data), self.path)

    def _marks_for(self, data: DataFolder) -> Marks:
        tokens = self.language_tokens(HostSettings())
        return tokens.marks(data.symbols, data.languages) if tokens else PLAIN

    def build(self, task: FairseqTask) -> FairseqModel:
        """Its model on the CPU, with `task`'s dictionaries. It draws no random number."""
        check_sizes(self.weights, task, self.path)
        weights = {name: w for name, w in self.weights.items() if not name.startswith(TASK_MARK)}
        state = {**self.state, "args": None, "model": weights, "task_state": {}}
        with torch.random.fork_rng(devices=[]):
            built, _ = checkpoint_utils.load_model_ensemble([self.path], task=task, state=state)
        for module in built[0].modules():
            if hasattr(module, "skip_embed_dim_check"):
                # fairseq's own attention, then: torch's takes a third of a second to import.
                module.skip_embed_dim_check = True
        return built[0].eval()


def split_paths(paths: str) -> list[str]:
    """The files of `A.pt:B.pt`, which must exist."""
    files = paths.split(os.pathsep)
    for file in files:
        refuse_ctranslate2(Path(file))
        if Path(file).is_dir():
            raise UserError(f"Cannot find the checkpoint: {file} is a folder. Name its .pt file.")
        if not Path(file).is_file():
            raise UserError(f"Cannot find the checkpoint {file}. Check the path.")
    return files


def read_checkpoint(path: str) -> Checkpoint:
    """Without its optimiser's state. A file that is not one is a UserError."""
    try:
        state = checkpoint_utils.load_checkpoint_to_cpu(path)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError, OSError) as e:
        refused = re.search(r"Unsupported global: GLOBAL (\S+)", str(e))
        if refused:
            raise UserError(
                f"{path} holds a pickled {refused[1]}, which torch's protection refuses. If you "
                "trust the file, set TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1."
            ) from None
        raise UserError(f"{path} is not a whole fairseq checkpoint. Check the file.") from None
    state.pop("last_optimizer_state", None)
    return Checkpoint(path, state)


def plain_config(group: FairseqConfig) -> FairseqState:
    """One of a config's groups as a dict. Stock fairseq cannot load a Namespace on torch 2.6+."""
    if isinstance(group, argparse.Namespace):
        return json.loads(json.dumps(vars(group), default=str))
    plain: FairseqConfig = OmegaConf.to_container(group, resolve=True, enum_to_str=True)
    return plain


def explain(error: str) -> str | None:
    """The mistake behind one of fairseq's own failures to load a file, if we know it."""
    mark = re.search(rf"Unexpected key.*{TASK_MARK}(\w+)", error)
    if mark:
        return f"The checkpoint needs --task {mark[1]}, and in training the settings that it had."
    if "parameter group that doesn't match the size of optimizer's group" in error:
        return (
            "The checkpoint's optimiser has other parameters, as when fairseq 0.12.2 saved it and "
            "another version resumes it. Add --reset-optimizer."
        )
    if error.startswith("Dataset not found: valid"):
        return f"{error}. {NO_VALIDATION}"
    missing = re.fullmatch("Model file not found: (.*)", error)
    return f"Cannot find the checkpoint {missing[1]}. Check the path." if missing else None


def check_kind(
    name: str, model: FairseqConfig, task: FairseqConfig = None, translates: bool = True
) -> None:
    """Refuse a model that would run, and print nonsense. A config may hold the whole command.

    One that is only a starting point for training need not be one that `translates`.
    """
    architecture = str(getattr(model, "arch", None) or getattr(model, "_name", None))
    tasks = {getattr(task, "_name", None), getattr(model, "task", None)}
    if any(getattr(config, "add_data_source_prefix_tags", None) for config in (model, task)):
        raise UserError(
            f"{name} is an NLLB model, whose data-source tags only fairseq's nllb branch has. Use "
            "M2M-100 or mBART-50."
        )
    if "multilingual_translation" in tasks:
        raise UserError(
            f"{name} has a model for each language pair (multilingual_translation). Use one of "
            "--task translation or translation_multi_simple_epoch."
        )
    if translates and PRETRAINING_TASK in tasks:
        raise UserError(
            f"{name} is mBART as it was pretrained, which has not learnt to translate. Fine-tune "
            "it first, or use mBART-50's translation models."
        )
    kind = models.ARCH_MODEL_REGISTRY.get(architecture)
    if kind is None and architecture not in models.MODEL_REGISTRY:
        raise UserError(
            f"{name} has the architecture {architecture}, which fairseq does not know. Name the "
            "package that has it with --user-dir."
        )
    if "translation_lev" in tasks or (kind and issubclass(kind, FairseqNATModel)):
        raise UserError(
            f"{name} is non-autoregressive ({architecture}), and this plugin decodes from left to "
            "right. Use a model trained with --task translation."
        )


def check_direction(name: str, trained: Sequence[str | None] | None, data: DataFolder) -> None:
    """Refuse a checkpoint that was `trained` from `data`'s target to its source."""
    source, target = data.languages
    codes = [primary_code(str(code)) for code in (*(trained or ()), source, target)]
    is_reversed = codes[:2] == codes[2:][::-1] and codes[0] != codes[1]
    if is_reversed or (tuple(trained or ()) == (target, source) and source != target):
        raise UserError(
            f"{name} translates {target} to {source}, but {source} to {target} was asked for. "
            "Use the other direction's checkpoint, or -s and -t."
        )


def check_sizes(weights: Weights, task: FairseqTask, name: str = "The checkpoint") -> None:
    """Say why, where torch would list size mismatches."""
    for side, dictionary in (("encoder", task.src_dict), ("decoder", task.tgt_dict)):
        size = len(weights.get(f"{side}.embed_tokens.weight", dictionary))
        if size != len(dictionary):
            raise UserError(
                f"{name} has a vocabulary of {size} in its {side}, but the dictionary in "
                f"{task.cfg.data} gives {len(dictionary)}. Use the dictionaries that it was "
                "trained with. A multilingual model needs its own task or one of ours, and perhaps "
                "--fixed-dictionary or --lang-dict."
            )


def ready_for_inference(model: FairseqModel, device: torch.device, half: bool) -> FairseqModel:
    if half:
        model.half()
    model.to(device).make_generation_fast_()
    return model


def before_loading(model: FairseqModel, hook: Callable[[Weights], None]) -> None:
    """Let `hook` see, and change, any weights that are about to be loaded into `model`."""
    model._register_load_state_dict_pre_hook(lambda weights, *_: hook(weights))


def require_task(model: FairseqModel, task: str) -> None:
    """Add a weight that only `task` expects, so that any other refuses the checkpoint by name.

    The stock task would otherwise feed the model plain sentences, and be silently wrong.
    """
    name = TASK_MARK + task
    model.register_buffer(name, torch.zeros(1))
    before_loading(model, functools.partial(_supply, name))


def _supply(name: str, weights: Weights) -> None:
    weights[name] = torch.zeros(1)  # a stock checkpoint, to be fine-tuned, lacks it
