import bz2
import csv
import gzip
import io
import json
import logging
import lzma
import os
import random
import threading
from xml.sax.saxutils import escape

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpus import Pair, read_corpora, read_corpus
from zp_dc_fairseq.workflows import sample

PAIRS = [
    ("雨が降っている。", "It is raining."),
    ("ええ、傘を持って行きます。", "Yes, I will take an umbrella."),
    ("母は「急げ」と言った。", 'Mother said "hurry".'),
    ("駅までどのくらいかかりますか？", "How long does it take to the station?"),
]
MANY = [pair[:2] for pair in sample.pairs(2500, 1)]
GERMAN = ["Es regnet.", "Ja, ich nehme einen Schirm.", "Mutter rief.", "Wie weit ist es?"]
RUSSIAN = ["Идёт дождь.", "Да, я возьму зонт.", "Мама велела спешить.", "Далеко ли до станции?"]
CHINESE = ["下雨了。", "是的，我会带伞的。", "妈妈说快点。", "到车站很远吗？"]


@pytest.fixture
def save(tmp_path):
    def saved(content, name="corpus"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


def table(pattern, pairs=PAIRS):
    rows = (
        pattern.format(ja=ja, en=en, n=n, doc=n // 2, turn=n % 2 + 1, who="AB"[n % 2])
        for n, (ja, en) in enumerate(pairs)
    )
    return "".join(f"{row}\n" for row in rows)


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def texts(path, source="ja", target="en", **how):
    return [pair[:2] for pair in read_corpus(path, source, target, **how)]


def links(pairs):
    pairs = list(pairs)
    return [b.follows(a) for a, b in zip(pairs, pairs[1:])]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def tmx(units):
    body = "".join(
        "<tu>"
        + "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        + "</tu>\n"
        for unit in units
    )
    return f'<?xml version="1.0"?>\n<tmx version="1.4"><header/><body>\n{body}</body></tmx>\n'


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_every_public_layout_gives_the_same_pairs(shared):
    folder = shared / "cases/corpora"
    rows = (folder / "clean.tsv").read_text(encoding="utf-8").splitlines()
    expected = [tuple(row.split("\t")) for row in rows]
    paths = sorted(folder.iterdir())
    assert len(paths) >= 18
    for path in paths:
        encoding = "utf-16" if path.name == "excel_unicode.txt" else "utf-8"
        assert texts(path, "en", "ja", encoding=encoding) == expected, path.name
        pairs = list(read_corpus(path, "ja", "en", encoding))
        assert [(pair.target, pair.source) for pair in pairs] == expected, path.name
        assert links(pairs) == [path.name.startswith(("aspec", "bsd"))] * 3, path.name


def test_kyoto_keeps_its_documents_and_its_quotes(shared):
    path = shared / "data/kyoto_wiki/dev.tsv.gz"
    rows = [row.split("\t") for row in gzip.decompress(path.read_bytes()).decode().split("\n")[:-1]]
    expected = [(ja.split(), en.split(), doc, int(number)) for doc, number, en, ja in rows]
    pairs = read_corpus(path, "ja", "en")
    assert [(ja.split(), en.split(), doc, number) for ja, en, doc, number, _ in pairs] == expected


@pytest.mark.parametrize("pairs", [PAIRS, MANY], ids=["tiny", "large"])
@pytest.mark.parametrize(
    "header, pattern",
    [
        ("", "{en} ||| {ja}"),
        ("", "{en}\t{ja}\tCC-BY 2.0 Attribution: a website #{n} (user{who})"),
        ("", "site{doc}.example.jp\t0.{n}\t{en}\t{ja}"),
        ("", "https://example.org/{doc}\t{ja}\t{en}"),
        ("", "0.{doc}5\t{ja}\t{en}"),
        ("", "s{n}\t{ja}\t{en}"),
        ("", "{n}\t{ja}\t9{n}\t{en}"),
        ("", "Speaker {who}\t話者{who}さん\t{en}\t{ja}"),
        ("", "{en}\t{ja}\t2020-01-0{turn} 10:00"),
        ("#separator:tab\n", "{en}\t{ja}"),
        ("en_id\ten\tja_id\tja\n", "{doc}\t{en}\t{n}\t{ja}"),
        ("source\ten-US\tja_JP\n", "wiki\t{en}\t{ja}"),
        ("id\tsource\ttarget\n", "{n}\t{en}\t{ja}"),
        ("原文\t訳文\n", "{ja}\t{en}"),
        ("Cards\n\nFront\tBack\n", "{en}\t{ja}"),
        ("\tEnglish\t和訳\tNote\n", "{n}\t{en}\t{ja}"),
    ],
)
def test_isolated_sentences_among_other_columns(save, header, pattern, pairs):
    path = save(header + table(pattern, pairs))
    assert list(read_corpus(path, "ja", "en")) == [Pair(ja, en) for ja, en in pairs]
    assert texts(path, "en", "ja") == [(en, ja) for ja, en in pairs]


@pytest.mark.parametrize("pairs", [PAIRS, MANY], ids=["tiny", "large"])
@pytest.mark.parametrize(
    "header, pattern",
    [
        ("", "talk{doc}\t{en}\t{ja}"),
        ("", "0.{n} ||| D-{doc} ||| {turn} ||| {ja} ||| {en}"),
        ("", "{ja}\t{en}\td{doc}\t{turn}"),
        ("", "meeting\td{doc}\t{turn}\tMr {who}\t{who}さん\t{en}\t{ja}"),
        ("ja\ten\tDoc ID\tNo.\n", "{ja}\t{en}\t{doc}\t{turn}.0"),
        (
            "id\ttag\tno\ten_speaker\tja_speaker\ten_sentence\tja_sentence\n",
            "d{doc}\tcall\t{turn}\tMr {who}\t{who}さん\t{en}\t{ja}",
        ),
    ],
)
def test_documents_among_other_columns(save, header, pattern, pairs):
    read = list(read_corpus(save(header + table(pattern, pairs)), "ja", "en"))
    assert [pair[:2] for pair in read] == pairs
    assert links(read) == [n % 2 == 0 for n in range(len(pairs) - 1)]


def test_the_id_of_a_sentence_with_several_translations_is_no_document(save):
    rows = [(n // 2, 700 + n, PAIRS[n // 2][0], en) for n, (_, en) in enumerate(PAIRS)]
    path = save("".join("\t".join(map(str, row)) + "\n" for row in rows))
    assert not any(links(read_corpus(path, "ja", "en")))


@pytest.mark.parametrize(
    "count, blanks, are_documents",
    [(4, [2], False), (2500, [9], False), (2500, [9, 700, 1500], False), (9, [3, 6], True)]
    + [(2500, range(50, 2500, 50), True)],
)
def test_blank_rows_divide_documents_unless_they_are_strays(save, count, blanks, are_documents):
    rows = (("\n" if n in blanks else "") + f"{ja}\t{en}\n" for n, (ja, en) in enumerate(MANY))
    path = save("".join(list(rows)[:count]))
    expected = [are_documents and n not in blanks for n in range(1, count)]
    assert links(read_corpus(path, "ja", "en")) == expected


def test_lengths_choose_between_columns_of_one_script(save):
    unrelated = random.Random(0).sample(MANY, len(MANY))
    rows = [(other, ja, en) for (ja, en), (_, other) in zip(MANY, unrelated)]
    assert texts(save(written(rows, delimiter="\t"))) == MANY


def test_an_ambiguous_table_names_its_candidates_and_the_flag(save):
    path = save(written([(de, ja, en) for (ja, en), de in zip(PAIRS, GERMAN)]))
    with pytest.raises(UserError, match=r'column 1 has "Es regnet.*column 3 has.*--columns 2,\d'):
        texts(path)
    assert texts(path, columns=["2,3"]) == PAIRS
    assert texts(path, columns=[f"{path}=2,3", "1,2"]) == PAIRS
    for columns, message in [("3,2", "swapped"), ("2,4", "only column 1"), ("2", "two to four")]:
        with pytest.raises(UserError, match=message):
            texts(path, columns=[columns])
    with pytest.raises(UserError, match="not among the corpora"):
        list(read_corpora([path], "ja", "en", columns=["other=2,3"]))


def test_columns_by_name(save):
    path = save("x\ty\tz\tw\n" + table("{doc}\t{ja}\tnoise {n}\t{en}"))
    pairs = list(read_corpus(path, "ja", "en", columns=["y,w,x"]))
    assert [pair[:2] for pair in pairs] == PAIRS and links(pairs) == [True, False, True]


@pytest.mark.parametrize("header", ["", "en_speaker\tja_sentence\tno\n"])
def test_speakers_do_not_stand_in_for_a_missing_language(save, header):
    with pytest.raises(UserError, match="no column holds en|keeps repeating"):
        texts(save(header + table("Mr {who}\t{ja}\t{n}", MANY)))


def test_other_languages(save):
    japanese, english = zip(*PAIRS)
    plain = save(written(zip(range(4), GERMAN, english)))
    assert texts(plain, "de", "en") == list(zip(GERMAN, english))
    named = save(written([("English", "French", "German"), *zip(english, english[::-1], GERMAN)]))
    assert texts(named, "de", "en") == list(zip(GERMAN, english))
    scripts = save(written(zip(english, CHINESE, RUSSIAN, japanese)))
    assert texts(scripts, "ru", "en") == list(zip(RUSSIAN, english))
    assert texts(scripts, "ja", "zh") == list(zip(japanese, CHINESE))
    assert texts(scripts) == PAIRS


@pytest.mark.parametrize("side", [GERMAN, CHINESE, RUSSIAN])
def test_a_japanese_side_that_is_not_japanese_is_refused(save, side):
    english = [en for _, en in PAIRS]
    save("\n".join(side), "c.ja")
    with pytest.raises(UserError, match="the ja side is not Japanese"):
        texts(save("\n".join(english), "c.en").with_suffix(""))
    with pytest.raises(UserError, match="the ja side is not Japanese"):
        texts(save(written([("ja", "en"), *zip(side, english)])))
    with pytest.raises(UserError, match="no column holds Japanese"):
        texts(save(written(zip(side, english))))


@pytest.mark.parametrize(
    "pair",
    [
        ("Windows Update を実行", "Run Windows Update"),
        ("1974年日本芸術院会員。", "He joined the academy in 1974."),
        ("法号は三秀軒宗竜居士。", "His name was 三秀軒宗竜居士."),
        ("日本語", "Japanese"),
    ],
)
def test_one_pair_of_mixed_script(save, pair):
    assert texts(save("\t".join(pair))) == texts(save("\t".join(pair[::-1]))) == [pair]


def test_a_sorted_web_corpus_begins_with_junk(save):
    pairs = [(f"({n}) Home", f"({n}) Home") for n in range(1100)] + MANY
    assert texts(save(table("0.5\t{en}\t{ja}", pairs))) == pairs


def test_a_short_first_pair_is_no_header(save):
    pairs = [("拝殿", "Haiden (a hall)"), ("- 田心姫（たごりひめ）", "Tagori-hime"), *PAIRS]
    assert texts(save(table("{en}\t{ja}", pairs))) == pairs


def test_punctuation_in_every_row_is_no_separator(save):
    rows = [(ja, en, "|".join("abc"[: 2 + n % 2])) for n, (ja, en) in enumerate(MANY[:9])]
    assert texts(save(written(rows))) == [row[:2] for row in rows]


def test_joined_tables(save):
    named = "ja\ten\n" + table("{ja}\t{en}")
    assert texts(save(named + "\ufeff" + named)) == PAIRS + PAIRS
    with pytest.raises(UserError, match="by pair 3000 the languages have swapped"):
        texts(save(table("{ja}\t{en}", MANY) + table("{en}\t{ja}", MANY)))


def test_a_few_broken_rows_may_be_named_and_left_out(save, caplog):
    path = save(table("{ja}\t{en}", MANY) + "no tab\n一つ\tone\ttab\n" + table("{ja}\t{en}"))
    assert texts(path, skip_broken_rows=True) == MANY + PAIRS
    assert "line 2502: 3 column(s)" in caplog.text and "left out 2 broken" in caplog.text
    with pytest.raises(UserError, match="line 2501: 1 column"):
        texts(path)
    with pytest.raises(UserError, match="line 2501: .* 30 of 2530 rows"):
        texts(save(table("{ja}\t{en}", MANY) + "no tab\n" * 30), skip_broken_rows=True)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("late", ['"Stop!"', 'A 5" disk.', "Two\nlines.", "A\ttab."])
def test_a_quoted_tsv_loses_its_quotes_however_late_they_come(save, quoting, late):
    rows = [(n, *pair) for n, pair in enumerate([*MANY[:1200], ("止まれ。", late)])]
    path = save(written(rows, delimiter="\t", quoting=quoting))
    assert texts(path) == [*MANY[:1200], ("止まれ。", " ".join(late.split()))]


def test_excel_quotes_cells_with_commas(save):
    content = table("{ja}\t{en}", PAIRS[:2]).replace(PAIRS[1][1], f'"{PAIRS[1][1]}"')
    assert texts(save(content)) == PAIRS[:2]


@pytest.mark.parametrize(
    "quoted",
    [
        [("「止まれ」", '"Stop!"')],
        [("「はい、どうぞ」", '"Yes, please."')],
        [("「来た。", '"I came.'), ("見た。」", 'I saw."')],
        [("「誰？」「私」", '"Who?""Me."'), ("「いや」と彼。", '"No," he said.')],
    ],
)
@pytest.mark.parametrize("before", [0, 1200])
def test_quotes_that_are_text_stay(save, quoted, before):
    pairs = [PAIRS[0], *MANY[:before], *quoted]
    assert texts(save(table("{ja}\t{en}", pairs))) == pairs
    assert texts(save(table("{en}\t{ja}", pairs))) == pairs


FORMATS = {
    "tsv": table("{en}\t{ja}"),
    "jsonl": json_lines({"id": n, "en": en, "ja": ja} for n, (ja, en) in enumerate(PAIRS)),
    "hugging-face": json_lines({"translation": {"en": en, "ja": ja}} for ja, en in PAIRS),
    "any-keys": json_lines({"a": en, "b": ja, "score": 0.5} for ja, en in PAIRS),
    "list": json.dumps([{"src": en, "tgt": ja} for ja, en in PAIRS], indent=1),
    "tmx": tmx({"EN-GB": escape(en), "de": "nichts", "ja": ja} for ja, en in PAIRS),
    "xlsx": workbook(notes=[["Read me"]], data=[["My corpus"], [], ["ja", "en"], *PAIRS]),
}


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_compressed_and_through_a_pipe(save, tmp_path, name, compress):
    content = FORMATS[name]
    content = compress(content.encode() if isinstance(content, str) else content)
    assert texts(save(content)) == PAIRS
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[content], daemon=True).start()
    assert texts(tmp_path / "pipe") == PAIRS


@pytest.mark.parametrize(
    "content, name, message",
    [
        (lzma.compress(FORMATS["tsv"].encode())[:-9], "c.tsv.xz", "Cannot read .*c.tsv.xz"),
        (FORMATS["jsonl"] + "{broken\n", "c", "line 5: not valid JSON"),
        (FORMATS["jsonl"] + '{"en": "\\ud800", "ja": "あ"}', "c", "line 5: .* surrogate"),
        (FORMATS["jsonl"] * 250 + '{"text": "x"}', "c", "line 1001: it has none of the fields"),
        (FORMATS["tmx"][:-30], "c.tmx", "as TMX"),
        (tmx([{"en": "a", "de": "b"}]), "c.tmx", "Its languages are de, en"),
        (FORMATS["xlsx"][:200], "c.xlsx", "as an xlsx workbook"),
        (b"PAR1\x15\x04", "c.parquet", "is Parquet"),
        (table("{n}\t{ja}"), "c", "no column holds en"),
    ],
    ids=range(9),
)
def test_a_damaged_file_is_refused_by_name(save, content, name, message):
    with pytest.raises(UserError, match=message):
        texts(save(content, name))


def test_tmx_markup_is_not_text(save, caplog):
    marked = 'It <bpt i="1">&lt;b&gt;</bpt>is<ept i="1">&lt;/b&gt;</ept> <hi>raining</hi>.'
    assert texts(save(tmx([{"ja": PAIRS[0][0], "en": marked}, {"en": "Alone."}]))) == PAIRS[:1]
    assert "left out 1 unit" in caplog.text


def test_every_sheet_is_read(save):
    sheets = {"one": [("d", *pair) for pair in PAIRS], "two": [("d", *x[::-1]) for x in PAIRS]}
    pairs = list(read_corpus(save(workbook(**sheets)), "ja", "en"))
    assert [pair[:2] for pair in pairs] == PAIRS * 2
    assert links(pairs) == [True] * 3 + [False] + [True] * 3


def test_one_of_a_pair_of_files_gets_advice(save, tmp_path):
    save(gzip.compress(table("{ja}").encode()), "c.ja.gz")
    save(table("{en}"), "c.en")
    assert texts(tmp_path / "c") == PAIRS
    for name in ("c.ja.gz", "c.en"):
        with pytest.raises(
            UserError, match=f"one of a pair of files. Give their prefix, {tmp_path}/c,"
        ):
            texts(tmp_path / name)


@pytest.mark.parametrize("ids", ["a\na\n\nb\nb\n", "a\t1\na\t2\na\t3\na\t4\na\t5\n"])
def test_document_ids_beside_a_prefix(save, tmp_path, ids):
    pairs = [*PAIRS[:2], ("", ""), *PAIRS[2:]]
    save(table("{ja}", pairs), "c.ja")
    save(table("{en}", pairs), "c.en")
    save(ids, "c.docids")
    assert links(read_corpus(tmp_path / "c", "ja", "en")) == [True, False, True]
    save("a\na\n", "c.docids")
    with pytest.raises(UserError, match="2 ids for 5 source lines"):
        texts(tmp_path / "c")


def test_a_stray_blank_line_in_a_pair_of_files(save, tmp_path):
    pairs = [*MANY[:30], ("", ""), *MANY[30:60]]
    save(table("{ja}", pairs), "c.ja")
    save(table("{en}", pairs), "c.en")
    assert list(read_corpus(tmp_path / "c", "ja", "en")) == [Pair(*x) for x in MANY[:60]]


def test_no_document_runs_into_the_next_corpus(save):
    path = save(table("talk\t{ja}\t{en}", PAIRS[:2]))
    assert links(read_corpora([path, path], "ja", "en")) == [True, False, True]


@pytest.mark.parametrize(
    "header, row",
    [
        ("ja\ten", "{ja}\t{en}"),
        ("ja \ten ", "{ja}\t{en}"),
        ("ja ||| en", "{ja} ||| {en}"),
        ("doc ||| no ||| ja ||| en", "{doc} ||| {turn} ||| {ja} ||| {en}"),
    ],
)
def test_the_header_of_a_joined_file_is_no_pair(save, header, row):
    assert texts(save(2 * f"{header}\n{table(row)}")) == 2 * PAIRS


def test_the_choice_is_logged(save, caplog):
    with caplog.at_level(logging.INFO):
        texts(save("n\tEnglish\tja\n" + table("{n}\t{en}\t{ja}")))
    assert "ja is column 3 (ja), en is column 2 (English)" in caplog.text
    assert 'ja "雨が降っている。", en "It is raining."' in caplog.text


FRAGMENTS = [*'\t\t\n\n,;"{}[]:#1 \r', "|||", "ja", "en", "doc", "no", "source", "猫だ。", "A cat."]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_any_file_gives_pairs_or_a_message(save, content):
    try:
        pairs = texts(save(content))
    except UserError as error:
        assert "corpus" in str(error)
    else:
        assert pairs and not any("\n" in text or "\t" in text for pair in pairs for text in pair)


def test_a_japanese_name_for_the_document_column(tmp_path):
    rows = [
        "会話ID,話者,原文,訳文",
        "a,田中,はい。,Yes.",
        "a,山田,いいえ。,No.",
        "b,田中,どうも。,Thanks.",
    ]
    (tmp_path / "talk.csv").write_text("\n".join(rows), encoding="utf-8")
    pairs = read_corpus(tmp_path / "talk.csv", "ja", "en")
    assert [pair.document for pair in pairs] == ["a", "a", "b"]
