"""Sentences, carried items, guided search, and what is said to be missing."""

import json
import random
import shutil

import pytest

import zp_dc_fairseq
from tests.commands import refused, run
from tests.toys import DC, LSTM, ZP, read, train, with_test_split, write_lines
from zp_dc_fairseq.clauses.coverage import check_coverage
from zp_dc_fairseq.decoding.engine import Guide, Source
from zp_dc_fairseq.decoding.fairseq_engine import FairseqEngine
from zp_dc_fairseq.decoding.settings import Search

TWO = "The doctor ate fish because the student wrote a letter."
LONG = (
    "The teacher bought a book, but the child ate rice when the driver carried a map, "
    "and the doctor wrote a report because the student cooked eel."
)


@pytest.fixture(scope="module")
def english(data, model1):
    return zp_dc_fairseq.load(data, path=model1)


@pytest.mark.parametrize("name, lang, space", [("model1", "en", ""), ("stock", "ja", " ")])
def test_a_line_of_sentences_is_their_translations_joined(request, sample, data, name, lang, space):
    checkpoint, sentences = request.getfixturevalue(name), read(sample / f"test.{lang}")[:4]
    translator = zp_dc_fairseq.load(data, path=checkpoint)
    line = ("" if space else " ").join(sentences)
    (result,) = translator.results([line], nbest=2)
    assert result.text == space.join(translator.translate(sentences))
    assert [sentence.source for sentence in result.sentences] == sentences
    assert result.alternatives[1].text != result.text
    whole = zp_dc_fairseq.load(data, path=checkpoint, whole_lines=True)
    assert len(whole.results([line])[0].sentences) == 1
    assert whole.translate(sentences) == translator.translate(sentences)


def test_what_the_model_cannot_read_comes_through(data, model1, tmp_path):
    items = ["😀", "https://example.org/a.b?c=d.", "ana@example.org", "<b>", "</b>"]
    lines = [
        "😀",
        f"{TWO} 😀 The <b>child</b> ate https://example.org/a.b?c=d. and ana@example.org.",
    ]
    files = [write_lines(tmp_path / "in", lines), "--trace", tmp_path / "t"]
    done = run("zp-dc translate", data, "--path", model1, files)
    assert done.lines[0] == "😀" and "does not know" not in done.err
    assert all(done.lines[1].count(item.rstrip(".")) == 1 for item in items)
    first, second = map(json.loads, read(tmp_path / "t"))
    assert (first["route"], second["route"], second["line"]) == ("copied", "model", 2)


def test_a_quotation_of_sentences_keeps_both_marks(data, model1):
    translator = zp_dc_fairseq.load(data, path=model1)
    (plain,) = translator.translate([f"{TWO} {TWO}"])
    quoted = translator.translate([f'"{TWO} {TWO}"', f"({TWO} {TWO})"])
    assert quoted == [f"「{plain}」", f"({plain})"]


def test_a_line_without_words_is_in_no_language(data, model1):
    lines = ["https://a.example/wiki/となりのトトロ", "\u200b"]
    assert zp_dc_fairseq.load(data, path=model1).translate(lines) == lines


def test_context_is_the_earlier_sentences_of_the_document(sample, data, stock, tmp_path):
    folder = shutil.copytree(data, tmp_path / "data")
    for split, count in (("train", 600), ("valid", 21), ("test", 21)):
        write_lines(folder / f"{split}.docids", [f"{i // 3}\t{i}" for i in range(count)])
    model = train(folder, tmp_path, 30, ZP, "--zp-context 1 --finetune-from-model", stock)
    lines, translator = read(sample / "test.ja"), zp_dc_fairseq.load(folder, path=model)
    apart = [result.score for result in translator.results(lines[:4])]
    together = translator.results([lines[0] + lines[1], lines[2] + lines[3]])
    assert [s.score for result in together for s in result.sentences] == pytest.approx(
        apart, abs=1e-4
    )

    command = "zp-dc translate", [folder, sample / "test.ja", "--path", model]
    expected = run("fairseq-generate", folder, ZP, "--path", model).column()
    assert (
        run(*command, "--docids", folder / "test.docids").lines == expected != run(*command).lines
    )
    assert "600 ids for 21" in refused(*command, "--docids", folder / "train.docids")


