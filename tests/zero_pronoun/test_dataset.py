import importlib
import io
import multiprocessing
import shutil

import pytest

from tests.commands import run
from tests.toys import ZP, make_task, read, with_test_split, write_lines
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.datasets import ids_of
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper, delete
from zp_dc_fairseq.zero_pronoun.morphology import analyse


def load(data, *flags, split="train"):
    task = make_task(data, ZP, *flags)
    task.load_dataset(split, combine=True)
    return task, task.dataset(split)


def pairs(task, dataset, epoch=1):
    dataset.set_epoch(epoch)
    source, target = task.setup.codec.source, task.setup.codec.target
    items = (dataset[i] for i in dataset.ordered_indices())
    return sorted((source.display(x["source"]), target.display(x["target"])) for x in items)


def batches(task, dataset, epoch, workers=0):
    iterator = task.get_batch_iterator(dataset, 120, epoch=epoch, num_workers=workers)
    return [batch["net_input"]["src_tokens"].tolist() for batch in iterator.next_epoch_itr()]


def appended(japanese, english):
    dropper, originals = Dropper(), list(zip(japanese, english))
    copies = [(delete(ja, dropper.find(ja)), en) for ja, en in originals if dropper.find(ja)]
    assert copies
    return sorted(originals + copies)


def test_append_has_each_original_and_its_dropped_copy(sample, data, caplog):
    before = sorted(data.rglob("*"))
    with caplog.at_level("INFO"):
        task, dataset = load(data)
    assert pairs(task, dataset) == appended(read(sample / "train.ja"), read(sample / "train.en"))
    assert all(len(dataset[i]["source"]) == dataset.size(i)[0] for i in range(len(dataset)))
    assert sorted(data.rglob("*")) == before
    count = sum(line.startswith("僕は") for line in read(sample / "train.ja"))
    assert f"dropping changes {len(dataset) - 600} of 600" in caplog.text
    assert f"僕 {count}" in caplog.text


def test_validation_sources_never_change(sample, data):
    expected = sorted(zip(read(sample / "valid.ja"), read(sample / "valid.en")))
    assert pairs(*load(data, split="valid")) == expected


def test_replace_keeps_the_size_and_the_targets(sample, data):
    task, dataset = load(data, "--zp-mode replace --zp-drop-prob 0.3")
    first, second = pairs(task, dataset, 1), pairs(task, dataset, 2)
    assert first != second
    assert sorted(en for _, en in first) == sorted(read(sample / "train.en"))
    changed = sum(ja not in read(sample / "train.ja") for ja, _ in first)
    assert 0.2 < changed / (len(dataset) - 600) < 0.4


def test_epochs_differ_workers_agree_and_batches_fit(data):
    # As an optimiser does in training. A forked worker of torch 2.3 can hang if it must import it.
    importlib.import_module("torch._dynamo")
    task, dataset = load(data, "--zp-mode replace")
    epochs = [batches(task, dataset, epoch) for epoch in (1, 2, 3)]
    contents = [sorted(row for batch in epoch for row in batch) for epoch in epochs]
    assert contents[0] != contents[1] != contents[2]
    assert all(len(batch) * len(batch[0]) <= 120 for epoch in epochs for batch in epoch)
    for workers in (1, 2):
        assert [batches(task, dataset, epoch, workers) for epoch in (1, 2, 3)] == epochs
    before = len(multiprocessing.active_children())
    batches(task, dataset, 4, 2)
    assert len(multiprocessing.active_children()) == before
    assert batches(*load(data, "--zp-mode replace --seed 2"), 1) != epochs[0]


@pytest.mark.parametrize("kind", ["words", "subword_nmt"])
def test_tokenised_sources(sample, tmp_path, kind):
    japanese = [" ".join(word.text for word in analyse(x)) for x in read(sample / "train.ja")]
    english, flags, encode = read(sample / "train.en"), [], str
    if kind == "subword_nmt":
        from subword_nmt import apply_bpe, learn_bpe

        codes = io.StringIO()
        learn_bpe.learn_bpe(japanese + english, codes, 60)
        (tmp_path / "codes").write_text(codes.getvalue(), encoding="utf-8")
        flags = ["--bpe", kind, "--bpe-codes", tmp_path / "codes"]
        encode = apply_bpe.BPE(codes).process_line
    write_lines(tmp_path / "train.ja", map(encode, japanese))
    write_lines(tmp_path / "train.en", map(encode, english))
    run(
        "fairseq-preprocess -s ja -t en --trainpref",
        tmp_path / "train",
        "--destdir",
        tmp_path / "d",
    )
    assert pairs(*load(tmp_path / "d", flags)) == appended(japanese, english)
    if flags:
        with pytest.raises(UserError, match="no subword model was given"):
            load(tmp_path / "d")


