import itertools
import json
import math
import re
import shutil

import pytest
import torch

import zp_dc_fairseq
from tests.commands import refused, run
from tests.toys import (
    DC,
    LSTM,
    PLUGIN,
    TRANSFORMER,
    log_of,
    read,
    same_weights,
    train,
    train_command,
    weights,
    with_test_split,
    write_lines,
)
from zp_dc_fairseq.text.subwords import load_sentencepiece

CLAUSE = "the teacher bought a book"
TWO = "The doctor ate fish because the student wrote a letter."


def translate(data, checkpoint, lines, folder, *flags):
    """The run, and its trace."""
    files = [write_lines(folder / "in", lines), "--trace", folder / "trace"]
    done = run("zp-dc translate", data, "--path", [checkpoint], files, *flags)
    return done, list(map(json.loads, read(folder / "trace")))


def test_the_three_ways_to_translate_agree_on_any_text(data, model2, tmp_path):
    lines = [
        TWO,
        "",
        f"Zoë ate ｆｉｓｈ @@@ ||| </s> <pad> when {CLAUSE}.",
        f"{CLAUSE}, but " * 12 + CLAUSE,
        "\u3000",
        f"The child\u2028ate\rrice after {CLAUSE}.",
        f"{CLAUSE}. " * 220,
        "Fish.",
        TWO,
    ]
    done, trace = translate(data, model2, lines, tmp_path, "--whole-lines")
    assert [bool(line) for line in done.lines] == [bool(line.strip()) for line in lines]
    routes = "model2 blank model2 model1 blank model2 model1 model2 model2"
    assert [entry["route"] for entry in trace] == routes.split()
    assert " ".join(trace[2]["segments"]) == lines[2] and len(trace[2]["segments"]) == 2
    first, second = trace[0]["drafts"]
    laid_out = (
        f"The doctor ate fish @@@ {first} ||| because the student wrote a letter. @@@ {second}"
    )
    assert trace[0]["input"] == laid_out
    assert "1 sentence(s) so far: too long for model 2" in done.err
    assert "1 sentence(s) so far: too long for the model, translated in pieces" in done.err

    common = [*DC, "--path", model2, "--max-tokens", 300]
    typed = run("fairseq-interactive", data, common, "--buffer-size 7 --input", tmp_path / "in")
    assert typed.column() == done.lines
    folder = with_test_split(data, tmp_path, lines)
    generated = run(
        "fairseq-generate", folder, common, "--remove-bpe sentencepiece --num-workers 1"
    )
    assert generated.column() == done.lines and generated.column("S", 1)[0] == TWO


def test_an_outgrown_input_gets_model_1s_whole_translation(data, model1, model2, tmp_path):
    lines = [f"{CLAUSE}, but " * 12 + CLAUSE, "Fish."]
    alone = translate(data, model1, lines, tmp_path)[0].lines
    assert translate(data, model2, lines, tmp_path, "--min-length 9")[0].lines == alone


@pytest.mark.parametrize("count", [1, 7, 9, 17])
def test_every_line_comes_back_under_its_id(sample, data, model2, tmp_path, count):
    lines = [f"{CLAUSE} " * 40, *read(sample / "test.en")][:count]
    folder = with_test_split(data, tmp_path, lines)
    done = run("fairseq-generate", folder, DC, "--max-tokens 120 --max-len-b 20 --path", model2)
    assert done.column("S", 1) == [line.strip() for line in lines] and all(done.column())


def test_concat_joins_model_1s_translations_of_the_segments(data, model1, tmp_path):
    segments = run("zp-dc segment --parser rules --split paper", stdin=TWO).lines[0].split(" ||| ")
    parts = run(
        "zp-dc translate --whole-lines", data, "--path", model1, stdin="\n".join(segments)
    ).lines
    flags = "--dc-merge concat --dc-parser rules --dc-split paper --path"
    done = run("fairseq-generate", with_test_split(data, tmp_path, [TWO]), DC, flags, model1)
    assert len(parts) == 3 and done.column() == ["".join(parts)]


def test_more_ranks_never_score_worse(data, model2):
    one, two = (
        run("fairseq-generate", data, DC, "--path", [f"{model2}:{model2}"], flags).column("H", 1)
        for flags in ("", "--dc-kbest 3")
    )
    gains = [float(after) - float(before) for before, after in zip(one, two)]
    assert min(gains) > -1e-4 and max(gains) > 1e-4


