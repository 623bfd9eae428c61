"""What we assume about sacrebleu and scipy."""

import pytest
from sacrebleu.metrics import BLEU, CHRF

from zp_dc_fairseq.evaluation.quality import Quality
from zp_dc_fairseq.evaluation.significance import mcnemar, wilson

REFERENCES = ["The cat sat on the mat.", "We will go home now, I think.", "Yes."]
OUTPUT = ["The cat sat on a mat.", "", "Yes, yes, we will go home now."]


@pytest.mark.parametrize("name, metric", [("bleu", BLEU()), ("chrf", CHRF())])
def test_sacrebleus_private_statistics_sum_to_its_public_score(name, metric):
    quality = Quality(REFERENCES, [1, 1, 1], japanese=False)
    statistics = quality.statistics(name, OUTPUT)
    for rows in ([0, 1, 2], [0, 0, 2]):
        public = metric.corpus_score([OUTPUT[i] for i in rows], [[REFERENCES[i] for i in rows]])
        assert quality.scorer(name)(statistics[rows].sum(axis=0)) == public.score > 0


def test_bleus_statistics_begin_with_the_two_lengths():
    statistics = Quality(REFERENCES, [1, 1, 1], japanese=False).statistics("bleu", OUTPUT)
    assert statistics[:, :2].tolist() == [[7, 7], [0, 9], [10, 2]]


@pytest.mark.parametrize("part, count", [(0, 1), (7, 7), (3, 10), (425, 669), (49_700, 100_000)])
def test_the_interval_and_the_test_agree_with_scipy_stats(part, count):
    test = pytest.importorskip("scipy.stats").binomtest(part, count)
    assert wilson(part, count)[1:] == pytest.approx(tuple(test.proportion_ci(method="wilson")))
    assert mcnemar(part, count - part) == pytest.approx(test.pvalue)
