"""What can go wrong on a GPU, on a simulated one. The tests marked `gpu` need a real one."""

import contextlib
import linecache
import math
from dataclasses import replace

import pytest
import torch

import zp_dc_fairseq
from tests.decoding.test_engines import random_model
from tests.simulated_gpu import WrongDevice, simulated_gpu
from tests.toys import read
from zp_dc_fairseq.decoding.engine import Source, Unsupported
from zp_dc_fairseq.decoding.lean.engine import LeanEngine
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.checkpoints import read_checkpoint
from zp_dc_fairseq.workflows.contrastive import load_systems, score_set
from zp_dc_fairseq.workflows.draft import draft
from zp_dc_fairseq.workflows.experiments import runner
from zp_dc_fairseq.workflows.experiments.runs import Run
from zp_dc_fairseq.workflows.experiments.trial.options import Options
from zp_dc_fairseq.workflows.experiments.trial.trial import Trial
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set

pytestmark = pytest.mark.skipif(torch.__version__ < "2.5", reason="the simulation needs torch 2.5")
both_precisions = pytest.mark.parametrize("fp16", [False, True], ids=["tf32", "fp16"])
GUIDED = {"merge": "guided", "min_length": 1}


def agreeing(first, second):
    return sum(map(str.__eq__, first, second)) / len(first)


@both_precisions
@pytest.mark.parametrize("settings", [{}, GUIDED], ids=["lean", "guided"])
def test_a_search(sample, data, model1, settings, fp16):
    lines = read(sample / "test.en")[:10]
    expected = zp_dc_fairseq.load(data, path=model1, **settings).translate(lines)
    with simulated_gpu() as gpu:
        translator = zp_dc_fairseq.load(data, path=model1, fp16=fp16, **settings)
        results = translator.results(lines)
        decoder = translator.pipeline.decoder
        assert isinstance(decoder.engine(Search()), LeanEngine)
        weight = next(decoder.ensemble.models[0].parameters())
        assert weight.is_cuda and (weight.dtype == torch.half) == fp16
    assert agreeing([result.text for result in results], expected) >= 0.8
    assert any(result.clauses for result in results) == bool(settings)
    assert gpu.products and not gpu.cudnn_attentions and torch.backends.cuda.cudnn_sdp_enabled()


@both_precisions
def test_scoring(sample, data, augmented, fp16):
    def scores():
        systems = load_systems(str(data), [str(augmented)], {"fp16": fp16})
        report = score_set(read_set(sample / "contrastive.jsonl")[:8], systems).to_json()
        return [score for item in report["items"] for score in item["scores"]]

    expected = scores()
    with simulated_gpu() as gpu:
        assert scores() == pytest.approx(expected, abs=0.05)
    assert gpu.products and not gpu.cudnn_attentions


@both_precisions
def test_drafting(little, model1, tmp_path, fp16):
    given = {"model1": str(model1), "parser": "rules", "cache_dir": str(tmp_path), "fp16": fp16}
    with simulated_gpu() as gpu:
        draft(str(little), ["valid"], {**given, "source_lang": "en", "target_lang": "ja"})
    assert gpu.products and len(list(tmp_path.glob("drafts-*.rows"))) == 1


@both_precisions
def test_a_resolver(data, augmented, resolver_folder, fp16):
    def pronouns():
        translator = zp_dc_fairseq.load(data, path=augmented, resolver=resolver_folder, fp16=fp16)
        results = translator.results(["本を買いたいです。", "", "手紙を送りましょう。"])
        return [result.text.split(" ")[0] for result in results]

    expected = pronouns()
    with simulated_gpu() as gpu:
        assert pronouns() == expected == ["I", "", "We"]
    assert not gpu.cudnn_attentions


def test_the_simulation_notices_a_removed_device(data, model1):
    with simulated_gpu() as gpu:
        translator = zp_dc_fairseq.load(data, path=model1, max_len_b=12, **GUIDED)

    def work():
        translator.translate(["The doctor ate fish, and the student bought a book.", "I ate."])
        translator.pipeline.decoder.score([[7, 8]], [[[9], [10, 11]]])

    with simulated_gpu() as gpu:
        work()
    assert len(gpu.device_lines) >= 8
    unnoticed = []
    for line in gpu.device_lines:
        with contextlib.suppress(WrongDevice), simulated_gpu(ignored_line=line):
            work()
            unnoticed.append(linecache.getline(*line).strip())
    # A real GPU takes this index from the CPU too.
    assert unnoticed == ["rows = torch.tensor(kept, device=self._tokens.device)"]


def test_a_model_that_the_lean_engine_gets_slightly_wrong_is_refused_in_half_precision(data):
    ensemble = random_model(data)
    layer = ensemble.models[0].half().decoder.layers[0]
    layer.w_resid = torch.nn.Parameter(torch.linspace(0.98, 1.02, 32).half())  # scale_resids
    with pytest.raises(Unsupported, match="reproduce"):
        LeanEngine(ensemble, 200, int8=False)
    assert next(ensemble.models[0].parameters()).dtype == torch.half


def test_a_nan_costs_only_its_hypothesis_or_its_line(sample, data, model1, caplog):
    translator = zp_dc_fairseq.load(data, path=model1)
    decoder, codec = translator.pipeline.decoder, translator.pipeline.setup.codec
    source = Source(codec.encode(read(sample / "test.en")[0]))
    best, *others = decoder.translate([source], Search(nbest=5))[0]
    # The output layer has its own copy, so the token is still written, and overflows when read.
    poisoned = next(x for one in others for x in one.ids if x not in (*best.ids, *source.ids))
    decoder.ensemble.models[0].decoder.embed_tokens.weight.data[poisoned] = math.nan
    hypotheses, (lost,) = decoder.translate([source, Source([poisoned])], Search(nbest=5))
    assert hypotheses[0].ids == best.ids and not any(poisoned in one.ids for one in hypotheses)
    assert not lost.ids and "1 sentence(s) so far: NaN scores" in caplog.text


def test_a_trial_keeps_off_the_gpu_and_trains_in_the_checkpoints_precision(
    sample, data, model1, tmp_path
):
    state = read_checkpoint(str(model1)).state
    state["cfg"].common.fp16 = state["cfg"].model.fp16 = True
    torch.save(state, tmp_path / "half.pt")
    corpora = [str(sample / "valid")], [str(sample / "test")]
    options = Options(str(data), str(tmp_path / "half.pt"), *corpora, tmp_path / "out")
    with simulated_gpu() as gpu:
        trial = Trial(replace(options, updates=2, methods=["fine-tuning"]))
        assert "on the GPU" in list(trial.outline())[-1]
        trainings = [line for line in trial.next_commands() if "fairseq-train" in line]
    assert not (gpu.products or gpu.device_lines)
    assert trainings and all(" --fp16 " in line for line in trainings)


def test_each_job_gets_a_gpu_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    given, start = [], runner.started

    def started(*arguments, **environment):
        given.append(environment["CUDA_VISIBLE_DEVICES"])
        return start(*arguments, **environment)

    monkeypatch.setattr(runner, "started", started)
    runs = [Run(name, tmp_path / name, ["zp-dc", "user-dir"]) for name in "ab"]

    class Plan:
        stages, forecast = staticmethod(lambda: iter([runs])), staticmethod(list)

    runner.Runner(Plan(), jobs=2, on_gpu=True).run()
    assert given == ["3", "5"] and all(run.done for run in runs)
