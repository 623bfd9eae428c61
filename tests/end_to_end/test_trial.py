"""`zp-dc trial` on toy models. Each of its runs is a process, so each test tries little."""

import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import time

import pytest

from tests.commands import refused, run, started
from tests.toys import LSTM, TRANSFORMER, ZP, read, train, write_lines
from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.text.lines import chunks
from zp_dc_fairseq.text.subwords import load_subword_nmt
from zp_dc_fairseq.workflows.sample import contrastive_items, pairs
from zp_dc_fairseq.zero_pronoun.resolver.examples import examples_of

QUICK = "--lenpens 1 --jobs 2 --beam 2 --max-len-b 40"


def table(path, rows):
    return write_lines(path, ["ja\ten", *(f"{row[0]}\t{row[1]}" for row in rows)])


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    test = [*pairs(120, 12), *((x.source, x.correct) for x in contrastive_items(30, 13))]
    return [
        "--valid",
        table(folder / "d.tsv", pairs(60, 11)),
        "--test",
        table(folder / "t.tsv", test),
    ]


def report_of(folder):
    return json.loads((folder / "report.json").read_bytes())


def test_from_a_checkpoint_to_a_verdict_and_an_export(data, model1, tmp_path):
    def paragraphs(count, seed):
        for group in chunks([x for x in pairs(count, seed) if x.target.startswith("The")], 2):
            yield "".join(x.source for x in group), " ".join(x.target for x in group)

    tests = [*paragraphs(500, 22), ("<script>先生が魚を食べた。", "<script>The teacher ate fish.")]
    valid = table(tmp_path / "d.tsv", [*paragraphs(80, 21), tests[0], ("", "No partner.")])
    out, test = tmp_path / "it's here", table(tmp_path / "t.tsv", tests)
    command = [
        "zp-dc trial",
        data,
        "--path",
        model1,
        "--valid",
        valid,
        "--test",
        test,
        "--out",
        out,
    ]
    command += [QUICK, "--methods sentences,guided"]

    assert "8 of 8 runs are left: about" in run(*command, "--dry-run").err and not out.exists()
    done = run(*command)
    assert "left out 1 pair(s) that --test has too" in done.err and "[8/8] test" in done.err
    assert "left out 1 pair(s) with a side that is empty" in done.err
    report = report_of(out)
    sentences, guided = report["methods"]["sentences"], report["methods"]["guided"]
    assert sentences["verdict"] == "helps" and sentences["against"][0]["changes"]["bleu"]["low"] > 5
    assert "Splitting into sentences: helps, in BLEU and chrF" in done.out
    assert [one["control"] for one in guided["against"]] == ["checkpoint", "no-repeats"]

    sources = write_lines(tmp_path / "test.en", [english for _, english in tests])
    winner = report["systems"][report["winner"]]
    expected = read(out / winner["output"])
    assert run("zp-dc translate", out / "export", sources).lines == expected
    assert run(shlex.split(winner["command"]), sources).lines == expected

    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 2 and "<script" not in page and "Where it gained most" in page

    again = run(*command)
    assert "] test" not in again.err and "] dev" not in again.err and report_of(out) == report


def test_a_damaged_model_hurts_and_the_same_one_is_no_change(data, stock, corpora, tmp_path):
    flags = "--updates 8 --methods sentences,fine-tuning -- --lr 0.3"
    done = run("zp-dc trial", data, "--path", stock, corpora, QUICK, "--out", tmp_path, flags)
    report = report_of(tmp_path)
    assert report["methods"]["fine-tuning"]["verdict"] == "hurts"
    # Each line is one sentence, so this is the checkpoint against itself.
    assert report["methods"]["sentences"]["verdict"] == "no measurable change"
    assert report["winner"] == "checkpoint" and "Nothing measurably beats" in done.out


def test_dev_chooses_and_a_small_test_set_says_so(data, stock, corpora, tmp_path):
    test, out = table(tmp_path / "t.tsv", pairs(12, 5)), tmp_path / "out"
    flags = "--methods no-repeats --lenpens=-9,1 --jobs 2 --max-len-b 40"
    done = run(
        "zp-dc trial", data, "--path", stock, corpora[:2], "--test", test, "--out", out, flags
    )
    assert "too few for a verdict" in done.err
    assert "4-grams: too few sentences to tell (12; it takes" in done.out
    checkpoint = report_of(out)["systems"]["checkpoint"]
    worse, better = checkpoint["dev"]
    assert worse["score"] < better["score"] and checkpoint["lenpen"] == better["lenpen"] == 1
    assert len(list(out.glob("runs/test-*"))) == 2


