from xml.etree import ElementTree

from zp_dc_fairseq.evaluation.comparison import compare
from zp_dc_fairseq.evaluation.page import length_plot


def test_the_plot_gives_bucket_sizes_and_no_interval_for_a_few_sentences():
    sources = ["short"] * 10 + ["long " * 70] * 9
    references = [f"one two three four {i}" for i in range(19)]
    output = ["one two three four 3"] * 19
    svg = length_plot(compare(sources, references, [("ours", output)]).report)
    assert ">1-20 (10)<" in svg and ">61+ (9)<" in svg
    assert svg.count('id="LineCollection_') == 1


def test_a_name_stays_text_in_the_plot():
    name = "_<b>$x^$ & 訳"
    svg = length_plot(compare(["a"], ["b"], [(name, ["b"])]).report)
    assert name in [element.text for element in ElementTree.fromstring(svg).iter()]
