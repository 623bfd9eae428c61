import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpus import Pair, read_corpus
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper, delete
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS
from zp_dc_fairseq.zero_pronoun.resolver.examples import class_weights, examples_of
from zp_dc_fairseq.zero_pronoun.resolver.resolver import Resolver, Utterance, restore_known
from zp_dc_fairseq.zero_pronoun.resolver.settings import CLASSES


class Always:
    """A classifier that is sure of one pronoun, and keeps what it was asked."""

    context_size = 1

    def __init__(self, pronoun, confidence=0.9):
        self.row = [confidence if x == pronoun else (1 - confidence) / 6 for x in CLASSES]
        self.asked = []

    def predict(self, utterances):
        self.asked += utterances
        return [self.row for _ in utterances]


def restored(text, pronoun="I", **how):
    return Resolver(Always(pronoun, **how)).restore([Utterance(text)])[0]


@pytest.mark.parametrize(
    "marked",
    [
        "^明日伺います。",
        "はい、^明日伺います。",
        "こんにちは、^B社のジョンといいます。",
        "田中さん、すみません、^少し遅れます。",
        "ありがとうございます。^明日伺います。",
        "わかりました、では、^確認します。",
        "^雨が降ったら、家にいます。",
        "「^明日伺います。」",
        "^「行く」と言いました。",
        "・^資料を送ります",
        "^$100払いました。",
        "@佐藤 ^資料を送りました。",
        "^@sato に送りました。",
        "[10:32] 担当: ^資料を送ります。",
        "10:32 田中：^資料を送ります。",
        "^[OK]を押しました。",
        "^10:30に伺います。",
        "## ^資料を送ります",
        "^田中、佐藤、鈴木に送ります。",
        "はい、^田中さん、佐藤さんに送ります。",
        "田中さん、佐藤さん、^資料を送ります。",
        '^<a href="x">資料</a>を送ります。',
        '<p class="a, b"><b>^資料を送ります。</b></p>',
        "^[資料](a.md)を送ります。",
        "^.NETを使っています。",
        "^👨\u200d👩\u200d👧と行きます。",
        "^/tmp/a を見ました。",
        "1. ^資料を送ります。",
        "(1)^資料を送ります。",
        "【重要】^資料を送ります。",
        "^1.5倍にします。",
        "はい^明日伺います。",
        "いつもお世話になっております。^明日伺います。",
        "はじめまして。^明日伺います。",
        "  ^資料を送ります。 ",
        "^https://example.com/a?b=1 を見ました。",
        "えっと、 ^明日の朝までに資料を送ります。",
    ],
)
def test_the_subject_goes_before_the_first_clause(marked):
    text, expected = marked.replace("^", ""), marked.replace("^", "私は、")
    assert restored(text) == (expected, (("I", "subject", 0.9),))
    assert restore_known(text, "I") == (expected, (("I", "subject", 1.0),))


@pytest.mark.parametrize(
    "text",
    [
        "私は行きます。",
        "僕たちも行きます。",
        "彼が来ます。",
        "田中さんは来ません。",
        "弊社は東京にあります。",
        "御社が担当です。",
        "母は元気です。",
        "誰が来ますか？",
        "ありがとうございます。",
        "はい。",
        "第3章",
        "See you tomorrow.",
        "",
        "\u3000",
        "行きます" * 100,
    ],
    ids=lambda text: text[:12],
)
def test_the_model_is_not_asked_where_no_subject_can_be_missing(text):
    classifier = Always("you")
    assert Resolver(classifier).restore([Utterance(text)]) == [(text, ())]
    assert classifier.asked == []


def test_a_person_who_is_named_is_not_written_again():
    assert restored("私の本を読みました。").text == "私の本を読みました。"
    assert restored("私の本を読みましたか？", "you").text == "あなたは、私の本を読みましたか？"


def test_it_abstains_when_unsure_or_when_nothing_is_omitted():
    assert restored("行きます。", confidence=0.2) == ("行きます。", ())
    assert restored("寒いです。", None) == ("寒いです。", ())


def test_split_text_stays_split():
    assert (
        restored("はい 、 明日 行き ます 。", "we").text
        == "はい 、 私 たち は 、 明日 行き ます 。"
    )
    assert restored("彼 は 行き ます 。").pronouns == ()


def test_each_sentence_of_a_line_is_resolved_after_the_one_before():
    classifier = Always("I")
    line = Utterance("資料を作ります。明日送ります。", ["どうしますか？"], ["A", "B"])
    (result,) = Resolver(classifier).restore([line])
    assert result.text == "私は、資料を作ります。私は、明日送ります。" and len(result.pronouns) == 2
    assert [(x.context[-1], x.speakers[-2:]) for x in classifier.asked] == [
        ("どうしますか？", ["A", "B"]),
        ("資料を作ります。", ["B", "B"]),
    ]


