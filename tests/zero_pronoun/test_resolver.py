import json
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.commands import attempt, refused, run, started
from tests.toy_resolver import TINY, write_dialogues
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS
from zp_dc_fairseq.zero_pronoun.resolver.resolver import Resolver, Utterance
from zp_dc_fairseq.zero_pronoun.resolver.settings import MANIFEST, Training


@pytest.fixture(scope="module")
def resolver(resolver_folder):
    return Resolver.load(resolver_folder, "cpu")


def pronouns(resolver, *utterances):
    return [" ".join(x.pronoun for x in one.pronouns) for one in resolver.restore(utterances)]


def weights(folder):
    return [file.read_bytes() for file in sorted(folder.glob("*.safetensors"))]


def test_training_reports_its_score_beside_the_majority_baseline(training):
    _, log = training
    scores = re.findall(r'dev accuracy ([\d.]+)%.*majority baseline, always "I": ([\d.]+)%', log)
    accuracy, majority = map(float, scores[-1])
    assert len(scores) == 8 and accuracy > 95 and 30 < majority < 70


def test_it_learns_from_endings_context_and_speakers(resolver):
    texts = ["本を読みたいです。", "地図を買いますか？", "手紙を送りましょう。", "本は高いです。"]
    assert pronouns(resolver, *map(Utterance, texts)) == ["I", "you", "we", ""]
    contexts = [["本を読みましょう。"], ["本を読みますか？"]]
    assert pronouns(resolver, *(Utterance("本を読みます。", x) for x in contexts)) == ["we", "I"]
    turns = (Utterance("本を買いますね。", ["本は高いです。"], ["Ann", x]) for x in ("Ann", "Bob"))
    assert pronouns(resolver, *turns) == ["I", "you"]


def test_a_result_does_not_depend_on_its_neighbours(resolver):
    texts = [
        "本を読みたいです。",
        "資料を探しますか？",
        "",
        "手紙を送りましょう。",
        "地図を、" * 40 + "買います。",
    ]
    utterances = [Utterance(text, ["本\ud800" * 9999] * (n % 2)) for n, text in enumerate(texts)]
    together = resolver.restore(utterances * 200)
    for utterance, among_others in zip(utterances, together[-5:]):
        (alone,) = resolver.restore([utterance])
        assert alone.text == among_others.text
        confidences = ([x.confidence for x in one.pronouns] for one in (alone, among_others))
        assert next(confidences) == pytest.approx(next(confidences), abs=0.01)
    assert resolver.restore([]) == []


def test_restore_keeps_every_line_in_its_place(resolver_folder):
    long = "本を読みたいです。" * (MAX_LINE_CHARS // 9 + 1)
    lines = [
        "本を読みましょう。",
        "本を読みます。",
        "",
        "Hello.",
        long,
        "",
        "本 を 読み ます か ？",
    ]
    command = "zp-dc restore --buffer-size 1 --resolver", resolver_folder
    done = attempt(*command, stdin="\n".join(lines))
    expected = [*(f"私たちは、{x}" for x in lines[:2]), *lines[2:6], f"あなた は 、 {lines[6]}"]
    assert done.lines == expected and done.status == 1
    assert "line 5" in done.err and "Changed 3 of 7 lines. Restored: we 2, you 1" in done.err


def test_restore_takes_speakers_and_a_threshold(resolver_folder):
    text = "A\t本は高いです。\nB\t本を買いますね。\n\nA\t本は高いです。\nA\t本を買いますね。\n"
    command = "zp-dc restore --speakers --resolver", resolver_folder
    lines = run(*command, stdin=text).lines
    assert lines[1::3] == ["B\tあなたは、本を買いますね。", "A\t私は、本を買いますね。"]
    assert run(*command, "--min-confidence 1", stdin=text).out == text


def test_a_killed_run_resumes_to_the_same_weights(
    dialogues, tiny_encoder, resolver_folder, tmp_path
):
    out, checkpoint = tmp_path / "resolver", tmp_path / "resolver.checkpoint"
    command = "zp-dc train-resolver", dialogues, TINY, "--encoder", tiny_encoder, "--out", out
    with started(*command) as (process, wait):
        while process.is_alive() and not checkpoint.exists():
            time.sleep(0.01)
        process.kill()
        assert wait().status == -signal.SIGKILL and not out.exists()
    assert "resuming after update" in run(*command).err
    assert weights(out) == weights(resolver_folder) and len(weights(out)) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["resolver"]


def test_the_folder_is_whole_and_has_no_pickle(resolver_folder, tiny_encoder):
    assert {file.suffix for file in resolver_folder.iterdir()} == {".json", ".safetensors"}
    assert len({file.stat().st_mode for file in resolver_folder.iterdir()}) == 1
    for file in resolver_folder.glob("*.json"):
        assert str(tiny_encoder) not in file.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [MANIFEST, "model.safetensors", "head.safetensors", "config.json"])
