from zp_dc_fairseq.evaluation.contrastive import contrastive_report
from zp_dc_fairseq.evaluation.tables import role_table
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import Item

ITEMS = [Item(source, "I go.", ["You go."], (), "I")._replace(place=source) for source in "abc"]
RIGHT, WRONG = [-1.0, -2.0], [-2.0, -1.0]
SUMMARY = [
    *("accuracy", "accuracy_interval", "count", "right", "ties"),
    *("macro_accuracy", "macro_accuracy_interval"),
    *("pairwise_accuracy", "pairwise_accuracy_interval", "by_pronoun", "confusion"),
    "by_role",
]


def test_the_json_of_two_systems_with_controls_and_a_skipped_item():
    scores, controls = [[RIGHT, RIGHT], [RIGHT, WRONG]], [[WRONG, WRONG], [WRONG, RIGHT]]
    report = contrastive_report(ITEMS, [0, 2], scores, controls).to_json()
    second = report["compare"]
    assert list(report) == ["format", *SUMMARY, "control", "items", "skipped", "compare"]
    assert list(second) == [*SUMMARY, "control", "items", "difference"]
    assert (report["accuracy"], report["control"]["accuracy"], report["skipped"]) == (1, 0, ["b"])
    assert (second["accuracy"], second["control"]["accuracy"]) == (0.5, 0.5)
    assert second["items"][1:] == [
        {"source": "b", "pronoun": "I", "scores": None, "right": None, "tie": None},
        {"source": "c", "pronoun": "I", "scores": WRONG, "right": False, "tie": False},
    ]
    difference = second["difference"]
    assert (difference["accuracy"]["value"], difference["only_this"]) == (0.5, 1)


def test_what_was_not_measured_has_no_key():
    items = [item._replace(pronoun=None) for item in ITEMS]
    report = contrastive_report(items, [0, 1, 2], [[RIGHT] * 3]).to_json()
    assert list(report) == ["format", *(k for k in SUMMARY if "macro" not in k), "items", "skipped"]


def test_accuracy_by_role():
    items = [ITEMS[0]._replace(role="possessive"), *ITEMS[1:]]
    report = contrastive_report(items, [0, 1, 2], [[RIGHT, RIGHT, WRONG]], [[WRONG] * 3])
    by_role = report.to_json()["by_role"]
    figures = [(role, row["count"], row["accuracy"]) for role, row in by_role.items()]
    assert figures == [("subject", 2, 0.5), ("possessive", 1, 1)]
    rows = role_table(report.systems[0].summary, report.systems[0].control)
    assert [cell.split()[0] for cell in rows[2]] == ["possessive", "1", "0", "100.0", "0.0"]