def test_without_rewards_guided_search_is_plain_search(sample, english):
    decoder, codec = english.pipeline.decoder, english.pipeline.setup.codec
    sources = [codec.encode(line) for line in (LONG, *read(sample / "test.en"))]
    search = Search(lenpen=0, nbest=3, no_repeat_ngram_size=4)
    ours = decoder.translate([Source(ids, guide=Guide([ids, ids[:3]])) for ids in sources], search)
    theirs = FairseqEngine(decoder.ensemble, 500).decode(list(map(Source, sources)), search)
    assert [[h.ids for h in own] for own in ours] == [[h.ids for h in own[:3]] for own in theirs]


def test_each_draft_token_pays_once_and_scores_stay_the_models(english):
    decoder, codec = english.pipeline.decoder, english.pipeline.setup.codec
    source, draft = codec.encode(TWO), codec.encode("運転手が地図を運んだ", 1)
    search = Search(no_repeat_ngram_size=4)

    def best(**guide):
        return decoder.translate([Source(source, guide=Guide(**guide))], search)[0][0]

    once, twice = (best(drafts=[draft] * n, draft_reward=40, run_bonus=1) for n in (1, 2))
    assert all(once.ids.count(token) >= 1 for token in draft)
    assert all(twice.ids.count(token) >= 2 for token in draft)
    assert len(once.ids) < len(twice.ids) < 60
    assert once.score == pytest.approx(decoder.score([source], [[once.ids]])[0][0], abs=1e-3)
    assert sum(once.token_scores) / (len(once.ids) + 1) == pytest.approx(once.score, abs=1e-3)
    assert len(best(length=40, length_reward=40).ids) >= 40 > len(best().ids)


def test_guided_search_writes_more_of_a_long_sentence(sample, data, model1, english):
    clauses = [line[0].lower() + line[1:-1] for line in read(sample / "test.en")]
    lines = [f"{', but '.join(clauses[i : i + 4])}." for i in range(16)]
    guided = zp_dc_fairseq.load(data, path=model1, merge="guided").translate(lines)
    assert len("".join(guided)) > len("".join(english.translate(lines)))


def test_guided_search_is_the_same_in_every_command(data, model1, english, tmp_path):
    lines = [LONG, "The child ate rice.", "", LONG.replace("a book", "bread")]
    path, flags = write_lines(tmp_path / "in", lines), ["--merge", "guided", "--path", model1]
    done = run("zp-dc translate", [data, path, *flags, "--trace", tmp_path / "t"])
    traces = list(map(json.loads, read(tmp_path / "t")))
    assert [trace["route"] for trace in traces] == ["guided", "model1", "blank", "guided"]
    plain = english.translate(lines)
    assert done.lines[1] == plain[1]
    assert f"Of {2 * len(traces[0]['segments'])} clause(s)" in done.err

    task = DC, "--dc-merge guided --path", model1
    assert (
        run("fairseq-generate", with_test_split(data, tmp_path, lines), *task).column()
        == done.lines
    )
    assert run("fairseq-interactive", data, *task, "--input", path).column() == done.lines
    run("zp-dc export", data, flags, "--out", tmp_path / "x")
    assert zp_dc_fairseq.load(tmp_path / "x").translate(lines) == done.lines
    assert (
        zp_dc_fairseq.load(data, path=model1, merge="guided", engine="fairseq").translate(lines)
        == done.lines
    )


def test_guided_search_cuts_other_languages_at_punctuation(data, stock):
    translator = zp_dc_fairseq.load(data, path=stock, merge="guided", min_length=0)
    (result,) = translator.results(["学生が手紙を書いたので、運転手がうなぎを食べた。"])
    assert [c.text for c in result.clauses] == [
        "学生が手紙を書いたので、",
        "運転手がうなぎを食べた。",
    ]


def test_what_guided_search_cannot_do_is_named(data, model1, tmp_path):
    flags = DC, "--dc-merge guided --path"
    assert "--temperature" in refused("fairseq-generate", data, *flags, model1, "--temperature 2")
    lstm = train(data, tmp_path, 1, "-s en -t ja", model=LSTM)
    assert "stock Transformer" in refused("fairseq-generate", data, *flags, lstm)