def test_model2_and_its_control_train_alike_and_resume_after_a_kill(
    data, model1, corpora, tmp_path
):
    command = ["zp-dc trial", data, "--path", model1, corpora, "--out", tmp_path, QUICK]
    command += ["--updates 100 --methods model2 -- --lr 0.001 --dc-nbest 1"]
    with started(*command) as (process, wait):
        while not list(tmp_path.glob("runs/train-model2-*/checkpoint_last.pt")):
            assert process.is_alive(), wait().log
            time.sleep(0.02)
        os.kill(process.pid, signal.SIGKILL)
    (folder,) = tmp_path.glob("runs/train-model2-*")
    time.sleep(3)
    assert "done training" not in (folder / "log.txt").read_text(encoding="utf-8")
    (folder / "checkpoint_last.pt").write_bytes(b"PK, cut short")

    run(*command)
    log = (folder / "log.txt").read_text(encoding="utf-8")
    assert f"Loaded checkpoint {folder}/checkpoint_last.pt" in log and "@ 100 updates" in log
    report = report_of(tmp_path)
    model2, control = (report["systems"][name] for name in ("model2", "fine-tuning"))
    assert model2["tokens_per_update"] == pytest.approx(control["tokens_per_update"], rel=0.2)
    against = report["methods"]["model2"]["against"]
    assert [one["control"] for one in against] == ["fine-tuning", "checkpoint"]


@pytest.mark.skipif(not shutil.which("zp-dc"), reason="needs zp-dc to be installed")
def test_its_printed_commands_do_all_the_work(data, stock, corpora, sample, tmp_path):
    out = tmp_path / "a $folder"
    command = ["zp-dc trial", data, "--path", stock, corpora, "--train", sample / "train", QUICK]
    command += ["--out", out, "--print-commands --methods dropping --updates 10 --seeds 2"]
    rounds = []
    while lines := run(*command, "-- --lr 0.001 --zp-persons 1").lines:
        rounds.append(lines)
        jobs = [subprocess.Popen(["bash", "-c", line], cwd="/") for line in lines]
        assert [job.wait() for job in jobs] == [0] * len(lines) and len(rounds) < 6
    assert [len(lines) for lines in rounds] == [3, 2, 2, 5]
    control, dropping = (set(shlex.split(x)) for x in rounds[0] if "fairseq-train" in x)
    differing = {word for word in control ^ dropping if str(out) not in word}
    assert differing == {"translation", "zp_augmented_translation", "--zp-persons"}
    report = report_of(out)
    assert list(report["methods"]["dropping"]["against"][0]["changes"]) == ["pronoun_f1", "bleu"]
    assert report["systems"]["dropping"]["seeds"] == 2
    assert report["systems"]["dropping"]["training_seconds"] > 0


def test_a_resolver_is_trained_and_tried(data, stock, corpora, dialogues, tiny_encoder, tmp_path):
    valid = table(tmp_path / "d.tsv", [(x.source, x.correct) for x in contrastive_items(9, 1)])
    flags = ["--valid", valid, *corpora[2:], "--train", dialogues[0], "--encoder", tiny_encoder]
    flags += ["--min-confidence", 0.3]
    out = tmp_path / "out"
    run("zp-dc trial", data, "--path", stock, QUICK, flags, "--methods resolver --out", out)
    (folder,) = out.glob("runs/train-resolver-*")
    resolver = report_of(out)["systems"]["resolver"]
    assert resolver["command"].count(f"--resolver {folder}/resolver") == 1
    assert resolver["training_seconds"] > 0

    def examples(corpus):
        return examples_of(read_corpus(corpus, "ja", "en"), context_size=1)

    assert "--min-confidence 0.3" in resolver["command"]
    # With their context and their speakers
    assert examples(next(out.glob("inputs/train-*.jsonl"))) == examples(dialogues[0])


def test_speakers_come_from_the_corpus_and_stay_in_the_export(data, augmented, tmp_path):
    def chat(name, things):
        rows = [f"shop\t{ja}を買いましょう。\tI will buy a {en}." for ja, en in things]
        return write_lines(tmp_path / name, ["speaker\tja\ten", *rows])

    corpora = ["--valid", chat("d.tsv", [("地図", "map"), ("魚", "fish")])]
    corpora += [
        "--test",
        chat("t.tsv", [("本", "book"), ("手紙", "letter")]),
        "--out",
        tmp_path / "o",
    ]
    command = "zp-dc trial", data, "--path", augmented, corpora, QUICK, "--methods sentences"
    assert "who does not speak" in refused(*command, "--speaker-pronoun clerk=I")
    done = run(*command, "--speaker-pronoun shop=I")
    output = read(tmp_path / "o" / report_of(tmp_path / "o")["systems"]["checkpoint"]["output"])
    assert output[0].startswith("shop\tI ") and "scores" in done.out
    translate = "zp-dc translate --speakers", tmp_path / "o/export"
    assert run(*translate, stdin="shop\t本を買いましょう。").lines == output[:1]


