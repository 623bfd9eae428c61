import pytest
from hypothesis import given
from hypothesis import strategies as st

from zp_dc_fairseq.text.sentences import (
    join_sentences,
    sentence_starts,
    shared_marks,
)
from zp_dc_fairseq.text.verbatim import spans


def split_sentences(line, language):
    starts = sentence_starts(line, language)
    return [line[start:end].strip() for start, end in zip([0, *starts], [*starts, len(line)])]


@pytest.mark.parametrize(
    "language, marked",
    [
        ("en", "It rains. |Do we go? |No! |Mr. Smith of Acme Inc. stays."),
        ("en_XX", "So do I. |He said no. |Call me. |Good."),
        ("en", "J. R. Smith paid 3.5 dollars, e.g. on Jan. 5 at 4 p.m. sharp."),
        ("en", "He lives in the U.S. |She works for the U.S. Army."),
        ("en", 'He said "Go." |"Why?" Tom asked. |"Stop. Now," she said.'),
        ("en", '"I came. |I saw." |(It was late. |It was dark.) |We left (really. Yes) at once.'),
        ("en", "1. Open the box."),
        ("en", "It's John's. |The boys' toys aren't. |It's late."),
        ("en", "See https://a.example/x.Y?z=1. |Write to J.Doe@example.com. |Thanks."),
        ("en", '<p title="A b. C d">One thing.</p>|<p>Two things.</p>'),
        ("en", "Great! 😀 |See you. 👋"),
        ("en", "it rains . |mr . smith stays . |do we go ?"),
        ("en", 'He said " go . " |We went .'),
        ("ja", "雨だ。|行く？|いいえ！|３．５円です。"),
        ("JP", "「行く。」と言った。|「はい。すぐに。」「いいえ。」などと答えた。"),
        ("ja", "本当？と聞いた。|『嘘。本当？』が題だ。"),
        ("ja", "「行く。|すぐ行く。」|彼は出た（昨日。朝）。"),
        (
            "ja",
            "彼は「今日は雨です。|私は学校に行きます。|弟は家で本を読みます。」と言った。|雨だ。",
        ),
        ("en", 'He said, "The temple is old. |The shrine is new. |The monk left." |We went.'),
        ("ja", "行く?|https://a.example/?q=1を見て!|はい。"),
        ("ja", "「 行く 。 」 と 言っ た 。 |雨 だ 。"),
        ("en", "It is in U.S. Pat. No. 7,654,321. |See Appl. No. 2019-123456 of June."),
        ("en", "We knocked . . . . |Nothing moved."),
        ("en", "It is cold.&nbsp;|Wear a hat.\\n|Go."),
        ("en", "That was fun 😊 |See you :) |Call me 🍣 |Then we eat."),
        ("en", "We really ❤️ Nara and ate 🍣 Tuesday."),
        ("ja", "母は｢寝る｡おやすみ｡｣と言った｡"),
        ("ja", "行きますか？と父は聞いた。|雨だ。とメモにある。|特技？は水泳だ。"),
        ("ja", "眠い。|がまんします。|とにかく行く。|はい。|もう遅い。|で、どうする？"),
        ("ja", "着いたよ🚃|駅は混んでいた😅😅|弟は寝た。"),
        ("ja", "勝った(^o^)/|次も出ます♪!|疲れた（泣）|寝ます"),
        ("ja", "昼は🍜を食べた。|おいしい🍰屋に行った。|赤い☆印を見る。"),
        ("de-DE", "Er kam am 3. Mai. |Das ist z.B. gut."),
        ("zh", "下雨了。|我们走吧！"),
        ("hi", "बारिश हो रही है। |चलो।"),
        ("src", "One thing. |Two things."),
    ],
)
def test_sentences(language, marked):
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert split_sentences(marked.replace("|", ""), language) == expected


PARTS = [
    *".!?。「」\"'() \u3000\x02\ud800",
    "A",
    "Mr",
    "word",
    "雨だ",
    "<a b='c. D'>",
    "😀",
    "www.a.Bc",
]


@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join), st.sampled_from(["en", "ja"]))
def test_no_character_is_lost_and_no_item_is_cut(line, language):
    sentences = split_sentences(line, language)
    assert "".join("".join(sentences).split()) == "".join(line.split())
    assert len(sentences) == 1 or all(sentences)
    for offset in sentence_starts(line, language):
        assert not any(start < offset < end for start, end in spans(line))


@pytest.mark.parametrize(
    "language, translations, expected",
    [
        ("en", ["It rains.", "", " We stay. "], "It rains. We stay."),
        ("ko", ["비가 온다.", "간다."], "비가 온다. 간다."),
        ("ja_XX", ["雨だ。", "行く?", "はい。"], "雨だ。行く?はい。"),
        ("zh-CN", ["下雨了。", "走吧。"], "下雨了。走吧。"),
        ("ja", ["雨 だ 。", "行く 。"], "雨 だ 。 行く 。"),
        ("ja", ["https://a.example/", "京都。"], "https://a.example/ 京都。"),
        ("ja", [], ""),
    ],
)
def test_joining(language, translations, expected):
    assert join_sentences(translations, language) == expected


def test_only_marks_that_enclose_whole_sentences_are_shared():
    sentences = ['"I came.', "I saw.", 'I won."', '"Go."', 'He said "A b.', 'C d."']
    assert shared_marks(sentences) == [('"', ""), ("", ""), ("", '"'), *[("", "")] * 3]
