import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zp_dc_fairseq.text.items import find_items, without_items
from zp_dc_fairseq.text.verbatim import Masked, spans

FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
URL = "https://example.com/a_(b)?x=1&y=2#c"


class Spelling:
    """A vocabulary of Latin letters and Japanese, which may spell everything else too."""

    def __init__(self, spells_all=False):
        self.spells_all = spells_all

    def can_read(self, text):
        return self.spells_all or text.isalpha()

    can_copy = can_read


def carry(sentence, answers, spells_all=False):
    """Each text that the model is asked for, the reading that wins, and its translation."""
    masked = Masked(sentence, find_items(sentence), Spelling(spells_all))
    translations, answers = {}, iter(answers)
    while (reading := masked.reading(translations)).text not in translations:
        translations[reading.text] = next(answers)
    return list(translations), reading, translations[reading.text]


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
        ("%1$s, %(n)d, %.2f, %@ and %NAME%", ["%1$s", "%(n)d", "%.2f", "%@", "%NAME%"]),
        (
            "{0}{a.b} ${n} {{ user.id }} {% if x %}",
            ["{0}{a.b}", "${n}", "{{ user.id }}", "{% if x %}"],
        ),
        (
            "Run `a <b>` or <code>x. Y</code> in C:\\new.",
            ["`a <b>`", "<code>x. Y</code>", "C:\\new"],
        ),
        ("a &amp; b&#39;s R&D; 1&nbsp;m", ["&amp;", "&#39;", "&nbsp;"]),
        ("See [it](a_(b).md) and **this**.", ["[", "](a_(b).md)", "**", "**"]),
        ("[![A b](c.png)](d)", ["[", "![", "](c.png)", "](d)"]),
        ("B-7781, #40412, 1Z99AA1012 or 88104412", ["B-7781", "#40412", "1Z99AA1012", "88104412"]),
        ("(555) 010-4477, +81 3 5550 1234", ["(555) 010-4477", "+81 3 5550 1234"]),
        ("番号は０６－５５５０－１２３４です", ["０６－５５５０－１２３４"]),
        ("{名前}{a-b} {n, number} $HOME", ["{名前}{a-b}", "{n, number}", "$HOME"]),
        (
            "%d%% of {a}/{b}, 5%% <tt>A</tt>+<tt>C</tt>",
            ["%d%%", "{a}/{b}", "%%", "<tt>A</tt>+<tt>C</tt>"],
        ),
        ("Edit /etc/a.conf. Or --force it", ["/etc/a.conf", "--force"]),
        ("@ann #happy :smile: <@U12>", ["@ann", "#happy", ":smile:", "<@U12>"]),
        ("<0>a</0> <%= b %>(&S)", ["<0>", "</0>", "<%= b %>", "(&S)"]),
        ("{n, plural, one {# cat} other {{n}}}!", ["{n, plural, one {# cat} other {{n}}}"]),
        ("Set max_len in __init__.py.", ["max_len", "__init__.py"]),
        ("_a_ b[^1] {#c} [!TIP]", ["_", "_", "[^1]", "{#c}", "[!TIP]"]),
        ("<v 田中>a<00:01.500></v>", ["<v 田中>", "<00:01.500>", "</v>"]),
        ("03(5550)1234か０３ー５５５０ー１２３４", ["03(5550)1234", "０３ー５５５０ー１２３４"]),
        ("+1 (555) 010-4477 or 555.010.4477.", ["+1 (555) 010-4477", "555.010.4477"]),
        ("a (^^) ¯\\_(ツ)_/¯", ["(^^)", "¯\\_(ツ)_/¯"]),
        ("<Item>a</Item><B>", ["<Item>", "</Item>", "<B>"]),
        ("50% off, 100%sure, 2*3*4, US$5, it[1][2], <Genji> (a*b)", []),
        ("794-1185, 2030-01-02, the 1980s, 3000km, 5000000 or 1,234,567", []),
        ("a < b and c > d, a<b and c>d, x <3 y, 1 @ 2, and/or, #1 © 5°", []),
    ],
)
def test_items(text, expected):
    assert items(text) == expected


