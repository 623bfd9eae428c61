import time

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from tests.text.test_verbatim import Spelling
from zp_dc_fairseq.text.layout import MAX_FENCED_LINES, Fences, split_line
from zp_dc_fairseq.text.numbers import missing_numbers
from zp_dc_fairseq.text.verbatim import Masked


def marked(line, language, *protect):
    """The line with each sentence in «»."""
    split = split_line(line, language, list(map(regex.compile, protect)))
    return "".join(f"{one.before}«{one.text}»" for one in split.sentences) + split.after


@pytest.mark.parametrize(
    "language, expected",
    [
        ("en", "    «It rains.» «We stay.»  "),
        ("en", "## «The weather»"),
        ("en", "> - [x] «Buy milk.»"),
        ("en", "12. «Stir.» 13. «Serve.»"),
        ("en", "1. «Peel it» 2. «Cut it» 3. «Fry it»"),
        ("en", "«Steps:» a) «Peel it» b) «Cut it.»"),
        ("en", "1. «Turn the dial to 2.» «Then wait.»"),
        ("en", "«Do steps 1. and 2. again.»"),
        ("en", "«A. Smith won game 1.» «Then he lost game 2.»"),
        ("en", "«-5 is cold, and #1 is not.»"),
        ("en", "«**Bold** starts it.»"),
        ("en", "- «Who is it?» - «It is me.»"),
        ("en", "<ul><li>«Tea»</li><li>«<b>Rice</b>»</li></ul>"),
        ("en", "<tr><td>«Tea»</td><td>«5 yen»</td></tr>"),
        ("en", "| «Tea» | «Use `a|b` here» |"),
        ("en", "«Tea»\t«Rice»"),
        ("en", "«It rains.»&nbsp;«We stay.»\\n«Good night»<br>«Bye»"),
        ("en", "«It is 10&nbsp;km to the\\nnext town.»"),
        ("en", "«tea»\n«rice»\r\n\n  - «The line is\nwrapped.»"),
        ("en", "«Run it:»\n```sh\nmake all. Then\n\n```\n«Done.»"),
        ("en", '[home]: https://a.example/ "The title"'),
        ("en", "[^1]: «See the map.»"),
        ("en", "«Kyoto» | «Nara» | «Use `a | b`»"),
        ("en", "00:01.000 --> 00:04.000 align:start\n«<v Ann>Hello»"),
        ("en", "[0012] «The lid opens.»"),
        ("ja", "【０００１】«蓋が開く。»"),
        ("ja", "①«皮をむく»②«切る»"),
        ("ja", "«①と②を比べる。»"),
        ("ja", "－«はい。»－«いいえ。»"),
        ("ja", "«これは<br>本です»<br>«東京で\\n会います»"),
        ("ja", "\u3000«雨だ。»«帰る。»"),
        ("ja", "１．«皮をむく。»２．«切る。»"),
        ("ja", "・«牛乳を買う»"),
        ("ja", "«１．５倍になった。»"),
        ("ja", "«（１）は正しい。»"),
        ("ja", "«雨なので、\\n帰る。»"),
    ],
)
def test_sentences_and_the_layout_between_them(language, expected):
    assert marked(expected.replace("«", "").replace("»", ""), language) == expected


def test_what_the_user_protects_is_never_cut():
    assert (
        marked("1. Hit Go. Now twice.", "en", r"^1\. Hit", r"Go\. Now") == "«1. Hit Go. Now twice.»"
    )


@pytest.mark.parametrize(
    "line, language, expected",
    [
        ("１．雨。２．雪。", "en", "１．A. ２．B."),
        ("雨。雪。 ", "en", "A. B."),
        ("<p>One.</p><p>Two.</p>  ", "ja", "<p>A.</p><p>B.</p>  "),
    ],
)
def test_joining(line, language, expected):
    source = "en" if language == "ja" else "ja"
    assert split_line(line, source).join(["A.", "B."], language) == expected


