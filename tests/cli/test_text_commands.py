import json
import os
import re
import resource
import subprocess
import sys

import pytest

from tests.commands import ROOT, USER_DIR, attempt, refused, run
from tests.toys import read, write_lines
from zp_dc_fairseq.cli.main import COMMANDS
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS

ZP_DC = [sys.executable, "-m", "zp_dc_fairseq"]


@pytest.mark.parametrize("command", ["--help", "user-dir", "drop", "segment --parser rules"])
def test_light_commands_do_not_import_torch(command):
    argv = [sys.executable, "-X", "importtime", *ZP_DC[1:], *command.split()]
    done = subprocess.run(argv, cwd=ROOT, input=b"", capture_output=True, check=True)
    assert b" zp_dc_fairseq.errors\n" in done.stderr and b" torch\n" not in done.stderr


@pytest.mark.parametrize("command", ["contrastive_zp", *(f"zp-dc {name}" for name in COMMANDS)])
def test_every_help_has_an_example(command):
    assert command in run(command, "--help").out.split("example:")[1]


def test_user_dir():
    assert run("zp-dc user-dir").lines == [str(USER_DIR)]


def test_drop_keeps_lines_and_counts_on_stderr():
    done = run("zp-dc drop --persons 1", stdin="\ufeff私は行く。\r\n\n彼は\u2028来る\r。\n僕は行く")
    assert done.lines == ["行く。", "", "彼は\u2028来る\r。", "行く"]
    assert "Changed 2 of 4 lines" in done.err and "私 1" in done.err


