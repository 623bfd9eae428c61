import json
import select
import string
import subprocess
import sys

import pytest

from tests.commands import ROOT, refused, run
from tests.toys import read, write_lines
from zp_dc_fairseq.host.vocabulary import Vocabulary, load_dictionary
from zp_dc_fairseq.text.subwords import load_sentencepiece

ZP_DC = [sys.executable, "-m", "zp_dc_fairseq"]
MODEL = "sentencepiece.bpe.model"


def test_prepare_reads_every_public_layout(shared, tmp_path):
    folder = shared / "cases/corpora"
    paths = [path for path in sorted(folder.iterdir()) if path.name != "excel_unicode.txt"]
    done = run("zp-dc prepare -s en -t ja --train", paths, "--out", tmp_path / "d")
    sides = zip(read(tmp_path / "d/text/train.en"), read(tmp_path / "d/text/train.ja"))
    assert list(map("\t".join, sides)) == read(folder / "clean.tsv") * len(paths)
    assert "bsd_flat.csv: en is column 6 (en_sentence), ja is column 7" in done.err


@pytest.mark.parametrize("reused", [False, True])
def test_no_training_character_and_no_ascii_is_unknown(sample, data, tmp_path, reused):
    rare = "蒲鉾とｶﾞﾗｽを買った。\tI bought fish cake."
    overlong = f"{'本を買った。' * 300}鰻\tI bought eel."  # SentencePiece learns from no such line
    write_lines(tmp_path / "rare", [rare, overlong])
    write_lines(tmp_path / "valid", ["蒲を買った。\ta/b_c=d@e", "鬱を買った。\tI bought rice."])
    flags = ["--sentencepiece-model", data / MODEL] if reused else ["--vocab-size", 200]
    corpora = ["--train", *[sample / "train"] * 3, tmp_path / "rare", "--valid", tmp_path / "valid"]
    done = run("zp-dc prepare -s ja -t en", corpora, flags, "--out", tmp_path / "d")
    model = load_sentencepiece(tmp_path / "d" / MODEL)
    vocabulary = Vocabulary(load_dictionary(tmp_path / "d/dict.ja.txt"), model)
    characters = "蒲鉾ガ鰻" + string.ascii_letters + string.digits + string.punctuation
    # Only a model that we learn can split a run of rare characters.
    text = " ".join(characters) if reused else characters
    assert vocabulary.decode(vocabulary.encode(text)) == text
    pieces = sum(len(model.encode(line)) for line in read(tmp_path / "d/text/valid.ja"))
    assert f"valid: unknown pieces: ja {1 / pieces:.2%} (1 of {pieces}), en 0.00% (0 of" in done.err
    assert "train: unknown pieces: ja 0.00% (0 of" in done.err


def test_prepare_names_a_validation_pair_that_is_too_long(sample, data, tmp_path):
    assert load_sentencepiece(data / MODEL).encode("a a") == ["▁a"] * 2
    rows = [f"本を買った。\t{'a ' * words}" for words in (1023, 1024)]
    valid = ["--valid", sample / "valid", write_lines(tmp_path / "dev", rows)]
    reuse = ["--sentencepiece-model", data / MODEL, "--srcdict", data / "dict.en.txt"]
    done = run("zp-dc prepare -s ja -t en", valid, reuse, "--out", tmp_path / "d")
    assert f"pair 2 of {tmp_path}/dev (line 23 of the split) has 1,025 en tokens" in done.err
    assert "1 pair(s) are too long" in done.err and "valid 23" in done.err


def test_prepare_keeps_a_dictionary_that_overwrites(sample, data, tmp_path):
    from fairseq.data import data_utils

    entries = read(data / "dict.en.txt")
    entries = ["<unk> 1 #fairseq:overwrite", *entries, "▁a 5 #fairseq:overwrite"]
    reuse = [
        "--sentencepiece-model",
        data / MODEL,
        "--srcdict",
        write_lines(tmp_path / "v", entries),
    ]
    corpus = "本を買った。\ta book\n"
    run("zp-dc prepare -s ja -t en --test -", reuse, "--out", tmp_path / "d", stdin=corpus)
    assert read(tmp_path / "d/dict.ja.txt") == read(tmp_path / "d/dict.en.txt") == entries
    dictionary = load_dictionary(tmp_path / "d/dict.en.txt")
    (ids,) = data_utils.load_indexed_dataset(str(tmp_path / "d/test.ja-en.en"), dictionary)
    assert ids[0] == len(dictionary) - 1


def test_contrastive_set_takes_several_corpora_and_pipes(tmp_path):
    write_lines(tmp_path / "c.ja", ["雨だ。", "来る？"])
    write_lines(tmp_path / "c.en", ["It is raining.", "Will you come?"])
    write_lines(tmp_path / "c.docids", ["a", "a"])
    script = f"""
        echo '行く。,Ich gehe.,I will go.' | {" ".join(ZP_DC)} contrastive-set {tmp_path}/c - \\
        <(printf '帰る。\\tWe will leave.\\n' | gzip) --columns=-=1,3 --out {tmp_path}/set
    """
    subprocess.run(["bash", "-c", script], cwd=ROOT, check=True)
    items = [json.loads(line) for line in read(tmp_path / "set")]
    assert [(item["correct"], item["context"]) for item in items] == [
        ("Will you come?", ["雨だ。"]),
        ("I will go.", []),
        ("We will leave.", []),
    ]
    command = "zp-dc contrastive-set", tmp_path / "c", "--out"
    assert "is an input" in refused(*command, tmp_path / "c.docids")


@pytest.mark.parametrize("command", ["drop", "segment --parser rules"])
def test_cr_only_input_is_refused(command):
    assert "standard input, line 1: its lines end in CR alone" in refused(
        f"zp-dc {command}", stdin="One.\rTwo.\r"
    )


def test_drop_answers_a_pipe_before_it_ends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*ZP_DC, "drop"], cwd=ROOT, **pipes) as drop:
        for verb in ("行く", "帰る"):
            drop.stdin.write(f"私は{verb}。\n".encode())
            assert select.select([drop.stdout], [], [], 60)[0]
            assert drop.stdout.readline().decode() == f"{verb}。\n"
    assert drop.returncode == 0
