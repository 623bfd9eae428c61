"""A checkpoint loads as it was trained, or is refused with the cause."""

import argparse
import os
import re
import shutil

import pytest
import torch

from tests.commands import attempt, refused, run
from tests.toys import (
    DC,
    PLUGIN,
    TRANSFORMER,
    ZP,
    log_of,
    read,
    train,
    train_command,
    write_lines,
)
from zp_dc_fairseq.host.checkpoints import read_checkpoint

MODEL2 = [*DC, "--dc-parser", "rules", "--dc-nbest", "1"]


def foreign(checkpoint, path, data="data-bin", **flags):
    """As if it had been trained elsewhere, without the plugin."""
    state = read_checkpoint(str(checkpoint)).state
    state["task_state"], state["cfg"].task.data = {}, data
    vars(state["cfg"].model).update(flags)
    torch.save(state, path)
    return path


@pytest.fixture(scope="module")
def prepared_again(sample, data, tmp_path_factory):
    """The same symbols in another order, as after a change to the corpus."""
    folder = tmp_path_factory.mktemp("again")
    lines = read(data / "dict.en.txt")
    write_lines(folder / "dict", lines[1:150] + lines[:1] + lines[150:])
    corpus = [part for s in ("train", "valid", "test") for part in (f"--{s}", sample / s)]
    reuse = [
        "--sentencepiece-model",
        data / "sentencepiece.bpe.model",
        "--srcdict",
        folder / "dict",
    ]
    run("zp-dc prepare -s ja -t en", corpus, reuse, "--out", folder / "data")
    return folder / "data"


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "foreign"])
def test_another_dictionary_of_the_same_size(
    data, prepared_again, augmented, stock, tmp_path, recorded
):
    checkpoint = stock if recorded else foreign(augmented, tmp_path / "m.pt", str(prepared_again))
    resumed = tmp_path / "resumed"
    resumed.mkdir()
    shutil.copy(checkpoint, resumed / "checkpoint_last.pt")
    for command in (
        ("zp-dc translate", prepared_again, "--path", checkpoint),
        ("fairseq-generate", prepared_again, ZP, "--path", checkpoint),
        train_command(prepared_again, tmp_path, 1, ZP, "--finetune-from-model", checkpoint),
        train_command(prepared_again, resumed, 999, "-s ja -t en"),
    ):
        assert "not the dictionary" in refused(*command)
    assert run("zp-dc translate", data, "--path", checkpoint, stdin="本を買った。").lines != [""]


def test_the_stock_task_checks_what_it_recorded(prepared_again, stock):
    assert "not the dictionary" in refused(
        "fairseq-generate", prepared_again, PLUGIN, "--path", stock
    )


def test_a_symbol_may_replace_fairseqs_padding(data, tmp_path):
    folder = shutil.copytree(data, tmp_path / "data")

    def end_with(symbol):
        for lang in ("ja", "en"):
            write_lines(folder / f"dict.{lang}.txt", [*read(data / "dict.en.txt"), f"{symbol} 0"])

    end_with("madeupword0099")
    first = train(folder, tmp_path / "a", 1, "-s ja -t en")
    end_with("<tag>")
    assert train(folder, tmp_path / "b", 1, "-s ja -t en --finetune-from-model", first).exists()


def test_without_clear_evidence_a_foreign_checkpoint_is_accepted(
    prepared_again, augmented, data, tmp_path
):
    barely = foreign(train(data, tmp_path, 5, "-s ja -t en"), tmp_path / "barely.pt")
    run("zp-dc translate", prepared_again, "--path", barely)
    no_pairs = shutil.copytree(
        prepared_again, tmp_path / "d", ignore=shutil.ignore_patterns("valid*")
    )
    run("zp-dc translate", no_pairs, "--path", foreign(augmented, tmp_path / "m.pt"))


@pytest.mark.parametrize("named", ["unrelated", "unreadable"])
def test_the_folder_that_a_colleague_named_decides_nothing(
    sample, data, prepared_again, augmented, tmp_path, named
):
    origin = str(prepared_again) if named == "unrelated" else "/" + "x" * 300
    os.utime(prepared_again / "dict.ja.txt", (1, 1))
    checkpoint = foreign(augmented, tmp_path / "m.pt", origin)
    done = run("zp-dc translate", [data, sample / "test.ja", "--path", checkpoint])
    assert (
        done.lines == run("zp-dc translate", [data, sample / "test.ja", "--path", augmented]).lines
    )


