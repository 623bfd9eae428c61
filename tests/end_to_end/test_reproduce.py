"""`zp-dc reproduce` at toy size."""

import json
import os
import re
import shlex
import shutil
import signal
import time

import pytest

from tests.commands import refused, run, run_printed, started
from tests.toys import SHARED, read, write_lines
from zp_dc_fairseq.workflows.experiments.reproduce.report import PaperTable, Report

TOY = [
    *SHARED,
    *"--max-update 2 --max-tokens 500 --warmup-updates 1 --lr 0.005 --num-workers 0".split(),
    *"--distributed-world-size 1 --max-target-positions 48".split(),
]
QUICK_BLEU = ["--eval-bleu-args", '{"beam": 1, "max_len_b": 3}']


def kill_in_each_stage(command, out, stages):
    for pattern in stages:
        with started(*command) as (process, wait):
            while not list(out.glob(f"runs/{pattern}/log.txt")):
                assert process.is_alive(), wait().log
                time.sleep(0.02)
            os.kill(process.pid, signal.SIGKILL)
        assert not (out / "table.md").exists()


def logs(out):
    return {log: log.read_bytes() for log in out.glob("runs/**/log.txt")}


def report_of(out):
    return json.loads((out / "report.json").read_bytes())


def flags_of(system, seed=0):
    words = shlex.split(system["seeds"][seed]["command"])
    return dict(zip(words, [*words[1:], None]))


