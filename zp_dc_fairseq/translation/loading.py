"""Load any checkpoint or export for our own commands and the Python API, as its record says."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Sequence

from fairseq import utils

from zp_dc_fairseq.clauses import settings as dc
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import Checkpoint, read_checkpoint, split_paths
from zp_dc_fairseq.host.codec import tokenizer_flags
from zp_dc_fairseq.host.data_folder import DataFolder, refuse_ctranslate2
from zp_dc_fairseq.host.loading import load_ensemble
from zp_dc_fairseq.host.settings import HostSettings
from zp_dc_fairseq.settings import Spelling, Values, as_flag, declared, resolve
from zp_dc_fairseq.translation.manifest import Manifest, read_manifest
from zp_dc_fairseq.translation.pipeline import Pipeline
from zp_dc_fairseq.translation.setup import Setup
from zp_dc_fairseq.zero_pronoun import settings as zp


@dataclass(frozen=True)
class System:
    """Checkpoints that have been read and checked, and no model yet."""

    setup: Setup
    checkpoints: Sequence[Checkpoint]
    search: Search

    def load(self, trees: str | None = None) -> Pipeline:
        """Build the models. `trees` is a file with a tree for each line to come."""
        setup, runtime = self.setup, self.setup.runtime
        task = setup.data.stock_task(runtime.left_pad_source)
        if setup.has_model2:
            setup.drafter.layout.extend(task.src_dict, task.tgt_dict)
        ensemble = load_ensemble(self.checkpoints, setup.data, task, runtime.device, runtime.half)
        return Pipeline(setup, ensemble, Path(trees) if trees else None)


def read_system(data: str, path: str | None, given: Values, spelling: Spelling = as_flag) -> System:
    """The system of a data folder and `path`, or of an export.

    `given` has the caller's settings, by their names in `zp-dc`; one that does not apply to this
    checkpoint is a UserError.
    """
    folder = Path(data.split(":")[0])
    refuse_ctranslate2(folder)
    manifest = Manifest(split_paths(path), {}) if path else read_manifest(folder)
    paths = manifest.models if path else [str(folder / name) for name in manifest.models]
    host = host_settings(given, spelling)
    checkpoints = [read_checkpoint(file) for file in paths]
    first = checkpoints[0]
    divides = first.record.task == dc.TASK or given.get("merge") is not None
    _check_applicable(given, divides, spelling)
    setup = make_setup(dc.TASK if divides else zp.TASK, folder, first, host, given, spelling)
    for checkpoint in checkpoints:
        checkpoint.check_against(setup.data)
        setup = setup.with_checkpoint(checkpoint.record, checkpoint.path)
    return System(setup, checkpoints, resolve(Search, given, spelling, manifest.search))


def host_settings(given: Values, spelling: Spelling = as_flag) -> HostSettings:
    """It also imports the user's own package, which their checkpoints may need."""
    host = resolve(HostSettings, given, spelling)
    if host.user_dir:
        utils.import_user_module(Namespace(user_dir=host.user_dir))
    return host


def make_setup(
    task: str,
    folder: Path,
    checkpoint: Checkpoint | None,
    host: HostSettings,
    given: Values,
    spelling: Spelling = as_flag,
) -> Setup:
    """With the checkpoint's languages, unless `host` names them or the folder has others."""
    source, target = host.source_lang, host.target_lang
    trained = checkpoint.languages(folder) if checkpoint else None
    tokens = checkpoint.language_tokens(host) if checkpoint else None
    if trained and (tokens or all((folder / f"dict.{x}.txt").is_file() for x in trained)):
        if source == trained[1] or target == trained[0]:  # which is then refused
            trained = trained[1], trained[0]
        source, target = source or trained[0], target or trained[1]
    if tokens and not (source or target):
        raise UserError(f"{tokens.name} is multilingual. Name the direction with -s and -t.")
    data = DataFolder.open(folder, source, target, tokens)
    tokenizer = tokenizer_flags(host.tokenizer, data.languages) if host.tokenizer else None
    if checkpoint:
        left_pad = getattr(checkpoint.config.task, "left_pad_source", True)
        host = replace(host, left_pad_source=left_pad not in (False, "False"))
    return Setup(task, data, host, given, tokenizer, spelling)


def _check_applicable(given: Values, divides: bool, spelling: Spelling) -> None:
    merge = next(one for one in declared(dc.Settings) if one.name == "merge")
    for one in declared(zp.Settings if divides else dc.Settings):
        if given.get(one.name) in (None, False) or (divides and one.name == "preset"):
            continue
        if divides:
            raise UserError(f"{spelling(one)} does not apply to divide and conquer. Leave it out.")
        raise UserError(
            f"{spelling(one)} is for divide and conquer, and the checkpoint is not a model 2. "
            f"Leave it out, or add {spelling(merge)}."
        )