def test_unknown_characters_stay_unknown(data, tmp_path):
    folder = with_test_split(data, tmp_path, ["私は鬱蒼と本を買った。"], languages=("ja", "en"))
    task, dataset = load(folder, "--train-subset test", split="test")
    assert [ja for ja, _ in pairs(task, dataset)] == [
        "<unk>と本を買った。",
        "私は<unk>と本を買った。",
    ]


def test_extra_parts_and_upsampling(data, tmp_path):
    folder = shutil.copytree(data, tmp_path / "data")
    for path in data.glob("valid.ja-en.*"):
        shutil.copy(path, folder / path.name.replace("valid", "train1"))
    extra = pairs(*load(data, "--train-subset valid", split="valid"))
    assert pairs(*load(folder, "--upsample-primary 2")) == sorted(2 * pairs(*load(data)) + extra)


@pytest.mark.parametrize(
    "flags, message",
    [
        ("-s en -t ja", "is not Japanese.*-s ja -t en"),
        ("--zp-persons 3", "none of the 600 sentences"),
        ("--zp-persons 4", "1, 2 and 3"),
        ("--zp-drop-prob 2", "0 to 1"),
        ("--zp-context 1", "train.docids"),
        ("--load-alignments", "--load-alignments does not work"),
    ],
)
def test_it_stops_and_says_why(data, flags, message):
    with pytest.raises(UserError, match=message):
        load(data, flags)


def test_without_dropping_nothing_need_be_droppable(data, tmp_path):
    lexicon = write_lines(tmp_path / "lexicon", ["拙者\t1"])
    _, dataset = load(data, "--zp-drop-prob 0", ["--zp-lexicon", lexicon])
    assert sorted(dataset.ordered_indices()) == list(range(600))


@pytest.mark.parametrize("pieces", [110, 140])
def test_the_wrong_subword_model(sample, data, tmp_path, pieces):
    run(
        f"zp-dc prepare -s ja -t en --vocab-size {pieces} --train",
        sample / "train",
        "--out",
        tmp_path,
    )
    for folder, model in ((data, tmp_path), (tmp_path, data)):
        with pytest.raises(UserError, match="wrong subword model"):
            load(
                folder,
                ["--bpe=sentencepiece", f"--sentencepiece-model={model}/sentencepiece.bpe.model"],
            )


def test_the_preset_is_the_paper_and_a_flag_outranks_it(data):
    settings = make_task(data, ZP, "--zp-preset paper --zp-persons 1").setup.zero_pronoun
    assert (settings.rules, settings.mode, settings.probability) == ("paper", "append", 1)
    assert settings.persons == "1"


def test_context_stays_in_its_document_and_is_what_gets_shortened(data, tmp_path):
    lines = [
        "先生が本を買った。",
        "私は本を買いたいな。",
        "医者が魚を食べた。",
        "学生が魚を食べた。",
    ]
    folder = with_test_split(data, tmp_path, lines, languages=("ja", "en"))
    write_lines(folder / "test.docids", ["a\t1", "a\t2", "a\t3", "a\t5"])

    def inputs(*flags):
        task, dataset = load(folder, "--train-subset test --zp-context 2", *flags, split="test")
        rows = [ids_of(dataset[i]["source"]) for i in range(len(dataset))]
        assert [len(row) + 1 for row in rows] == dataset.src_sizes.tolist()
        return task.setup.codec.source, rows

    source, rows = inputs()
    a, b, c, d = map(source.encode, lines)
    end, dropped = [source.bos], source.encode("本を買いたいな。")
    assert rows == [a, a + end + b, a + end + b + end + c, d, a + end + dropped]
    assert inputs(f"--max-source-positions {len(c) + 4}")[1][2] == b[-2:] + end + c
