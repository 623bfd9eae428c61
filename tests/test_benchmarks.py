"""The benchmarks' runner, on a toy model and toy corpora."""

import gzip
import runpy
import subprocess
import sys

import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss

from benchmarks.figures import Change, load
from tests.commands import ROOT, run
from tests.toys import read_checkpoint
from zp_dc_fairseq.host.training_flags import TrainingFlags
from zp_dc_fairseq.workflows.sample import pairs


def test_a_comparison_takes_any_checkpoint_and_saves_its_figures(data, model1, tmp_path):
    (tmp_path / "kyoto_wiki").mkdir()
    for name, count in (("dev", 100), ("test", 880)):
        rows = "".join(f"{pair.target}\t{pair.source}\n" for pair in pairs(count, count))
        (tmp_path / f"kyoto_wiki/{name}.tsv.gz").write_bytes(gzip.compress(rows.encode("utf-8")))
    (tmp_path / "en-ja").symlink_to(data)
    folders = [f"--{name}={tmp_path}" for name in ("corpora", "models", "work", "results")]
    command = [sys.executable, "-m", "benchmarks", "paragraphs", "--path", model1, *folders]
    subprocess.run(command, cwd=ROOT, check=True)
    bleu, chrf = load("paragraphs", Change, tmp_path)
    assert (bleu.method, bleu.measure, bleu.sentences, bleu.verdict) == (
        "sentences",
        "bleu",
        110,
        "helps",
    )
    assert 0 < chrf.low < chrf.value < chrf.high
    assert str(tmp_path) not in (tmp_path / "paragraphs.json").read_text(encoding="utf-8")


def test_a_reference_model_is_a_stock_checkpoint(sample, tmp_path):
    if not hasattr(torch.optim, "Muon"):
        pytest.skip("needs torch 2.9")
    (tmp_path / "kyoto_wiki").mkdir()
    for name, count in (("train", 200), ("dev", 9), ("test", 10)):
        rows = "".join(f"{pair.target}\t{pair.source}\n" for pair in pairs(count, count))
        (tmp_path / f"kyoto_wiki/{name}.tsv.gz").write_bytes(gzip.compress(rows.encode("utf-8")))
    folders = [f"--{name}={tmp_path}" for name in ("corpora", "models", "work")]
    command = [sys.executable, "-m", "benchmarks", "model-en-ja", "--updates=6", *folders]
    subprocess.run(command, cwd=ROOT, check=True)
    model = tmp_path / "en-ja/model.pt"
    done = run("zp-dc translate --max-len-b 3", model.parent, "--path", model, sample / "test.en")
    assert len(done.lines) == 21
    flags = " ".join(TrainingFlags(read_checkpoint(str(model)), []).flags)
    assert "--optimizer adam --criterion label_smoothed_cross_entropy" in flags


def test_the_chunked_loss_and_its_gradient_are_fairseqs():
    # By its file: importing the package would register its optimiser in this process.
    smoothed_loss = runpy.run_path(ROOT / "benchmarks/cpu_training/loss.py")["smoothed_loss"]
    torch.manual_seed(1)
    inputs = [torch.randn(size, 8, requires_grad=True) for size in (600, 50)]
    targets = torch.randint(50, (600,))
    ours = smoothed_loss(*inputs, targets, 0.1, torch.float32)
    theirs = label_smoothed_nll_loss((inputs[0] @ inputs[1].T).log_softmax(1), targets, 0.1)
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-3)
    gradients = (torch.autograd.grad(losses[0], inputs) for losses in (ours, theirs))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)