@pytest.mark.parametrize(
    "sentence, dialogue, expected",
    [
        ("Plain X.", {"Plain X.": " X X "}, " X X "),
        ("<i>😀 It rains.</i>", {"It rains.": "雨だ。"}, "<i>😀 雨だ。</i>"),
        (f"Look here: {URL}", {"Look here:": "ここ:"}, f"ここ: {URL}"),
        (
            f"See {URL} now.",
            {"See now.": "今見て。", "See X now.": "今Ｘを見て。"},
            f"今{URL}を見て。",
        ),
        ("%sは医者だ。", {"は医者だ。": "A doctor.", "Xは医者だ。": "X is one."}, "%s is one."),
        (
            "ルイ10世は%sを見た。",
            {"ルイ10世はを見た。": "Louis X saw.", "ルイ10世はYを見た。": "Louis X saw Y."},
            "Louis X saw %s.",
        ),
        (
            "3×4の%sだ。",
            {"3×4のだ。": "It is 3 by 4.", "3×4のYだ。": "It is a 3 x 4 Y."},
            "It is a 3 x 4 %s.",
        ),
        (
            "今%sを見て。",
            {"今を見て。": "See now.", "今Xを見て。": "See X-mail.", "今Yを見て。": "See Y now."},
            "See %s now.",
        ),
        (
            "今%sを見て。",
            {"今を見て。": "See it.", "今Xを見て。": "X and XX.", "今Yを見て。": "See Ys."},
            "%s See it.",
        ),
        (
            "a@b.jpかc@d.jpへ",
            {"かへ": "To or", "XかYへ": "To Y or", "ZかYへ": "To Y or z"},
            "To c@d.jp or a@b.jp",
        ),
        (
            "See <a>a@b.jp</a> now.",
            {"See now.": "見て。", "See X now.": "今Xを見て。"},
            "今<a>a@b.jp</a>を見て。",
        ),
        (
            "See a.com/x<b>now</b>.",
            {"See now.": "Vois.", "See X now.": "Vois X donc."},
            "Vois a.com/x <b>donc</b>.",
        ),
        ("答えは○です。", {"答えは○です。": "It is <unk>."}, "It is ○."),
        (
            "🍣を食べた。",
            {"🍣を食べた。": "I ate.", "を食べた。": "I ate.", "Xを食べた。": "I ate X."},
            "I ate 🍣.",
        ),
        ("Acme® is big", {"Acme is big": "Acme est grand"}, "Acme ® est grand"),
        ("Built in <b>1397</b>.", {"Built in 1397.": "1397年の建立。"}, "<b>1397</b>年の建立。"),
        ("Go to [Nara](n.md).", {"Go to Nara.": "Nara へ行く。"}, "[Nara](n.md) へ行く。"),
        ("It rains 😀, so we stay.", {"It rains, so we stay.": "雨で、残る。"}, "雨で😀、残る。"),
        ("雨だ😀。", {"雨だ。": "It rains."}, "It rains 😀."),
        ("One<br>two <b>th</b>ree", {"One two three": "Un deux trois"}, "Un<br>deux <b>trois</b>"),
        (
            "<ruby>雨<rp>(</rp><rt>あめ</rt><rp>)</rp></ruby>だ",
            {"雨だ": "Rain"},
            "<ruby>Rain<rp>(</rp><rt>あめ</rt><rp>)</rp></ruby>",
        ),
        ("He read <Genji>.", {"He read <Genji>.": "源氏を読んだ。"}, "源氏を読んだ。"),
        ("Salt &amp; oil", {"Salt & oil": "塩&油"}, "塩&amp;油"),
        ("It&#39;s a caf&eacute;", {"It's a café": "喫茶店だ"}, "喫茶店だ"),
        ("So **a** or **b** go", {"So a or b go": "行く"}, "**行く**"),
        ("%sに%d件", {"に件": "in", "XにY件": "Y in X"}, "%s in %d"),
        ("%1$sに%2$d件", {"に件": "in", "XにY件": "Y in X"}, "%2$d in %1$s"),
        ("Fine 😀", {"Fine": "😀 Bien"}, "Bien 😀"),
    ],
)
def test_what_the_model_is_asked_and_what_comes_out(sentence, dialogue, expected):
    asked, reading, translation = carry(sentence, dialogue.values())
    assert asked == list(dialogue)
    assert reading.restore(translation) == expected


def test_a_model_that_copies_a_span_is_asked_once():
    sentence = "Send {n} of {n} to a@b.jp now."
    asked, reading, translation = carry(sentence, ["a@b.jpに{n}中{n}を送る。"], spells_all=True)
    assert asked == [sentence] and reading.restore(translation) == translation


@pytest.mark.parametrize("garbled", ["B-778を送る", "B-7781 B-7781", "B-77812", "B-7781 B-7718"])
def test_a_garbled_span_is_repaired(garbled):
    asked, reading, translation = carry(
        "Send B-7781.", [garbled, "送る", "Xを送る"], spells_all=True
    )
    assert asked == ["Send B-7781.", "Send.", "Send X."]
    assert reading.restore(translation) == "B-7781を送る"


CARRIED = [FAMILY, "🇯🇵", URL, "www.b.example", "a@b.jp", "%1$s", "{n}", "`ls`", "B-7781", "&amp;"]
TAGS = ["<b>", "</b>", "<i>", "</i>", "<pad>"]
WORDS = ["X", "Y", "Ｘ", "XX", "x", "X-mail", "word", "雨", "です", ",", ".", "。", "1", "(", "?"]
NOISE = st.lists(st.sampled_from(WORDS), max_size=4)


def words_of(text):
    return re.findall(r"[^\W_]", text)


@settings(max_examples=400)
@given(st.lists(st.sampled_from(CARRIED + TAGS + WORDS), max_size=12), st.booleans(), st.data())
def test_each_item_comes_out_once_no_word_goes_and_no_placeholder_leaks(parts, spells_all, data):
    sentence = " ".join(["word", *parts])
    masked = Masked(sentence, find_items(sentence), Spelling(spells_all))
    translations = {}
    while (reading := masked.reading(translations)).text not in translations:
        # The model copies, drops and doubles what it reads, and adds words of its own.
        copied = [
            x
            for word in reading.text.split()
            for x in [word] * data.draw(st.sampled_from([1, 1, 1, 0, 2]))
        ]
        words = data.draw(st.permutations(copied + data.draw(NOISE)))
        translations[reading.text] = " ".join(words)
    assert len(translations) <= 5
    translation = translations[reading.text]
    restored = reading.restore(translation)

    assert sorted(items(restored)) == sorted(items(sentence))
    assert [x for x in items(restored) if x in TAGS] == [x for x in parts if x in TAGS]
    placeholders = set(re.findall(r"\b[A-Za-z]\b", without_items(reading.text)))
    placeholders -= set(re.findall(r"\b[A-Za-z]\b", without_items(sentence)))
    own_words = [
        word
        for word in without_items(translation).split()
        if unicodedata.normalize("NFKC", word).upper() not in map(str.upper, placeholders)
    ]
    assert words_of(without_items(restored)) == words_of("".join(own_words))
    assert not placeholders & set(unicodedata.normalize("NFKC", without_items(restored)))
