import pytest
from hypothesis import given
from hypothesis import strategies as st

from zp_dc_fairseq.clauses import segmentation
from zp_dc_fairseq.clauses.parsers import build_parser
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.verbatim import spans


def marked(text, clauses, min_words=4):
    """The text with | at each `merged` cut."""
    cuts = segmentation.cuts(text, clauses, "merged", min_words)
    return "|".join(text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)]))


def parsed(text, parser, min_words=4):
    return marked(text, build_parser(parser).parse([text])[0].clauses, min_words)


@pytest.mark.parametrize(
    "text, clauses, cuts",
    [
        (
            "The man who came here yesterday, and whom we all liked very much, said that it was "
            "very cold (or so he thought when he left).",
            [(0, 11), (12, 41), (42, 75), (76, 94), (100, 110), (111, 115), (116, 124)],
            [33, 71, 93],
        ),
        (
            "It is cold. We stay at home because the road that leads to the town is closed.",
            [(0, 11), (12, 35), (36, 77)],
            [28],
        ),
        (
            "He saw \ue000 in the garden , and the temple and its gate were burned down when the "
            "war ended .",
            [(0, 39), (44, 74), (75, 88)],
            [40, 70],
        ),
        (
            "Although it rained all day, they walked to Nara; we took the train, but it was late "
            "again.",
            [(0, 8), (9, 26), (28, 47), (49, 66), (72, 89)],
            [28, 49, 68],
        ),
    ],
)
def test_version_1_is_as_released(text, clauses, cuts):
    parser = build_parser("rules", version=1)
    assert parser.parse([text])[0].clauses == clauses
    assert segmentation.cuts(text, clauses, "merged", 4, version=1) == cuts
    assert segmentation.cuts(text, clauses, "paper", 4) == segmentation.cuts(
        text, clauses, "paper", 4, version=1
    )
    assert parser.identity() == ["rules", 1] != build_parser("rules").identity()


def test_a_later_version_is_refused():
    with pytest.raises(UserError, match="Upgrade"):
        build_parser("rules", version=segmentation.SPLIT_VERSION + 1)


@pytest.mark.parametrize("expected", ["So do I. |Go. |It is a cat. |We ran.", "雨だ。|行く。"])
def test_a_sentence_end_needs_no_parser(expected):
    assert marked(expected.replace("|", ""), []) == expected


@pytest.mark.parametrize(
    "expected",
    [
        "The man who came here when it was raining was my oldest friend from school.",
        "The old wooden temple, which was built by the third shogun, stands beside a quiet pond.",
        "After the long war ended, |the old lord of the castle, a very rich man, became a monk.",
        "I really want very much to visit a famous old temple in Kyoto.",
        "They finally decided to move the office to Kyoto City, Kyoto Prefecture, Western Japan.",
        "The shop opened on March 3, 1901 and sold green tea, sweet bean cakes, and paper fans.",
        'She wrote the book "I Came Home, and They Were Gone" during her years in Nara.',
        "We went to the old town (it was raining, but we had hats) on the very first day.",
        'Please open the <a title="one, but we have two">first page of it</a> right now.',
        "We waited at the station, |but the train never came |because the line was closed.",
    ],
)
def test_a_parser_that_proposes_every_cut_gets_only_the_safe_ones(expected):
    text = expected.replace("|", "")
    assert marked(text, [(offset, len(text)) for offset in range(len(text))]) == expected


@pytest.mark.parametrize(
    "expected",
    [
        "They rebuilt the main hall and the south gate was left in ruins.",
        "Born into a poor family in the north of the province, |he studied medicine in Nagasaki "
        "for six years, returned to his village in 1850, |and opened a small school for the "
        "children of farmers.",
        "The guide spoke about \ue000 for an hour , |and then we walked to the lake .",
    ],
)
def test_rules(expected):
    assert parsed(expected.replace("|", ""), "rules") == expected


@pytest.mark.parametrize(
    "expected, min_words",
    [
        ("朝から雨が降っていたので、|私たちは一日中家にいた。", 4),
        ("朝から雨が降っていたので,|私たちは1,000円を払った。", 4),
        ("朝から雨が降っていたので、私たちは一日中家にいた。", 7),
        ("京都の北にある古い寺は、三代目の将軍によって建てられた。", 4),
        ("彼は「雨が降っていたので、家にいた」と言ったが、|誰も信じなかった。", 4),
        ("朝 から 雨 が 降っ て い た ので 、 |私 たち は 家 に い た 。", 4),
        ("因为从早上开始下雨，|我们一整天都在家里。", 4),
        ("Als wir nach Hause kamen, |war das Essen schon kalt.", 4),
    ],
)
def test_punctuation_serves_any_language(expected, min_words):
    assert not build_parser("punctuation").english_only
    assert parsed(expected.replace("|", ""), "punctuation", min_words) == expected


PARTS = [*',.、。;()「」" \ue000', " and ", " it was ", "雨だ", "so", "<a b='c, d'>", "www.a.b/c,d"]


@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join), st.data())
def test_cuts_are_in_order_and_outside_items(text, data):
    edges = st.integers(0, len(text))
    proposals = [data.draw(st.lists(st.tuples(edges, edges), max_size=10))]
    proposals += [build_parser(name).parse([text])[0].clauses for name in ("rules", "punctuation")]
    for clauses in proposals:
        cuts = segmentation.cuts(text, clauses or [], "merged", 1)
        assert cuts == sorted(set(cuts))
        assert len(segmentation.segments(text, cuts)) == len(cuts) + 1 or not text.strip()
        assert not any(start < cut < end for cut in cuts for start, end in spans(text))
