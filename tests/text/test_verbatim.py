import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zp_dc_fairseq.text.verbatim import mask, spans

FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
URL = "https://example.com/a_(b)?x=1&y=2#c"


def reads_all(text):
    return True


def items(text):
    return [text[start:end] for start, end in spans(text)]


@pytest.mark.parametrize(
    "text, expected",
    [
        (f"a{FAMILY}🇯🇵🇫🇷b 1\ufe0f\u20e3 👍🏽", [FAMILY, "🇯🇵", "🇫🇷", "1\ufe0f\u20e3", "👍🏽"]),
        (f"❤\ufe0f{SCOTLAND}☝🏽", ["❤\ufe0f", SCOTLAND, "☝🏽"]),
        (f"See {URL}, (www.example.org/x).", [URL, "www.example.org/x"]),
        ("https://a.example/xを見て", ["https://a.example/x"]),
        ("https://a.example/wiki/京都を見て。", ["https://a.example/wiki/京都"]),
        ("See https://a.example/x/はやぶさ now", ["https://a.example/x/はやぶさ"]),
        (
            "https://a.example/wiki/となりのトトロを見て。",
            ["https://a.example/wiki/となりのトトロ"],
        ),
        ("https://a.example/にあります", ["https://a.example/"]),
        ("See https://a.example/wiki/天の川 now", ["https://a.example/wiki/天の川"]),
        ("宛先はj.o'neil+x@mail.example.jp。", ["j.o'neil+x@mail.example.jp"]),
        (
            '<a href="x>y" download>b</a><br/><!-- c -->',
            ['<a href="x>y" download>', "</a>", "<br/>", "<!-- c -->"],
        ),
        ("a < b and c > d, a<b and c>d, x <3 y, 1 @ 2, and/or, #1 © 5°", []),
    ],
)
def test_items(text, expected):
    assert items(text) == expected


@pytest.mark.parametrize(
    "sentence, read, translation, expected",
    [
        (" Plain X. ", " Plain X. ", " X X ", " X X "),
        (f"😀 {URL} <br>!", "", "", f"😀 {URL} <br>!"),
        ("<p>😀 It rains.</p>", "It rains.", "雨だ。", "<p>😀 雨だ。</p>"),
        (f"See {URL} now.", "See X now.", "今Ｘを見て。", f"今{URL}を見て。"),
        (f"See {URL} now.", "See X now.", "Voir X et X.", f"Voir {URL} et."),
        (f"See {URL} now.", "See X now.", "Voir cela.", f"Voir {URL} cela."),
        ("Mr X is at a@b.jp now.", "Mr X is at Y now.", "X氏はYにいる。", "X氏はa@b.jpにいる。"),
        ("a@b.jpかc@d.jpかe@f.jpへ", "かXかYへ", "To Y or x", "a@b.jp To e@f.jp or c@d.jp"),
        ("Built in <b>1397</b>.", "Built in 1397.", "1397年の建立。", "<b>1397</b>年の建立。"),
        (
            "It rains 😀, so we stay.",
            "It rains, so we stay.",
            "雨なので、残る。",
            "雨なので😀、残る。",
        ),
        ("雨だ😀。", "雨だ。", "It rains.", "It rains 😀."),
        ("One<br>two <b>th</b>ree", "One two three", "Un deux trois", "Un<br> deux <b>trois</b>"),
        ("See <a>a@b.jp</a> now.", "See X now.", "今Xを見て。", "今<a>a@b.jp</a>を見て。"),
        ("The <unk> ran </s>", "The X ran", "Le X <unk>", "Le <unk> <unk> </s>"),
        ("Fine 😀", "Fine", "😀 Bien", "Bien 😀"),
    ],
)
def test_masking(sentence, read, translation, expected):
    masked = mask(sentence, reads_all)
    assert masked.text == read
    assert masked.restore(translation) == expected


def test_the_model_gets_only_what_it_can_read():
    assert mask("Acme® is big", reads_all).text == "Acme® is big"
    masked = mask("Acme® is at a@b.jp now", lambda text: text.isascii() and text.islower())
    assert masked.text == "Acme is at x now"
    assert masked.restore("acme est à x") == "acme ® est à a@b.jp"


CARRIED = [
    FAMILY,
    "🇯🇵",
    "👍🏽",
    URL,
    "www.b.example",
    "a@b.jp",
    "<b>",
    "</b>",
    "<i>",
    "</i>",
    "<pad>",
]
WORDS = ["X", "Y", "Ｘ", "XX", "x", "word", "雨", "です", ",", ".", "。", "1", "(", ")", "/", "?"]


@given(
    st.lists(st.sampled_from(CARRIED + WORDS), max_size=25),
    st.lists(st.sampled_from([*WORDS, " ", " ", "👍🏽 ", "<b>"]), max_size=15).map("".join),
    st.booleans(),
)
def test_every_item_comes_back_once_whatever_the_model_writes(parts, translation, can_read):
    sentence = " ".join(parts)
    masked = mask(sentence, lambda text: can_read)
    assert items(masked.text) == []
    wanted = items(sentence)
    restored = [item for item in items(masked.restore(translation)) if item in wanted]
    assert sorted(restored) == sorted(wanted)
    assert [item for item in restored if "<" in item] == [item for item in wanted if "<" in item]


@pytest.mark.parametrize("unit", ["<b>a</b> ", "a@b.jp ", "<!--", "http://a(", "a.", '<a b="'])
def test_the_longest_line_is_quick(unit):
    start = time.process_time()
    masked = mask(f"See {unit * (50_000 // len(unit))} now/", reads_all)
    masked.restore(masked.text)
    assert time.process_time() - start < 2
