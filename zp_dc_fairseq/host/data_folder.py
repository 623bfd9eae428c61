"""A data-bin or an export: its languages and its dictionaries, as the user has them."""

from __future__ import annotations

import copy
import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from fairseq.data import data_utils
from fairseq.tasks.translation import TranslationConfig, TranslationTask

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.datasets import Part, parts_of
from zp_dc_fairseq.host.language_tokens import PLAIN, LanguageTokens, Marks
from zp_dc_fairseq.host.types import FairseqConfig, FairseqDataset, FairseqDictionary, FairseqTask
from zp_dc_fairseq.host.vocabulary import load_dictionary

CHECK_SPLIT = "Check the split's name, and -s and -t."
NO_VALIDATION = f"{CHECK_SPLIT} To train without validation, add --disable-validation."
_PADDING_SYMBOL = "madeupword"


@dataclass(frozen=True)
class DataFolder:
    path: Path
    languages: tuple[str, str]
    dictionaries: tuple[FairseqDictionary, FairseqDictionary]
    """They never change. A model is built with copies."""
    marks: Marks = PLAIN
    files: tuple[Path, Path] | None = None
    """Those of the dictionaries, if they may have other names than usual."""

    @classmethod
    def open(
        cls,
        path: Path,
        source_lang: str | None,
        target_lang: str | None,
        tokens: LanguageTokens | None = None,
    ) -> DataFolder:
        """Languages that are not given are those of the folder's binarised files.

        With a model's language `tokens`, the dictionaries are that model's.
        """
        if not path.is_dir():
            raise UserError(f"Cannot find the data folder {path}. Check the path.")
        refuse_ctranslate2(path)
        if not (tokens or any(path.glob("dict.*.txt"))):
            raise UserError(
                f"{path} has no dict.LANG.txt. Give the folder that has the model's dictionaries: "
                "its data-bin, or its download."
            )
        if not (source_lang and target_lang):
            source_lang, target_lang = _complete_pair(path, source_lang, target_lang)
        if not (source_lang and target_lang):
            raise UserError(f"{path} has no binarised split to tell the languages. Add -s and -t.")
        if tokens:
            own = tokens.open(path, source_lang, target_lang)
            return cls(path, own.languages, own.dictionaries, own.marks, own.files)
        source, target = (
            load_dictionary(path / f"dict.{x}.txt") for x in (source_lang, target_lang)
        )
        return cls(path, (source_lang, target_lang), (source, target))

    @classmethod
    def of_task(cls, task: FairseqTask) -> DataFolder:
        """The first folder of one of fairseq's translation tasks."""
        path, languages = task.cfg.data.split(":")[0], (task.cfg.source_lang, task.cfg.target_lang)
        return cls(Path(path), languages, (_copy(task.src_dict), _copy(task.tgt_dict)))

    @property
    def symbols(self) -> list[list[str]]:
        return [dictionary.symbols for dictionary in self.dictionaries]

    def dictionary_path(self, side: int) -> Path:
        """The source's (0) or the target's (1)."""
        return self.files[side] if self.files else self.path / f"dict.{self.languages[side]}.txt"

    def fill(self, task: FairseqTask) -> None:
        """Give `task` these dictionaries, in the objects that fairseq's commands hold already."""
        for own, dictionary in zip((task.src_dict, task.tgt_dict), self.dictionaries):
            vars(own).update(vars(_copy(dictionary)))

    def stock_task(self, left_pad_source: bool = True) -> FairseqTask:
        """fairseq's own task, with copies of the dictionaries."""
        config = TranslationConfig(
            data=str(self.path),
            source_lang=self.languages[0],
            target_lang=self.languages[1],
            left_pad_source=left_pad_source,
            train_subset="train",
            dataset_impl=None,
            required_seq_len_multiple=1,
        )
        return TranslationTask(config, *map(_copy, self.dictionaries))

    def check_marks(self, trained: Marks, checkpoint: str) -> None:
        if trained != self.marks:
            raise UserError(
                f"{checkpoint} has other language tokens than the model that it is to work with. "
                "Use checkpoints of one kind."
            )

    def check_symbols(self, trained: Sequence[list[str]], checkpoint: str) -> None:
        """Refuse dictionaries other than those that `checkpoint` recorded.

        A symbol may take the place of fairseq's padding, which the model never saw.
        """
        for side, (ours, theirs) in enumerate(zip(self.symbols, trained)):
            if ours == theirs:
                continue
            for index, (new, old) in enumerate(itertools.zip_longest(ours, theirs, fillvalue="")):
                if new != old and not (new and old.startswith(_PADDING_SYMBOL)):
                    line = index - self.dictionaries[side].nspecial + 1
                    raise UserError(
                        f"{self.dictionary_path(side)}, line {line}: this is not the dictionary "
                        f"that {checkpoint} was trained with, which has a vocabulary of "
                        f"{len(theirs)}. Use that data folder, or binarise with its dictionaries "
                        "(--srcdict)."
                    )


def _complete_pair(
    path: Path, source: str | None, target: str | None
) -> tuple[str | None, str | None]:
    """The folder's pair, in the direction that the one given language says."""
    first, second = data_utils.infer_language_pair(str(path))
    if first and (source == second or target == first):
        first, second = second, first
    return source or first, target or second


def refuse_ctranslate2(path: Path) -> None:
    """`path` is a folder, or a file in one."""
    folder = path if path.is_dir() else path.parent
    is_converted = (folder / "model.bin").is_file() and any(folder.glob("*_vocabulary.*"))
    if is_converted and (path.name == "model.bin" or not any(folder.glob("dict*.txt"))):
        raise UserError(
            f"{folder} is a CTranslate2 model, which fairseq cannot read. Give the fairseq "
            "checkpoint (.pt) that it was converted from, and that one's dictionaries."
        )


def load_split(
    task: FairseqTask, folder: Path, split: str, combine: bool, advice: str = CHECK_SPLIT
) -> tuple[FairseqDataset, list[Part]]:
    """A split of `folder` as fairseq's own task loads it with `task`'s flags, and its parts."""
    config: FairseqConfig = copy.deepcopy(task.cfg)
    config.data = str(folder)
    # fairseq's default, -1, fails as soon as there is a train1.
    config.upsample_primary = max(config.upsample_primary, 1)
    stock = TranslationTask(config, task.src_dict, task.tgt_dict)
    try:
        stock.load_dataset(split, combine=combine)
    except FileNotFoundError as error:
        raise UserError(f"{error}. {advice}") from None
    return stock.datasets[split], parts_of(stock.datasets[split], folder, split, config)


def _copy(dictionary: FairseqDictionary) -> FairseqDictionary:
    """fairseq adds to a task's target dictionary as it runs, and model 2 to both."""
    copied = copy.copy(dictionary)
    for name in ("symbols", "count", "indices"):
        setattr(copied, name, copy.copy(getattr(dictionary, name)))
    return copied
