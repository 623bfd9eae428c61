"""Subtitles, Markdown and messages through the real commands: nothing is lost or invented."""

import json
import unicodedata

import pytest

import zp_dc_fairseq
from tests.commands import refused, run
from tests.toys import read, write_lines

FISH, BOOK = "The doctor ate fish.", "The student bought a book."
SUBTITLES = ["1", "00:00:02,000 --> 00:00:04,500", "<i>{0}</i>", "", "2", "- {0} - {1}"]
MARKDOWN = ["# {0}", "", "```sh", "echo The doctor ate fish.", "  ", "```", "1. {1}  ", "    > {0}"]


@pytest.fixture(scope="module")
def english(data, model1):
    return zp_dc_fairseq.load(data, path=model1)


@pytest.fixture(scope="module")
def japanese(data, stock):
    return zp_dc_fairseq.load(data, path=stock)


@pytest.mark.parametrize("template", [SUBTITLES, MARKDOWN], ids=["srt", "markdown"])
def test_a_file_keeps_its_layout(data, model1, english, template):
    lines = [line.format(FISH, BOOK) for line in template]
    expected = [line.format(*english.translate([FISH, BOOK])) for line in template]
    text = "\n".join(lines)
    assert (
        run("zp-dc translate --buffer-size 4", data, "--path", model1, stdin=text).lines == expected
    )
    assert english.translate(lines) == expected
    assert english.translate([text]) == ["\n".join(expected)]


def test_what_has_no_letter_of_the_source_is_copied(english, japanese):
    for translator, lines in ((english, ["7", "$12.50", "{0}", "雨"]), (japanese, ["OK", "「…」"])):
        results = translator.results(lines)
        assert [result.text for result in results] == lines
        assert {one.route for result in results for one in result.sentences} == {"copied"}
    assert japanese.translate(["本を買った。Thanks!"])[0].endswith(" Thanks!")


def test_a_sentence_for_which_the_model_writes_nothing_is_copied(english, monkeypatch):
    monkeypatch.setattr(type(english.pipeline.setup.codec), "display", lambda *_: " ")
    (result,) = english.results(["<li>fish</li>"])
    assert (result.text, result.sentences[0].route) == ("<li>fish</li>", "copied")


def test_the_wrong_language_is_refused_from_twenty_lines_on(data, stock, japanese):
    assert japanese.translate([FISH] * 19 + ["7"] * 5) == [FISH] * 19 + ["7"] * 5
    with pytest.raises(zp_dc_fairseq.UserError, match="not Japanese"):
        japanese.translate([FISH] * 20)
    flags = "zp-dc translate --buffer-size 3", data, "--path", stock
    assert "not Japanese" in refused(*flags, stdin=f"{FISH}\n" * 30)


def test_spans_come_through_once_in_every_alternative(english):
    spans = ["%1$s", "{{a.b}}", "`make all`", "B-7781", "06-5550-1234", "&amp;", "](x.md)"]
    line = "%1$s and {{a.b}} ate `make all` with B-7781 at 06-5550-1234 &amp; [the fish](x.md)."
    (result,) = english.results([line], nbest=3)
    assert all(one.text.count(span) == 1 for one in result.alternatives for span in spans)


def test_protected_text_is_carried_and_an_export_keeps_the_patterns(data, model1, tmp_path):
    line, flags = (
        "The doctor ate Big Eel and bought a map.",
        ["--protect", "Big Eel", "--protect", "m.p"],
    )
    (output,) = run("zp-dc translate", data, "--path", model1, flags, stdin=line).lines
    assert output.count("Big Eel") == output.count("map") == 1
    run("zp-dc export", data, "--path", model1, flags, "--out", tmp_path / "x")
    assert zp_dc_fairseq.load(tmp_path / "x").translate([line]) == [output]
    assert "map" not in zp_dc_fairseq.load(tmp_path / "x", protect=[]).translate([line])[0]
    for settings, message in (
        ({"protect": ["("]}, "no regular expression"),
        ({"protect": "map"}, "list of strings"),
        ({"protect": ["map"], "whole_lines": True}, "as it is"),
    ):
        with pytest.raises(zp_dc_fairseq.UserError, match=message):
            zp_dc_fairseq.load(data, path=model1, **settings)


def test_whole_lines_gives_the_model_everything(data, model1):
    results = zp_dc_fairseq.load(data, path=model1, whole_lines=True).results(["```", "7", "```"])
    assert [one.route for result in results for one in result.sentences] == ["model"] * 3


def test_the_trace_names_a_missing_number(data, model1, tmp_path):
    source = write_lines(tmp_path / "in", ["12. The doctor ate 4825 fish.", FISH])
    run("zp-dc translate", data, source, "--path", model1, "--trace", tmp_path / "t")
    assert [json.loads(x)["missing_numbers"] for x in read(tmp_path / "t")] == [["4825"], []]


def test_split_japanese_is_joined_for_a_model_of_plain_text(japanese, tmp_path):
    plain, split = japanese.results(["医者が魚を食べた。", "医者 が 魚 を 食べ た 。"])
    assert (split.text, split.score) == (plain.text, plain.score)
    assert japanese.pipeline.setup.codec.as_trained("医者が 魚を食べた") == "医者が 魚を食べた"


def test_split_japanese_stays_split_for_a_model_of_split_text(sample, tmp_path):
    from zp_dc_fairseq.host.data_folder import DataFolder
    from zp_dc_fairseq.host.vocabulary import Vocabulary
    from zp_dc_fairseq.text.subwords import load_sentencepiece
    from zp_dc_fairseq.zero_pronoun.morphology import analyse

    split = [" ".join(word.text for word in analyse(line)) for line in read(sample / "train.ja")]
    write_lines(tmp_path / "train.ja", split)
    write_lines(tmp_path / "train.en", read(sample / "train.en"))
    corpus = "--train", tmp_path / "train", "--valid", tmp_path / "train"
    run("zp-dc prepare -s ja -t en --vocab-size 200", *corpus, "--out", tmp_path / "d")
    subwords = load_sentencepiece(tmp_path / "d/sentencepiece.bpe.model")
    dictionary = DataFolder.open(tmp_path / "d", "ja", "en").dictionaries[0]
    assert not Vocabulary(dictionary, subwords).is_plain_japanese


def test_the_shared_cases(shared):
    folders = {pair[:2]: shared / "models/reference" / pair for pair in ("en-ja", "ja-en")}
    translators = {x: zp_dc_fairseq.load(y, path=y / "model.pt") for x, y in folders.items()}
    for case in map(json.loads, read(shared / "cases/text.jsonl")):
        (result,) = translators[case["language"]].results([case["line"]])
        text = unicodedata.normalize("NFKC", result.text) if "any_width" in case else result.text
        assert len(result.sentences) == case.get("sentences", len(result.sentences)), case
        assert all(text.count(span) == 1 for span in case.get("keeps", ())), case
        assert text == case["line"] or not case.get("copied"), case
