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
    with pytest.raises(UserError, match="line 2501: the languages have swapped"):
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


def saved_as(save, layout, pairs):
    if layout == "files":
        save(table("{ja}", pairs), "c.ja")
        return save(table("{en}", pairs), "c.en").with_suffix("")
    turns = [{"no": n, "ja_sentence": ja, "en_sentence": en} for n, (ja, en) in enumerate(pairs)]
    contents = {
        "tsv": table("{ja}\t{en}", pairs),
        "jsonl": json_lines({"source": ja, "target": en} for ja, en in pairs),
        "bsd": json.dumps([{"id": "a", "conversation": turns}]),
        "tmx": tmx({"ja": ja, "en": en} for ja, en in pairs),
    }
    return save(contents[layout])


@pytest.mark.parametrize("layout", ["tsv", "jsonl", "bsd", "tmx", "files"])
def test_every_row_is_checked_for_swapped_languages(save, caplog, layout):
    good = MANY[:200]
    path = saved_as(save, layout, [*good[:50], PAIRS[0][::-1], *good[50:]])
    with pytest.raises(UserError, match="51: the languages have swapped sides"):
        texts(path)
    assert texts(path, skip_broken_rows=True) == good and "left out 1 broken" in caplog.text
    mixed = [pair[::-1] if n % 20 > 10 else pair for n, pair in enumerate(good)]
    with pytest.raises(UserError, match="swapped sides.* 90 of 200 rows"):
        texts(saved_as(save, layout, mixed), skip_broken_rows=True)


@pytest.mark.parametrize(
    "pair",
    [
        ("NHK", "NHK (日本放送協会)"),
        ("目弱王とも。", "He is also written 目弱王 or 眉輪王."),
        ("USB Type-C を使う。", "Use USB Type-C."),
        ("3時に行く", "Leaving at three"),
        ("（笑）", "lol"),
    ],
)
def test_a_row_that_quotes_the_other_language_is_not_swapped(save, pair):
    assert texts(save(table("{ja}\t{en}", [*PAIRS, pair]))) == [*PAIRS, pair]
    if pair[0] != "NHK":
        with pytest.raises(UserError, match="line 5: the languages have swapped"):
            texts(save(table("{ja}\t{en}", [*PAIRS, pair[::-1]])))


@pytest.mark.parametrize(
    "pairs",
    [
        [("NHK", "Japan Broadcasting Corporation"), *PAIRS],
        [*PAIRS[:2], ("訳文", "English translation"), *PAIRS[2:]],
        [*PAIRS, ("原文", "Original"), ("英語", "English")],
    ],
)
@pytest.mark.parametrize("pattern", ["{ja}\t{en}", "{en}\t{ja}", "jpn\teng\t{ja}\t{en}"])
def test_pairs_are_not_taken_for_titles_or_headers(save, pairs, pattern):
    assert list(read_corpus(save(table(pattern, pairs)), "ja", "en")) == [Pair(*x) for x in pairs]


@pytest.mark.parametrize(
    "first", ["Front\tBack", "訳文\tEnglish translation", "Wi-Fi\tWLAN\nja\ten"]
)
def test_a_doubtful_header_or_title_is_named(save, caplog, first):
    assert texts(save(f"{first}\n" + table("{ja}\t{en}"))) == PAIRS
    assert f'line 1: left out "{first.split()[0]} |' in caplog.text


@pytest.mark.parametrize("before", [0, 8, 20])
@pytest.mark.parametrize(
    "header", ["ja\ten", "日本語\t英語", "source\ttarget", "0\t1", "---\t:---:"]
)
@pytest.mark.parametrize("top", ["", "Japanese\tEnglish\n"])
def test_a_header_among_the_pairs_costs_only_itself(save, top, header, before):
    rows = table("{ja}\t{en}", MANY[:before]) + f"{header}\n" + table("{ja}\t{en}")
    assert texts(save(top + rows)) == MANY[:before] + PAIRS