def test_a_known_pronoun_outranks_the_model_but_is_not_doubled():
    texts = ["行きます。", "彼が来ると思います。", "私たちは行きます。", "はい。"]
    results = Resolver(Always("you")).restore([Utterance(x, pronoun="we") for x in texts])
    assert [x.text for x in results] == [*(f"私たちは、{x}" for x in texts[:2]), *texts[2:]]
    assert [len(x.pronouns) for x in results] == [1, 1, 0, 0]
    with pytest.raises(UserError, match="I, you, we"):
        restore_known("行きます。", "it")


@pytest.mark.parametrize("pronoun", ["I", "you", "he"])
@pytest.mark.parametrize(
    "text",
    [
        "私は行きます。",
        "田中さんは来ると思う。",
        "私、行きます。",
        "僕行きます。",
        "部長が来ました。",
    ],
)
def test_a_stated_subject_gets_no_second_one(text, pronoun):
    assert restore_known(text, pronoun) == restored(text, pronoun) == (text, ())
    assert restore_known(f"{text}送ります。", "I").text == f"{text}私は、送ります。"


@pytest.mark.parametrize(
    "marked",
    [
        "商品が壊れていました。^交換します。^明日送ります。",
        "荷物は明日届きます。送料は無料です。雨が降っています。",
        "^資料は明日送ります。^明日は休みます。^領収書が必要です。",
        "^荷物が届いたら、連絡します。",
        "少々お待ちください。ご確認をお願いします。送っていただけますか？早く来い！",
        "^確認させていただきます。",
    ],
)
def test_a_known_pronoun_goes_into_each_sentence_but_a_request_or_a_things(marked):
    text, pronouns = restore_known(marked.replace("^", ""), "we")
    assert text == marked.replace("^", "私たちは、") and len(pronouns) == marked.count("^")


def test_a_line_does_not_grow_past_the_limit():
    text = "行きます。" + "あ" * (MAX_LINE_CHARS - 5)
    assert restored(text) == restore_known(text, "I") == (text, ())


@pytest.mark.parametrize("pronoun", PRONOUNS)
def test_dropping_undoes_it(pronoun):
    written = restore_known("明日、資料を送ります。", pronoun).text
    assert written != delete(written, Dropper().find(written)) == "明日、資料を送ります。"


PIECES = [
    "はい",
    "、",
    "。",
    " ",
    "「",
    "」",
    "行き",
    "ます",
    "本を",
    "？",
    "\t",
    "\0",
    "\ud800",
    "a",
    "…",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nothing_but_the_pronoun_changes_and_a_second_pass_adds_none(text):
    once = restored(text).text
    assert once.replace("私は、", "").replace("私 は 、 ", "") == text
    assert restored(once).text == once


def test_examples_take_labels_from_english_and_context_from_their_document():
    pairs = [
        Pair("本を読みますか？", "Will you read the book?", "a", 1, "A"),
        Pair("私は読みます。", "I will read it.", "a", 2, "B"),
        Pair("手紙も送ります。", "I will send the letter too.", "a", 3, "B"),
        Pair("雨が降ります。", "It will rain.", "a", 5, "A"),
        Pair("手紙を送りましょう。", "We should send the letter.", "b", 6),
    ]
    examples = examples_of(pairs, 1)
    assert [(x.utterance[1:3], CLASSES[x.label]) for x in examples] == [
        (([], ["A"]), "you"),
        ((["私は読みます。"], ["B", "B"]), "I"),
        (([], ["A"]), None),
        (([], ()), "we"),
    ]
    assert list(class_weights([examples[0]] * 3 + [examples[1]] * 6)) == [3, 1, 2, 3, 3, 3, 3]


def test_a_table_gives_its_speakers(tmp_path):
    rows = ["doc,speaker,ja,en", "1,Ann,行きますか？,Will you go?", "1,,はい、行きます。,I will."]
    (tmp_path / "talk.csv").write_text("\n".join(rows), encoding="utf-8")
    pairs = read_corpus(tmp_path / "talk.csv", "ja", "en")
    assert [pair.speaker for pair in pairs] == ["Ann", None]


def test_a_known_pronoun_needs_neither_torch_nor_transformers():
    code = (
        "import sys; from zp_dc_fairseq.zero_pronoun.resolver import resolver, settings; "
        "assert resolver.restore_known('\\u884c\\u304f', 'I').pronouns; "
        "assert not {'torch', 'transformers', 'fairseq'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