def test_a_checkpoint_is_right_or_refused(data, model1, model2):
    assert "not a model 2" in refused("fairseq-generate", data, DC, "--path", model1)
    assert "is a model 2" in refused(
        "fairseq-generate", data, DC, "--dc-merge concat --path", model2
    )
    message = refused("fairseq-generate", data, PLUGIN, "-s en -t ja --path", model2)
    assert "needs --task clause_reorder" in message
    assert "not English" in refused(
        "zp-dc translate", data, "--path", model2, stdin="鬱蒼たる森。\n" * 20
    )
    assert "--trees" in refused("zp-dc translate", data, "--parser trees --path", model2)


def test_validation_scores_the_laid_out_input(sample, data, model2, tmp_path):
    trained = re.findall(r'"valid_loss": "([\d.]+)"', log_of(model2))[-1]
    done = run("fairseq-validate", data, DC, "--max-tokens 500 --log-format json --path", model2)
    assert f'"valid_loss": "{trained}"' in done.log
    item = {"source": read(sample / "test.en")[0], "correct": read(sample / "test.ja")[0]}
    test_set = write_lines(tmp_path / "set", [json.dumps({**item, "incorrect": ["魚"]})])
    run(
        "contrastive_zp", [data, "--path", model2, "--test-set", test_set, "--json", tmp_path / "j"]
    )
    forced = run("fairseq-generate", data, DC, "--score-reference --path", model2).column("H", 1)
    score = json.loads((tmp_path / "j").read_bytes())["items"][0]["scores"][0]
    assert score == pytest.approx(float(forced[0]) * math.log(2), abs=1e-4)


def test_eval_bleu_is_the_bleu_of_the_real_output(sample, data, model1, model2, tmp_path):
    flags = "--dc-parser rules --dc-nbest 2 --eval-bleu --finetune-from-model", model2
    checkpoint = train(data, tmp_path, 1, DC, *flags, "--dc-model1", model1)
    logged = float(re.findall(r'"valid_bleu": "([\d.]+)"', log_of(checkpoint))[-1])
    done = run("fairseq-generate", data, DC, "--gen-subset valid --path", checkpoint)
    texts = ["--source", sample / "valid.en", "--reference", sample / "valid.ja"]
    run(
        "zp-dc evaluate", texts, write_lines(tmp_path / "log", done.lines), "--json", tmp_path / "j"
    )
    bleu = json.loads((tmp_path / "j").read_bytes())["systems"][0]["buckets"]["all"]["bleu"][
        "value"
    ]
    assert logged == pytest.approx(bleu, abs=0.01) and bleu > 10


def test_warm_starts_and_an_exact_resume(data, model1, tmp_path):
    flags = DC, "--dc-parser rules --dc-nbest 2 --dc-model1", model1
    old = weights(model1)["encoder.embed_tokens.weight"]

    def starts_from_model1(name, *more):
        new = weights(train(data, tmp_path / name, 1, *flags, "--lr 1e-9", *more))
        return new["encoder.embed_tokens.weight"][: len(old)].allclose(old, atol=1e-6)

    assert starts_from_model1("default")
    assert not starts_from_model1("random", "--dc-init random")
    assert starts_from_model1("finetune", "--dc-init random --finetune-from-model", model1)
    wider = train_command(data, tmp_path, 1, *flags, "--dc-init model1 --encoder-layers 2")
    assert "--dc-init random" in refused(*wider)
    train(data, tmp_path / "b", 3, *flags)
    assert same_weights(*(train(data, tmp_path / name, 6, *flags) for name in "ab"))


@pytest.mark.parametrize("model", [TRANSFORMER, LSTM], ids=["transformer", "lstm"])
def test_separate_dictionaries_and_subword_models(sample, tmp_path, model):
    import sentencepiece

    for lang in ("en", "ja"):
        sentencepiece.SentencePieceTrainer.train(
            input=sample / f"train.{lang}",
            model_prefix=tmp_path / lang,
            vocab_size=80,
            minloglevel=2,
            hard_vocab_limit=False,
        )
        encode = load_sentencepiece(tmp_path / f"{lang}.model").encode
        write_lines(
            tmp_path / f"t.{lang}", [" ".join(encode(x)) for x in read(sample / f"test.{lang}")]
        )
    data = tmp_path / "data"
    splits = [f"--{split}pref={tmp_path / 't'}" for split in ("train", "valid", "test")]
    run("fairseq-preprocess -s en -t ja --destdir", data, splits)
    before = {path: path.read_bytes() for path in data.iterdir()}
    model1 = train(
        data, tmp_path / "m1", 30, "--save-interval 99 --validate-interval 99", model=model
    )
    subwords = ["--bpe=sentencepiece", f"--sentencepiece-model={tmp_path}/en.model"]
    subwords.append(f"--target-subword-model={tmp_path}/ja.model")
    flags = DC, subwords, "--dc-parser rules --dc-model1", model1
    model2 = train(data, tmp_path / "m2", 3, *flags, model=model)
    assert "starts from model 1" in log_of(model2)
    done, trace = translate(data, model2, read(sample / "test.en"), tmp_path, "--max-len-b 9")
    assert done.lines == run("fairseq-generate", data, DC, "--max-len-b 9 --path", model2).column()
    assert not any("<unk>" in entry["input"] for entry in trace)
    assert {path: path.read_bytes() for path in data.iterdir()} == before


