import json
import math
import os
import select
import shutil
import subprocess
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

import pytest
from fairseq import checkpoint_utils

import zp_dc_fairseq
from tests.commands import ROOT, refused, run
from tests.toys import DC, ZP, make_task, read, train, write_lines
from zp_dc_fairseq.host.datasets import ids_of

TWO = "The doctor ate fish because the student wrote a letter."


@pytest.fixture(scope="module")
def with_context(data, stock, tmp_path_factory):
    folder = shutil.copytree(data, tmp_path_factory.mktemp("context") / "data")
    for split, count in (("train", 600), ("valid", 21)):
        write_lines(folder / f"{split}.docids", [i // 7 for i in range(count)])
    checkpoint = train(folder, folder.parent, 5, ZP, "--zp-context 2 --finetune-from-model", stock)
    return zp_dc_fairseq.load(folder, path=checkpoint, max_len_b=12)


def scores(results):
    return pytest.approx([result.score for result in results], abs=1e-4)


def test_results_have_scores_alternatives_and_clauses(data, model2):
    result, blank = zp_dc_fairseq.load(data, path=model2, beam=2).results([TWO, " "], nbest=3)
    texts = [alternative.text for alternative in result.alternatives]
    assert len(texts) == 3 and result.text == texts[0] and result.score < 0
    assert [a.score for a in result.alternatives] == sorted(a.score for a in result.alternatives)[
        ::-1
    ]
    assert " ".join(clause.text for clause in result.clauses) == TWO and len(result.clauses) == 2
    assert [(s.source, s.route) for s in result.sentences] == [(TWO, "model2")]
    assert (blank.text, blank.clauses, blank.refusal) == ("", [], None)


def test_context_is_the_lines_before_or_each_lines_own(sample, with_context):
    a, b, c = read(sample / "test.ja")[:3]
    running = with_context.results([a, b, c])
    assert [r.score for r in running[1:]] == scores(with_context.results([b, c], context=[a]))
    assert [r.score for r in running[::-2]] == scores(with_context.results([c, a], [[a, b], []]))
    assert [running[2].score] != scores(with_context.results([c]))
    with pytest.raises(ValueError, match="1 lists for 2 lines"):
        with_context.results([a, b], context=[[a]])


def test_threads_do_not_share_their_text(sample, with_context):
    lines = read(sample / "test.ja")
    calls = [lines[i : i + 3] for i in range(16)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(with_context.results, calls))
    for call, results in zip(calls, together):
        assert [result.score for result in results] == scores(with_context.results(call))


@pytest.mark.parametrize(
    "lines, message",
    [(["本", None], r"lines\[1\] is None"), ([math.nan], r"lines\[0\] is nan"), ("本", "one str")],
)
def test_what_is_not_text_is_named(with_context, lines, message):
    with pytest.raises(TypeError, match=message):
        with_context.translate(lines)


def test_settings_are_checked_by_name(data, stock):
    with pytest.raises(TypeError, match="did you mean 'lenpen'"):
        zp_dc_fairseq.load(data, path=stock, lenpenn=2)
    for settings, message in (
        ({"beam": 0}, "beam is 0"),
        ({"beam": "4"}, "type int"),
        ({"engine": "fast"}, "auto, lean"),
        ({"parser": "rules"}, "not a model 2. Leave it out, or add merge"),
    ):
        with pytest.raises(zp_dc_fairseq.UserError, match=message):
            zp_dc_fairseq.load(data, path=stock, **settings)
    assert "or add --merge" in refused("zp-dc translate --parser rules", data, "--path", stock)


def test_fairseqs_flags_reach_the_search(data, model1):
    flags = "--beam=2", "--temperature", "3", "--dc-merge=concat", "--dc-parser=rules", "--cpu"
    translator = zp_dc_fairseq.load(data, *flags, path=model1)
    assert (translator.search.beam, translator.search.fairseq_flags) == (2, {"temperature": 3})
    assert translator.results([TWO])[0].sentences[0].route == "concat"


def test_flags_that_need_more_than_a_line_are_refused(data, model1):
    with pytest.raises(zp_dc_fairseq.UserError, match="--constraints needs more input"):
        zp_dc_fairseq.load(data, "--constraints", path=model1)


def test_load_leaves_the_process_as_it_was(data, stock):
    code = (
        "import gc, logging, sys, zp_dc_fairseq; root = logging.getLogger();"
        "state = lambda: (root.level, root.handlers[:], sys.excepthook, gc.isenabled());"
        "before = state(); zp_dc_fairseq.load(sys.argv[1], path=sys.argv[2]).translate(['本']);"
        "assert state() == before"
    )
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", code, data, stock], cwd=ROOT, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_task_used_as_a_library_translates_its_own_dataset(sample, data, model2):
    task = make_task(data, DC)
    models, _ = checkpoint_utils.load_model_ensemble([str(model2)], task=task)
    task.load_dataset("test")
    dataset = task.dataset("test")
    batch = dataset.collater([dataset[i] for i in range(len(dataset))])
    hypotheses = task.inference_step(task.build_generator(models, Namespace()), models, batch)
    texts = [task.setup.codec.display(ids_of(best["tokens"])) for best, *_ in hypotheses]
    expected = zp_dc_fairseq.load(data, path=model2).translate(read(sample / "test.en"))
    assert texts == [expected[i] for i in batch["id"]]


@pytest.mark.parametrize("command", ["translate", "segment"])
def test_a_pipe_is_answered_before_it_ends(data, model1, command):
    flags = [data, "--path", model1] if command == "translate" else ["--parser", "rules"]
    argv = [sys.executable, "-m", "zp_dc_fairseq", command, *flags]
    with subprocess.Popen(argv, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for _ in range(2):
            os.write(process.stdin.fileno(), f"{TWO}\n".encode())
            assert select.select([process.stdout], [], [], 120)[0]
            assert process.stdout.readline().strip()
    assert process.returncode == 0


@pytest.mark.parametrize("parser", ["rules", "spacy", "stanza"])
def test_any_system_is_exported_with_its_parser_and_no_path(
    request, data, model1, tmp_path, parser
):
    settings = ["--merge", "concat", "--parser", parser, "--beam", "2", "--precision", "float"]
    export = ["--path", model1, "--out", tmp_path / "x"]
    if parser != "rules":
        model = str(request.getfixturevalue(f"{parser}_model"))
        settings += ["--parser-model", model]
        export.append("--with-parser-model")
    expected = run("zp-dc translate", data, settings, "--path", model1, stdin=TWO).lines
    run("zp-dc export", data, settings, export)
    moved = (tmp_path / "x").rename(tmp_path / "moved")
    done = run("zp-dc translate", moved, "--trace", tmp_path / "t", stdin=TWO)
    assert done.lines == expected and json.loads(read(tmp_path / "t")[0])["route"] == "concat"
    stored = b"".join(path.read_bytes() for path in moved.iterdir() if path.is_file())
    assert not any(
        str(folder).encode() in stored for folder in (ROOT.parent, tmp_path.parent) if folder.name
    )


def test_an_export_drops_the_paths_in_a_users_subword_model(sample, tmp_path):
    import sentencepiece

    texts = [str(sample / f"train.{lang}") for lang in ("ja", "en")]
    sentencepiece.SentencePieceTrainer.train(
        input=texts, model_prefix=tmp_path / "spm", vocab_size=150, minloglevel=2
    )
    model = ["--sentencepiece-model", tmp_path / "spm.model"]
    corpus = ["--train", sample / "train", "--valid", sample / "valid", "--out", tmp_path / "d"]
    run("zp-dc prepare -s ja -t en", corpus, model)
    checkpoint = train(tmp_path / "d", tmp_path / "m", 1)
    run(
        "zp-dc export --max-len-b 5",
        [tmp_path / "d", "--path", checkpoint, "--out", tmp_path / "x"],
    )
    assert not any(str(sample).encode() in f.read_bytes() for f in (tmp_path / "x").iterdir())
    assert len(run("zp-dc translate", tmp_path / "x", model, sample / "test.ja").lines) == 21
