import re

from zp_dc_fairseq.evaluation.comparison import compare
from zp_dc_fairseq.evaluation.page import render_page


def test_the_plot_gives_bucket_sizes_and_no_interval_for_a_few_sentences():
    sources = ["short"] * 10 + ["long " * 70] * 9
    references = [f"one two three four {i}" for i in range(19)]
    output = ["one two three four 3"] * 19
    page = render_page(compare(sources, references, [("ours", output)]), {})
    assert ">1-20 (10)<" in page and ">61+ (9)<" in page
    points = re.findall(r'<circle cx="([\d.]+)"', page)
    assert len(points) == 2 and re.findall(r'<path d="M([\d.]+) [\d.]+V', page) == points[:1]