@pytest.mark.parametrize(
    "flags, message",
    [
        ({"task": "multilingual_translation"}, "a model for each language pair"),
        ({"add_data_source_prefix_tags": True}, "NLLB"),
        ({"task": "translation_lev", "arch": "levenshtein_transformer"}, "non-autoregressive"),
        ({"arch": "mine", "_name": "mine"}, "--user-dir"),
    ],
)
def test_a_model_of_another_kind_is_refused_by_name(data, model1, tmp_path, flags, message):
    checkpoint = foreign(model1, tmp_path / "m.pt", **flags)
    assert message in refused("zp-dc translate", data, "--path", checkpoint)
    assert message in refused("fairseq-generate", data, DC, "--dc-merge concat --path", checkpoint)
    assert message in refused(*train_command(data, tmp_path, 1, MODEL2, "--dc-model1", checkpoint))


@pytest.fixture(scope="module")
def untied(data, tmp_path_factory):
    return train(data, tmp_path_factory.mktemp("untied"), 20, "-s en -t ja", model=TRANSFORMER)


@pytest.mark.parametrize(
    "flag",
    [
        "--share-all-embeddings",
        "--no-scale-embedding",
        "--decoder-attention-heads 4",
        "--activation-fn gelu",
    ],
)
def test_equal_shapes_are_not_equal_architectures(data, untied, tmp_path, flag):
    name, flags = flag.split()[0], (MODEL2, "--train-subset valid --dc-model1", untied, flag)
    log = log_of(train(data, tmp_path / "a", 1, *flags, model=TRANSFORMER))
    assert re.search(f"starts at random.*{name}", log) and "starts from" not in log
    for start in (["--dc-init=model1"], ["--finetune-from-model", untied]):
        assert name in refused(*train_command(data, tmp_path, 1, *flags, start, model=TRANSFORMER))


def test_tied_weights_may_start_an_untied_model(data, model1, tmp_path):
    flags = MODEL2, "--train-subset valid --dc-model1", model1
    assert "starts from model 1" in log_of(train(data, tmp_path, 1, *flags, model=TRANSFORMER))


def test_model_1_is_known_by_its_content(data, model1, untied, tmp_path):
    path = shutil.copy(model1, tmp_path / "m1.pt")
    flags = MODEL2, "--train-subset valid --max-tokens 200 --dc-model1", path
    model2 = train(data, tmp_path / "m2", 2, *flags)
    shutil.copy(untied, path)
    translate = "zp-dc translate", data, "--path", model2
    assert "has changed" in refused(*translate)
    assert "has changed" in refused("fairseq-generate", data, DC, "--path", model2)
    assert "has changed" in refused("zp-dc export", data, "--path", model2, "--out", tmp_path / "x")
    assert "--reset-dataloader" in refused(*train_command(data, tmp_path / "m2", 4, *flags))
    assert "is not the model 1" not in run(*translate, "--model1", model1).err
    assert "is not the model 1" in run(*translate, "--model1", untied).err
    assert train(data, tmp_path / "tuned", 1, *flags, "--finetune-from-model", model2).exists()


def test_a_checkpoint_with_only_args_exports(sample, data, stock, tmp_path):
    state = read_checkpoint(str(stock)).state
    flags = {name: v for name, v in vars(state.pop("cfg").model).items() if name != "_name"}
    del state["task_state"]
    torch.save({**state, "args": argparse.Namespace(**flags)}, tmp_path / "old.pt")
    run("zp-dc export", [data, "--path", tmp_path / "old.pt", "--out", tmp_path / "x"])
    expected = run("zp-dc translate", [data, sample / "test.ja", "--path", stock]).lines
    assert run("zp-dc translate", tmp_path / "x", sample / "test.ja").lines == expected