@pytest.mark.parametrize(
    "drafts, translation, expected",
    [
        (
            ["医者が魚を食べた。", "学生が手紙を書いた。"],
            "学生が手紙を書いたので、医者が魚を食べた。",
            "--",
        ),
        (["医者が魚を食べた。", "学生が手紙を書いた。"], "学生が手紙を書いた。", "o-"),
        (
            ["医者が魚を食べた。", "学生が手紙を書いた。"],
            "医者が魚を食べ、学生が手紙を書き、学生が手紙を書いた。",
            "-r",
        ),
        (
            ["The doctor ate fresh fish.", "A student wrote long letters."],
            "The doctor ate fresh fish.",
            "-o",
        ),
        (["はい。", "はい。"], "はい、はい。", "--"),
    ],
)
def test_coverage(drafts, translation, expected):
    found = check_coverage(drafts, translation)
    assert "".join("o" if c.omitted else "r" if c.repeated else "-" for c in found) == expected


def test_evaluate_reports_repetition_and_marks_what_is_left_out(tmp_path):
    source, reference = (
        "The doctor ate <fish>, and she wrote.",
        "医者が魚を食べて、彼女は手紙を書いた。",
    )
    trace = {"format": 1, "source": source, "translation": reference}
    trace.update(
        segments=["The doctor ate <fish>,", "and she wrote."],
        drafts=["医者が魚を食べた。", "彼女は手紙を書いた。"],
    )
    outputs = {
        "whole": reference,
        "short": "彼女は手紙を書いた。",
        "loop": reference + "彼女は手紙を書いた。",
    }
    files = {name: write_lines(tmp_path / name, [text]) for name, text in outputs.items()}
    texts = ["--source", write_lines(tmp_path / "s", [source]), "--reference", files["whole"]]
    reports = ["--json", tmp_path / "j", "--html", tmp_path / "h"]

    def faults(*flags):
        run("zp-dc evaluate", texts, list(files.values()), reports, *flags)
        return [system["faults"] for system in json.loads((tmp_path / "j").read_bytes())["systems"]]

    assert [(f["repetition"]["value"], f["omission"]) for f in faults()] == [
        (0, None),
        (0, None),
        (1, None),
    ]
    traced = faults("--trace", write_lines(tmp_path / "t", [json.dumps(trace)]))
    assert [f["omission"]["value"] for f in traced] == [0, 1, 0]
    page = (tmp_path / "h").read_text(encoding="utf-8")
    assert "<mark class=omitted>The doctor ate &lt;fish&gt;,</mark> and she" in page
    assert "<mark class=repeated>and she wrote.</mark>" in page


def test_model_2_reads_its_drafts(tmp_path):
    """It is tested on words that only model 1 has seen, so the drafts alone can tell."""
    chance = random.Random(1)
    words = [f"w{n}" for n in range(160)]

    def corpus(name, vocabulary, count):
        lines = [chance.choices(vocabulary, k=2) for _ in range(count)]
        write_lines(tmp_path / f"{name}.src", [" ".join(line) for line in lines])
        write_lines(
            tmp_path / f"{name}.tgt",
            [" ".join(f"t{int(w[1:]) % 8}" for w in line) for line in lines],
        )
        return tmp_path / name

    everything, seen, unseen = (
        corpus("all", words, 3000),
        corpus("seen", words[:120], 3000),
        corpus("unseen", words[120:], 40),
    )
    common = "fairseq-preprocess -s src -t tgt --validpref", unseen
    run(*common, "--joined-dictionary --trainpref", everything, "--destdir", tmp_path / "d1")
    dictionary = "--joined-dictionary --srcdict", tmp_path / "d1/dict.src.txt"
    run(*common, *dictionary, "--trainpref", seen, "--destdir", tmp_path / "d2")
    quiet = "-s src -t tgt --validate-interval 99 --save-interval 99"
    model1 = train(tmp_path / "d1", tmp_path / "m1", 400, quiet)
    flags = DC, quiet, "--dc-split none --dc-nbest 1 --dc-init random --dc-model1", model1
    model2 = train(tmp_path / "d2", tmp_path / "m2", 250, *flags)
    untrained = train(tmp_path / "d1", tmp_path / "m0", 1, quiet)

    def right(**settings):
        translator = zp_dc_fairseq.load(tmp_path / "d2", path=model2, min_length=0, **settings)
        lines = translator.translate(read(tmp_path / "unseen.src"))
        return sum(map(str.__eq__, lines, read(tmp_path / "unseen.tgt")))

    assert right() >= 32 and right(model1=untrained) <= 8
