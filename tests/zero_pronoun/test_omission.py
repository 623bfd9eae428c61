import pytest
from hypothesis import given
from hypothesis import strategies as st

from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS, ROLES
from zp_dc_fairseq.zero_pronoun.omission import find_omissions
from zp_dc_fairseq.zero_pronoun.test_sets.set_building import build_items


@pytest.mark.parametrize(
    "japanese, english, expected",
    [
        ("うなぎが食べたいな。", "I feel like eating eel.", "I subject"),
        ("知ってると思ってた。", "I thought you knew.", "I subject, you subject"),
        ("手伝って", "Help me!", "I object"),
        ("名前は何ですか", "What is your name?", "you possessive"),
        ("大好きだ。", "I love you.", "I subject, you object"),
        ("寒くないの？", "Aren't you cold?", "you subject"),
        ("学生です。", "I am a student.", "I subject"),
        ("昨日会った。", "I met her yesterday.", "I subject, she object"),
        ("鞄を見つけた。", "We found her bag.", "we subject, she possessive"),
        ("鍵をなくした。", "I lost my key.", "I subject"),
        ("もう我慢できない。", "I can't stand it.", "I subject"),
        ("1600年に京都で生まれた。", "He was born in Kyoto in 1600.", "he subject"),
        ("私 は 電話 する 。", "I will call you.", "you object"),
        ("雨が降ると思う。", "I think it will rain.", "I subject"),
    ],
)
def test_omissions_come_in_order_with_their_roles(japanese, english, expected):
    assert ", ".join(map(" ".join, find_omissions(japanese, english))) == expected


@pytest.mark.parametrize(
    "japanese, english",
    [
        ("我々は行く。", "We will go."),
        ("我が家は広い。", "My house is large."),
        ("父は鍵をなくした。", "Father lost his key."),
        ("ありがとう", "Thank you"),
        ("よろしくお願いします。", "I look forward to it."),
        ("正直、疲れた。", "To be honest with you, it was tiring."),
        ("石から血は取れない。", "You cannot get blood out of a stone."),
        ("年をとると記憶力は衰える。", "As we grow older, our memory fades."),
        ("明日は雨だそうだ。", "I hear it will rain tomorrow."),
        ("ちょっといい？", "Can I talk to you?"),
        ("ばか！", "You idiot!"),
        ("鉱山が爆発した。", "The mine blew up."),
        ("", "I will go."),
        ("行く。" * 1000, "I will go."),
    ],
    ids=range(14),
)
def test_what_is_overt_fixed_generic_or_added_is_no_omission(japanese, english):
    assert find_omissions(japanese, english) == []


WORDS = "I you her his me I'm he's we'd mine are do read and to not the İ . , ? ’ \" \n".split(" ")


@given(
    st.sampled_from(["行くと思う？", "\x00", "好き"]), st.lists(st.sampled_from(WORDS), max_size=8)
)
def test_every_item_is_an_omission(japanese, words):
    english = " ".join(words)
    omissions = find_omissions(japanese, english)
    assert all(pronoun in PRONOUNS and role in ROLES for pronoun, role in omissions)
    for item in build_items([Pair(japanese, english)], 0):
        assert (item.pronoun, item.role) in omissions and english not in item.incorrect