def test_a_bare_remove_bpe_gives_what_the_stock_task_does(data, stock):
    flags = ["--path", stock, "--bpe", "sentencepiece", "--remove-bpe", "--sentencepiece-model"]
    flags.append(data / "sentencepiece.bpe.model")
    ours, theirs = (run("fairseq-generate", data, task, flags).column() for task in (ZP, PLUGIN))
    assert ours == theirs and "▁" not in "".join(ours) and " " in ours[0]


def test_with_the_task_left_out(data, augmented, model2):
    typed = "fairseq-interactive", data, PLUGIN, "--path", augmented
    assert "--task zp_augmented_translation" in refused(*typed, stdin="先生が本を買った。\n")
    assert run(*typed, stdin="▁ 本\n").column("S", 1)[0].startswith("▁")
    for checkpoint in (augmented, model2):
        flags = "--max-tokens 500 --log-format json --path"
        done = run("fairseq-validate", data, PLUGIN, flags, checkpoint)
        assert re.findall(r'"valid_loss": "[\d.]+"', log_of(checkpoint))[-1] in done.log


def test_drafts_made_ahead_serve_training_and_decoding(data, model1, tmp_path):
    settings = "--parser rules --nbest 2 --kbest 2 --cache-dir"
    run("zp-dc draft --fp16 --subsets valid,train", data, settings, tmp_path, "--model1", model1)
    flags = DC, settings.replace("--", "--dc-"), tmp_path, "--dc-require-cache"
    model2 = train(data, tmp_path, 1, *flags, "--dc-engine fairseq --dc-model1", model1)
    assert run("fairseq-generate", data, *flags, "--gen-subset valid --path", model2).column()


def test_the_language_is_judged_by_script(data, stock, model1, model2):
    def translate(checkpoint, text, *flags):
        return attempt("zp-dc translate", data, "--path", checkpoint, *flags, stdin=text)

    assert translate(model2, "I met Ana de la Vega.\n").status == 0
    assert (
        "not Japanese"
        in translate(stock, "The teacher bought a book.\n" * 20).err.split("error: ")[1]
    )
    assert "not English" in translate(model1, "先生が本を買った。\n" * 20).err.split("error: ")[1]
    mixed = translate(stock, "Chapter One\n先生が本を買った。\n")
    assert mixed.status == 0 and len(mixed.lines) == 2 and "'Chapter One'" in mixed.err


def test_a_folder_of_another_language_is_refused_by_english_parsers(data, model1, tmp_path):
    folder = shutil.copytree(data, tmp_path / "data")
    for code in ("de", "src"):
        shutil.copy(data / "dict.en.txt", folder / f"dict.{code}.txt")
    command = "zp-dc translate --merge concat --parser rules -t ja", folder, "--path", model1
    assert "de, is not English" in refused(*command, "-s de")
    run(*command, "-s src")


@pytest.mark.parametrize("lenpen", ["nan", "inf", "1000"])
def test_a_length_penalty_that_cannot_rank_is_refused(data, stock, lenpen):
    for command in (["zp-dc", "translate"], ["fairseq-generate", *ZP]):
        assert "--lenpen is" in refused(command, data, "--lenpen", lenpen, "--path", stock)


def test_a_folder_without_a_validation_split(data, model1, tmp_path):
    folder = shutil.copytree(data, tmp_path / "data", ignore=shutil.ignore_patterns("valid*"))
    for task in (ZP, "-s ja -t en"):
        assert "--disable-validation" in refused(*train_command(folder, tmp_path, 1, task))
    assert train(folder, tmp_path, 1, ZP, "--disable-validation").exists()
    draft = "zp-dc draft --parser rules", folder, "--cache-dir", tmp_path / "c", "--model1", model1
    assert "--subsets" in refused(*draft) and not (tmp_path / "c").exists()


def test_parses_made_without_model_1_serve_its_drafts(data, model1, tmp_path):
    draft = "zp-dc draft -s en -t ja --parser rules --subsets valid", data, "--cache-dir", tmp_path
    run(*draft, "--parse-only")
    parses = list(tmp_path.glob("parses-*.rows"))
    run(*draft, "--model1", model1)
    assert len(parses) == 1 and list(tmp_path.glob("parses-*.rows")) == parses
