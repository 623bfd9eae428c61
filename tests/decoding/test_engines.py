"""fairseq's own search is the oracle of ours."""

import threading
from dataclasses import replace

import pytest
import torch
from fairseq import tasks
from hypothesis import given
from hypothesis import strategies as st

import zp_dc_fairseq
from tests.commands import refused, run
from tests.toys import LSTM, PLUGIN, ZP, make_config, read, train
from zp_dc_fairseq.decoding.batching import length_batches, map_batches
from zp_dc_fairseq.decoding.ctranslate2_engine import explaining_device_errors
from zp_dc_fairseq.decoding.engine import Source, Unsupported
from zp_dc_fairseq.decoding.fairseq_engine import FairseqEngine
from zp_dc_fairseq.decoding.lean import engine as lean
from zp_dc_fairseq.decoding.lean.beam_search import BeamSearch
from zp_dc_fairseq.decoding.lean.engine import LeanEngine
from zp_dc_fairseq.decoding.lean.transformer import Transformer
from zp_dc_fairseq.decoding.scoring import score_candidates
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import ready_for_inference
from zp_dc_fairseq.host.ensemble import Ensemble


def assert_same(ensemble, sources, search, max_tokens=200):
    ours = LeanEngine(ensemble, max_tokens, int8=False).decode(sources, search)
    # Alone, since fairseq takes --max-len-a times the longest source of a batch.
    theirs = FairseqEngine(ensemble, 1).decode(sources, search)
    for found, expected in zip(ours, theirs):
        assert [h.ids for h in found] == [h.ids for h in expected[: search.nbest]]
        for one, other in zip(found, expected):
            assert one.score == pytest.approx(other.score, abs=1e-3)
            assert one.token_scores == pytest.approx(other.token_scores, abs=1e-3)


def random_model(data, *flags, seed=1):
    torch.manual_seed(seed)
    config = make_config(data, "-s en -t ja --encoder-layers 2 --decoder-layers 2", *flags)
    task = tasks.setup_task(config.task)
    model = task.build_model(config.model)
    for name, weight in model.named_parameters():
        if weight.dim() == 1 or "layers" in name:  # norms and biases start as no-ops
            weight.data += 0.2 * torch.randn_like(weight)
    return Ensemble([ready_for_inference(model, torch.device("cpu"), False)], task)


@pytest.fixture(scope="module")
def trained(sample, data, model1):
    pipeline = zp_dc_fairseq.load(data, path=model1).pipeline
    lines = read(sample / "test.en")
    return pipeline.decoder.ensemble, [Source(pipeline.setup.codec.encode(x)) for x in lines]


@pytest.mark.parametrize(
    "search",
    [
        Search(),
        Search(beam=1),
        Search(beam=4, nbest=4, lenpen=0.3),
        Search(beam=3, nbest=2, lenpen=2, no_repeat_ngram_size=2),
        Search(no_repeat_ngram_size=1, min_len=30),
        Search(beam=3, nbest=3, unkpen=-9, max_len_b=20),
        Search(beam=12, nbest=12, max_len_a=0.5, max_len_b=1),
    ],
    ids=range(7),
)
def test_the_oracle_agrees_on_each_search(trained, search):
    assert_same(*trained, search)


@pytest.mark.parametrize(
    "flags",
    [
        "--share-decoder-input-output-embed --no-scale-embedding",
        "--encoder-normalize-before --decoder-normalize-before --activation-fn gelu",
        "--encoder-learned-pos --decoder-learned-pos --layernorm-embedding",
        "--decoder-embed-dim 48 --decoder-output-dim 16 --decoder-attention-heads 4",
        "--no-token-positional-embeddings",
    ],
)
def test_the_oracle_agrees_on_each_architecture(data, trained, flags):
    ensemble, sources = random_model(data, flags), trained[1][:6]
    assert_same(ensemble, sources, Search(beam=3, nbest=3, max_len_b=21))
    ids = [source.ids for source in sources]
    candidates = [ids[: 1 + i] * 9 + [[7 + i] * 90, [9] * 91, [8] * 92] for i in range(6)]
    engines = LeanEngine(ensemble, 200, int8=False), FairseqEngine(ensemble, 200)
    ours, theirs = (score_candidates(ensemble, e, ids, candidates, 200) for e in engines)
    assert sum(ours, []) == pytest.approx(sum(theirs, []), abs=1e-4)


def test_the_oracle_agrees_on_an_ensemble_and_on_several_cores(data, trained):
    ensemble, sources = trained
    other = random_model(data, "--encoder-embed-dim 16").models
    torch.set_num_threads(2)
    try:
        both = replace(ensemble, models=[*ensemble.models, *other])
        assert_same(both, sources, Search(max_len_b=25))
        counts = []
        thread = threading.Thread(target=lambda: counts.append(torch.get_num_threads()))
        thread.start()
        thread.join()
        assert (torch.get_num_threads(), counts) == (2, [2])
    finally:
        torch.set_num_threads(1)


