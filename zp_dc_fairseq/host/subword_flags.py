"""Find the subword models from fairseq's own flags, or in the data folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.subwords import (
    SENTENCEPIECE_FILE,
    Words,
    load_sentencepiece,
    load_subword_nmt,
)

CODES_FILE = "bpecodes"
_PATH_FLAGS = {"sentencepiece": "sentencepiece_model", "subword_nmt": "bpe_codes"}


def subword_files(kind: str, target_lang: str) -> tuple[str, str]:
    """The source's and the target's file name in a data folder; the first is the hub's."""
    if kind == "sentencepiece":
        return SENTENCEPIECE_FILE, f"sentencepiece.{target_lang}.model"
    return CODES_FILE, f"{CODES_FILE}.{target_lang}"


def named_model(flags: Any) -> str | None:
    """The file that `--bpe` and its flags name, if they do."""
    if not flags:
        return None
    if flags["_name"] not in _PATH_FLAGS:
        raise UserError(
            f"--bpe {flags['_name']} is not supported. Use sentencepiece or subword_nmt."
        )
    path = getattr(flags, "_content", flags).get(_PATH_FLAGS[flags["_name"]])
    return None if str(path) in ("???", "None") else str(path)


def load_named(flags: Any, path: str | Path, kind: str | None = None) -> Words:
    if (kind or flags["_name"]) == "sentencepiece":
        return load_sentencepiece(path)
    return load_subword_nmt(path, flags["bpe_separator"] if flags else "@@")


def hub_flags(model: Words) -> dict[str, Any] | None:
    """The `bpe` config that lets `from_pretrained` find the model beside a checkpoint."""
    if not model.splits_words:
        return None
    separator = {"bpe_separator": model.separator} if model.separator else {}
    file = subword_files(model.kind, "")[0]
    return {"_name": model.kind, _PATH_FLAGS[model.kind]: file, **separator}


def holds(path: str, model: Words) -> bool:
    """Whether the file is this subword model."""
    return model.splits_words and load_named(None, path, model.kind).model == model.model


def find_subwords(
    flags: Any, target_model: str | None, data: Path, target_lang: str
) -> tuple[Words, Words]:
    """The source's and the target's model; plain words if there is none."""
    named = named_model(flags)
    for kind in [flags["_name"]] if flags else _PATH_FLAGS:
        source_file, target_file = (data / name for name in subword_files(kind, target_lang))
        if named or source_file.is_file():
            source = load_named(flags, named or source_file, kind)
            if target_model or target_file.is_file():
                return source, load_named(flags, target_model or target_file, kind)
            return source, source
    if flags or target_model:
        raise UserError(
            f"{data} has no {SENTENCEPIECE_FILE}. Name the source's subword model with --bpe "
            "sentencepiece --sentencepiece-model FILE, or --bpe subword_nmt --bpe-codes FILE."
        )
    return Words(), Words()


class Codec:
    """What `fairseq-generate` and `fairseq-interactive` expect from `build_bpe`."""

    def __init__(self, source: Words, target: Words, implied: bool, decoded: bool) -> None:
        self._source, self._target = source, target
        self._implied, self._decoded = implied, decoded

    def encode(self, line: str) -> str:
        # A setup that never passed --bpe encodes its own input, and must not have it done twice.
        if self._implied and self._source.is_encoded(line):
            return line
        return " ".join(self._source.encode(line))

    def decode(self, line: str) -> str:
        # After --remove-bpe, decoding again would remove the spaces.
        return line if self._decoded else self._target.decode(line.split(" "))
