"""The data-bin that a trial's fine-tunes share: as many pairs as their updates can read."""

from __future__ import annotations

import contextlib
import functools
import math
import shutil
from pathlib import Path
from typing import Iterable, Tuple

import numpy as np
from fairseq.data import data_utils

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.codec import TARGET
from zp_dc_fairseq.host.data_folder import load_split
from zp_dc_fairseq.host.datasets import ids_of
from zp_dc_fairseq.host.preprocess import binarize
from zp_dc_fairseq.host.subword_flags import write_vocabularies
from zp_dc_fairseq.host.training_flags import Batch
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.storage.atomic import atomic_folder
from zp_dc_fairseq.storage.cache import digest
from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.translation.setup import Setup
from zp_dc_fairseq.workflows.experiments.trial.corpora import Corpora

IdPair = Tuple[Ids, Ids]
_SAMPLE, _SUBWORDS_PER_SEPARATOR = 20_000, 15


class TrainingData:
    """Of `--train`, or else of the data folder's own `train`."""

    def __init__(self, setup: Setup, corpora: Corpora, batch: Batch, updates: int) -> None:
        self._setup, self._corpora = setup, corpora
        available, identity = len(corpora.train), [corpora.train.key]
        if not available:
            try:
                self._stock, parts = load_split(
                    setup.data.stock_task(), setup.data.path, "train", True
                )
            except UserError:
                raise UserError(
                    f"{setup.data.path} has no binarised train split to fine-tune on. "
                    "Give a corpus as --train."
                ) from None
            available = len(self._stock)
            identity = [digest([part.identity(0), part.identity(1)]) for part in parts]
        self.available = available
        order = np.random.default_rng(1).permutation(available)
        self._lengths = np.array([list(map(len, self.pair(i))) for i in order[:_SAMPLE]]) + 1
        self._batch = batch
        batches = batch.update_freq * batch.devices * updates
        sentences = batches * self._sentences_in_batch(self._lengths)
        self._rows = np.sort(order[: math.ceil(sentences)])
        self.pairs, self.tokens = len(self._rows), sentences * self._lengths.max(axis=1).mean()
        key = digest([identity, self.pairs, corpora.dev.key, corpora.test.key, setup.codec.key()])
        self.folder = corpora.train.folder / f"data-{key[:8]}"

    @functools.cached_property
    def model2_growth(self) -> float:
        """How many of model 2's batches hold as many sentences as one of its control's."""
        source, target = self._lengths.T
        # A draft is about as long as its share of the target, and comes with two separators.
        laid_out = np.column_stack([source + target + source // _SUBWORDS_PER_SEPARATOR, target])
        return self._sentences_in_batch(self._lengths) / self._sentences_in_batch(laid_out)

    def _sentences_in_batch(self, lengths: np.ndarray) -> float:
        """On average, as fairseq sorts and pads pairs of these source and target lengths."""
        batch, order = self._batch, np.lexsort((lengths[:, 1], lengths[:, 0]))
        sizes = lengths.max(axis=1).clip(max=batch.max_tokens)[order]
        batches = data_utils.batch_by_size(
            order, None, sizes, batch.max_tokens, batch.sentences, batch.size_multiple
        )
        return len(lengths) / len(batches)

    def write(self) -> None:
        if self.folder.exists():
            return
        data, subwords, corpora = self._setup.data, self._setup.codec.subwords, self._corpora
        held_out = {_hashable(self._encode(x)) for x in (*corpora.dev.pairs, *corpora.test.pairs)}
        train = (pair for pair in map(self.pair, self._rows) if _hashable(pair) not in held_out)
        with atomic_folder(self.folder) as folder:
            pieces = folder / "pieces"
            pieces.mkdir()
            self._write_pieces(pieces / "train", train)
            self._write_pieces(pieces / "valid", map(self._encode, corpora.dev.pairs[::10]))
            write_vocabularies(data, subwords, folder)
            source, target = (str(folder / f"dict.{language}.txt") for language in data.languages)
            dictionaries = source, target
            splits = ["train", "valid"]
            binarize(pieces, folder, splits, data.languages, subwords, dictionaries, {}, workers=1)
            shutil.rmtree(pieces)

    def pair(self, row: int) -> IdPair:
        if self._corpora.train.pairs:
            return self._encode(self._corpora.train.pairs[row])
        return ids_of(self._stock.src[int(row)]), ids_of(self._stock.tgt[int(row)])

    def _encode(self, pair: Pair) -> IdPair:
        codec = self._setup.codec
        return codec.encode(pair.source), codec.encode(pair.target, TARGET)

    def _write_pieces(self, prefix: Path, pairs: Iterable[IdPair]) -> None:
        data = self._setup.data
        with contextlib.ExitStack() as stack:
            files = [
                stack.enter_context(open(f"{prefix}.{language}", "w", encoding="utf-8"))
                for language in data.languages
            ]
            for pair in pairs:
                for file, dictionary, ids in zip(files, data.dictionaries, pair):
                    print(*(dictionary.symbols[i] for i in ids), file=file)


def _hashable(pair: IdPair) -> tuple[int, ...]:
    return (*pair[0], -1, *pair[1])