PARTS = [
    *'.!。「」"()[]|*_`#>-:\\ \t\n😊♪',
    "1. ",
    "2. ",
    "```",
    "A",
    "word",
    "楽しい",
    "<li>",
    "<b>",
]
PARTS += ["](a)", "&nbsp;", "&amp;", "\\n", "%s", "www.a.Bc"]


@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join), st.sampled_from(["en", "ja"]))
def test_no_character_is_lost_and_no_item_is_cut(line, language):
    split = split_line(line, language, [regex.compile(r"A.?w")])
    assert "".join(one.before + one.text for one in split.sentences) + split.after == line
    for one in split.sentences:
        assert all(0 <= start < end <= len(one.text) for start, end, _ in one.items)


@pytest.mark.parametrize(
    "marked_lines, last",
    [
        ("a +```sh +b +``` c", True),
        ("+```` +``` +b +```` c", True),
        ("+``` b c", True),
        ("+``` +b +c", False),
        ("~~~~~~ b ~~~~~~", True),
        ("+``` " + "b " * MAX_FENCED_LINES, False),
    ],
)
def test_only_a_fence_that_closes_opens_a_block(marked_lines, last):
    lines = marked_lines.split()
    marks = Fences().mark([line.lstrip("+") for line in lines], last)
    assert marks == [line.startswith("+") for line in lines]


def test_a_fence_may_open_on_a_list_item():
    assert Fences().mark(["1. ```sh", "   ls", "   ```", "2. Wait"]) == [True, True, True, False]


def test_only_the_cues_of_webvtt_are_text():
    lines = ["WEBVTT", "Kind: captions", "", "NOTE by", "", "intro", "0:01.0 --> 0:02.0", "Hi"]
    assert [x for x, is_code in zip(lines, Fences().mark(lines)) if x and not is_code] == lines[6:]
    assert Fences().mark(["NOTE the date", "Hi"]) == [False, False]


def test_a_block_goes_on_in_the_next_chunk():
    fences = Fences()
    assert fences.mark(["```", "a"], False) + fences.mark(["b", "```", "c"]) == [True] * 4 + [False]


UNITS = [
    "1.",
    "1. A ",
    "A b. ",
    ". ",
    "(",
    '"a. ',
    "<a b ",
    "a@",
    "「あ。」",
    "<b>a</b> ",
    "a@b.jp ",
]
UNITS += ["<!--", "http://a(", "a.", '<a b="', "[", "[a](", "*a ", "`a", "{{", "<code>", "1-", "A1"]
UNITS += ["```a\n", "た😊", "😊", "%s ", "|", "&amp;", "{%", "`", " ", "1 ", "www.a/b"]
UNITS += ["{a, b,", "{a, b, {", "<%", "a_", "<v ", "1.1", " | ", "①あ"]


@pytest.mark.parametrize("unit", UNITS)
def test_time_does_not_grow_with_the_square_of_a_line(unit):
    start = time.process_time()
    for one in split_line(f"See {unit * (20_000 // len(unit))} now/", "en").sentences:
        reading = Masked(one.text, one.items, Spelling(spells_all=True)).reading({})
        reading.restore(reading.text)
    assert time.process_time() - start < 5  # a fraction of a second, or else minutes


@pytest.mark.parametrize(
    "source, translation, missing",
    [
        ("５月に３万円を２回払う。", "I pay 30,000 yen twice in May.", []),
        ("1億2千万人と21匹", "120 million people and twenty-one dogs", []),
        ("It cost 1,250.5 dollars in 1999.", "一九九九年に1250.5ドル。", []),
        ("We met 23 monks at 10:00.", "10時に二十三人の僧に会った。", []),
        ("Take 15 of the 150.", "150から5を取る。", ["15"]),
        ("7月に3万円", "3 yen in June", ["7", "3万"]),
        ("十分です。", "That is enough.", []),
    ],
)
def test_missing_numbers(source, translation, missing):
    assert missing_numbers(source, translation) == missing
