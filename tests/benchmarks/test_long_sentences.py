"""The parts of the long-sentence benchmark on which the fairness of its tables rests."""

import gzip
from dataclasses import replace

import pytest
from dc_corpora import hold_out, with_clauses
from dc_dev import best_length_penalty, blank_drafts, shuffled_drafts
from dc_experiment import Experiment, spread
from dc_sizes import SIZES

from zp_dc_fairseq.clauses.division import Division
from zp_dc_fairseq.clauses.parsers import build_parser
from zp_dc_fairseq.errors import UserError


def test_no_side_of_a_held_out_pair_is_anywhere_else():
    pairs = [("a", "あ"), ("a", "亜"), ("b", "あ"), ("c", "う"), ("d", "え"), ("e", "う")]
    splits = hold_out(pairs, iter(pairs), test=1, dev=1)
    assert splits == {"test": [("a", "あ")], "valid": [("c", "う")], "train": [("d", "え")]}


def test_too_few_pairs_to_hold_out_are_refused():
    pairs = [("a", "あ"), ("a", "亜")]
    with pytest.raises(ValueError, match="Only 1 pairs"):
        hold_out(pairs, iter(pairs), test=1, dev=1)


def test_only_sentences_of_several_clauses_are_candidates():
    pairs = [("I like tea.", "一"), ("I stayed at home because it was raining.", "二")] * 600
    assert list(with_clauses(pairs, build_parser("rules"))) == pairs[1::2]


@pytest.mark.parametrize("count, expected", [(2, [0, 3]), (4, [0, 1, 3, 4]), (9, [*range(6)])])
def test_a_sample_reaches_across_the_corpus(count, expected):
    assert spread(range(6), count) == expected


@pytest.mark.parametrize("peak, expected", [(1, 1), (2.6, 2.5), (0.4, 0.5), (-3, 0), (9, 4)])
def test_the_length_penalty_climbs_to_the_peak_within_its_bounds(peak, expected):
    assert best_length_penalty(lambda penalty: -abs(penalty - peak)) == expected


def test_the_controls_take_every_draft_away_and_leave_the_originals():
    def divisions():
        drafted = [Division([[i], [i, i]], drafts=[[[10 + i], [20 + i]]]) for i in range(5)]
        return [*drafted, Division([])]

    def drafts(found):
        return [draft[:] for division in found for rank in division.drafts for draft in rank]

    own = divisions()
    assert drafts(blank_drafts(own)) == [[]] * 10
    shuffled = drafts(shuffled_drafts(own))
    assert sorted(shuffled) == sorted(drafts(own))
    assert all(new != old for new, old in zip(shuffled, drafts(own)))
    assert own == divisions()


@pytest.mark.parametrize("changed", ["corpus", "updates"])
def test_a_work_folder_holds_one_experiment(tmp_path, changed):
    corpus, size = tmp_path / "tanaka", SIZES["toy"]["tanaka"]
    with pytest.raises(UserError, match="--data-dir"):
        Experiment(corpus, tmp_path / "work", size, "rules", None).set_up()
    corpus.mkdir()
    file = corpus / "all.tsv.gz"
    file.write_bytes(gzip.compress("I like tea.\t茶が好きです。\n".encode()))
    for _ in range(2):  # the same settings pass the check, and get as far as the tiny corpus
        with pytest.raises(ValueError, match="Only 0 pairs"):
            Experiment(corpus, tmp_path / "work", size, "rules", None).set_up()
    if changed == "corpus":
        file.write_bytes(gzip.compress("I like cats.\t猫が好きです。\n".encode()))
    else:
        size = replace(size, updates=11)
    with pytest.raises(UserError, match=f"another {changed}"):
        Experiment(corpus, tmp_path / "work", size, "rules", None).set_up()