@torch.no_grad()
def test_stragglers_that_start_again_get_the_same_translations(trained, monkeypatch):
    ensemble, sources = trained
    given_up = BeamSearch(
        [Transformer(ensemble.models[0], False)], ensemble, sources, Search()
    ).run(stragglers=len(sources))
    assert None in given_up and any(given_up)
    monkeypatch.setattr(lean, "_MANY_BATCHES", 0)
    monkeypatch.setattr(lean, "_STRAGGLER_SHARE", 1)
    assert_same(ensemble, sources, Search())


@torch.no_grad()
def test_a_batch_of_very_unequal_lengths_is_encoded_in_groups(trained):
    ensemble, sources = trained
    sources = [Source(sources[0].ids * times) for times in (9, 4)] + sources
    rows = ensemble.padded([ensemble.marks.source(source.ids) for source in sources])
    assert len(Transformer(ensemble.models[0], False).encode(rows)) > 2
    assert_same(ensemble, sources, Search(nbest=2), max_tokens=4000)


def test_an_option_that_the_lean_engine_overlooks_is_noticed(data):
    ensemble = random_model(data)
    ensemble.models[0].decoder.layers[0].fc1.register_forward_hook(lambda m, x, y: 2 * y)
    with pytest.raises(Unsupported, match="reproduce"):
        LeanEngine(ensemble, 200, int8=False)


def test_auto_says_which_engine_it_chose(data, stock, tmp_path):
    def log(checkpoint, flags=""):
        return run("fairseq-generate", data, ZP, "--max-len-b 5 --path", checkpoint, flags)

    done, expected = log(stock), log(stock, "--zp-engine fairseq")
    assert "runs on the lean engine" in done.log and done.column() == expected.column()
    scores = [list(map(float, " ".join(one.column("P", 1)).split())) for one in (done, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=2e-3)
    assert "since the lean engine cannot do --temperature" in log(stock, "--temperature 2").log
    lstm = train(data, tmp_path, 1, "-s ja -t en", model=LSTM)
    assert "cannot run LSTMModel" in log(lstm).log
    assert "float precision" in refused("zp-dc translate --precision int8", data, "--path", lstm)


def test_unkpen_is_a_setting_that_an_export_keeps(data, model1, tmp_path):
    def translate(*system):
        return run("zp-dc translate --max-len-b 9", *system, stdin="The doctor ate fish.").out

    assert "<unk>" in translate(data, "--path", model1, "--unkpen -20")
    run("zp-dc export", data, "--path", model1, "--unkpen -20 --out", tmp_path / "x")
    assert "<unk>" in translate(tmp_path / "x")
    run("zp-dc export", tmp_path / "x", "--unkpen inf --out", tmp_path / "y")
    assert "<unk>" not in translate(tmp_path / "y")


@pytest.mark.parametrize("flags", ["--engine ctranslate2 --beam 1", "--precision int8 --beam 1"])
def test_any_checkpoint_takes_an_engine_and_a_cache(sample, data, augmented, tmp_path, flags):
    if "ctranslate2" in flags:
        pytest.importorskip("ctranslate2")
    command = "zp-dc translate", [data, sample / "test.ja", "--path", augmented]
    lines = run(*command, flags, "--cache-dir", tmp_path).lines
    assert sum(map(str.__eq__, lines, run(*command, "--beam 1").lines)) >= 16
    assert bool(list(tmp_path.glob("ctranslate2-*"))) == ("ctranslate2" in flags)


@pytest.mark.parametrize("task", [PLUGIN, ZP], ids=["stock", "ours"])
def test_no_ngram_is_repeated(data, model1, task):
    def repeats(*flags):
        search = "-s en -t ja --min-len 40 --max-len-b 50 --path"
        lines = run("fairseq-generate", data, task, search, model1, *flags).column("H")
        bigrams = [list(zip(line.split(), line.split()[1:])) for line in lines]
        return sum(len(own) - len(set(own)) for own in bigrams)

    assert repeats() > 0 == repeats("--no-repeat-ngram-size 2")


@pytest.mark.parametrize(
    "error, advice",
    [
        (RuntimeError("Library libcublas.so.12 is not found or cannot be loaded"), "cublas-cu12"),
        (RuntimeError("CUDA failed with error out of memory"), "Lower --max-tokens"),
        (
            ValueError("Requested int8_float16 compute type, but the target device"),
            "float precision",
        ),
    ],
)
def test_ctranslate2s_device_errors_say_what_to_do(error, advice):
    with pytest.raises(UserError, match=advice), explaining_device_errors():
        raise error


@given(st.lists(st.tuples(st.integers(1, 90), st.integers(1, 3))), st.integers(1, 9))
def test_batches_hold_each_index_once_and_keep_their_limits(items, size):
    lengths, kinds = [n for n, _ in items], [kind for _, kind in items]
    batches = length_batches(lengths, 64, size, kinds)
    assert map_batches(list, batches, workers=1) == list(range(len(items)))
    for batch in batches:
        assert len(batch) <= size and len({kinds[i] for i in batch}) == 1
        assert len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= 64
