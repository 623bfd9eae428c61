"""Files that format version 1 wrote, from the synthetic sample. They are never written again."""

import shutil
from pathlib import Path

import zp_dc_fairseq
from tests.commands import refused, run
from tests.toys import DC, log_of, read, train, train_command, weights
from zp_dc_fairseq.evaluation.traces import read_traces
from zp_dc_fairseq.host.checkpoints import read_checkpoint
from zp_dc_fairseq.storage.table import Table
from zp_dc_fairseq.translation.loading import read_system
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set

FOLDER = Path(__file__).with_name("v1")


def test_an_export_and_its_checkpoints_translate_as_they_did():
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


def test_a_transformer_that_fairseq_0_12_2_saved():
    sources = list(read_traces([FOLDER / "trace.jsonl"]))
    translator = zp_dc_fairseq.load(FOLDER / "export", path=FOLDER / "fairseq-0.12.2.pt")
    assert translator.translate(sources) == read(FOLDER / "fairseq-0.12.2.ja")


def test_it_serves_as_model_1_and_exports(sample, tmp_path):
    model1, export = FOLDER / "fairseq-0.12.2.pt", FOLDER / "export"
    corpus = ["--train", sample / "valid", "--valid", sample / "test", "--out", tmp_path / "d"]
    reuse = ["--sentencepiece-model", export / "sentencepiece.bpe.model"]
    run("zp-dc prepare -s en -t ja", corpus, reuse, "--srcdict", export / "dict.en.txt")
    flags = "--dc-parser rules --encoder-embed-dim 16 --encoder-ffn-embed-dim 16 --dc-model1"
    model2 = train(tmp_path / "d", tmp_path, 1, DC, flags, model1)
    assert "starts from model 1" in log_of(model2)
    run("zp-dc export", [tmp_path / "d", "--path", model2, "--out", tmp_path / "x"])
    assert not [name for name in weights(tmp_path / "x/model1.pt") if name.endswith("_weight")]
    assert len(run("zp-dc translate --max-len-b 3", tmp_path / "x", sample / "test.en").lines) == 21


def test_the_engine_that_a_checkpoint_recorded_holds():
    done = run("zp-dc translate", FOLDER / "export", stdin="The child ate fish.")
    assert "model 2 runs on the fairseq engine" in done.err


def test_its_drafts_are_found_whichever_float_engine_made_them(tmp_path):
    """`drafts` has the two sentences of `drafts/data`, as CTranslate2 drafted them."""
    cache = shutil.copytree(FOLDER / "drafts/cache", tmp_path / "cache")
    data = shutil.copytree(FOLDER / "export", tmp_path / "data")
    shutil.copytree(FOLDER / "drafts/data", data, dirs_exist_ok=True)
    flags = "--dc-engine auto --dc-require-cache --dc-cache-dir", cache
    assert len(run("fairseq-generate", data, DC, *flags, "--path", data / "model.pt").column()) == 2
    assert len(list(cache.glob("*.rows"))) == 2


def test_its_model_2_resumes_on_the_drafts_that_it_has(tmp_path):
    cache = shutil.copytree(FOLDER / "drafts/cache", tmp_path / "cache")
    data = shutil.copytree(FOLDER / "export", tmp_path / "data")
    for file in (FOLDER / "drafts/data").iterdir():
        for split in ("train", "valid"):
            shutil.copy(file, data / file.name.replace("test", split))
    flags = (
        "--dc-parser rules --dc-nbest 1 --encoder-embed-dim 16 --encoder-ffn-embed-dim 16",
        ["--dc-model1", data / "model1.pt", "--dc-require-cache", "--dc-cache-dir", cache],
    )
    assert f"no drafts of {data}/valid" in refused(*train_command(data, tmp_path, 1, DC, *flags))
    resume = ["--restore-file", data / "model.pt", "--reset-optimizer"]  # an export has none
    resumed = train(data, tmp_path, 1, DC, *flags, resume)
    assert "valid_loss" in log_of(resumed) and len(list(cache.glob("*.rows"))) == 2
    assert read_checkpoint(str(resumed)).record.settings["split_version"] == 1


def test_the_output_limit_that_its_export_stores_is_not_set():
    assert read_system(str(FOLDER / "export"), None, {}).search.limit(400) == 800
