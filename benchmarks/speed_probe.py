"""Load a training set as `fairseq-train` does, in a fresh process, and print what it cost.

Usage: speed_probe.py BATCHES DATA [fairseq-train flags]. It then fetches BATCHES batches.
"""

from __future__ import annotations

import itertools
import json
import sys
import threading
import time
from pathlib import Path

from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf


def private_bytes() -> int:
    """What this process alone holds; memory-mapped files are shared, and do not count."""
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split("RssAnon:")[1].split()[0])


def main() -> None:
    args = options.parse_args_and_arch(options.get_training_parser(), sys.argv[2:])
    config = convert_namespace_to_omegaconf(args)
    samples = [private_bytes()]

    def watch() -> None:
        while True:
            samples.append(private_bytes())
            time.sleep(0.02)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    task = tasks.setup_task(config.task)
    task.load_dataset("train", combine=True)
    iterator = task.get_batch_iterator(
        task.dataset("train"), args.max_tokens, max_positions=task.max_positions(), num_workers=1
    )
    result = {"seconds": time.perf_counter() - start, "peak_bytes": max(samples) - samples[0]}
    if int(sys.argv[1]):
        batches = iterator.next_epoch_itr()
        next(batches)  # the worker has started
        start = time.perf_counter()
        tokens = sum(batch["ntokens"] for batch in itertools.islice(batches, int(sys.argv[1])))
        result["tokens_per_second"] = tokens / (time.perf_counter() - start)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
