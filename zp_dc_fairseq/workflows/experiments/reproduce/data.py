"""The folder of `zp-dc prepare` on which a paper is reproduced."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Iterable

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.cache import digest_files
from zp_dc_fairseq.text.documents import read_predecessors
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.text.subwords import SENTENCEPIECE_FILE


class Data:
    def __init__(self, path: Path, languages: tuple[str, str], validates: bool) -> None:
        self.path, self.languages = path.resolve(), languages
        self.training_splits = ["train", "valid"] if validates else ["train"]
        if not path.is_dir():
            raise UserError(f"Cannot find the data folder {path}. Check the path.")
        texts = [self.text(x, side) for x in (*self.training_splits, "test") for side in (0, 1)]
        for file in (*texts, self.path / SENTENCEPIECE_FILE):
            if not file.is_file():
                raise UserError(
                    f"Cannot find {file}. Give a folder from zp-dc prepare -s {languages[0]} "
                    f"-t {languages[1]} with --train, --valid and --test."
                )
        self.pairs = {x: sum(1 for _ in read_lines(self.text(x))) for x in self.training_splits}
        self.sources, self.references = (list(read_lines(self.text("test", x))) for x in (0, 1))
        self.pairs["test"] = len(self.sources)

    def text(self, split: str, side: int = 0) -> Path:
        """The source's (0) or the target's (1)."""
        return self.path / "text" / f"{split}.{self.languages[side]}"

    def docids(self, split: str) -> Path:
        return self.path / f"{split}.docids"

    def pairs_with_context(self, split: str) -> int:
        if not self.docids(split).exists():
            return 0
        return sum(read_predecessors(self.docids(split), self.pairs[split]))

    @functools.cached_property
    def training_key(self) -> str:
        """Of all that a training reads. Another test split leaves it as it is."""
        names = [f"{name}*" for name in (*self.training_splits, "dict", "sentencepiece")]
        return _digest(file for name in names for file in sorted(self.path.glob(name)))

    @functools.cached_property
    def test_key(self) -> str:
        return _digest([self.text("test"), self.docids("test")])


def _digest(paths: Iterable[Path]) -> str:
    return digest_files(path for path in paths if path.is_file())