@pytest.mark.parametrize(
    "command, line, result",
    [
        ("drop", "私は行く。", "行く。"),
        (
            "segment --parser rules --split paper",
            "I think it is good.",
            "I think ||| it is good ||| .",
        ),
    ],
)
def test_a_line_past_the_limit_keeps_its_place_under_caps(command, line, result):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    huge, near = line * 1_000_000, line * (MAX_LINE_CHARS // len(line))
    done = subprocess.run(
        [*ZP_DC, *command.split()],
        cwd=ROOT,
        input=f"{line}\n{huge}\n{near}\n{line}\n".encode(),
        capture_output=True,
        preexec_fn=cap,
    )
    first, second, _, last, _ = done.stdout.decode().split("\n")
    assert (first, second == huge, last, done.returncode) == (result, True, result, 1)
    assert b"line 2: " in done.stderr and b"1 line(s) refused" in done.stderr


def test_translate_leaves_a_refused_line_empty(data, stock):
    text = f"本を買った。\n{'本' * (MAX_LINE_CHARS + 1)}\n本を買った。\n"
    done = attempt("zp-dc translate", data, "--path", stock, stdin=text)
    assert done.status == 1 and "standard input, line 2" in done.err
    assert done.lines[1] == "" != done.lines[0] == done.lines[2]


def test_a_closed_pipe_is_quiet(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    argv = [*ZP_DC, "drop", write_lines(tmp_path / "in", ["私は行く。"] * 9)]
    done = subprocess.run(argv, cwd=ROOT, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_file_that_cannot_be_read_gives_no_output(tmp_path):
    (tmp_path / "in").write_bytes(b"fine\n" + "私は行く。\n".encode("cp932"))
    done = attempt("zp-dc drop", tmp_path / "in")
    assert done.out == "" and "in, line 2" in done.err and done.status == 1
    assert run("zp-dc drop --encoding cp932", tmp_path / "in").lines == ["fine", "行く。"]
    assert "Cannot read" in refused("zp-dc drop", tmp_path / "none")
    message = refused("zp-dc drop --encoding cp932 --lexicon", tmp_path / "in")
    assert "in, line 2" in message and "--encoding does not apply" in message


def test_segment_with_trees(tmp_path):
    trees = write_lines(tmp_path / "t", ["(S (NP (DT A)) (S (VP (VB b))))", ""])
    assert run("zp-dc segment --split paper --trees", trees, stdin="A b\nc\n").lines == [
        "A ||| b",
        "c",
    ]
    done = run("zp-dc segment --linearize --trees", trees, stdin="A b\nc\n")
    assert done.lines == ["(S (NP A )NP (S (VP b )VP )S )S", "c"] and "1 failed" in done.err
    assert "2 lines for 3" in refused("zp-dc segment --trees", trees, stdin="A b\nc\nd\n")
    assert "constituency" in refused("zp-dc segment --linearize --parser rules", stdin="a")


def test_the_default_parser_never_gives_way_to_another():
    assert "stanza" in refused("zp-dc segment", stdin="I think it is good.\n")


def test_prepare_writes_document_ids_and_keeps_japanese_punctuation(sample, tmp_path):
    from zp_dc_fairseq.text.subwords import load_sentencepiece

    rows = [
        "a\t1\tReally?\t本当？",
        "a\t3\tYes (no).\tはい（いいえ）。",
        "a\t4\t\t空",
        "b\t1\tA\rB\t甲",
    ]
    corpora = [write_lines(tmp_path / "talk.tsv", rows), sample / "valid"]
    done = run("zp-dc prepare -s en -t ja --train", corpora, "--out", tmp_path / "d")
    assert read(tmp_path / "d/train.docids")[:5] == [
        "1/a\t1",
        "1/a\t3",
        "1/b\t1",
        "2/1\t1",
        "2/2\t2",
    ]
    assert "left out 1 pairs" in done.err and "train 24" in done.err and done.out == ""
    model = load_sentencepiece(tmp_path / "d/sentencepiece.bpe.model")
    assert model.decode(model.encode("本当？\u3000（はい）")) == "本当？ （はい）"
    assert str(tmp_path).encode() not in model.model


def test_prepare_leaves_nothing_after_a_mistake(sample, data, tmp_path):
    def message(*flags):
        text = refused("zp-dc prepare -s ja -t en --train", sample / "train", *flags)
        assert sorted(path.name for path in tmp_path.iterdir()) == ["v.en", "v.ja"]
        return text

    write_lines(tmp_path / "v.ja", ["一つ", "二つ"])
    write_lines(tmp_path / "v.en", ["one"])
    out = "--out", tmp_path / "d"
    assert "v.ja has 2 lines but" in message("--valid", tmp_path / "v", *out)
    assert "Cannot find" in message("--test", tmp_path / "none", *out)
    assert "Give more than" in message("--vocab-size 10", *out)
    assert "not a SentencePiece model" in message("--sentencepiece-model", tmp_path / "v.en", *out)
    assert "already exists" in message("--out", data)


def test_contrastive_set_from_a_corpus(tmp_path):
    corpus = write_lines(tmp_path / "c.tsv", ["私は行く。\tI will go.", "来る？\tWill you come?"])
    run("zp-dc contrastive-set", corpus, "--out", tmp_path / "set")
    (item,) = map(json.loads, read(tmp_path / "set"))
    assert (item["pronoun"], item["incorrect"][0]) == ("you", "Will I come?")
    assert "is an input" in refused("zp-dc contrastive-set", corpus, "--out", corpus)


def test_evaluate_reads_logs_and_escapes_its_page(tmp_path):
    source = write_lines(tmp_path / "s", ["<script>a</script> b", "c d"])
    reference = write_lines(tmp_path / "r", ["これは私の本です。", "それは君の魚です。"])
    plain = write_lines(tmp_path / "<i>", ["<b>本</b>", "それは君の魚です。"])
    log = [
        "INFO",
        "D-1\t-1\t▁ それは 君の 魚です。",
        "D-0\t-1\t▁ これは 私の 本です。",
        "D-0\t-2\tx",
    ]
    trace = {"format": 1, "source": read(source)[0], "translation": read(reference)[0]}
    trace.update(segments=["<script>a"], drafts=["<u>下書き"])
    command = "zp-dc evaluate", ["--source", source, "--reference", reference, plain]
    page = [
        "--html",
        tmp_path / "page",
        "--trace",
        write_lines(tmp_path / "t", [json.dumps(trace)]),
    ]
    done = run(*command, write_lines(tmp_path / "log", log), page)
    assert "tok:ja-mecab" in done.out and re.search(r"^log +100.0 +\+\d", done.out, re.M)
    assert "2 sentences, too few for intervals" in done.out and "p=" not in done.out
    html = (tmp_path / "page").read_text(encoding="utf-8")
    assert "&lt;u&gt;下書き" in html and not any(
        x in html for x in ("<script", "<b>", "<i>", "<u>")
    )
    assert "line 1" in refused(*command, write_lines(tmp_path / "log", log[:2]))
    assert "CR alone" in refused(*command, write_lines(tmp_path / "old", ["a\rb"]))
    assert "has 1 lines" in refused(*command, write_lines(tmp_path / "short", ["a"]))


@pytest.mark.parametrize("aligner", ["pharaoh", "eflomal"])
def test_analyze_finds_the_cues(spacy_model, tmp_path, aligner):
    verbs = {"食べ": "eat", "買い": "buy", "書き": "write", "飲み": "drink", "作り": "make"}
    kinds = [
        ("{}たい。", "I", "0-2"),
        ("{}ましょう。", "We", "0-2"),
        ("彼は{}ます。", "He", "0-0 2-2"),
    ]
    rows = [
        (ja.format(v), f"{p} will {en}.", links)
        for ja, p, links in kinds
        for v, en in verbs.items()
    ]
    corpus = write_lines(tmp_path / "c.tsv", [f"{ja}\t{en}" for ja, en, _ in rows * 4])
    flags = ["--parser-model", spacy_model, "--json", tmp_path / "j", "--plot", tmp_path / "p.svg"]
    if aligner == "pharaoh":
        flags += ["--alignments", write_lines(tmp_path / "a", [row[2] for row in rows * 4])]
    else:
        pytest.importorskip("eflomal")
    run("zp-dc analyze --persons 3", corpus, flags)
    report = json.loads((tmp_path / "j").read_bytes())
    found = report["pronouns"]
    assert report["changed_by_dropping"] == 20 == found["I"]["omitted"] == found["we"]["omitted"]
    # The bars are the filled shapes inside the axes: overt for each pronoun, then omitted.
    bar = r'd="M \S+ (\S+) \nL \S+ \S+ \nL \S+ (\S+) \n[^"]*" clip-path="[^"]*" style="fill: #'
    heights = [float(a) - float(b) for a, b in re.findall(bar, (tmp_path / "p.svg").read_text())]
    counts = [row[kind] for kind in ("overt", "omitted") for row in found.values()]
    unit = max(heights) / max(counts)
    assert unit > 0 and [round(height / unit) for height in heights] == counts
    if aligner == "pharaoh":
        assert (found["he"]["overt"], report["with_zero_pronoun"]) == (20, 40)
        assert (found["I"]["recall"], found["I"]["baseline_recall"]) == (1, 0.5)
        assert "たい" in found["I"]["cues"][0] and "ましょう" in found["we"]["cues"][0]
