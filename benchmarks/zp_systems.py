"""The systems of the zero-pronoun table: how each is trained, and scored on a split of BSD."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from small_model import decaying, run, train, turn

from zp_dc_fairseq.hooks import PACKAGE_FOLDER

ZP = "--task zp_augmented_translation"
SEARCH = "--beam 4 --max-len-a 2 --max-len-b 10 --max-tokens 3000".split()


class System(NamedTuple):
    name: str
    flags: str
    control: System | None = None
    seeds: tuple[int, ...] = (1, 2, 3)
    data: str = "mixed"
    after: System | None = None
    """The system that it fine-tunes, if not the base."""

    def folder(self, work: Path, seed: int) -> Path:
        name = "".join(c if c.isalnum() else "-" for c in self.name)
        return work / "systems" / f"{name}-{seed}"

    def model(self, work: Path, seed: int) -> Path:
        start: Path | None
        if self.after:
            start, rate, updates = self.after.model(work, seed), 0.0005, 200
        elif self.data == "overt":  # the base has seen omissions
            start, rate, updates = None, 0.003, 1800
        else:
            start, rate, updates = work / "base/checkpoint_last.pt", 0.001, 800
        folder = self.folder(work, seed)
        flags = [*decaying(rate, updates), "--seed", str(seed)]
        flags += ["--finetune-from-model", str(start)] if start else []
        with turn(Path(f"{folder}.training")):
            return train(work / self.data, folder, updates, [*flags, *self.flags.split()])

    def score(self, work: Path, seed: int, split: str) -> None:
        """Leave SPLIT.json from `contrastive_zp`, and SPLIT.log from `fairseq-generate`."""
        folder = self.folder(work, seed)
        model = [work / "mixed", "--path", self.model(work, seed)]
        if not (report := folder / f"{split}.json").exists():
            items = ["--test-set", work / f"{split}.jsonl", "--json", report]
            run(folder, "contrastive_zp", *model, *items)
        if not (log := folder / f"{split}.log").exists():
            subset = ["--gen-subset", "valid" if split == "dev" else split]
            task = ["--user-dir", PACKAGE_FOLDER, *ZP.split()]
            output = run(folder, "fairseq-generate", *model, *task, *subset, *SEARCH)
            log.write_text(output, encoding="utf-8")


STOCK = System("stock", "")
PAPER = System("the paper's preset", f"{ZP} --zp-preset paper", STOCK)
DEFAULT = System("our default", ZP, STOCK)
CONTEXT = System("2to1", f"{ZP} --zp-context 1 --zp-drop-prob 0", STOCK, seeds=(1,))
CONTEXT_DROPPING = System("2to1, dropping", f"{ZP} --zp-context 1", CONTEXT, seeds=(1,))

LONGER = System("stock, trained on", "", STOCK, after=STOCK)
IN_DOMAIN = System("stock, then in domain", "", LONGER, data="in-domain", after=STOCK)
RECIPE = System("our default, then in domain", "", IN_DOMAIN, data="in-domain", after=DEFAULT)
CONTEXT_IN_DOMAIN = CONTEXT._replace(
    name="2to1, then in domain", control=IN_DOMAIN, data="in-domain", after=CONTEXT
)
CONTEXT_RECIPE = CONTEXT_IN_DOMAIN._replace(
    name="2to1, dropping, then in domain", control=CONTEXT_IN_DOMAIN, after=CONTEXT_DROPPING
)

OVERT = System("no omissions: stock", "", seeds=(1,), data="overt")
OVERT_DEFAULT = OVERT._replace(name="no omissions: our default", flags=ZP, control=OVERT)

SYSTEMS = [
    *(STOCK, PAPER, DEFAULT, CONTEXT, CONTEXT_DROPPING),
    *(LONGER, IN_DOMAIN, RECIPE, CONTEXT_IN_DOMAIN, CONTEXT_RECIPE),
    *(OVERT, OVERT_DEFAULT),
]
