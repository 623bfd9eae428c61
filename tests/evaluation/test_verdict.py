import random

import numpy as np
import pytest

from zp_dc_fairseq.evaluation.significance import Bootstrap, Difference
from zp_dc_fairseq.evaluation.tables import decisive
from zp_dc_fairseq.evaluation.verdict import Scorer, Verdict, judge, sentences_needed

WORDS = [f"word{n}" for n in range(300)]


def references(count):
    chance = random.Random(0)
    return [" ".join(chance.choices(WORDS, k=chance.randint(5, 20))) for _ in range(count)]


def noisy(lines, share, seed):
    chance = random.Random(seed)
    return [
        " ".join("x" if chance.random() < share else word for word in line.split())
        for line in lines
    ]


def changes(lines, ours, control):
    scorer = Scorer(lines, lines)
    return {x: scorer.score(x, ours).minus(scorer.score(x, control)) for x in ("bleu", "chrf")}


def test_a_system_against_itself_is_no_change_and_a_damaged_one_hurts():
    lines = references(200)
    output = noisy(lines, 0.3, 1)
    damaged = noisy(output, 0.1, 2)
    assert judge(changes(lines, output, output), 200) is Verdict.NO_CHANGE
    assert judge(changes(lines, damaged, output), 200) is Verdict.HURTS
    assert judge(changes(lines, output, damaged), 200) is Verdict.HELPS


def test_a_few_sentences_give_no_verdict_however_clear_they_look():
    lines = references(20)
    found = changes(lines, lines, noisy(lines, 0.5, 1))
    assert found["bleu"].low > 0 and judge(found, 20) is Verdict.TOO_SMALL


def test_a_wide_interval_is_not_called_no_change_and_says_what_would_do():
    wide = {"bleu": Difference(0.5, -2.5, 3.5, 0.7)}
    assert judge(wide, 200) is Verdict.TOO_SMALL and sentences_needed(wide, 200) == 1800
    assert judge({"pronoun_f1": wide["bleu"]}, 200) is Verdict.NO_CHANGE


def test_a_gain_that_costs_the_other_measure_hurts():
    trade = {"pronoun_f1": Difference(8, 5, 11, 0.001), "bleu": Difference(-1, -1.5, -0.5, 0.001)}
    assert judge(trade, 2000) is Verdict.HURTS


def test_a_few_changed_lines_are_no_evidence():
    lines = references(150)
    control = [*noisy(lines[:5], 0.9, 1), *lines[5:]]
    found = changes(lines, lines, control)
    assert found["chrf"].low > 0 and judge(found, 150) is not Verdict.HELPS


def test_equally_good_systems_seldom_get_a_verdict():
    lines = references(100)
    verdicts = [
        judge(changes(lines, noisy(lines, 0.3, seed), noisy(lines, 0.3, -seed - 100)), 100)
        for seed in range(1, 41)
    ]
    assert verdicts.count(Verdict.HELPS) <= 4 and verdicts.count(Verdict.HURTS) <= 4


def test_a_needless_pronoun_costs_f1():
    scorer = Scorer(["行く。", "雨だ。"], ["I'll go.", "It is raining."])
    assert scorer.score("pronoun_f1", ["I'll go.", "It is raining."]).value == 100
    assert scorer.score("pronoun_f1", ["I'll go.", "I am wet."]).value == pytest.approx(200 / 3)


def test_seeds_that_disagree_widen_the_interval():
    def run(level):
        return Bootstrap(np.full((100, 1), level), lambda sums: sums[0] / 100)

    control = Bootstrap.over_seeds([run(10)] * 3)
    assert Bootstrap.over_seeds([run(13)]).minus(control).low == pytest.approx(3)
    change = Bootstrap.over_seeds([run(13), run(8), run(12)]).minus(control)
    assert change.value == pytest.approx(1) and change.low < 0 < change.high


def test_copies_of_a_pair_narrow_no_interval():
    lines = references(60)
    ours, control = noisy(lines, 0.3, 1), noisy(lines, 0.35, 2)
    once, again = changes(lines, ours, control), changes(lines * 4, ours * 4, control * 4)
    assert again["chrf"] == pytest.approx(once["chrf"])


def test_a_bound_shows_its_side_of_zero():
    assert decisive(0.3, 0.004, 0.6) == "+0.300 [+0.004, +0.600]"
    assert decisive(0.3, -0.04, 0.6) == "+0.30 [-0.04, +0.60]"
    assert decisive(0, 0, 0) == "+0.0 [+0.0, +0.0]"
