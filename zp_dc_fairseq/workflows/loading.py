"""Set up a task and its models as `fairseq-generate` would, from what the checkpoint says."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import fairseq
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host import checkpoints
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.tasks import clause_reorder, zp_augmented_translation
from zp_dc_fairseq.text.subwords import UNKNOWN

MANIFEST = "zp_dc_export.json"
EXPORT_FORMAT = 1
SEARCH = ("beam", "lenpen", "max-len-a", "max-len-b", "no-repeat-ngram-size")


@dataclass
class System:
    task: Any
    models: list[Any]
    config: Any

    def __post_init__(self) -> None:
        self.task.check_vocabularies()
        self._tokenizer = self.task.build_tokenizer(self.config.tokenizer)

    def encode(self, text: str, side: int = 0) -> Ids:
        text = self._tokenizer.encode(text) if self._tokenizer else text
        return self.task.vocabularies[side].encode(text.strip())

    def unknown_share(self, lines: Sequence[str], side: int = 0) -> float:
        """Of the characters, roughly: a whole sentence in another script can be one `<unk>`."""
        decode = self.task.vocabularies[side].decode
        kept = "".join(decode(self.encode(line, side)) for line in lines).replace(UNKNOWN, "")
        total = len("".join("".join(lines).split()))
        return max(0.0, 1 - len("".join(kept.split())) / total) if total else 0.0

    def display(self, ids: Sequence[int], side: int = 1) -> str:
        text = self.task.vocabularies[side].display(ids)
        text = self._tokenizer.decode(text) if self._tokenizer else text
        return " ".join(text.splitlines())  # byte fallback can spell a line end


def load_system(data: str, path: str | None = None, flags: Sequence[str] = ()) -> System:
    """`path` may be left out for an exported folder. `flags` are `fairseq-generate`'s."""
    return System(*_load(data, path, flags))


def load_systems(data: str, paths: Sequence[str | None], flags: Sequence[str]) -> list[System]:
    """They share a dictionary, so a stock checkpoint can use the subwords that another carries."""
    loaded = [_load(data, path, flags) for path in paths]
    carried = next((task.subword_models for task, _, _ in loaded if task.record), None)
    for task, _, _ in loaded:
        if carried and not task.subword_models[0].splits_words:
            task.subword_models = carried
    return [System(*parts) for parts in loaded]


def _load(data: str, path: str | None, flags: Sequence[str]) -> tuple[Any, list[Any], Any]:
    paths, search = (checkpoints.split_paths(path), {}) if path else _read_manifest(Path(data))
    flags = [*(f"--{name}={value}" for name, value in search.items()), *flags]
    state = checkpoints.read_checkpoint(paths[0])
    record = checkpoints.unpack_record(state.get("task_state"))
    divides = any(flag.startswith("--dc-") for flag in flags)
    name = record.get("task") or (clause_reorder if divides else zp_augmented_translation).NAME
    task, config = setup_task(data, name, checkpoints.saved_languages(state), flags)
    symbols = [dictionary.symbols for dictionary in task.plain_dictionaries]
    models = []
    for file in paths:
        state = state or checkpoints.read_checkpoint(file)
        checkpoints.check_trained_on(file, state, task.data, task.languages, symbols)
        model = checkpoints.load_model(file, state, task)
        half = config.common.fp16 and task.device.type == "cuda"
        models.append(checkpoints.ready_for_inference(model, config, task.device, half))
        state = {}
    return task, models, config


def setup_task(
    data: str, name: str, languages: Sequence[str | None], flags: Sequence[str]
) -> tuple[Any, Any]:
    """The task and fairseq's whole config. `languages` hold if the data has their dictionaries."""
    arguments = [str(Path(data.split(":")[0]).resolve()), f"--task={name}"]
    if all(Path(arguments[0], f"dict.{lang}.txt").is_file() for lang in languages):
        arguments += [f"--source-lang={languages[0]}", f"--target-lang={languages[1]}"]
    parser = fairseq.options.get_generation_parser()
    args, unknown = fairseq.options.parse_args_and_arch(
        parser, [*arguments, *flags], parse_known=True
    )
    if unknown:
        flag = unknown[0].split("=")[0].replace("--dc-", "--").replace("--zp-", "--")
        raise UserError(
            f"{flag} does not apply to this checkpoint ({name}) and flags. Leave it out."
        )
    config = convert_namespace_to_omegaconf(args)
    return fairseq.tasks.setup_task(config.task), config


def _read_manifest(folder: Path) -> tuple[list[str], dict[str, float]]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        check_version(folder, manifest["format"], EXPORT_FORMAT)
        # Only these: a folder from elsewhere must not be able to pass --user-dir.
        search = {name: manifest["search"][name] for name in SEARCH}
        return [str(folder / name) for name in manifest["models"]], search
    except (OSError, ValueError, LookupError, TypeError):
        raise UserError(
            f"{folder} is not a folder that zp-dc export wrote. For a data folder, name the "
            "checkpoint with --path."
        ) from None
