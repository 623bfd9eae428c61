"""Several processes on one job: ranks, shards, and a job that is killed."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import time

import pytest
import torch

from tests.commands import run, started
from tests.toys import DC, ZP, read, train, train_command, write_lines
from zp_dc_fairseq.storage.table import Table
from zp_dc_fairseq.workflows.sample import write_sample

# It records the ids that each rank trains on.
WITNESS = """
import os, zp_dc_fairseq
from zp_dc_fairseq.tasks.plugin_task import PluginTask
def train_step(self, sample, *args, ignore_grad=False, step=PluginTask.train_step, **kwargs):
    with open(os.environ["SEEN"], "a") as file:
        print(*([] if ignore_grad else sample["id"].tolist()), file=file)
    return step(self, sample, *args, ignore_grad=ignore_grad, **kwargs)
PluginTask.train_step = train_step
"""


@pytest.mark.parametrize("method", ["zp", "dc"])
def test_two_ranks_see_each_example_once_and_resume(data, model1, tmp_path, method):
    write_lines(tmp_path / "witness/__init__.py", [WITNESS])
    task = [ZP] if method == "zp" else [DC, "--dc-parser rules --dc-nbest 2 --dc-model1", model1]

    def epochs(count):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
        flags = (
            f"--max-epoch {count} --max-tokens 1500 --distributed-world-size 2 "
            "--distributed-no-spawn --distributed-backend gloo --ddp-backend legacy_ddp "
            f"--distributed-init-method {address}"
        )
        command = train_command(
            data, tmp_path, 999, *task, flags, "--user-dir", tmp_path / "witness"
        )
        environment = {"ZP_DC_CACHE": tmp_path / "cache", "GLOO_SOCKET_IFNAME": "lo"}
        with contextlib.ExitStack() as stack:
            waits = [
                stack.enter_context(
                    started(
                        *command,
                        f"--distributed-rank {rank}",
                        env={**environment, "SEEN": tmp_path / f"seen{count}.{rank}"},
                    )
                )[1]
                for rank in (0, 1)
            ]
            results = [wait() for wait in waits]
        assert [done.status for done in results] == [0, 0], [done.err[-2500:] for done in results]
        seen = [" ".join(read(tmp_path / f"seen{count}.{rank}")).split() for rank in (0, 1)]
        assert all(seen)
        return sorted(map(int, seen[0] + seen[1])), results[0].log

    seen, log = epochs(1)
    size = int(
        re.search(r"(\d+) pairs, \d+ of them|train: (\d+) inputs", log)[1 + (method == "dc")]
    )
    assert seen == list(range(size)) == epochs(2)[0] and size > 600
    assert len(list(tmp_path.glob("cache/*.rows"))) == (1 if method == "zp" else 4)


# fairseq spawns a rank for each GPU. This does the same for two CPU processes.
SPAWNER = """
import sys, torch
from fairseq.distributed import utils
from fairseq_cli import train

def call_main(cfg, main):
    cfg.distributed_training.distributed_rank = None
    torch.multiprocessing.spawn(utils.distributed_main, (main, cfg, {"start_rank": 0}), nprocs=2)

if __name__ == "__main__":
    utils.call_main = call_main
    train.cli_main()
"""


def test_spawned_ranks_train_and_end_a_mistake_with_one_message(little, tmp_path):
    def spawned(*flags):
        ranks = "--distributed-world-size 2 --distributed-backend gloo --ddp-backend legacy_ddp"
        meeting = f"--distributed-init-method=file://{tmp_path}/meeting{len(flags)}"
        command = [sys.executable, write_lines(tmp_path / "spawner.py", [SPAWNER])]
        command += [*train_command(little, tmp_path, 2)[1], *ZP, *ranks.split(), meeting, *flags]
        environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
        return subprocess.run(
            list(map(str, command)), capture_output=True, text=True, env=environment
        )

    failed = spawned("-s", "en", "-t", "ja")
    assert "zp_dc_fairseq: error: Nothing can be dropped" in failed.stderr, failed.stderr[-2000:]
    assert failed.returncode and "Traceback" not in failed.stderr
    done = spawned("--fp16")  # which means nothing without a GPU
    assert not done.returncode and (tmp_path / "checkpoint_last.pt").exists(), done.stderr[-2000:]


def test_shards_and_a_kill_give_the_same_drafts(data, model1, tmp_path):
    write_sample(tmp_path, train=2100)
    reuse = [
        "--sentencepiece-model",
        data / "sentencepiece.bpe.model",
        "--srcdict",
        data / "dict.en.txt",
    ]
    run("zp-dc prepare -s en -t ja --train", tmp_path / "train", reuse, "--out", tmp_path / "d")
    draft = "zp-dc draft --parser rules --subsets train", [tmp_path / "d", "--model1", model1]

    def drafts(name):
        (path,) = tmp_path.glob(f"{name}/drafts-*.rows")
        assert len(Table(path)) == 2100
        return path.read_bytes()

    with started(*draft, "--cache-dir", tmp_path / "killed") as (process, _):
        while process.is_alive() and not list(tmp_path.glob("killed/drafts-*/0.rows")):
            time.sleep(0.01)
    assert not list(tmp_path.glob("killed/drafts-*.rows"))
    assert re.search(r"\b[12]000/2100", run(*draft, "--cache-dir", tmp_path / "killed").err)
    for shard in (1, 0):
        run(*draft, f"--num-shards 2 --shard-id {shard} --cache-dir", tmp_path / "sharded")
    assert drafts("killed") == drafts("sharded")


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("precision", ["", "--fp16"])
@pytest.mark.parametrize("engine", ["auto", "fairseq", "ctranslate2"])
def test_both_methods_on_a_gpu(sample, data, model1, tmp_path, precision, engine):
    if engine == "ctranslate2":
        pytest.importorskip(engine)
    flags = DC, f"--dc-parser rules --dc-engine {engine} {precision} --dc-model1", model1
    model2 = train(data, tmp_path / "dc", 100, *flags, gpu=True)
    on_gpu, on_cpu = (
        run("zp-dc translate", data, device, "--path", model2, sample / "test.en").lines
        for device in (precision, "--cpu")
    )
    assert sum(map(str.__eq__, on_gpu, on_cpu)) >= 18
    guided = "zp-dc translate --merge guided --min-length 1", data, sample / "test.en"
    on_gpu, on_cpu = (run(*guided, "--path", model1, device) for device in (precision, "--cpu"))
    assert sum(map(str.__eq__, on_gpu.lines, on_cpu.lines)) >= 18
    assert "runs on the lean engine" in on_gpu.err
    augmented = train(data, tmp_path / "zp", 300, ZP, precision, gpu=True)
    files = ["--test-set", sample / "contrastive.jsonl", "--json", tmp_path / "j"]
    run("contrastive_zp", data, precision, "--path", augmented, files)
    assert json.loads((tmp_path / "j").read_bytes())["accuracy"] > 0.5
