import json
import logging
import re

import pytest

from tests.commands import refused, run
from tests.toys import write_lines
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.comparison import compare
from zp_dc_fairseq.evaluation.outputs import read_aligned
from zp_dc_fairseq.evaluation.subword_marks import join_subwords
from zp_dc_fairseq.evaluation.tokenisation import Form, form_of
from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.zero_pronoun.morphology import analyse

ENGLISH = ["I'm reading a well-known book.", 'Well, he said "no".', "We don't eat eel."]
JAPANESE = ["有名な本を読んでいる。", "まあ、彼は「いや」と言った。", "鰻は食べない。"]
MOSES = [
    "I &apos;m reading a well @-@ known book .",
    "Well , he said &quot; no &quot; .",
    "We don &apos;t eat eel .",
]
UNESCAPED = [line.replace("&apos;", "'").replace("&quot;", '"') for line in MOSES]
TREEBANK = ["I 'm reading a well-known book .", "Well , he said `` no '' .", "We do n't eat eel ."]


def split(line):
    return " ".join(word.text for word in analyse(line))


def pieces(line):
    return " ".join("▁" + line.replace(" ", "▁")).replace("鰻", "<0xE9> <0xB0> <0xBB>")


def bpe(line):
    return " ".join("@@ ".join(word) for word in line.split())


def wordpiece(line):
    return " ".join(" ##".join(word) for word in line.split())


SPLIT = list(map(split, JAPANESE))


@pytest.fixture
def aligned(tmp_path):
    def read(source, reference, *outputs):
        names = ["source", "reference", *(f"output{n}" for n in range(len(outputs)))]
        texts = zip(names, [source, reference, *outputs])
        paths = [str(write_lines(tmp_path / name, lines)) for name, lines in texts]
        return read_aligned(paths[0], paths[1], paths[2:], "utf-8")

    return read


def log(texts, ids=None, kinds="SHD", nbest=1):
    lines = []
    for i in range(len(texts)) if ids is None else ids:
        if "S" in kinds:
            lines.append(f"S-{i}\tsource")
        for rank in range(nbest):
            text = "worse" if rank else texts[i]
            lines += [f"{kind}-{i}\t-{rank + 1}\t{text}" for kind in "HD" if kind in kinds]
    return lines


@pytest.mark.parametrize("encode", [pieces, bpe, wordpiece])
@pytest.mark.parametrize("source, target", [(ENGLISH, JAPANESE), (JAPANESE, ENGLISH)])
def test_subwords_are_joined_wherever_they_are(aligned, encode, source, target):
    encoded = list(map(encode, target))
    assert aligned(source, target, encoded, log(encoded)) == [source, *[target] * 3]
    assert aligned(list(map(encode, source)), encoded, target) == [source, target, target]


@pytest.mark.parametrize(
    "plain, tokenised, name",
    [
        (ENGLISH, MOSES, "Moses"),
        (ENGLISH, UNESCAPED, "Moses"),
        (ENGLISH, TREEBANK, "Treebank"),
        (ENGLISH, list(map(bpe, MOSES)), "Moses"),
        (JAPANESE, SPLIT, "split into words"),
        (JAPANESE, list(map(" ".join, JAPANESE)), "split into words"),
    ],
)
def test_tokens_on_one_side_only_are_refused_by_name(aligned, plain, tokenised, name):
    with pytest.raises(UserError, match=f"output1 is tokenised .*{name}"):
        aligned(plain, plain, plain, log(tokenised))
    with pytest.raises(UserError, match=f"reference is tokenised .*{name}"):
        aligned(plain, tokenised, plain)


@pytest.mark.parametrize(
    "reference, output",
    [(MOSES, MOSES), (MOSES, UNESCAPED), (SPLIT, SPLIT), (SPLIT, list(map(" ".join, JAPANESE)))],
)
def test_tokens_on_both_sides_are_scored(aligned, reference, output):
    _, references, outputs = aligned(ENGLISH, reference, output)
    assert references == outputs


@pytest.mark.parametrize(
    "reference, output",
    [
        (ENGLISH, ["I 'm 'm 'm", "I 'm 'm", ". . ."]),
        (ENGLISH, ["Wait . . . what?", "@@ -1 +1 @@ is a hunk.", "Use ▁ here, or ## there."]),
        (ENGLISH, ["", "", ""]),
        (JAPANESE, ["の の の の", "の の の", "の の"]),
        (JAPANESE, ["ベン シャーマンです。", "私は New York に住む。", "きょうは いい てんきだ。"]),
        (["C'est vrai ?", "Oui, c'est vrai.", "Viens."], ["Vrai ?", "Oui, c'est ça !", "Va."]),
    ],
)
def test_odd_but_untokenised_text_is_unchanged(aligned, reference, output):
    assert aligned(ENGLISH, reference, output) == [ENGLISH, reference, output]


