"""Fill the parse and draft caches ahead of training."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.clauses.settings import TASK
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import read_checkpoint, split_paths
from zp_dc_fairseq.host.data_folder import load_split
from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.translation.loading import host_settings, make_setup


def draft(
    data: str, splits: Sequence[str], given: Values, num_shards: int = 1, shard_id: int = 0
) -> None:
    """Cache what any command will ask of each split, or one shard's share of that.

    A split named `train...` gets `nbest` ranks. Any other gets one, which validation takes, and
    `kbest`, which decoding takes.
    """
    if not 0 <= shard_id < num_shards:
        raise UserError(f"--shard-id must be from 0 to {num_shards - 1}.")
    folders, host = [Path(folder) for folder in data.split(":")], host_settings(given)
    model1 = read_checkpoint(split_paths(str(given["model1"]))[0])
    setup = make_setup(TASK, folders[0], model1, host, given)
    task = setup.data.stock_task()
    task.cfg.dataset_impl = host.dataset_impl
    for split in splits:
        is_train = split.startswith("train")
        all_ranks = [setup.clauses.nbest] if is_train else sorted({1, setup.clauses.kbest})
        for folder in folders if is_train else folders[:1]:
            for part in load_split(task, folder, split, combine=is_train)[1]:
                for ranks in all_ranks:
                    setup.drafter.drafts(part, ranks).fill(num_shards, shard_id)