def test_a_setup_with_bpe_codes_elsewhere_and_two_dictionaries(sample, corpora, tmp_path):
    """Only its checkpoint knows the codes, and a fine-tune with fairseq's own task forgets them."""
    learn_bpe = pytest.importorskip("subword_nmt.learn_bpe").learn_bpe
    codes, data = tmp_path / "codes", tmp_path / "data"
    texts = {language: read(sample / f"train.{language}") for language in ("en", "ja")}
    with open(codes, "w", encoding="utf-8") as file:
        learn_bpe([*texts["en"], *texts["ja"]], file, 60)
    for language, lines in texts.items():
        pieces = map(load_subword_nmt(codes).encode, lines)
        write_lines(tmp_path / f"train.{language}", map(" ".join, pieces))
    prefixes = ["--trainpref", tmp_path / "train", "--validpref", tmp_path / "train"]
    run("fairseq-preprocess -s ja -t en", prefixes, "--destdir", data)
    model = train(
        data, tmp_path / "m", 30, ZP, "--bpe subword_nmt --bpe-codes", codes, model=TRANSFORMER
    )
    codes.unlink()

    out, flags = tmp_path / "out", "--methods dropping --updates 2 -- --lr 1e-9"
    run("zp-dc trial", data, "--path", model, corpora, QUICK, "--out", out, flags)
    outputs = [read(out / system["output"]) for system in report_of(out)["systems"].values()]
    assert outputs[0] == outputs[1] == outputs[2] and "@@" not in "".join(outputs[0])
    assert any(outputs[0])


def test_what_does_not_apply_is_named(data, corpora, sample, tmp_path):
    lstm = train(data, tmp_path, 1, "-s ja -t en", model=LSTM)
    said = run(
        "zp-dc trial", data, "--path", lstm, corpora, QUICK, "--dry-run --out", tmp_path / "o"
    )
    assert "not guided: it needs a stock Transformer" in said.err
    assert "not resolver: it needs dialogue as --train" in said.err
    flags = ["--train", sample / "train", "--out", tmp_path / "o"]
    message = refused("zp-dc trial", data, "--path", lstm, corpora, QUICK, flags)
    assert "--train omits fewer than 20 subjects" in message


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--methods resolver", "it is for Japanese to English"),
        ("--methods best", "choose one of sentences, no-repeats"),
        ("--methods model2", "it needs --updates"),
        ("--train TEST", "also in --valid or --test"),
        ("--train TRAIN", "nothing here would use it"),
        ("-- --lr 1", "with --updates"),
        ("--updates 5 -- --max-update 9", "Give --updates"),
        ("--updates 5 -- --no-such-flag", "unrecognized arguments: --no-such-flag"),
        ("--updates 5 -- --lr fast", "--lr"),
        ("--updates 5 -- --zp-mode replace", "which this trial does not train"),
        ("--path MODEL2", "has a method already"),
        ("--resolver EXPORTED", "This trial would replace"),
        ("--test SLIPPED", "goes with the translation 1 line(s) below its own"),
        ("--out DATA", "is no trial's folder"),
    ],
)
def test_a_mistake_is_refused_before_any_run(
    data, model1, model2, corpora, sample, tmp_path, flags, message
):
    names = {"TEST": corpora[3], "TRAIN": sample / "train", "MODEL2": model2, "DATA": data}
    names["EXPORTED"] = tmp_path / "out/export/resolver"
    aligned = pairs(90, 7)
    slipped = [(a.source, b.target) for a, b in zip(aligned[:-1], aligned[1:])]
    names["SLIPPED"] = table(tmp_path / "slipped.tsv", slipped)
    words, out = [names.get(word, word) for word in flags.split()], tmp_path / "out"
    assert message in refused(
        "zp-dc trial", data, "--path", model1, corpora, QUICK, "--out", out, words
    )
    assert not out.exists()


def test_a_shuffled_dictionary_is_refused(shared, tmp_path):
    """The folder has no validation pairs, and its checkpoint recorded no dictionary."""
    folder, bsd = shared / "models/reference/ja-en", shared / "data/bsd"
    shutil.copyfile(folder / "sentencepiece.bpe.model", tmp_path / "sentencepiece.bpe.model")
    lines = read(folder / "dict.ja.txt")
    random.Random(1).shuffle(lines)
    for language in ("ja", "en"):
        write_lines(tmp_path / f"dict.{language}.txt", lines)
    flags = ["--valid", bsd / "dev.json", "--test", bsd / "test.json", "--out", tmp_path / "out"]
    message = refused("zp-dc trial", tmp_path, "--path", folder / "model.pt", flags, "-s ja -t en")
    assert "this is not the dictionary" in message and not (tmp_path / "out").exists()