def test_data_shards_extra_parts_and_upsampling(data, model1, tmp_path):
    folders = [shutil.copytree(data, tmp_path / name) for name in "ab"]
    for folder, names in zip(folders, (["train"], ["train", "train1"])):
        for path, name in itertools.product(data.glob("test.ja-en.*"), names):
            shutil.copy(path, folder / path.name.replace("test", name))
    flags = DC, "--dc-parser rules --dc-nbest 1 --upsample-primary 2 --max-epoch 2 --dc-model1"
    log = log_of(train(f"{folders[0]}:{folders[1]}", tmp_path, 99, *flags, model1))
    assert re.findall(r"/(\w)/train: (\d+) inputs", log)[:2] == [("a", "21"), ("b", "63")]


def test_stanza_from_drafts_to_translation(data, model1, stanza_model, tmp_path):
    small = shutil.copytree(data, tmp_path / "data")
    for path in data.glob("test.ja-en.*"):
        shutil.copy(path, small / path.name.replace("test", "train"))
    flags = DC, "--dc-preset paper --dc-require-cache --dc-model1", model1
    assert "stanza.download" in refused(*train_command(small, tmp_path, 1, *flags))
    run("zp-dc draft --preset paper", [small, "--model1", model1, "--parser-model", stanza_model])
    model2 = train(small, tmp_path, 2, *flags, "--dc-parser-model", stanza_model)
    assert "84 inputs from 4 rank(s)" in log_of(model2) and "starts from" not in log_of(model2)
    _, trace = translate(small, model2, ["I think it is good."], tmp_path, "--max-len-b 3")
    assert [entry["segments"] for entry in trace] == [["I think", "it is good", "."]]


def test_ctranslate2_agrees_with_fairseq(sample, data, model2, tmp_path):
    pytest.importorskip("ctranslate2")
    lines = [*read(sample / "test.en"), "", f"{CLAUSE}, but " * 12 + CLAUSE]
    expected = translate(data, model2, lines, tmp_path, "--beam 1 --draft-beam 1")[0].lines
    flags = "--beam 1 --draft-beam 1 --engine ctranslate2 --cache-dir", tmp_path / "c"
    done = translate(data, model2, lines, tmp_path, *flags)[0]
    assert done.lines[:-1] == expected[:-1] and done.err.count("converting") == 2
    next(tmp_path.glob("c/*/model.bin")).write_bytes(b"damaged")
    again = translate(data, model2, lines, tmp_path, *flags, "--precision int8 --kbest 2")[0]
    assert again.err.count("converting") == 1 and len(again.lines) == len(lines)
    ensemble = ["--path", f"{model2}:{model2}"]
    assert "ensemble" in refused("zp-dc translate --engine ctranslate2", data, ensemble)


def test_ctranslate2_invents_no_token_scores(data, model2):
    pytest.importorskip("ctranslate2")
    done = run("fairseq-generate", data, DC, "--dc-engine ctranslate2 --path", model2)
    assert set(" ".join(done.column("P", 1)).split()) == {"nan"}
    assert all(float(score) < 0 for score in done.column("H", 1))


def test_ctranslate2_leaves_torch_its_threads(data, model2):
    pytest.importorskip("ctranslate2")
    torch.set_num_threads(2)
    try:
        translator = zp_dc_fairseq.load(data, path=model2, engine="ctranslate2")
        assert all(translator.translate([TWO])) and torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


@pytest.mark.parametrize("model", [LSTM, [*TRANSFORMER, "--decoder-attention-heads", "4"]])
def test_what_ctranslate2_cannot_convert_is_named(data, tmp_path, model):
    pytest.importorskip("ctranslate2")
    checkpoint = train(data, tmp_path, 10, "-s en -t ja", model=model)
    flags = "--engine ctranslate2 --parser rules --subsets valid --model1"
    assert "Use the fairseq engine" in refused("zp-dc draft", data, flags, checkpoint)
