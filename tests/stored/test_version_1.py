"""Files that format version 1 wrote, from the synthetic sample. They are never written again."""

import importlib.metadata
from pathlib import Path

import pytest

import zp_dc_fairseq
from zp_dc_fairseq.evaluation.traces import read_traces
from zp_dc_fairseq.storage.table import Table
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set

FOLDER = Path(__file__).with_name("v1")


def test_an_export_and_its_checkpoints_translate_as_they_did():
    if not any(importlib.metadata.distributions(name="fairseq-fixed")):
        pytest.skip("fairseq-fixed wrote these weights, and fairseq 0.12 expects more of them")
    traces = read_traces([FOLDER / "trace.jsonl"])
    expected = [trace.translation for trace in traces.values()]
    assert zp_dc_fairseq.load(FOLDER / "export").translate(list(traces)) == expected
    assert len(expected) == 3


def test_a_contrastive_set():
    assert [(item.pronoun, len(item.incorrect)) for item in read_set(FOLDER / "set.jsonl")] == [
        ("I", 2),
        ("you", 2),
    ]


def test_a_cache():
    table = Table(FOLDER / "cache.rows")
    assert [table[i] for i in range(len(table))] == [[1, 2], [], [-1]]
