"""Fill the parse and draft caches ahead of training."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.clauses.settings import TASK
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import read_checkpoint, split_paths
from zp_dc_fairseq.host.data_folder import CHECK_SPLIT, load_split
from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.translation.loading import host_settings, make_setup


def draft(
    data: str,
    splits: Sequence[str],
    given: Values,
    num_shards: int = 1,
    shard_id: int = 0,
    parse_only: bool = False,
) -> None:
    """Cache what any command will ask of each split, or one shard's share of that.

    A split named `train...` gets `nbest` ranks. Any other gets one, which validation takes, and
    `kbest`, which decoding takes. `parse_only` needs no model 1.
    """
    if not 0 <= shard_id < num_shards:
        raise UserError(f"--shard-id must be from 0 to {num_shards - 1}.")
    folders, host = [Path(folder) for folder in data.split(":")], host_settings(given)
    model1 = read_checkpoint(split_paths(str(given["model1"]))[0]) if "model1" in given else None
    setup = make_setup(TASK, folders[0], model1, host, given)
    task = setup.data.stock_task()
    task.cfg.dataset_impl = host.dataset_impl
    advice = f"{CHECK_SPLIT} --subsets names those to draft."
    # All are opened first, so that a missing one does not wait for hours of drafting.
    wanted = []
    for split in splits:
        is_train = split.startswith("train")
        all_ranks = [setup.clauses.nbest] if is_train else sorted({1, setup.clauses.kbest})
        if parse_only:
            all_ranks = [0]
        for folder in folders if is_train else folders[:1]:
            parts = load_split(task, folder, split, is_train, advice)[1]
            wanted += [(part, ranks) for part in parts for ranks in all_ranks]
    for part, ranks in wanted:
        setup.drafter.drafts(part, ranks).fill(num_shards, shard_id)
