"""The user's data-bin as parts to derive sources from, and datasets of such sources."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

import numpy as np
import torch
from fairseq import data as fairseq_data
from fairseq.data import ConcatDataset, LanguagePairDataset, data_utils

from zp_dc_fairseq.host.language_tokens import PLAIN, Marks
from zp_dc_fairseq.host.types import FairseqArgument, FairseqConfig, FairseqDataset, FairseqIterator
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.storage.cache import digest_files


@dataclass(frozen=True)
class Part:
    """One binarised corpus of a split: `train`, or the `train1` that fairseq adds to it."""

    folder: Path
    name: str
    languages: tuple[str, str]
    source: FairseqDataset
    target: FairseqDataset
    repeats: int
    truncated_to: int | None

    def __len__(self) -> int:
        return len(self.source)

    def __str__(self) -> str:
        return str(self.folder / self.name)

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.name}.{suffix}"

    def sources(self, start: int, stop: int) -> list[Ids]:
        return [ids_of(self.source[i]) for i in range(start, min(stop, len(self)))]

    def identity(self, side: int = 0) -> object:
        """The content of the source (0) or target (1), for a cache's key."""
        names = [
            f"{self.name}.{a}-{b}.{self.languages[side]}{suffix}"
            for a, b in (self.languages, self.languages[::-1])
            for suffix in ("", ".idx", ".bin")
        ]
        files = [self.folder / name for name in names if (self.folder / name).is_file()]
        return [digest_files(files), self.truncated_to]


def ids_of(tokens: torch.Tensor) -> Ids:
    """Without the end-of-sentence symbol."""
    return tokens.tolist()[:-1]


def parts_of(
    stock: LanguagePairDataset, folder: Path, split: str, config: FairseqConfig
) -> list[Part]:
    """The corpora that fairseq joined into `stock`."""
    sides = [getattr(side, "datasets", [side]) for side in (stock.src, stock.tgt)]
    for dataset in (*sides[0], *sides[1]):
        if getattr(dataset, "supports_prefetch", False):  # --dataset-impl cached
            dataset.prefetch(range(len(dataset)))
    repeats = getattr(stock.src, "sample_ratios", [1])
    languages = config.source_lang, config.target_lang
    truncated_to = config.max_source_positions if config.truncate_source else None
    return [
        Part(folder, f"{split}{k or ''}", languages, source, target, repeats[k], truncated_to)
        for k, (source, target) in enumerate(zip(*sides))
    ]


class Rows(fairseq_data.FairseqDataset):
    """Chosen rows of a dataset."""

    def __init__(self, dataset: FairseqDataset, rows: np.ndarray) -> None:
        self._dataset, self._rows = dataset, rows
        self.sizes = np.asarray(dataset.sizes)[rows]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> torch.Tensor:
        return self._dataset[int(self._rows[index])]


def joined(datasets: Sequence[FairseqDataset]) -> FairseqDataset:
    """One after another; None for the targets of a split that has none."""
    if datasets[0] is None:
        return None
    return datasets[0] if len(datasets) == 1 else ConcatDataset(datasets)


class _Marked(fairseq_data.FairseqDataset):
    """Each sentence with marks in place of its end-of-sentence symbol."""

    def __init__(self, dataset: FairseqDataset, mark: Callable[[Ids], Ids]) -> None:
        self._dataset, self._mark = dataset, mark
        self.sizes = np.asarray(dataset.sizes) + len(mark([])) - 1

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, index: int) -> torch.Tensor:
        return torch.tensor(self._mark(ids_of(self._dataset[index])))


class Pairs(LanguagePairDataset):
    """Other sources and targets, batched as `stock` would be, and with a model's `marks`."""

    def __init__(
        self,
        stock: LanguagePairDataset,
        source: FairseqDataset,
        target: FairseqDataset,
        marks: Marks = PLAIN,
    ) -> None:
        if marks != PLAIN:
            source = _Marked(source, marks.source)
            target = None if target is None else _Marked(target, marks.target)
        super().__init__(
            source,
            stock.src_sizes if source is stock.src else source.sizes,
            stock.src_dict,
            target,
            None if target is None else target.sizes,
            stock.tgt_dict,
            left_pad_source=stock.left_pad_source,
            left_pad_target=stock.left_pad_target,
            shuffle=stock.shuffle,
            constraints=stock.constraints,
            eos=marks.start,  # fairseq puts it before the decoder's input
            pad_to_multiple=stock.pad_to_multiple,
        )

    @property
    def supports_prefetch(self) -> bool:
        return False  # `parts_of` has fetched everything

    def batch_by_size(
        self, indices: np.ndarray, max_tokens: int | None = None, **kwargs: FairseqArgument
    ) -> list[np.ndarray]:
        """A pair longer than `max_tokens` is a batch of its own, where fairseq would stop.

        Training never meets one: fairseq has filtered it out.
        """
        sizes = self.num_tokens_vec(indices).astype(np.int64)
        sizes = -(-sizes // self.pad_to_multiple) * self.pad_to_multiple
        if max_tokens:
            sizes = np.minimum(sizes, max_tokens)
        return data_utils.batch_by_size(indices, self.num_tokens, sizes, max_tokens, **kwargs)

    def by_length(self, indices: np.ndarray) -> np.ndarray:
        """`indices` in fairseq's order for batching; equal lengths keep theirs."""
        if self.tgt_sizes is not None:
            indices = indices[np.argsort(self.tgt_sizes[indices], kind="stable")]
        return indices[np.argsort(self.src_sizes[indices], kind="stable")]


class EveryLine(Pairs):
    """Pairs to decode. None is skipped for its length: the generator sees to that."""

    def filter_indices_by_size(
        self, indices: np.ndarray, max_sizes: FairseqArgument
    ) -> tuple[np.ndarray, list[int]]:
        return indices, []


def stop_workers(epoch_iterator: FairseqIterator) -> None:
    """Let go of a finished epoch's loader.

    It is part of a reference cycle, so its workers would live on until the garbage collector came,
    and that then waits five seconds for each.
    """
    batches = getattr(epoch_iterator, "_cur_epoch_itr", None)
    if batches is not None and not batches.has_next():
        batches._itr, epoch_iterator.dataloader = iter(()), None
