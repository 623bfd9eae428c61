"""The tutorial's commands, as they stand, on toy models."""

import re
import shutil
import subprocess

import pytest

from tests.commands import ROOT
from tests.end_to_end.test_trial import table
from zp_dc_fairseq.workflows.sample import contrastive_items, pairs

pytestmark = pytest.mark.skipif(not shutil.which("zp-dc"), reason="needs zp-dc to be installed")

# Only so that a trial is quick, and downloads nothing
SMALLER = """
zp-dc() {
  if [ "$1" = trial ]; then set -- "$@" --lenpens 1 --jobs 2 --encoder "$ENCODER"; fi
  command zp-dc "$@"
}
"""


def shape(line):
    """Without its figures. A toy is too quick for a ratio of times."""
    return re.sub(r"[-+]?\d[\d.,]*( s\b| min\b)?", "N", re.sub(r" \([\d.]+x\)", "", line))


def test_the_tutorial(data, model1, stock, dialogues, tiny_encoder, tmp_path):
    for name, checkpoint in (("en-ja", model1), ("ja-en", stock)):
        (tmp_path / name).symlink_to(data)
        (tmp_path / f"{name}.pt").symlink_to(checkpoint)
    for seed, name in enumerate(("dev", "test"), 5):
        table(tmp_path / f"{name}.tsv", pairs(110, seed))
        items = contrastive_items(110, seed)
        table(tmp_path / f"talk-{name}.tsv", [(item.source, item.correct) for item in items])
    table(tmp_path / "talk-train.tsv", [(x.source, x.correct) for x in contrastive_items(200, 1)])

    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    commands = "".join(re.findall(r"(?s)```sh\n(.*?)```", text))
    script = f"ENCODER='{tiny_encoder}'{SMALLER}{commands}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr[-3000:]
    for folder in ("shipped", "faster", "talk-trial/export"):
        assert (tmp_path / folder / "model.pt").exists()

    # Figures and verdicts differ for a toy. All other lines that the tutorial shows are printed.
    printed = set(map(shape, (done.stdout + done.stderr).split("\n")))
    shown = "".join(re.findall(r"(?s)```text\n(.*?)```", text)).split("\n")
    differs = re.compile(r"helps|winner|^\[|^\.\.\.|[ぁ-ん]")
    expected = [shape(line) for line in shown if not differs.search(line)]
    assert len(expected) > 20 and [line for line in expected if line not in printed] == []
