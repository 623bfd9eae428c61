import numpy as np
import pytest
import sacrebleu

from zp_dc_fairseq.evaluation.comparison import compare
from zp_dc_fairseq.evaluation.contrastive import Accuracy, other_sources
from zp_dc_fairseq.evaluation.pronoun_f1 import PronounF1
from zp_dc_fairseq.evaluation.significance import Bootstrap, mcnemar, wilson
from zp_dc_fairseq.workflows.sample import pairs
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item


def test_textbook_values():
    assert wilson(8, 10) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)
    assert wilson(0, 5).low == 0 and wilson(5, 5).high == 1
    assert mcnemar(1, 9) == pytest.approx(22 / 1024) and mcnemar(0, 0) == mcnemar(3000, 3000) == 1


def test_the_paired_test_keeps_its_error_rate_and_finds_a_real_gain():
    random = np.random.default_rng(0)

    def p_value(gain):
        first, second = (random.normal(shift, size=(60, 1)) for shift in (gain, 0))
        return Bootstrap(first, sum).minus(Bootstrap(second, sum)).p_value

    assert sum(p_value(0) < 0.05 for _ in range(40)) <= 5
    assert p_value(1) < 0.01


def test_a_gain_that_rests_on_one_sentence_is_not_significant():
    for seed in range(5):
        baseline = np.random.default_rng(seed).normal(size=(30, 1))
        ours = baseline + np.random.default_rng(seed + 9).normal(0, 0.1, size=(30, 1))
        ours[0] += 100
        # Like BLEU, it gains little more from drawing that sentence twice.
        first, second = (Bootstrap(rows, lambda s: min(s[0], 90)) for rows in (ours, baseline))
        found = first.minus(second)
        assert found.low < 0 and found.p_value > 0.05


def test_accuracy_is_strict_and_macro_weighs_pronouns_alike():
    mine = Item("s", "I go.", ["You go.", "We go."], (), "I")
    yours = Item("s", "You go.", ["I go.", "We go."], (), "you")
    scores = [[-1, -2, -3], [-1, -2, -3], [-1, -1, -3], [-2, -2, -1]]
    summary = Accuracy([mine, mine, mine, yours], scores).summary()
    assert (summary.accuracy.value, summary.ties) == (0.5, 1)
    assert summary.macro_accuracy.value == pytest.approx((2 / 3 + 0) / 2)
    assert summary.pairwise_accuracy.value == 5 / 8
    assert summary.confusion == {"I": {"I": 2, "tie": 1}, "you": {"we": 1}}


def test_the_control_gives_no_item_its_own_source():
    partners = other_sources([None] * 9)
    assert sorted(partners) == list(range(9)) and all(i != j for i, j in enumerate(partners))


@pytest.mark.parametrize("rows, expected", [(1, 1), (3, 0.25), (6, 1 / 32)])
def test_a_few_rows_are_never_surer_than_a_sign_test(rows, expected):
    better, worse = (Bootstrap(np.full((rows, 1), n), lambda sums: sums[0]) for n in (2, 1))
    assert better.minus(worse).p_value == expected


def test_pronoun_f1_counts_only_omissions():
    sources = ["行く。", "来る？", "私は行く。", "どうも。"]
    references = ["I'll go.", "Will you come?", "I will go.", "Thank you."]
    report = PronounF1(sources, references).score(["I go.", "Will I come?", "He goes.", "Thanks."])
    report = report.to_json()
    assert report["sentences"] == 2 and report["f1"]["value"] == 0.5
    assert report["by_pronoun"]["I"] == {"count": 1, "precision": 0.5, "recall": 1, "f1": 2 / 3}


def test_needless_pronouns_cost_only_over_all_sentences():
    measure = PronounF1(["行く。", "雨だ。"], ["I'll go.", "It is raining."])
    report = measure.score(["I go.", "We have rain."]).to_json()
    assert (report["f1"]["value"], report["all_sentences_f1"]["value"]) == (1, 2 / 3)


def test_figures_are_sacrebleus_own_in_each_bucket():
    references = [pair.source for pair in pairs(40, 1)]
    output = [text.replace("を", "が") if i % 3 else text[:-3] for i, text in enumerate(references)]
    sources = ["word " * (20 if i < 25 else 61) for i in range(40)]
    report = compare(sources, references, [("a", output), ("same", output)]).report.to_json()
    assert report["bucket_sizes"] == {"all": 40, "1-20": 25, "21-40": 0, "41-60": 0, "61+": 15}
    for bucket, rows in (("all", slice(None)), ("61+", slice(25, None))):
        found = report["systems"][1]["buckets"][bucket]
        bleu = sacrebleu.corpus_bleu(output[rows], [references[rows]], tokenize="ja-mecab")
        assert (found["bleu"]["value"], found["length_ratio"]) == (bleu.score, bleu.ratio)
        assert (
            found["chrf"]["value"] == sacrebleu.corpus_chrf(output[rows], [references[rows]]).score
        )
        assert found["bleu"]["difference"] == {"value": 0, "low": 0, "high": 0, "p_value": 1}