@pytest.mark.parametrize(
    "header, pattern",
    [
        ("0\t1\n", "{ja}\t{en}"),
        ("\t0\t1\n", "{n}\t{en}\t{ja}"),
        ("| 日本語 | English |\n|:--|---|\n", "| {ja} | {en} |"),
        ("Front | Back\n--- | ---\n", "{ja} | {en}"),
    ],
)
def test_what_pandas_and_markdown_put_above_the_pairs(save, header, pattern):
    pairs = [("「止まれ」と言った。", '"Stop," he said.'), *PAIRS[:2]]
    assert texts(save(2 * (header + table(pattern, pairs)))) == 2 * pairs


@pytest.mark.parametrize(
    "date", ["2024-01-1{doc}", "1/1{doc}/24", "2024年1月1{doc}日", "2024011{doc}", "1{doc}-Jan-24"]
)
@pytest.mark.parametrize("rest", ["\t{ja}\t{en}", " 00:00:00\t{n}\t{ja}\t{en}"])
def test_a_date_is_no_document(save, date, rest):
    path = save(table(date + rest))
    assert list(read_corpus(path, "ja", "en")) == [Pair(*pair) for pair in PAIRS]


@pytest.mark.parametrize("key", ["en", "references"])
def test_a_list_of_references_is_refused_with_the_flag_that_takes_one(save, key):
    path = save(json_lines({"id": 7, "ja": ja, key: [en, "Another."]} for ja, en in PAIRS))
    with pytest.raises(UserError, match=f"line 1: .* several values.* --columns ja,{key}.1"):
        texts(path)
    assert texts(path, columns=[f"ja,{key}.1"]) == PAIRS
    assert texts(save(json_lines({"ja": ja, key: [en]} for ja, en in PAIRS))) == PAIRS


def test_a_line_break_in_tmx_parts_two_words(save):
    unit = {"ja": "雨だ。", "en": "It<ph>&lt;br/&gt;</ph>ra<ph>&lt;b&gt;</ph>ins."}
    assert texts(save(tmx([unit]))) == [("雨だ。", "It rains.")]


def test_a_markdown_cell_may_hold_a_bar(save):
    rows = table("| {ja} | {en} |", [*PAIRS, ("縦棒は\\|です。", "A bar is \\|.")])
    path = save(f"| ja | en |\n|---|---|\n{rows}")
    assert texts(path) == [*PAIRS, ("縦棒は|です。", "A bar is |.")]


def test_json_by_columns_gets_advice(save):
    columns = dict(zip(["ja", "en"], (dict(enumerate(side)) for side in zip(*PAIRS))))
    with pytest.raises(UserError, match='orient="records"'):
        texts(save(json.dumps(columns)))


def test_omegat_tags_are_not_text(save):
    unit = {
        "ja": "<t0/><f1>型</f1>はVec<u8>です。",
        "en": "<f1>The type</f1> is<br2/>Vec<u8>.<t0/>",
    }
    path = save(tmx([{code: escape(text) for code, text in unit.items()}]))
    assert texts(path) == [("型はVec<u8>です。", "The type is Vec<u8>.")]


@pytest.mark.parametrize(
    "content, message",
    [
        ('<?xml version="1.0"?>\n<dataset id="news"><doc/></dataset>', "WMT's XML.* TSV"),
        ('<refset setid="news">\n<seg id="1">Rain & wind</seg>', "WMT's XML.* TSV"),
        ('\ufeff<?xml version="1.0"?><!-- mine -->\n<xliff version="1.2"/>', "XLIFF.* TMX"),
        ('# Mine\r\n#, fuzzy\r\nmsgid "Rain"\r\nmsgstr "雨"\r\n', "PO file.* TMX"),
        ('<?xml version="1.0"?>\n<resources/>', "is XML .* TMX or TSV"),
    ],
)
def test_a_format_that_is_not_read_is_named(save, content, message):
    with pytest.raises(UserError, match=message):
        texts(save(content))
