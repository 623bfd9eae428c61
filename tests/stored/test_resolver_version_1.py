"""A tiny resolver that the first release trained on toy dialogues, and its answers then."""

import json
from pathlib import Path

import pytest

from tests.commands import run
from zp_dc_fairseq.zero_pronoun.resolver.settings import Manifest
from zp_dc_fairseq.zero_pronoun.resolver.utterance import Utterance

pytest.importorskip("transformers")

FOLDER = Path(__file__).with_name("v1") / "resolver"


def test_it_gives_the_probabilities_that_it_gave():
    from zp_dc_fairseq.zero_pronoun.resolver.network import Network, choose_device

    lines = FOLDER.with_name("resolver-answers.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 9
    network = Network.load(FOLDER, Manifest.read(FOLDER).context_size, choose_device("cpu"))
    for row in map(json.loads, lines):
        (probabilities,) = network.predict(
            [Utterance(row["text"], row["context"], row["speakers"])]
        )
        assert probabilities == pytest.approx(row["probabilities"], abs=0.02)  # bfloat16 rounds


def test_restore_reads_its_context():
    done = run("zp-dc restore --resolver", FOLDER, stdin="本を読みましょう。\n本を読みます。\n")
    assert done.lines == ["私たちは、本を読みましょう。", "私たちは、本を読みます。"]