@pytest.mark.parametrize("name", ["bsd/test.json", "kyoto_wiki/test.tsv.gz"])
def test_no_stretch_of_a_real_corpus_is_taken_for_tokens(shared, name):
    pairs = list(read_corpus(shared / "data" / name, "ja", "en"))
    for side in ([pair.source for pair in pairs], [pair.target for pair in pairs]):
        assert form_of(side) is Form.PLAIN
        for lines in (side[start : start + 5] for start in range(0, len(side), 5)):
            assert join_subwords(name, lines) == lines
            assert form_of(lines) in (Form.PLAIN, Form.UNCLEAR)


@pytest.mark.parametrize("plain, tokenised", [(ENGLISH, MOSES), (JAPANESE, SPLIT)])
def test_a_tokenised_source_falls_in_the_same_buckets(plain, tokenised):
    def sizes(sources, gap):
        longer = [gap.join([line] * times) for line in sources for times in (2, 4, 5, 10)]
        return compare(longer, ["x"] * 12, [("a", ["x"] * 12)]).report.bucket_sizes

    assert sizes(tokenised, " ") == sizes(plain, " ")


def test_sacrebleus_warning_reaches_the_user_and_the_score_is_true(tmp_path):
    lines = [f"This is line {n}." for n in range(100)]
    plain = write_lines(tmp_path / "plain", lines)
    spaced = write_lines(tmp_path / "spaced", [line.replace(".", " .") for line in lines])
    files = ["--source", plain, "--reference", plain, "--json", tmp_path / "json"]
    assert "forgot to detokenize" in run("zp-dc evaluate", files, spaced).err
    scores = json.loads((tmp_path / "json").read_bytes())["systems"][0]["buckets"]["all"]
    assert (scores["bleu"]["value"], scores["chrf"]["value"]) == pytest.approx((100, 100))
    write_lines(spaced, log(lines) * 2)
    assert re.search("line 301: .*more than one run", refused("zp-dc evaluate", files, spaced))


def test_scoring_leaves_sacrebleus_logger_alone():
    compare(ENGLISH, ENGLISH, [("a", ENGLISH)])
    assert logging.getLogger("sacrebleu").level == logging.NOTSET


@pytest.mark.parametrize("kinds", ["SHD", "HD", "H", "D"])
@pytest.mark.parametrize("nbest", [1, 3])
def test_shards_and_nbest_lists_are_read_and_a_second_run_is_refused(aligned, kinds, nbest):
    first, second = (log(ENGLISH, ids, kinds, nbest) for ids in ([2, 0], [1]))
    assert aligned(JAPANESE, ENGLISH, ["INFO", *first, "INFO", *second])[2] == ENGLISH
    for lines in (first + second + first, first + first + second):
        with pytest.raises(UserError, match="sentence 2 comes again"):
            aligned(JAPANESE, ENGLISH, lines)


def test_a_run_that_repeats_only_the_last_sentence_is_no_nbest_list(aligned):
    with pytest.raises(UserError, match="sentence 2 comes again"):
        aligned(JAPANESE, ENGLISH, log(ENGLISH) + log(ENGLISH, [2]))


def test_files_that_do_not_belong_together_are_named(tmp_path):
    english, japanese = (
        write_lines(tmp_path / "en", ENGLISH),
        write_lines(tmp_path / "ja", JAPANESE),
    )
    pairs = enumerate(list(zip(ENGLISH, JAPANESE))[::-1])
    log = write_lines(tmp_path / "log", [f"S-{i}\t{a}\nD-{i}\t-1\t{b}" for i, (a, b) in pairs])
    files = "zp-dc evaluate --source", english, "--reference", japanese
    assert "S-0 is line 3" in refused(*files, log)
    swapped = run("zp-dc evaluate --source", japanese, "--reference", english, japanese)
    assert "swapped" in swapped.err
    entry = {"format": 1, "source": "Other.", "segments": [], "drafts": [], "translation": ""}
    trace = write_lines(tmp_path / "trace", [json.dumps(entry)])
    assert "another input" in run(*files, japanese, "--trace", trace).err
