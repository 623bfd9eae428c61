import shutil
from dataclasses import replace

import pytest
import torch
from fairseq.data import Dictionary
from hypothesis import given
from hypothesis import strategies as st

from tests.toys import DC, make_task, read, with_test_split, write_lines
from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.layout import Layout
from zp_dc_fairseq.clauses.merging.model2 import model2_limit
from zp_dc_fairseq.decoding.pieces import cut_to_fit
from zp_dc_fairseq.decoding.settings import sentence_limit
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.data_folder import load_split
from zp_dc_fairseq.host.datasets import ids_of
from zp_dc_fairseq.host.vocabulary import Vocabulary
from zp_dc_fairseq.text.subwords import Words


def make_layout(source_words, target_words):
    dictionaries = Dictionary(), Dictionary()
    for dictionary, words in zip(dictionaries, (source_words, target_words)):
        dictionary.encode_line(words)
    source, target = (Vocabulary(dictionary, Words()) for dictionary in dictionaries)
    layout = Layout(source, target)
    layout.extend(*dictionaries)
    return layout, dictionaries[0], source, target


def test_the_papers_example_with_separate_dictionaries():
    segments, drafts = ["I think", "it is good", "."], ["私は思う。", "それは良い。", "。"]
    layout, dictionary, source, target = make_layout(" ".join(segments), " ".join(drafts))
    division = Division(
        list(map(source.encode, segments)), True, [list(map(target.encode, drafts))]
    )
    ids = layout.lay_out(division)
    expected = "I think @@@ 私は思う。 ||| it is good @@@ それは良い。 ||| . @@@ 。"
    assert dictionary.string(ids) == expected and division.size(0) == len(ids) + 1


TEXT = st.lists(st.sampled_from("a @@@ ||| </s> <pad> <s> new".split()), max_size=4).map(" ".join)


@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
def test_the_layout_reads_back_whatever_the_text_holds(pairs):
    layout, _, source, target = make_layout("a @@@ |||", "a @@@ |||")
    segments, drafts = ([source.encode(pair[side]) for pair in pairs] for side in (0, 1))
    division = Division(segments, True, [drafts])
    assert Division.from_row(division.to_row(1)) == division
    parts = [[]]
    for token in layout.lay_out(division):
        assert token not in (source.eos, source.pad, source.bos)
        if token in (layout.draft_separator, layout.segment_separator):
            parts.append([])
        else:
            parts[-1].append(token)
    assert (parts[::2], parts[1::2]) == (segments, drafts)


@given(st.lists(st.sampled_from(["a", ".", ","]), min_size=1), st.integers(1, 9))
def test_pieces_fit_and_lose_nothing(words, length):
    source = make_layout("a . ,", "b")[2]
    pieces = cut_to_fit(source.lookup(words), source, length)
    assert sum(pieces, []) == source.lookup(words) and all(0 < len(x) <= length for x in pieces)


@pytest.mark.parametrize("length, limit", [(5, 200), (100, 200), (101, 300), (400, 800)])
def test_both_models_have_the_same_room_for_a_source(length, limit):
    assert sentence_limit(length) == model2_limit(2 * length) == limit


def load(data, model1, *flags, split="valid"):
    task = make_task(data, DC, "--dc-parser rules", ["--dc-model1", model1], *flags)
    task.load_dataset(split)
    return task, task.dataset(split)


def test_training_takes_each_rank_and_validation_the_best(sample, data, model1):
    task, ranks = load(data, model1, "--train-subset valid --dc-nbest 4 --dc-beam 2")
    _, best = load(data, model1)
    assert (len(ranks), len(best)) == (4 * 21, 21)
    for line, target in enumerate(read(sample / "valid.ja")):
        items = [ranks[line + 21 * rank] for rank in range(4)]
        assert len({tuple(item["source"].tolist()) for item in items}) == 4
        assert items[0]["source"].equal(best[line]["source"])
        assert {task.setup.codec.target.display(ids_of(x["target"])) for x in items} == {target}
    assert [len(ranks[i]["source"]) for i in range(len(ranks))] == ranks.src_sizes.tolist()


