from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.workflows.analyze import Analysis
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper


def test_the_aligner_does_not_decide_what_is_omitted(spacy_model, tmp_path):
    pairs = [
        Pair("ありがとう", "Thank you"),
        Pair("我々は行く。", "We will go."),
        Pair("行く。", "I'll go."),
        Pair("鞄を見せて。", "Show me her bag."),
    ]
    (tmp_path / "links").write_text("\n" * len(pairs))
    report = Analysis(pairs, spacy_model).report(Dropper("safe", (1, 2)), str(tmp_path / "links"))
    counts = {name: (row.overt, row.omitted) for name, row in report.pronouns.items()}
    assert {name: row for name, row in counts.items() if any(row)} == {"I": (0, 1), "we": (1, 0)}
    assert report.with_zero_pronoun == 2
    assert report.omitted_by_role == {"subject": 1, "object": 1, "possessive": 1}
