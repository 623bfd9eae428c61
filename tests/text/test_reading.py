import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.alignment import locate
from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.text.documents import read_predecessors
from zp_dc_fairseq.text.lines import read_lines

PAIRS = [
    ("私は行く。", "I go."),
    ("「はい」と言った。", '"Yes," he said.'),
    ("猫だ。", "It is a cat."),
]
TSV = "".join(f"{ja}\t{en}\n" for ja, en in PAIRS)


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode("utf-8") if isinstance(content, str) else content)
    return folder / name


def texts(path, **how):
    return [pair[:2] for pair in read_corpus(path, "ja", "en", **how)]


@given(st.lists(st.text(st.characters(exclude_characters="\n\r\ufeff", codec="utf-8"))))
def test_lines_keep_their_count_and_order(tmp_path, lines):
    assert list(read_lines(saved(tmp_path, "f", "".join(x + "\r\n" for x in lines)))) == lines


def test_only_lf_ends_a_line(tmp_path):
    assert list(read_lines(saved(tmp_path, "f", "a\rb\u2028c\x85d\ne"))) == [
        "a\rb\u2028c\x85d",
        "e",
    ]


def test_other_encodings_are_named_not_guessed(tmp_path):
    path = saved(tmp_path, "f.tsv", b"ok\tok\n" + TSV.encode("cp932"))
    with pytest.raises(UserError, match=r"f.tsv, line 2: not utf-8.*--encoding"):
        texts(path)
    assert texts(path, encoding="cp932")[1:] == PAIRS
    assert texts(saved(tmp_path, "g.tsv", TSV.encode("utf-16")), encoding="utf-16") == PAIRS


SPREADSHEET = (
    '私は行く。{0}I go.\n「はい」と言った。{0}"""Yes,"" he said."\n猫だ。{0}It is a cat.\n'
)


@pytest.mark.parametrize(
    "content",
    [
        TSV,
        "\ufeff" + TSV.replace("\n", "\r\n"),
        TSV.rstrip("\n"),
        TSV.replace(" ", "\xa0"),
        "ja\ten\n" + TSV,
        "My corpus\n\nJapanese\tEnglish\n" + TSV,
        TSV.replace("\n", "\n\t\n") + "\n\n",
        TSV.replace("\n", "\t\t\n"),
        TSV.replace("\n", "\t1\n"),
        "".join(f"{en}\t{ja}\n" for ja, en in PAIRS),
        "EN\tnote\tJA\n" + "".join(f"{en}\tx\t{ja}\n" for ja, en in PAIRS),
        "".join(f"doc\t{n}\t{en}\t{ja}\n" for n, (ja, en) in enumerate(PAIRS)),
        *(SPREADSHEET.format(separator) for separator in "\t,;"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    assert texts(saved(tmp_path, "c.tsv", content)) == PAIRS
    assert texts(saved(tmp_path, "c.tsv.gz", gzip.compress(content.encode()))) == PAIRS


@pytest.mark.parametrize(
    "content, message",
    [
        ("My corpus\t\n" + TSV, "line 1: .* title"),
        (TSV + "no tab\n", "line 4: 1 column"),
        (TSV + "一\tone\ttwo\n", "line 4: 3 column"),
        ("en\tja\n" + TSV, "swapped"),
        (TSV.replace("\n", "\r"), "CR alone"),
        ("\n", "no sentence pairs"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        texts(saved(tmp_path, "c.tsv", content))


def test_a_file_pair_never_slips(tmp_path):
    saved(tmp_path, "c.ja", "一です\n\n三です\n\n四です\n\n\n")
    saved(tmp_path, "c.en", "one\ntwo\nthree\n\nfour")
    pairs = list(read_corpus(tmp_path / "c", "ja", "en"))
    assert [p[:2] for p in pairs] == [
        ("一です", "one"),
        ("", "two"),
        ("三です", "three"),
        ("四です", "four"),
    ]
    assert [b.follows(a) for a, b in zip(pairs, pairs[1:])] == [True, True, False]
    saved(tmp_path, "c.en", "one\ntwo\n")
    with pytest.raises(UserError, match="c.ja has 5 lines but .*c.en has 2"):
        texts(tmp_path / "c")


def test_sentences_without_documents_are_not_each_others_context(tmp_path):
    first, second, _ = read_corpus(saved(tmp_path, "c.tsv", TSV), "ja", "en")
    assert not second.follows(first)


def test_bsd_numbering_has_gaps(tmp_path):
    turns = [
        {"no": n, "ja_sentence": ja, "en_sentence": en} for n, (ja, en) in zip((1, 2, 4), PAIRS)
    ]
    path = saved(tmp_path, "b.json", "\ufeff" + json.dumps([{"id": "a", "conversation": turns}]))
    pairs = list(read_corpus(path, "ja", "en"))
    assert [b.follows(a) for a, b in zip(pairs, pairs[1:])] == [True, False]
    with pytest.raises(UserError, match="scenario 1"):
        texts(saved(tmp_path, "b.json", '[{"id": 1}]'))


@pytest.mark.parametrize(
    "content, expected",
    [
        ("a\na\nb\nb\n", [0, 1, 0, 1]),
        ("doc\n \ndoc\nb,1\nb,1\n", [0, 1, 0, 1]),
        ('My talks\nDoc;No\n"a";"1"\n;\na;2\na,3\na,5\n', [0, 1, 1, 0]),
        ("\ufeffid\tnumber\r\na\t1\r\na\t2\r\na\t4\r\nb\t5\r\n\r\n", [0, 1, 0, 0]),
    ],
)
def test_document_ids(tmp_path, content, expected):
    assert list(read_predecessors(saved(tmp_path, "t.docids", content), 4)) == expected
    with pytest.raises(UserError, match="4 ids.* for 5 source lines"):
        read_predecessors(tmp_path / "t.docids", 5)


def test_words_are_found_where_a_tokeniser_respelt_them():
    assert locate(['"', "ca", "n't", "ABC", "."], "“can’t  ＡＢＣ.") == [0, 1, 3, 8, 11]
    assert locate(["we", "saw", "?", "there", "today"], "we saw 京都 there today")[3] == 10
    assert locate(["something", "else"], "a dog barks") is None
