import pytest

from zp_dc_fairseq.evaluation.comparison import compare
from zp_dc_fairseq.evaluation.page import render_page
from zp_dc_fairseq.evaluation.pronoun_f1 import PronounF1


@pytest.mark.parametrize(
    "source, reference, output, f1",
    [
        ("知ってると思ってた。", "I thought you knew.", "You thought I knew.", 0),
        ("知ってると思ってた。", "I thought you knew.", "You believed I was aware.", 0),
        ("知ってると思ってた。", "I thought you knew.", "I believed you were aware.", 1),
        ("知ってると思ってた。", "I thought you knew.", "I thought we knew.", 0.5),
        ("知ってると思ってた。", "I thought you knew.", "You were aware.", 2 / 3),
        ("来るなら行くよ。", "If you come, I'll go.", "I'll go if you come.", 1),
        ("電話するよ。", "I'll call you.", "You'll call me.", 0),
        (
            "雨でも行く。",
            "I guess I'll go even if it rains.",
            "I'll go even if we have rain.",
            2 / 3,
        ),
        ("手伝って", "Help me!", "I help.", 0),
        ("鍵をなくした。", "I lost my key.", "I lost the key.", 1),
    ],
)
def test_a_pronoun_is_right_only_in_its_place(source, reference, output, f1):
    assert PronounF1([source], [reference]).score([output]).f1.value == f1


SOURCES = ["雨だ。", "電話するよ。", "名前は何ですか", "行く。"]
REFERENCES = ["It rains.", "I'll call you.", "What is your name?", "I'll go."]
OUTPUT = ["It rains.", "I'll call <him>.", "What is your name?", "I go."]


def test_roles_are_scored_apart():
    by_role = PronounF1(SOURCES, REFERENCES).score(OUTPUT).by_role
    figures = {role: (row.count, row.f1) for role, row in by_role.items()}
    assert figures == {"subject": (2, 1), "object": (1, 0), "possessive": (1, 1)}


def test_the_json_and_the_page_list_wrong_pronouns():
    comparison = compare(SOURCES, REFERENCES, [("ours", OUTPUT)])
    (wrong,) = comparison.report.to_json()["systems"][0]["pronouns"]["wrong"]
    assert (wrong["line"], wrong["source"], wrong["output"]) == (2, SOURCES[1], OUTPUT[1])
    assert wrong["expected"][1] == {"pronoun": "you", "role": "object"}
    page = render_page(comparison, {})
    assert "call &lt;him&gt;." in page and "I (subject), he (object)" in page
    assert SOURCES[3] not in page
