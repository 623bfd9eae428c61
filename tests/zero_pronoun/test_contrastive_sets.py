import contextlib
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpus import Pair, read_corpus
from zp_dc_fairseq.zero_pronoun.english import English
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item, read_set, write_set
from zp_dc_fairseq.zero_pronoun.test_sets.set_building import build_items
from zp_dc_fairseq.zero_pronoun.test_sets.variants import replace_pronoun

ITEM = {"source": "行く。", "correct": "I go.", "incorrect": ["You go."]}


def read(folder, text):
    (folder / "set").write_bytes(text.encode("utf-8"))
    return [item._replace(place="") for item in read_set(folder / "set")]


@pytest.mark.parametrize(
    "text, first, second, expected",
    [
        ("I'm doing it myself.", "I", "they", "They're doing it themselves."),
        ("I always carry my bag.", "I", "she", "She always carries her bag."),
        ("Do you have your key?", "you", "he", "Does he have his key?"),
        ("Well, I'll call you.", "I", "we", "Well, we'll call you."),
        ("Well, I'll call you.", "I", "you", None),
        ("I can't hear you well.", "I", "you", None),
        ("Help me!", "I", "you", None),
        ("Help me!", "I", "she", "Help her!"),
        ("I am tired and end up late.", "I", "she", None),
        ("I am tired and end up late.", "I", "we", "We are tired and end up late."),
        ("I read the paper every morning.", "I", "she", None),
        ("I read the paper every morning.", "I", "we", "We read the paper every morning."),
        ("I fancy this one.", "I", "he", "He fancies this one."),
        ("I swam home.", "I", "he", "He swam home."),
        ("She cooks and washes up.", "she", "I", None),
        ("We've seen it, haven't we?", "we", "he", "He's seen it, hasn't he?"),
        ("You aren't late.", "you", "I", "I am not late."),
        ("We will hand them out.", "we", "they", "They will hand them out."),
        ("She wants hers.", "she", "we", "We want ours."),
        ("Were you busy? You look tired.", "you", "I", "Was I busy? I look tired."),
    ],
)
def test_variants_stay_grammatical(text, first, second, expected):
    english = English(text)
    mentions = [mention for mention in english.mentions if mention.pronoun == first]
    assert replace_pronoun(english, mentions, second) == expected


@pytest.mark.parametrize(
    "japanese, english, expected",
    [
        (
            "料理が好きなの？わたしは釣りが趣味よ。",
            "Do you like cooking? My hobby is fishing.",
            [("you", "subject", "Do I like cooking? My hobby is fishing.")],
        ),
        ("手伝って", "Help me!", [("I", "object", "Help us!")]),
        ("名前は何ですか", "What is your name?", [("you", "possessive", "What is my name?")]),
        (
            "ごめん、鍵をなくした。",
            "I'm sorry, I lost my key.",
            [("I", "subject", "I'm sorry, you lost your key.")],
        ),
        (
            "後で電話するね。",
            "I'll call you later.",
            [
                ("I", "subject", "We'll call you later."),
                ("you", "object", "I'll call them later."),
            ],
        ),
    ],
)
def test_a_wrong_candidate_changes_only_the_omitted_person(japanese, english, expected):
    items = build_items([Pair(japanese, english)], 1)
    assert [(item.pronoun, item.role, item.incorrect[0]) for item in items] == expected


@pytest.mark.parametrize(
    "japanese, english",
    [
        ("私は行く。", "I will go."),
        ("弊社で作ります。", "We will make it."),
        ("田中さんは来ますか？", "Will you come?"),
        ("どうも。", "Thank you."),
        ("雨だ。", "It is raining."),
        ("なるほど。", "I see."),
        ("その通り。", "You're absolutely right."),
        ("雨でしょう。", "I think it will rain."),
        ("学生です。", "I am a student."),
        ("ウィリーです。", "I'm Willy."),
        ("箱は重い。", "They are heavy."),
        ("一緒に行く。", "We will go together."),
        ("あの時に見た大切な...", "I saw it then"),
        ("行く。", "I will go if we can find a car and you can drive it."),
    ],
)
def test_what_is_no_clear_omission_gives_no_item(japanese, english):
    assert list(build_items([Pair(japanese, english)], 1)) == []


def test_context_stops_at_a_gap_and_a_document():
    places = [("a", 1), ("a", 2), ("a", 4), ("b", 5)]
    pairs = [Pair(f"{n}時に行く。", f"I will go at {n}.", doc, n) for doc, n in places]
    assert [item.context for item in build_items(pairs, 2)] == [[], ["1時に行く。"], [], []]


