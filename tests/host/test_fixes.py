import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from fairseq.data import data_utils

import zp_dc_fairseq.tasks  # noqa: F401
from tests.commands import ROOT, USER_DIR, refused, run
from tests.toys import PLUGIN, log_of, train
from zp_dc_fairseq.hooks import mend_host


@pytest.mark.parametrize("count", [0, 1, 7, 8, 9, 17, 100])
def test_no_batch_is_lost(count):
    batches = data_utils.batch_by_size(
        np.arange(count), lambda _: 3, max_tokens=50, required_batch_size_multiple=8
    )
    assert [i for batch in batches for i in batch] == list(range(count))
    assert all(3 * len(batch) <= 50 for batch in batches)


def test_a_mended_host_is_left_alone():
    before = data_utils.batch_by_size
    mend_host.__wrapped__()
    assert data_utils.batch_by_size is before


def test_the_stock_task_resumes_and_prints_every_line(data, tmp_path):
    flags = "-s ja -t en --eval-bleu --eval-bleu-args", ['{"beam": 1, "max_len_b": 5}']
    train(data, tmp_path, 2, *flags)
    checkpoint = train(data, tmp_path, 4, *flags)
    done = run("fairseq-generate", data, PLUGIN, "--max-len-b 5 --path", checkpoint)
    assert len(done.column()) == 21


@pytest.mark.skipif(torch.__version__ < "2.6", reason="torch protects loading from 2.6")
def test_torchs_protection_stays_on(data, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": Payload()}, tmp_path / "bad.pt")
    assert "bad.pt" in refused("zp-dc translate", data, "--path", tmp_path / "bad.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("another_copy", [False, True])
def test_user_dir_works_after_the_package_was_imported(tmp_path, another_copy):
    folder = shutil.copytree(USER_DIR, tmp_path / USER_DIR.name) if another_copy else USER_DIR
    code = (
        "import argparse, sys, zp_dc_fairseq, fairseq;"
        "fairseq.utils.import_user_module(argparse.Namespace(user_dir=sys.argv[1]));"
        "assert {'clause_reorder', 'zp_augmented_translation'} <= set(fairseq.tasks.TASK_REGISTRY);"
        "assert 'stanza' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, folder], cwd=ROOT, check=True)


def test_a_model_that_writes_nothing_has_a_bleu_of_zero(little, tmp_path):
    nothing = '{"beam":1,"max_len_b":0,"min_len":0}'
    flags = "-s ja -t en --eval-bleu --best-checkpoint-metric bleu --eval-bleu-args", nothing
    assert '"valid_bleu": "0"' in log_of(train(little, tmp_path, 1, *flags))
