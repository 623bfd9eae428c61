"""Each language has its own SentencePiece model, as in JParaCrawl's checkpoints."""

import pytest
import sentencepiece

from tests.commands import refused, run
from tests.toys import TRANSFORMER, ZP, read, train, train_command, write_lines
from zp_dc_fairseq.text.subwords import load_sentencepiece


@pytest.fixture(scope="module")
def models(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("subwords")
    for lang in ("ja", "en"):
        sentencepiece.SentencePieceTrainer.train(
            input=sample / f"train.{lang}",
            model_prefix=folder / lang,
            vocab_size=120,
            minloglevel=2,
            hard_vocab_limit=False,
        )
        encode = load_sentencepiece(folder / f"{lang}.model").encode
        pieces = [" ".join(encode(line)) for line in read(sample / f"test.{lang}")]
        write_lines(folder / f"pieces.{lang}", pieces)
    return folder


def flags(models, source, target):
    source, target = models / f"{source}.model", models / f"{target}.model"
    return ["--sentencepiece-model", source, "--target-subword-model", target]


@pytest.mark.parametrize("joined", ["", "--joined-dictionary"])
def test_swapped_models_are_refused(models, tmp_path, joined):
    data, right, swapped = tmp_path / "data", flags(models, "ja", "en"), flags(models, "en", "ja")
    splits = [f"--{split}pref={models / 'pieces'}" for split in ("train", "valid")]
    run("fairseq-preprocess -s ja -t en", joined, splits, "--destdir", data)
    system = [data, "--path", train(data, tmp_path, 1, model=TRANSFORMER)]
    for command in (
        ("zp-dc translate", system),
        ("zp-dc export", system, "--out", tmp_path / "export"),
        train_command(data, tmp_path / "zp", 1, ZP, "--bpe sentencepiece", model=TRANSFORMER),
    ):
        assert "swapped" in refused(*command, swapped)
    run("zp-dc export", system, "--out", tmp_path / "export", right)
    assert len(run("zp-dc translate --max-len-b 3", tmp_path / "export", stdin="本だ。").lines) == 1


def test_prepare_refuses_them_too(sample, models, tmp_path):
    command = "zp-dc prepare -s ja -t en --train", sample / "test", "--out", tmp_path / "data"
    assert "swapped" in refused(*command, flags(models, "en", "ja"))
    run(*command, flags(models, "ja", "en"))