def test_a_damaged_folder_is_refused(resolver_folder, tmp_path, name):
    folder = shutil.copytree(resolver_folder, tmp_path / "copy")
    (folder / name).write_bytes((folder / name).read_bytes()[:20])
    with pytest.raises(UserError, match=re.escape(str(folder))):
        Resolver.load(folder, "cpu")


def test_a_newer_or_missing_folder_is_refused(tmp_path):
    assert "not a resolver" in refused("zp-dc restore --resolver", tmp_path)
    (tmp_path / MANIFEST).write_text(json.dumps({"format": 99}))
    assert "upgrade" in refused("zp-dc restore --resolver", tmp_path)
    (tmp_path / MANIFEST).write_text('{"format": 1,\n"min_confidence": 0.5,}')
    assert "line 2: not valid JSON" in refused("zp-dc restore --resolver", tmp_path)


def test_too_few_omissions_are_named(tiny_encoder, tmp_path):
    def command(count):
        corpus = write_dialogues(tmp_path / "few.json", count, seed=3)
        flags = "--epochs 1 --encoder", tiny_encoder, "--out", tmp_path / "out"
        return "zp-dc train-resolver", corpus, "--valid", corpus, *flags

    assert "too few omissions" in refused(*command(3))
    assert "too few for a good resolver" in run(*command(30)).err


def test_a_bad_encoder_or_a_used_folder_is_refused(dialogues, resolver_folder, tmp_path):
    command = "zp-dc train-resolver", dialogues, "--encoder", tmp_path, "--out"
    assert "Cannot load the encoder" in refused(*command, tmp_path / "out")
    assert "already exists" in refused(*command, resolver_folder)


@pytest.mark.gpu
def test_the_gpu_agrees_with_the_cpu(resolver, resolver_folder):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA device")
    utterances = list(map(Utterance, ["本を読みたいです。", "地図を買いますか？"]))
    assert pronouns(Resolver.load(resolver_folder), *utterances) == ["I", "you"]


def test_the_default_encoder_carries_over_to_verbs_that_it_was_not_taught(tmp_path):
    pytest.importorskip("transformers")
    encoder = Training().encoder
    fetch = f"import huggingface_hub as hub; hub.hf_hub_download({encoder!r}, 'model.safetensors')"
    if subprocess.run([sys.executable, "-c", fetch], capture_output=True).returncode:
        pytest.skip(f"needs {encoder}, from the Hugging Face hub or its cache")
    corpus, out = write_dialogues(tmp_path / "train.json", 300, seed=4), tmp_path / "resolver"
    flags = "--layers 3 --trained-layers 2 --epochs 2 --lr 0.0005 --out"
    run("zp-dc train-resolver", corpus, "--valid", corpus, flags, out)
    lines = ["水を飲みたいです。", "映画を見ますか？", "歌を歌いましょう。"]
    done = run("zp-dc restore --resolver", out, stdin="\n".join(lines), env={"HF_HUB_OFFLINE": 1})
    assert done.lines == [f"{x}は、{line}" for x, line in zip(("私", "あなた", "私たち"), lines)]
    assert sum(file.stat().st_size for file in out.iterdir()) < 100e6  # three layers take 42 MB
    shutil.rmtree(out)
