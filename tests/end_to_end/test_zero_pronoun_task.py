import json
import math
import re
import shutil

import pytest
from fairseq import tasks

from tests.commands import attempt, refused, run
from tests.toys import (
    LSTM,
    PLUGIN,
    SHARED,
    ZP,
    log_of,
    make_config,
    read,
    same_weights,
    train,
    train_command,
    with_test_split,
    write_lines,
)


def contrastive(data, checkpoint, test_set, folder, *flags):
    arguments = [data, "--path", checkpoint, "--test-set", test_set, "--json", folder / "out.json"]
    done = run("contrastive_zp", arguments, *flags)
    return json.loads((folder / "out.json").read_bytes()), done


@pytest.fixture(scope="module")
def lstm(data, tmp_path_factory):
    return train(data, tmp_path_factory.mktemp("lstm"), 20, ZP, model=LSTM)


@pytest.fixture(scope="module")
def two_to_one(data, stock, tmp_path_factory):
    folder = shutil.copytree(data, tmp_path_factory.mktemp("2to1") / "data")
    for split, count in (("train", 600), ("valid", 21), ("test", 21)):
        write_lines(folder / f"{split}.docids", [i // 7 for i in range(count)])
    flags = "--zp-context 1 --eval-bleu --finetune-from-model"
    return folder, train(folder, folder.parent, 40, ZP, flags, stock)


def test_dropping_teaches_the_cues(sample, data, augmented, stock, tmp_path):
    report, done = contrastive(
        data, augmented, sample / "contrastive.jsonl", tmp_path, "--compare", stock
    )
    assert report["accuracy_interval"][0] > report["control"]["accuracy_interval"][1]
    change = report["compare"]["difference"]["accuracy"]
    assert change["value"] == pytest.approx(report["accuracy"] - report["compare"]["accuracy"])
    assert change["low"] > 0 and change["p_value"] < 0.05
    assert re.search(r"^you +50 +0 +[\d.]+ \[[\d.]+, [\d.]+\]", done.out, re.M)


def test_a_resume_in_mid_epoch_equals_an_unbroken_run(data, tmp_path):
    flags = ZP, "--zp-mode replace --dropout 0.1 --max-tokens 1000"
    unbroken = train(data, tmp_path / "a", 40, *flags)
    train(data, tmp_path / "b", 17, *flags)
    resumed = train(data, tmp_path / "b", 40, *flags, "--num-workers 2")
    assert "@ 17 updates" in log_of(resumed) and "epoch 3:" in log_of(resumed)
    assert same_weights(unbroken, resumed)


@pytest.mark.parametrize("names", [["stock"], ["stock", "augmented"], ["lstm"]])
def test_scores_equal_score_reference(request, sample, data, tmp_path, names):
    path = [":".join(str(request.getfixturevalue(name)) for name in names)]
    sources, targets = read(sample / "test.ja")[:9], read(sample / "test.en")
    items = [
        {"source": source, "correct": targets[i], "incorrect": targets[i + 1 : i + 2 + i % 3]}
        for i, source in enumerate(sources)
    ]
    test_set = write_lines(tmp_path / "set", map(json.dumps, items))
    report, _ = contrastive(data, path[0], test_set, tmp_path, "--max-tokens 90")
    pairs = [(x["source"], text) for x in items for text in (x["correct"], *x["incorrect"])]
    folder = with_test_split(data, tmp_path, *zip(*pairs), languages=("ja", "en"))
    done = run("fairseq-generate", folder, PLUGIN, "--score-reference --path", path)
    expected = [float(score) * math.log(2) for score in done.column("H", 1)]
    found = [score for item in report["items"] for score in item["scores"]]
    assert found == pytest.approx(expected, abs=1e-4)


def test_ties_and_an_item_too_long(data, stock, tmp_path):
    item = {"source": "本を買います。", "correct": "I will buy a book."}
    items = [{**item, "incorrect": ["fish " * n, item["correct"]]} for n in (9, 2000, 20)]
    test_set = write_lines(tmp_path / "set", map(json.dumps, items))
    done = attempt(
        "contrastive_zp", [data, "--path", stock, "--test-set", test_set, "--json", tmp_path / "j"]
    )
    report = json.loads((tmp_path / "j").read_bytes())
    assert (report["accuracy"], report["count"], report["ties"]) == (0, 2, 2)
    assert done.status == 1 and "set, line 2" in done.err and report["items"][1]["scores"] is None


def test_bad_input_leaves_no_report(sample, data, stock, tmp_path):
    def message(folder=data, path=stock, test_set=sample / "contrastive.jsonl"):
        output = ["--json", tmp_path / "out/j"]
        text = refused("contrastive_zp", [folder, "--path", path, "--test-set", test_set], output)
        assert not list(tmp_path.glob("out/*"))
        return text

    assert "Cannot find the checkpoint" in message(path=tmp_path / "none.pt")
    assert "set, line 1" in message(test_set=write_lines(tmp_path / "set", ["{}", "{}"]))
    assert "Cannot find the data folder" in message(folder=tmp_path / "none")
    other = shutil.copytree(data, tmp_path / "other")
    first, second, *rest = read(data / "dict.en.txt")
    write_lines(other / "dict.en.txt", [second, first, *rest])
    assert "dict.en.txt, line 1: this is not the dictionary" in message(folder=other)


def test_a_wrong_dictionary_is_refused_by_generate(data, stock, augmented, tmp_path):
    other = shutil.copytree(data, tmp_path / "other")
    for lang in ("ja", "en"):
        write_lines(other / f"dict.{lang}.txt", read(data / "dict.en.txt")[:-1])
    assert "not the dictionary" in refused("fairseq-generate", other, ZP, "--path", augmented)
    assert "has a vocabulary of" in refused("fairseq-generate", other, ZP, "--path", stock)


def test_a_stock_checkpoint_without_languages_is_still_checked(sample, data, tmp_path):
    checkpoint = train(data, tmp_path, 1)
    other = shutil.copytree(data, tmp_path / "other")
    write_lines(other / "dict.ja.txt", sorted(read(data / "dict.ja.txt")))
    assert "not the dictionary" in refused("zp-dc translate", other, "--path", checkpoint)
    assert "Cannot find" in refused("fairseq-generate", data, ZP, "--path", tmp_path / "none.pt")


def test_a_set_of_the_other_direction_is_refused(sample, data, model1):
    arguments = [data, "--path", model1, "--test-set", sample / "contrastive.jsonl"]
    assert "translates en to ja" in refused("contrastive_zp", arguments)


def test_a_stock_checkpoint_borrows_the_subwords_of_the_other(
    sample, data, stock, augmented, tmp_path
):
    bare = shutil.copytree(data, tmp_path / "d", ignore=shutil.ignore_patterns("*.model"))
    test_set = sample / "contrastive.jsonl"
    expected = contrastive(data, stock, test_set, tmp_path)[0]["items"]
    assert (
        contrastive(bare, stock, test_set, tmp_path, "--compare", augmented)[0]["items"] == expected
    )


def test_the_wrong_direction_stops_training(data, tmp_path):
    assert "not Japanese" in refused(*train_command(data, tmp_path, 1, ZP, "-s en -t ja"))


def test_the_three_ways_to_translate_agree_and_decode_once(sample, data, augmented):
    text = (sample / "test.ja").read_bytes()
    ours = run("zp-dc translate", data, "--path", augmented, stdin=text).lines
    assert len(ours) == 21 and all(line.count(" ") > 1 for line in ours)
    common = [data, *ZP, "--path", augmented]
    assert run("fairseq-generate", common).column() == ours
    assert run("fairseq-generate", common, "--remove-bpe sentencepiece").column() == ours
    assert run("fairseq-interactive", common, "--input", sample / "test.ja").column() == ours
    stock_task = [data, *PLUGIN, "--path", augmented, "--remove-bpe", "sentencepiece"]
    assert run("fairseq-generate", stock_task).column() == ours


def test_context_is_inherited_by_every_command(sample, two_to_one, tmp_path):
    data, checkpoint = two_to_one
    common = [data, *ZP, "--path", checkpoint]
    generated = run("fairseq-generate", common)
    scores = list(map(float, generated.column("H", 1)))
    lines = read(sample / "test.ja")
    text = write_lines(tmp_path / "in", [*lines[:7], "", *lines[7:14], "\u3000", *lines[14:]])
    typed = run("fairseq-interactive", common, "--buffer-size 3 --input", text)
    assert [float(s) for s in typed.column("H", 1) if float(s)] == pytest.approx(scores, abs=1e-4)
    assert run("zp-dc translate", data, "--path", checkpoint, text).lines == typed.column()
    assert typed.column()[7] == typed.column()[15] == ""

    alone = list(map(float, run("fairseq-generate", common, "--zp-context 0").column("H", 1)))
    assert [i for i in range(21) if abs(alone[i] - scores[i]) < 1e-5] == [0, 7, 14]

    targets = read(sample / "test.en")
    item = {"source": lines[2], "context": lines[:2], "correct": targets[2], "incorrect": ["x"]}
    report, _ = contrastive(
        data, checkpoint, write_lines(tmp_path / "s", [json.dumps(item)]), tmp_path
    )
    forced = float(run("fairseq-generate", common, "--score-reference").column("H", 1)[2])
    assert report["items"][0]["scores"][0] == pytest.approx(forced * math.log(2), abs=1e-4)


def test_context_is_never_silently_wrong(two_to_one, stock):
    data, checkpoint = two_to_one
    message = refused("fairseq-generate", data, PLUGIN, "--path", checkpoint)
    assert "needs --task zp_augmented_translation" in message
    assert "trained with 0" in refused("fairseq-generate", data, ZP, "--zp-context 1 --path", stock)
    assert "differ" in refused("fairseq-generate", data, ZP, "--path", [f"{checkpoint}:{stock}"])


def test_a_moved_checkpoint_needs_no_training_files(sample, data, tmp_path):
    home = shutil.copytree(data, tmp_path / "home/data").parent
    (home / "data/sentencepiece.bpe.model").rename(home / "spm")
    lexicon = write_lines(home / "lexicon", ["私\t1"])
    subwords = ["--bpe", "sentencepiece", "--sentencepiece-model", home / "spm"]
    checkpoint = train(f"{home}/data:{home}/data", home, 30, ZP, subwords, "--zp-lexicon", lexicon)
    expected = run("fairseq-generate", home / "data", ZP, "--path", checkpoint).column()
    moved = shutil.move(str(home / "data"), tmp_path / "data"), checkpoint.rename(tmp_path / "m.pt")
    shutil.rmtree(home)
    assert (
        run("zp-dc translate", [moved[0], "--path", moved[1], sample / "test.ja"]).lines == expected
    )
    done = run("fairseq-validate", [moved[0], *ZP, "--path", moved[1], "--max-tokens", 500])
    assert re.search(r"valid on 'valid' subset.*loss \d", done.log)


def test_tune_resumes_and_its_checkpoints_are_stock(data, tmp_path):
    pytest.importorskip("optuna")
    flags = [*SHARED, *"--optimizer adam --max-tokens 500 --max-update 2 --eval-bleu-args".split()]
    command = ["--out", tmp_path, "--", *flags, '{"beam": 1, "max_len_b": 3}']
    first = run("zp-dc tune", data, "--trials 1", command).lines
    second = run("zp-dc tune", data, "--trials 2", command)
    assert second.err.count("tuning, trial ") == 1 and len(second.lines) == 3
    assert first[1].split() in [line.split() for line in second.lines]
    best = second.lines[1].split()[-1]
    assert len(run("fairseq-generate", data, PLUGIN, "--max-len-b 3 --path", [best]).column()) == 21


def test_the_four_dropouts_reach_their_modules(data):
    config = make_config(data, ZP, "--zp-dropouts 0.1,0.2,0.3,0.4")
    model = tasks.setup_task(config.task).build_model(config.model)
    modules = model.encoder, model.decoder, model.encoder.layers[0], model.decoder.layers[0]
    assert [module.dropout_module.p for module in modules] == [0.1, 0.2, 0.3, 0.4]


def test_the_log_says_what_to_expect(augmented):
    """The sample spells each subject out, and half of its sentences have a pronoun."""
    said = re.search(r"Of 600 sampled .*, 0 \(0.0%\) omit .* changes (\d+) ", log_of(augmented))
    assert said and f"dropping changes {said[1]} of 600" in log_of(augmented)


def test_training_starts_by_saying_what_to_expect(augmented):
    log = log_of(augmented)
    assert "Of 600 sampled training pairs, 0 (0.0%) omit a subject" in log
    assert "gained clearly in pronoun F1" in log