def test_bsd_gives_enough_items(shared):
    items = list(build_items(read_corpus(shared / "data/bsd/test.json", "ja", "en"), 1))
    assert sum(bool(item.context) for item in items) >= 300
    roles = Counter(item.role for item in items)
    assert roles["subject"] >= 650 and min(roles["object"], roles["possessive"]) >= 50
    for item in items:
        assert 4 <= len(set(item.candidates)) == len(item.candidates) <= 6
        correct = [mention.pronoun for mention in English(item.correct).mentions]
        for wrong in item.incorrect:
            pairs = zip(correct, (mention.pronoun for mention in English(wrong).mentions))
            assert {old for old, new in pairs if old != new} == {item.pronoun}


def test_an_item_without_a_role_is_a_subject(tmp_path):
    text = f"{json.dumps(ITEM)}\n{json.dumps({**ITEM, 'role': 'object'})}\n"
    assert [item.role for item in read(tmp_path, text)] == ["subject", "object"]


def test_a_written_set_reads_back(tmp_path):
    items = [Item("a\u2028b", "c", ["d"], ["e"], "I"), Item("f", "g", ["g"], [], role="object")]
    write_set(tmp_path / "set", items)
    text = (tmp_path / "set").read_text(encoding="utf-8")
    assert len(text.splitlines()) == 2
    assert read(tmp_path, "\ufeff" + text.replace("\n", "\r\n\r\n")) == items


def test_contrapro_layout(tmp_path):
    entry = {"src segment": "s", "ref segment": "Er", "ref pronoun": "Er"}
    entry["errors"] = [{"contrastive": "Es"}, {"contrastive": "Sie"}]
    expected = [Item("s", "Er", ["Es", "Sie"], [], "er")]
    assert read(tmp_path, json.dumps([entry], indent=1)) == expected


@pytest.mark.parametrize("name", ["anaphora", "lexical-choice"])
def test_bawden_layouts(shared, name):
    items = read_set(shared / f"data/discevalmt_enfr/{name}.json")
    assert len(items) == 200 and all(len(item.context) == 1 for item in items)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("empty", [{"type": "x", "examples": []}, {"type": "x"}, {}, None])
def test_bawden_blocks_wrapped_or_empty(tmp_path, empty, wrapped, indent):
    targets = {"correct": ["Rain.", "I go."], "incorrect": ["Rain.", "You go."]}
    block = {"examples": [{"src": ["雨だ。", "行く。"], "trg": targets}]}
    blocks = {"1": empty, "2": block, "3": empty}
    text = json.dumps([blocks] if wrapped else blocks, indent=indent)
    assert read(tmp_path, text) == [Item("行く。", "I go.", ["You go."], ["雨だ。"])]
    with pytest.raises(UserError, match="block 2"):
        read(tmp_path, text.replace('"src"', '"other"'))


@pytest.mark.parametrize(
    "second, message",
    [
        ("{broken", "line 2: not valid JSON"),
        ("[" * 100_000, "line 2: not valid JSON"),
        (json.dumps({**ITEM, "incorrect": []}), 'line 2: "incorrect" is missing'),
        (json.dumps({**ITEM, "source": 3}), 'line 2: "source" is not text'),
        (json.dumps({**ITEM, "source": "\ud800"}), 'line 2: "source" is not text'),
        (json.dumps({**ITEM, "format": 2}), "line 2 has format version 2"),
    ],
    ids=range(6),
)
def test_a_malformed_set_names_its_line(tmp_path, second, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, f"{json.dumps(ITEM)}\n{second}\n")


KEYS = st.sampled_from([*ITEM, *"context pronoun errors contrastive src trg examples".split()])
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(JSON.map(json.dumps) | st.text(st.characters(codec="utf-8"), max_size=20))
def test_any_file_gives_items_or_a_message(tmp_path, text):
    with contextlib.suppress(UserError):
        assert all(isinstance(item.correct, str) for item in read(tmp_path, text))


@pytest.mark.parametrize("indent", [None, 1])
def test_a_lone_contrapro_item_reads_as_it_does_in_a_list(tmp_path, indent):
    item = {"src segment": "行く。", "ref segment": "I go.", "errors": [{"contrastive": "You go."}]}
    assert read(tmp_path, json.dumps(item, indent=indent)) == read(tmp_path, json.dumps([item]))


def test_a_field_named_errors_does_not_make_an_item_contrapros(tmp_path):
    assert read(tmp_path, json.dumps([{**ITEM, "errors": []}])) == read(tmp_path, json.dumps(ITEM))
