"""The benchmarks' runner, on a toy model and toy corpora."""

import gzip
import subprocess
import sys

from benchmarks.figures import Change, load
from tests.commands import ROOT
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
