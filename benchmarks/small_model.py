"""The small Transformer that the benchmarks train on a CPU, and resumable steps to run."""

from __future__ import annotations

import contextlib
import json
import sys
from pathlib import Path
from typing import Any, Callable, Sequence

from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.storage.atomic import atomic_file
from zp_dc_fairseq.storage.locks import lock
from zp_dc_fairseq.workflows.commands import run_command

RESULTS = Path(__file__).with_name("results")
MODEL = (
    "--arch transformer --share-all-embeddings --encoder-layers 2 --decoder-layers 2 "
    "--encoder-embed-dim 192 --encoder-ffn-embed-dim 512 --encoder-attention-heads 4 "
    "--decoder-attention-heads 4 --encoder-normalize-before --decoder-normalize-before "
    "--dropout 0.1 --optimizer adam --adam-betas (0.9,0.98) --lr-scheduler inverse_sqrt "
    "--clip-norm 1 --criterion label_smoothed_cross_entropy --label-smoothing 0.1 "
    "--max-tokens 2000 --required-batch-size-multiple 1 --num-workers 0 --no-epoch-checkpoints "
    "--save-interval-updates 1000 --keep-interval-updates 1 --log-format simple --log-interval 50"
).split()
FROM_SCRATCH = "--lr 0.002 --warmup-updates 400".split()
FINE_TUNING = "--lr 0.0005 --warmup-updates 50 --validate-interval 100 --save-interval 100".split()


def run(work: Path, *command: str | Path, **environment: str) -> str:
    work.mkdir(parents=True, exist_ok=True)
    return run_command(command, work / "commands.log", OMP_NUM_THREADS="1", **environment)


def train(
    data: Path,
    folder: Path,
    updates: int,
    flags: Sequence[str | Path],
    model: Sequence[str] = MODEL,
    **environment: str,
) -> Path:
    """Train, or go on training, up to `updates`. A later flag outranks an earlier one."""
    done = folder / f"done-{updates}"
    if not done.exists():
        print(f"Training for {updates} updates; see {folder}/commands.log", file=sys.stderr)
        own = ["--user-dir", PACKAGE_FOLDER, "--save-dir", folder, "--max-update", str(updates)]
        run(folder, "fairseq-train", data, *model, *own, *flags, **environment)
        done.touch()
    return folder / "checkpoint_last.pt"


def kept(file: Path, make: Callable[[], Any]) -> Any:
    """What `make` returns, made once and kept as JSON."""
    if not file.exists():
        text = json.dumps(make(), ensure_ascii=False)
        with atomic_file(file) as temporary:
            temporary.write_text(text, encoding="utf-8")
    return json.loads(file.read_bytes())


def save_result(name: str, result: Any) -> None:
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(result, indent=1) + "\n", encoding="utf-8")


def print_markdown(rows: Sequence[Sequence[object]]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(map(str, row)) + " |")


def decaying(rate: float, updates: int) -> list[str]:
    """A learning rate that ends at zero, so that the last batches add little noise to a score."""
    schedule = f"--lr {rate} --warmup-updates {updates // 10} --total-num-update {updates}"
    return f"--lr-scheduler polynomial_decay {schedule} --validate-interval 100".split()


def turn(folder: Path, wait: bool = True) -> Any:
    return lock(Path(f"{folder}.lock"), "Give another --work folder.", wait)


def share(jobs: dict[Path, Callable[[], object]]) -> None:
    """Run each folder's job. Copies of a script take the free jobs, then wait for the others."""
    for wait in (False, True):
        for folder, job in jobs.items():
            with contextlib.suppress(TimeoutError), turn(folder, wait):
                job()
