"""Find the subword models from fairseq's own flags, or in the data folder."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.data_folder import DataFolder
from zp_dc_fairseq.host.record import Record
from zp_dc_fairseq.host.settings import SUBWORD_KINDS, HostSettings
from zp_dc_fairseq.host.subword_sides import check_sides
from zp_dc_fairseq.host.vocabulary import save_dictionary
from zp_dc_fairseq.text import subwords
from zp_dc_fairseq.text.script import primary_code
from zp_dc_fairseq.text.subwords import SENTENCEPIECE_FILE, WORD_START, Words

CODES_FILE = "bpecodes"
PATH_FLAGS = {"sentencepiece": "sentencepiece_model", "subword_nmt": "bpe_codes"}
_PUBLISHED_FILES = ("sentence.bpe.model", "spm.128k.model")
"""mBART's and M2M-100's."""
_JPARACRAWL_FOLDERS = (".", "spm", "enja_spm_models", "../enja_spm_models", "../spmModels")
"""Where its downloads, and Sugoi's, leave a model for each language."""


def subword_files(kind: str, target_lang: str) -> tuple[str, str]:
    """The source's and the target's file name in a data folder; the first is the hub's."""
    if kind == "sentencepiece":
        return SENTENCEPIECE_FILE, f"sentencepiece.{target_lang}.model"
    return CODES_FILE, f"{CODES_FILE}.{target_lang}"


def write_vocabularies(data: DataFolder, models: Sequence[Words], folder: Path) -> list[Words]:
    """Give `folder` the dictionaries, and the subword models, which are returned without paths."""
    for language, dictionary in zip(data.languages, data.dictionaries):
        save_dictionary(dictionary, folder / f"dict.{language}.txt")
    source, target = (model.without_paths() for model in models)
    if source.splits_words:
        source_file, target_file = subword_files(source.kind, data.languages[1])
        (folder / source_file).write_bytes(source.model)
        if target.model != source.model:
            (folder / target_file).write_bytes(target.model)
    return [source, target]


def hub_flags(model: Words) -> dict[str, str] | None:
    """The `bpe` config that lets `from_pretrained` find the model beside a checkpoint."""
    if not model.splits_words:
        return None
    separator = {"bpe_separator": model.separator} if model.separator else {}
    file = subword_files(model.kind, "")[0]
    return {"_name": model.kind, PATH_FLAGS[model.kind]: file, **separator}


def find_subwords(flags: HostSettings, data: DataFolder, record: Record) -> tuple[Words, Words]:
    """The source's and the target's model: the checkpoint's, the flags' or the folder's.

    With none of them, the text is in plain words.
    """
    models = _find(flags, data, record)
    check_sides(models, data.dictionaries, data.languages)
    return models


def _find(flags: HostSettings, data: DataFolder, record: Record) -> tuple[Words, Words]:
    if flags.bpe and flags.bpe not in SUBWORD_KINDS:
        raise UserError(f"--bpe {flags.bpe} is not supported. Use sentencepiece or subword_nmt.")
    # A subword model's flag says which kind it is.
    implied = (kind for kind, flag in PATH_FLAGS.items() if getattr(flags, flag))
    named_kind = flags.bpe or next(implied, None)
    named = getattr(flags, PATH_FLAGS[named_kind]) if named_kind else None
    if record.subwords:
        source, target = map(subwords.from_state, record.subwords)
        _check_same(named, source)
        _check_same(flags.target_subword_model, target)
        return source, target
    for kind in [named_kind] if named_kind else SUBWORD_KINDS:
        source_file, target_file = _files_in(data, kind, named)
        if named or source_file.is_file():
            source = target = _load(kind, named or source_file, flags.bpe_separator)
            if flags.target_subword_model or target_file.is_file():
                target = _load(kind, flags.target_subword_model or target_file, flags.bpe_separator)
            return source, target
    if named_kind or flags.target_subword_model:
        raise UserError(
            f"{data.path} has no {SENTENCEPIECE_FILE}. Name the source's subword model with "
            "--sentencepiece-model FILE, or --bpe-codes FILE."
        )
    return Words(), Words()


def _files_in(data: DataFolder, kind: str, named: str | None) -> tuple[Path, Path]:
    """The source's and the target's file: our own names, or a publisher's. Each may be missing."""
    source, target = (data.path / name for name in subword_files(kind, data.languages[1]))
    if kind != "sentencepiece" or source.is_file() or target.is_file():
        return source, target
    names = [f"spm.{primary_code(language)}.nopretok.model" for language in data.languages]
    if named:
        is_jparacrawls = Path(named).name == names[0]
        return source, Path(named).with_name(names[1]) if is_jparacrawls else target
    candidates = [(data.path / name, target) for name in _PUBLISHED_FILES]
    if any(symbol.startswith(WORD_START) for symbol in data.symbols[0]):
        folders = [data.path / name for name in _JPARACRAWL_FOLDERS]
        candidates += [(folder / names[0], folder / names[1]) for folder in folders]
    return next((files for files in candidates if files[0].is_file()), (source, target))


def _load(kind: str, path: str | Path, separator: str) -> Words:
    if kind == "sentencepiece":
        return subwords.load_sentencepiece(path)
    return subwords.load_subword_nmt(path, separator)


def _check_same(path: str | None, carried: Words) -> None:
    # A path that is gone is only the training run's, which fairseq-validate passes on.
    if not path or not Path(path).is_file():
        return
    if carried.splits_words:
        named = _load(carried.kind, path, carried.separator)
        if named.model == carried.model or named.without_paths().model == carried.model:
            return
    raise UserError(
        f"{path} is not the subword model that the checkpoint was trained with. "
        "Leave the flag out: the checkpoint carries its own."
    )


class FairseqBpe:
    """What `fairseq-generate` and `fairseq-interactive` expect from `build_bpe`."""

    def __init__(self, source: Words, target: Words, implied: bool, remove_bpe: str | None) -> None:
        self._source, self._target, self._implied = source, target, implied
        # A bare --remove-bpe is for "@@ " and leaves SentencePiece's pieces as they are. After one
        # that has joined them, decoding again would remove the spaces.
        self._is_decoded = remove_bpe == "sentencepiece"

    def encode(self, line: str) -> str:
        # A setup that never passed --bpe encodes its own input, and must not have it done twice.
        if self._implied and self._source.is_encoded(line):
            return line
        return " ".join(self._source.encode(line))

    def decode(self, line: str) -> str:
        return line if self._is_decoded else self._target.decode(line.split(" "))