def test_training_alone_hides_segments_and_keeps_their_drafts(data, model1):
    flags = "--train-subset valid --dc-nbest 1"
    task, plain = load(data, model1, flags, "--dc-hide 0")
    _, hidden = load(data, model1, flags, "--dc-hide 0.5")
    _, validation = load(data, model1, "--dc-hide 0.5")
    changed = 0
    for index in hidden.ordered_indices():  # numpy's integers, as in a batch
        before, after = plain[index]["source"], hidden[index]["source"]
        assert set(after[before != after].tolist()) <= {task.source_dictionary.unk()}
        assert after[-2] == before[-2] and validation[index]["source"].equal(before)
        changed += not after.equal(before)
    assert 5 < changed < 21


def test_caches_follow_what_they_depend_on(data, model1, tmp_path):
    def counts(*flags, model=model1, folder=data, split="valid"):
        load(folder, model, ["--dc-cache-dir", tmp_path / "c"], *flags, split=split)
        return [len(list(tmp_path.glob(f"c/{name}-*.rows"))) for name in ("parses", "drafts")]

    with pytest.raises(UserError, match="zp-dc draft"):
        counts("--dc-require-cache")
    assert counts() == [1, 1]
    moved = shutil.copy(model1, tmp_path / "moved.pt"), shutil.copytree(data, tmp_path / "d")
    assert counts("--dc-require-cache", model=moved[0], folder=moved[1]) == [1, 1]
    assert counts("--dc-split paper") == [1, 2]
    assert counts("--dc-beam 2") == [1, 3]
    assert counts(model=f"{model1}:{model1}") == [1, 4]
    assert counts(split="test") == [2, 5]


def test_int8_drafts_stay_with_the_engine_that_made_them(data, model1, tmp_path):
    flags = ["--dc-precision", "int8", "--dc-cache-dir", tmp_path]
    task, _ = load(data, model1, flags)
    load(data, model1, flags, "--dc-require-cache --dc-engine lean")
    with pytest.raises(UserError, match="has no drafts"):
        load(data, model1, flags, "--dc-require-cache --dc-engine ctranslate2")
    # There `auto` is CTranslate2. Looking for a cache does not touch the device.
    drafter = task.setup.drafter
    drafter.runtime = replace(drafter.runtime, device=torch.device("cuda"))
    part = load_split(task, data, "valid", combine=False)[1][0]
    with pytest.raises(UserError, match="has no drafts"):
        drafter.drafts(part, 1).table(must_exist=True)


def test_training_skips_and_counts_what_is_too_long(data, model1, tmp_path, caplog):
    clause = "the teacher bought a book"
    lines = [f"{clause}.", f"{clause}, but " * 6 + clause, f"{clause} " * 300, ""]
    flags = "--train-subset test --dc-nbest 1 --max-source-positions 40"
    _, dataset = load(with_test_split(data, tmp_path, lines), model1, flags, split="test")
    assert dataset.ordered_indices().tolist() == [0]
    assert "skipped 2 that are empty or too long for model 1, and 1 that" in caplog.text


def test_trees_from_the_data_folder(data, model1, tmp_path, caplog):
    folder = with_test_split(data, tmp_path, ["The child ate eel when Zoë ate.", "The child ate."])
    with pytest.raises(UserError, match="test.trees"):
        load(folder, model1, "--dc-parser trees", split="test")
    write_lines(folder / "test.trees", ["(S (X The child ate eel when) (S (X Zoë ate)) (. .))", ""])
    task, dataset = load(folder, model1, "--dc-parser trees --dc-split paper", split="test")
    separator = task.setup.drafter.layout.segment_separator
    assert [dataset[i]["source"].tolist().count(separator) for i in (0, 1)] == [2, 0]
    assert "1 of 2 sentences failed to parse" in caplog.text


def test_model1_must_be_a_stock_model_of_this_direction(data, stock, model2):
    with pytest.raises(UserError, match="translates ja to en"):
        load(data, stock)
    with pytest.raises(UserError, match="cannot be model 1"):
        load(data, model2)
    with pytest.raises(UserError, match="not a whole fairseq checkpoint"):
        load(data, data / "dict.en.txt")
    with pytest.raises(UserError, match="is not English"):
        load(data, stock, "-s ja -t en")
