"""Fill the parse and draft caches ahead of training."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host import checkpoints
from zp_dc_fairseq.tasks import clause_reorder
from zp_dc_fairseq.workflows.loading import setup_task


def draft(
    data: str,
    model1: str,
    splits: Sequence[str],
    flags: Sequence[str],
    num_shards: int = 1,
    shard_id: int = 0,
) -> None:
    """A split named `train...` gets `--dc-nbest` ranks; any other, `--dc-kbest`."""
    if not 0 <= shard_id < num_shards:
        raise UserError(f"--shard-id must be from 0 to {num_shards - 1}.")
    first = checkpoints.split_paths(model1)[0]
    languages = checkpoints.saved_languages(checkpoints.read_checkpoint(first))
    flags = [f"--dc-model1={model1}", *flags]
    task, _ = setup_task(data, clause_reorder.NAME, languages, flags)
    for split in splits:
        is_train = split.startswith("train")
        ranks = task.settings.nbest if is_train else task.settings.kbest
        for folder in data.split(":")[: None if is_train else 1]:
            for part in task.load_parts(Path(folder), split, combine=is_train)[1]:
                task.drafts(part, ranks).fill(num_shards, shard_id)