def test_table_3_survives_kills_and_is_never_trained_again(sample, little, tmp_path):
    data, out = shutil.copytree(little, tmp_path / "data"), tmp_path / "it's 100%"
    for split in ("train", "valid", "test"):
        write_lines(data / f"{split}.docids", [i // 7 for i in range(21)])
    command = ["zp-dc reproduce zero-pronoun", data, "--test-set", sample / "contrastive.jsonl"]
    command += ["--jobs 2 --out", out, "--", TOY, QUICK_BLEU]
    kill_in_each_stage(command, out, ["train-*", "test-*"])
    done = run(*command)

    systems = report_of(out)["systems"]
    flags = {name: flags_of(system) for name, system in systems.items()}
    assert {name: x.get("--zp-context") for name, x in flags.items()} == {
        "1to1": None,
        "1to1-pro_aug": None,
        "2to1": "1",
        "2to1-pro_aug": "1",
    }
    for name in systems:
        (log,) = out.glob(f"runs/train-{name}-{'?' * 8}/log.txt")
        drops = "of them with dropped pronouns", " 0 of them with dropped pronouns"
        text = log.read_text(encoding="utf-8")
        assert (drops[0] in text and drops[1] not in text) == name.endswith("pro_aug")
    assert systems["2to1-pro_aug"]["control"] == "2to1"

    # The figures are those of the commands that a reader would check them with.
    seed, scores = systems["2to1-pro_aug"]["seeds"][0], systems["2to1-pro_aug"]["scores"]
    with open(seed["contrastive"], encoding="utf-8") as file:
        accuracy = 100 * json.load(file)["pairwise_accuracy"]
    assert scores["accuracy"]["all"]["value"] == pytest.approx(accuracy)
    row = next(line for line in read(out / "table.md") if "| baseline+pro_aug |" in line)
    assert f" / {accuracy:.1f} [" in row.split("|")[3] and row.endswith("| 17.3 / 85.2 |")
    assert r"baseline+pro\_aug & " in (out / "table.tex").read_text(encoding="utf-8")
    assert "+10.6" in done.out

    before, report = logs(out), report_of(out)
    assert "All 12 runs have ended" in run(*command, "--log-interval 7").err
    assert logs(out) == before and report_of(out)["systems"].keys() == report["systems"].keys()
    write_lines(data / "test.docids", [i // 3 for i in range(21)])
    assert "4 of 12 runs are left" in run(*command[:-3], "--dry-run", *command[-3:]).err


def test_each_system_is_tuned_and_its_other_seeds_take_the_best(sample, little, tmp_path):
    pytest.importorskip("optuna")
    toy = [word for word in TOY if word not in ("--lr", "0.005")]
    command = ["zp-dc reproduce zero-pronoun", little, "--test-set", sample / "contrastive.jsonl"]
    command += ["--trials 2 --seeds 2 --print-commands --out", tmp_path, "--", toy, QUICK_BLEU]
    rounds = []
    while (done := run(*command)).lines:
        assert "There is no 2to1 model" in done.err and len(rounds) < 5
        rounds.append(len(done.lines))
        run_printed(done.lines)
    assert rounds == [2, 2, 2, 8]
    systems = report_of(tmp_path)["systems"]
    assert list(systems) == ["1to1", "1to1-pro_aug"]
    first, second = (flags_of(systems["1to1"], seed) for seed in (0, 1))
    assert (first["--seed"], second["--seed"], first["--zp-drop-prob"]) == ("1", "2", "0")
    assert all(first[x] == second[x] for x in ("--lr", "--zp-dropouts", "--label-smoothing"))
    assert len(systems["1to1"]["scores"]["accuracy"]["I"]["by_seed"]) == 2
    assert re.search(r"\| baseline \| [^|]+ \| n/a \|", "".join(read(tmp_path / "table.md")))


def test_tables_1_and_2_survive_kills_and_are_never_trained_again(little, stanza_model, tmp_path):
    command = ["zp-dc reproduce divide-and-conquer", little, "--shards 2 --jobs 2 --out", tmp_path]
    command += ["--", TOY, "--update-freq 1 --dc-parser-model", stanza_model]
    kill_in_each_stage(command, tmp_path, ["linearize-*", "draft-*", "train-model2-*", "test-*"])
    run(*command)

    systems = report_of(tmp_path)["systems"]
    batches = {name: flags_of(system)["--update-freq"] for name, system in systems.items()}
    assert batches == {
        "transformer": "1",
        "linearized-tree": "4",
        "not-reordering": "1",
        "proposed": "2",
    }
    (trees,) = tmp_path.glob("runs/prepare-trees-*/data/text")
    assert all(line.startswith("(") for line in read(trees / "train.en"))
    assert sorted(read(trees / "train.ja")) == sorted(read(little / "text/train.ja"))
    # Drafting has found the parsing runs' caches, of train and valid, and model 2 the drafts.
    (log,) = tmp_path.glob("runs/train-model2-*/log.txt")
    assert "parsing and drafting" not in log.read_text(encoding="utf-8")
    assert len(list(tmp_path.glob("cache/parses-*.work"))) == 2

    proposed, text = systems["proposed"], little / "text"
    sides = ["--source", text / "test.en", "--reference", text / "test.ja"]
    subwords = ["--sentencepiece-model", little / "sentencepiece.bpe.model"]
    run(
        "zp-dc evaluate",
        sides,
        subwords,
        [proposed["seeds"][0]["output"], "--json", tmp_path / "e"],
    )
    for bucket, theirs in json.loads((tmp_path / "e").read_bytes())["systems"][0][
        "buckets"
    ].items():
        assert proposed["scores"]["length_ratio"][bucket]["value"] == theirs["length_ratio"]
        assert proposed["scores"]["chrf"][bucket]["value"] == theirs["chrf"]["value"]
    assert "| (published) | 41.7 | 41.3 | 41.4 | 43.5 | 39.9 |" in read(tmp_path / "table.md")

    before = logs(tmp_path)
    assert "All 16 runs have ended" in run(*command).err and logs(tmp_path) == before


def test_a_users_flags_stay_text_in_both_tables():
    note = r"--x <b>*a_b* [c](d) $5 & 100% \input{/x} 私"
    report = Report("paper", {}, {}, {}, [PaperTable("T", [["a"], ["b"]])], [note])
    assert r"--x \<b\>\*a\_b\* \[c\](d) \$5 \& 100% \\input{/x} 私" in report.markdown()
    expected = (
        r"-{}-x \textless{}b\textgreater{}*a\_b* [c](d) \$5 \& 100\% \textbackslash{}input\{/x\}"
    )
    assert f"{expected} (U+79C1)" in report.tex()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("zero-pronoun DATA", "Give --test-set"),
        ("zero-pronouns DATA", "choose one of zero-pronoun"),
        ("divide-and-conquer DATA --trials 2", "--trials is for zero-pronoun"),
        ("divide-and-conquer DATA", "stanza.download"),
        ("divide-and-conquer DATA -- --dc-parser best", "choose one of stanza"),
        ("zero-pronoun SAMPLE --test-set SET", "Give a folder from zp-dc prepare"),
        ("zero-pronoun DATA --test-set SET --out DATA", "is no reproduction's folder"),
        ("zero-pronoun DATA --test-set SET -- --task translation", "sets --task itself"),
        ("zero-pronoun DATA --test-set SET -- --no-such-flag", "unrecognized arguments"),
        ("zero-pronoun DATA --test-set SET -- -s en -t ja", "is not Japanese"),
        ("zero-pronoun DATA --test-set SET -- --zp-lexicon gone.tsv", "Cannot find gone.tsv"),
    ],
)
def test_a_mistake_is_refused_before_any_run(sample, little, tmp_path, arguments, message):
    names = {"DATA": little, "SAMPLE": sample, "SET": sample / "contrastive.jsonl"}
    words, out = [names.get(word, word) for word in arguments.split()], tmp_path / "out"
    assert message in refused("zp-dc reproduce --out", out, words) and not out.exists()
