"""A resolver in front of a translator, through each way to call one."""

import json
import shutil

import pytest

import zp_dc_fairseq
from tests.commands import refused, run
from tests.toys import ZP, with_test_split, write_lines
from zp_dc_fairseq.zero_pronoun.resolver.resolver import restore_known

SENTENCES = ["本を買いたいです。", "本は高いです。", "地図を買いますか？", "手紙を送りましょう。"]
LINES = [line for sentence in SENTENCES for line in (sentence, "")]  # each is a document
STDIN = "".join(f"{line}\n" for line in LINES)


@pytest.fixture(scope="module")
def restored(resolver_folder):
    lines = run("zp-dc restore --resolver", resolver_folder, stdin=STDIN).lines
    assert [a != b for a, b in zip(LINES, lines)][::2] == [True, False, True, True]
    return lines


@pytest.fixture(scope="module")
def expected(data, stock, restored):
    """What the model makes of the restored text, with no resolver."""
    translator = zp_dc_fairseq.load(data, path=stock)
    results = translator.results(restored)
    assert translator.translate(LINES) != [result.text for result in results]
    return results


def test_the_api_gives_each_pronoun_with_its_confidence(data, stock, resolver_folder, expected):
    results = zp_dc_fairseq.load(data, path=stock, resolver=resolver_folder).results(LINES)
    assert [r.score for r in results] == pytest.approx([r.score for r in expected], abs=1e-4)
    assert [r.source for r in results] == LINES
    assert [[p.pronoun for p in r.pronouns] for r in results[::2]] == [["I"], [], ["you"], ["we"]]
    assert all(0.5 < p.confidence <= 1 for r in results for p in r.pronouns)


def test_the_resolver_reads_context_within_a_document(data, stock, resolver_folder):
    translator = zp_dc_fairseq.load(data, path=stock, resolver=resolver_folder)
    lines = ["本を読みましょう。", "本を読みます。", "", "本を読みますか？本を読みます。"]
    found = [[p.pronoun for p in result.pronouns] for result in translator.results(lines)]
    assert found == [["we"], ["we"], [], ["you", "I"]]


def test_a_callers_pronoun_needs_no_resolver_and_outranks_one(data, stock, resolver_folder):
    plain = zp_dc_fairseq.load(data, path=stock)
    (written,) = plain.results([restore_known(SENTENCES[0], "you").text])
    for translator in (plain, zp_dc_fairseq.load(data, path=stock, resolver=resolver_folder)):
        known, unknown = translator.results(SENTENCES[:2], [[], []], pronouns=["you", None])
        assert known.score == pytest.approx(written.score, abs=1e-4)
        assert (known.pronouns, unknown.pronouns) == ([("you", "subject", 1.0)], [])
    with pytest.raises(zp_dc_fairseq.UserError, match="thou"):
        plain.results(LINES[:1], pronouns=["thou"])


def test_every_command_translates_the_restored_text(
    data, stock, resolver_folder, expected, tmp_path
):
    texts = [result.text for result in expected]
    own = "--path", stock, "--resolver", resolver_folder
    trace = tmp_path / "trace.jsonl"
    assert run("zp-dc translate", data, *own, "--trace", trace, stdin=STDIN).lines == texts
    records = map(json.loads, trace.read_text(encoding="utf-8").splitlines())
    assert [len(record["pronouns"]) for record in records][::2] == [1, 0, 1, 1]

    model = data / "sentencepiece.bpe.model"
    flags = ZP, "--bpe sentencepiece --sentencepiece-model", model, "--path", stock, "--zp-resolver"
    assert run("fairseq-interactive", data, *flags, resolver_folder, stdin=STDIN).column() == texts
    split = with_test_split(data, tmp_path, SENTENCES, languages=("ja", "en"))
    assert run("fairseq-generate", split, *flags, resolver_folder).column() == texts[::2]


def test_an_export_is_whole(data, stock, resolver_folder, expected, tmp_path):
    copy = shutil.copytree(resolver_folder, tmp_path / "resolver")
    run("zp-dc export", data, "--path", stock, "--resolver", copy, "--out", tmp_path / "out")
    shutil.rmtree(copy)
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert zp_dc_fairseq.load(moved).translate(LINES) == [result.text for result in expected]


def test_contrastive_zp_scores_the_restored_source(
    data, stock, resolver_folder, restored, tmp_path
):
    def scores(sources, *flags):
        items = [
            {"source": source, "correct": "I will buy a book.", "incorrect": ["We will buy a map."]}
            for source in sources
        ]
        test_set = write_lines(tmp_path / "set.jsonl", map(json.dumps, items))
        own = "--test-set", test_set, "--no-control --json", tmp_path / "out.json"
        run("contrastive_zp", data, "--path", stock, *own, *flags)
        report = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))
        return [item["scores"][0] for item in report["items"]]

    resolved = scores(SENTENCES, "--resolver", resolver_folder)
    assert resolved == pytest.approx(scores(restored[::2]), abs=1e-4)
    assert resolved != pytest.approx(scores(SENTENCES), abs=1e-4)


def test_restored_text_needs_the_subword_model(data, stock, resolver_folder, tmp_path):
    bare = shutil.copytree(data, tmp_path / "data", ignore=shutil.ignore_patterns("*.model"))
    flags = ZP, "--path", stock, "--zp-resolver", resolver_folder
    assert "--sentencepiece-model" in refused("fairseq-generate", bare, *flags)


def test_a_resolver_is_refused_for_english(data, model1, resolver_folder):
    flags = "--path", model1, "--resolver", resolver_folder
    assert "Japanese" in refused("zp-dc translate", data, *flags, stdin="I ate.\n")
