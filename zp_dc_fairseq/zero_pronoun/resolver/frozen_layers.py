"""Run the layers that are not trained once for each batch, however many epochs there are."""

from __future__ import annotations

import contextlib
import io
import shutil
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

import torch

from zp_dc_fairseq.storage.atomic import writing
from zp_dc_fairseq.zero_pronoun.resolver.network import Encoded, Network


class FrozenLayers:
    """Keeps the output of the network's lowest layers in a file without a name, in `folder`.

    The file takes at most half of the free space; the batches after that are computed each time.
    """

    def __init__(self, network: Network, count: int, folder: Path) -> None:
        self._network, self._layers, self._folder = network, network.layers()[:count], folder
        self._places: dict[int, tuple[int, int]] = {}
        with writing(folder):
            self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._room = shutil.disk_usage(folder).free // 2 if self._can_be_skipped() else 0

    def close(self) -> None:
        self._file.close()

    def logits(self, number: int, batch: Sequence[Encoded]) -> torch.Tensor:
        """Exactly `network(batch)`. A `number` must always come with the same batch."""
        if number in self._places:
            with self._replaying(self._read(number)):
                return self._network(batch)
        if self._room <= 0:
            return self._network(batch)
        with self._recording() as output:
            logits = self._network(batch)
        self._write(number, output.getvalue())
        return logits

    @torch.no_grad()
    def _can_be_skipped(self) -> bool:
        """Not if the encoder passes anything around its layers, as XLM does."""
        if not len(self._layers):
            return False
        batch = [Encoded([0, 1, 2, 3], 4)]
        with self._recording() as output:
            computed = self._network.features(batch)
        with self._replaying(output.getvalue()):
            return bool(torch.equal(computed, self._network.features(batch)))

    @contextlib.contextmanager
    def _recording(self) -> Iterator[io.BytesIO]:
        """The highest layer's output, which is a tensor in some encoders and a tuple in others."""
        saved = io.BytesIO()
        with self._layers[-1].register_forward_hook(lambda _, __, out: torch.save(out, saved)):
            yield saved

    @contextlib.contextmanager
    def _replaying(self, saved: bytes) -> Iterator[None]:
        """The encoder still makes its masks and positions, in whichever way it has."""
        output = torch.load(io.BytesIO(saved), weights_only=True)
        for layer in self._layers:
            layer.forward = lambda *_, **__: output
        try:
            yield
        finally:
            for layer in self._layers:
                del layer.forward

    def _write(self, number: int, saved: bytes) -> None:
        with writing(self._folder):
            self._places[number] = self._file.seek(0, io.SEEK_END), len(saved)
            self._file.write(saved)
            self._file.flush()
        self._room -= len(saved)

    def _read(self, number: int) -> bytes:
        start, size = self._places[number]
        self._file.seek(start)
        return self._file.read(size)
