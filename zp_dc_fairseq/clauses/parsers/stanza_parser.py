"""Stanza's constituency parser, as in the paper. It never contacts the network."""

from __future__ import annotations

import logging
import shlex
from pathlib import Path
from typing import Any, Sequence

from zp_dc_fairseq.clauses.parsers.base import EnglishParser, Parse
from zp_dc_fairseq.clauses.trees import read_tree
from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.storage.cache import digest_files

logger = logging.getLogger(__name__)

StanzaDocument = Any

_PROCESSORS = "tokenize,pos,constituency"


class StanzaParser(EnglishParser):
    """Refuses at once, with the command that downloads it, if `folder` lacks a usable model."""

    makes_trees = True

    def __init__(self, folder: str | None, use_gpu: bool, workers: int) -> None:
        super().__init__(workers)
        common = require("stanza.resources.common", "The stanza parser", "stanza")
        self._folder, self._use_gpu = str(folder or common.DEFAULT_MODEL_DIR), use_gpu
        # Stanza would try to download a missing file, even when told not to.
        try:
            self._files = self._model_files()
        except (KeyError, ValueError):
            problem = f"{Path(self._folder, 'resources.json')} is from another Stanza, or damaged"
            raise self._download_advice(problem) from None
        missing = [file for file in self._files if not file.is_file()]
        if missing or not self._files:
            place = missing[0] if missing else self._folder
            raise self._download_advice(f"Stanza's English model is missing ({place})")

    def worker_gpus(self) -> Sequence[int]:
        import torch

        if not self._use_gpu or not torch.cuda.is_available():
            return []
        is_rank = torch.distributed.is_available() and torch.distributed.is_initialized()
        return usable_gpus(torch.cuda.current_device(), torch.cuda.device_count(), is_rank)

    def identity(self) -> object:
        return ["stanza", require("stanza", "").__version__, digest_files(self._files)]

    def model_files(self) -> tuple[Path, list[Path]]:
        return Path(self._folder), [Path(self._folder, "resources.json"), *self._files]

    def parse_sentences(self, sentences: Sequence[str]) -> list[Parse]:
        self._loaded = self._loaded or require("stanza", "").Pipeline(
            "en",
            dir=self._folder,
            processors=_PROCESSORS,
            tokenize_no_ssplit=True,
            download_method=None,
            use_gpu=self._use_gpu,
            logging_level="ERROR",
        )
        try:
            documents = self._loaded.bulk_process(list(sentences))
        except (AssertionError, AttributeError, IndexError, TypeError, ValueError) as error:
            # A failed parse vanishes from Stanza's results, and breaks its whole batch.
            if len(sentences) == 1:
                logger.debug("Stanza failed on %r: %r", sentences[0], error)
                return [Parse()]
            half = len(sentences) // 2
            return self.parse_sentences(sentences[:half]) + self.parse_sentences(sentences[half:])
        return [_read(document, line) for document, line in zip(documents, sentences)]

    def _download_advice(self, problem: str) -> UserError:
        arguments = f"'en', {self._folder!r}, processors='{_PROCESSORS}'"
        code = f"import stanza; stanza.download({arguments})"
        quoted = shlex.quote(code) if set(code) & set('"$`\\!') else f'"{code}"'
        return UserError(
            f"{problem}. Get it with:\n  python -c {quoted}\n"
            "or name its folder in STANZA_RESOURCES_DIR, or choose another parser (--parser, "
            "or --dc-parser in fairseq's commands)."
        )

    def _model_files(self) -> list[Path]:
        core = require("stanza.pipeline.core", "The stanza parser", "stanza")
        if not Path(self._folder, "resources.json").is_file():
            return []
        resources = core.load_resources_json(self._folder)
        if "en" not in resources:
            return []
        _, _, package, wanted = core.process_pipeline_parameters(
            "en", self._folder, "default", _PROCESSORS
        )
        models = core.maintain_processor_list(resources, "en", package, wanted)
        models = core.add_dependencies(resources, "en", models)
        config = core.build_default_config(resources, "en", self._folder, models)
        return [Path(config[key]) for key in sorted(config) if key.endswith("_path")]


def usable_gpus(current: int, count: int, is_rank: bool) -> list[int]:
    """A rank of a distributed job keeps to its own GPU. A lone job has all, its own first."""
    if is_rank:
        return [current]
    return [(current + step) % count for step in range(count)]


def _read(document: StanzaDocument, line: str) -> Parse:
    try:
        tree = read_tree(" ".join(f"{s.constituency}" for s in document.sentences))
    except ValueError:
        return Parse()
    clauses = tree.clauses(line)
    return Parse() if clauses is None else Parse(clauses, tree)
