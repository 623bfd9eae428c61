"""Read fairseq checkpoints, and the record that our tasks keep in them."""

from __future__ import annotations

import functools
import json
import os
import pickle
import re
from pathlib import Path
from typing import Any, Callable, Dict, Sequence

import torch
from fairseq import checkpoint_utils
from fairseq.data import data_utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.vocabulary import load_dictionary
from zp_dc_fairseq.storage.versions import check_version

FORMAT = 1
TASK_MARK = "run_this_checkpoint_with_task_"
_KEY = "zp_dc_fairseq"

State = Dict[str, Any]


def pack_record(record: dict[str, Any]) -> State:
    """As JSON, so that it needs no pickled type and stock fairseq passes it over."""
    return {_KEY: json.dumps({"format": FORMAT, **record})}


def unpack_record(task_state: State | None) -> dict[str, Any]:
    """Empty for a stock checkpoint."""
    if not task_state or _KEY not in task_state:
        return {}
    record = json.loads(task_state[_KEY])
    check_version("The checkpoint", record.get("format"), FORMAT)
    return record


def split_paths(paths: str) -> list[str]:
    """The files of `A.pt:B.pt`."""
    files = paths.split(os.pathsep)
    for file in files:
        if not Path(file).is_file():
            raise UserError(f"Cannot find the checkpoint {file}. Check the path.")
    return files


def read_checkpoint(path: str) -> State:
    try:
        return checkpoint_utils.load_checkpoint_to_cpu(path)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError, OSError) as e:
        refused = re.search(r"Unsupported global: GLOBAL (\S+)", str(e))
        if refused:
            raise UserError(
                f"{path} holds a pickled {refused[1]}, which torch's protection refuses. If you "
                "trust the file, set TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1."
            ) from None
        raise UserError(f"{path} is not a whole fairseq checkpoint. Check the file.") from None


def explain(error: BaseException | None) -> str | None:
    """The mistake behind one of fairseq's own failures to load a checkpoint, if we know it."""
    mark = re.search(rf"Unexpected key.*{TASK_MARK}(\w+)", str(error))
    if mark:
        return f"The checkpoint needs --task {mark[1]}, and in training the settings that it had."
    missing = re.fullmatch("Model file not found: (.*)", str(error))
    return f"Cannot find the checkpoint {missing[1]}. Check the path." if missing else None


def saved_config(state: State) -> Any:
    if state.get("args") is not None:
        return convert_namespace_to_omegaconf(state["args"])
    return state["cfg"]


def saved_languages(state: State) -> tuple[str | None, str | None]:
    """Without `-s` and `-t`, fairseq told them from the data folder and did not save them."""
    task = saved_config(state).task
    languages = unpack_record(state.get("task_state")).get("languages") or [
        getattr(task, name, None) for name in ("source_lang", "target_lang")
    ]
    if not all(languages) and _origin(state).is_dir():
        languages = data_utils.infer_language_pair(str(_origin(state)))
    return languages[0], languages[1]


def _origin(state: State) -> Path:
    return Path(str(getattr(saved_config(state).task, "data", None)).split(os.pathsep)[0])


def check_trained_on(
    path: str, state: State, data: Path, languages: Sequence[str], symbols: Sequence[list[str]]
) -> None:
    """Refuse a checkpoint of the other direction, or one known to have other dictionaries."""
    trained = saved_languages(state)
    if trained == (languages[1], languages[0]):
        raise UserError(
            f"{path} translates {trained[0]} to {trained[1]}, but {languages[0]} to "
            f"{languages[1]} was asked for. Use the other direction's checkpoint, or -s and -t."
        )
    record = unpack_record(state.get("task_state"))
    # A stock checkpoint has no vocabulary, but the folder that it names may still be there.
    for side, lang in enumerate(languages):
        original = _origin(state) / f"dict.{trained[side]}.txt"
        if record:
            check_symbols(data / f"dict.{lang}.txt", symbols[side], record["symbols"][side])
        elif original.is_file() and original.stat().st_mtime < os.stat(path).st_mtime:
            expected = load_dictionary(original).symbols
            check_symbols(data / f"dict.{lang}.txt", symbols[side], expected, f" ({original})")


def check_symbols(path: Path, found: list[str], expected: list[str], hint: str = "") -> None:
    if found != expected:
        same = next((i for i, (a, b) in enumerate(zip(found, expected)) if a != b), None)
        line = (min(len(found), len(expected)) if same is None else same) - 3
        raise UserError(
            f"{path}, line {line}: this is not the dictionary that the checkpoint was trained "
            f"with{hint}. Use that data folder, or binarise with its dictionaries (--srcdict)."
        )


def load_model(path: str, state: State, task: Any) -> Any:
    models, _ = checkpoint_utils.load_model_ensemble([path], task=task, state=state)
    return models[0]


def ready_for_inference(model: Any, config: Any, device: torch.device, half: bool) -> Any:
    if half:
        model.half()
    model.to(device)
    model.prepare_for_inference_(config)
    return model


def before_loading(model: Any, hook: Callable[[State], None]) -> None:
    """Let `hook` see, and change, any weights that are about to be loaded into `model`."""
    model._register_load_state_dict_pre_hook(lambda weights, *_: hook(weights))


def check_sizes(
    weights: State, sizes: Sequence[int], data: Path, name: str = "The checkpoint"
) -> None:
    """Say why, where torch would list size mismatches."""
    for side, size in zip(("encoder", "decoder"), sizes):
        found = len(weights.get(f"{side}.embed_tokens.weight", range(size)))
        if found != size:
            raise UserError(
                f"{name} has a vocabulary of {found} in its {side}, but the dictionary in {data} "
                f"gives {size}. Use the dictionaries that it was trained with."
            )


def require_task(model: Any, task: str) -> None:
    """Add a weight that only `task` expects, so that any other refuses the checkpoint by name.

    The stock task would otherwise feed the model plain sentences, and be silently wrong.
    """
    name = TASK_MARK + task
    model.register_buffer(name, torch.zeros(1))
    before_loading(model, functools.partial(_supply, name))


def _supply(name: str, weights: State) -> None:
    weights[name] = torch.zeros(1)  # a stock checkpoint, to be fine-tuned, lacks it
