"""The scripts in user_dir_examples, and the manual's commands, at toy size."""

import os
import re
import shutil
import subprocess

import fairseq
import hydra
import pytest
import sentencepiece

from tests.commands import ROOT, USER_DIR, run
from tests.toys import OPTIMISER, SHARED, TRANSFORMER, ZP, read, train, write_lines
from zp_dc_fairseq.text.subwords import load_sentencepiece

EXAMPLES = ROOT / "user_dir_examples"
TOY = [*SHARED, *OPTIMISER, "--max-update", "2", "--update-freq", "1"]

pytestmark = pytest.mark.skipif(not shutil.which("zp-dc"), reason="needs zp-dc to be installed")


def script(*argv, cwd=None, **environment):
    done = subprocess.run(
        list(map(str, argv)),
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout[-1500:] + done.stderr[-3000:]
    return done.stdout + done.stderr


def test_adding_each_task_to_an_existing_setup(sample, little, stock, model1, tmp_path):
    folder = EXAMPLES / "existing_setup"
    arguments = [little, stock, sample / "contrastive.jsonl", tmp_path / "zp", *TOY]
    assert "First minus second" in script(folder / "add_zero_pronouns.sh", *arguments)
    flags = [*TOY, *"-s en -t ja --dc-parser rules".split()]
    script(folder / "add_clause_reorder.sh", little, model1, tmp_path / "dc", *flags)
    for name, lang in (("zp", "ja"), ("dc", "en")):
        assert (
            len(run("zp-dc translate", tmp_path / name / "exported", sample / f"test.{lang}").lines)
            == 21
        )


def test_from_jparacrawls_download_to_a_trial(sample, tmp_path):
    """It has a subword model and a dictionary for each language, and no binarised split."""
    subwords, model = tmp_path / "enja_spm_models", tmp_path / "base"
    subwords.mkdir()
    for language in ("ja", "en"):
        prefix, text = subwords / f"spm.{language}.nopretok", sample / f"train.{language}"
        sentencepiece.SentencePieceTrainer.train(
            input=text, model_prefix=prefix, vocab_size=120, hard_vocab_limit=False, minloglevel=2
        )
        pieces = map(load_sentencepiece(f"{prefix}.model").encode, read(text))
        write_lines(tmp_path / f"pieces.{language}", map(" ".join, pieces))
    data = tmp_path / "data"
    run("fairseq-preprocess -s ja -t en --trainpref", tmp_path / "pieces", "--destdir", data)
    trained = train(data, model, 60, "-s ja -t en --disable-validation", model=TRANSFORMER)
    trained.rename(model / "base.pretrain.pt")
    for language in ("ja", "en"):
        shutil.copy(data / f"dict.{language}.txt", model)
    for name, folder in (
        ("pretrained_models/ja-en/base", model),
        ("spm_models/en-ja_spm", subwords),
    ):
        shutil.make_archive(tmp_path / "release" / name, "gztar", tmp_path, folder.name)

    arguments = "ja-en", sample / "valid", sample / "test", tmp_path / "out"
    flags = "--methods no-repeats --lenpens 1 --max-len-b 20 --unkpen 3".split()
    script(EXAMPLES / "jparacrawl/run.sh", *arguments, *flags, RELEASE=f"file://{tmp_path}/release")
    export = tmp_path / "out/trial-ja-en-base/export"
    assert (export / "sentencepiece.en.model").exists()
    (line,) = run("zp-dc translate", export, stdin="医者が魚を食べた。").lines
    assert line.isascii() and " " in line
    # Under our tasks too, one flag is enough.
    flags = ["--sentencepiece-model", subwords / "spm.ja.nopretok.model", "--max-len-b", 20]
    flags += ["--path", model / "base.pretrain.pt", "--unkpen", 3]
    assert run("fairseq-interactive", data, ZP, flags, stdin="医者が魚を食べた。").column() == [
        line
    ]


def test_a_last_stage_in_domain(little, augmented, tmp_path):
    output = script(EXAMPLES / "in_domain/run.sh", little, augmented, tmp_path, *TOY, UPDATES="10")
    assert "@ 10 updates" in output and re.search(r"^after.en +\d.*p=", output, re.M)


@pytest.mark.parametrize("name", ["zero_pronoun", "clause_reorder"])
def test_hydra(sample, little, model1, tmp_path, name):
    if fairseq.__version__ == "0.12.2" and hydra.__version__ < "1.1":
        pytest.skip("fairseq 0.12.2 fails on base_layers here, with its own task too")
    sizes = {"layers": 1, "embed_dim": 32, "ffn_embed_dim": 64, "attention_heads": 2}
    script(
        *("fairseq-hydra-train", "--config-dir", EXAMPLES / "hydra", "--config-name", name),
        *(f"common.user_dir={USER_DIR}", f"task.data={little}", "optimization.max_update=2"),
        *(
            f"+model.{side}.{key}={n}"
            for side in ("encoder", "decoder")
            for key, n in sizes.items()
        ),
        *([f"task.dc_model1={model1}", "task.dc_parser=rules"] if name == "clause_reorder" else []),
        f"checkpoint.save_dir={tmp_path}",
        cwd=tmp_path,
    )
    source = sample / ("test.en" if name == "clause_reorder" else "test.ja")
    done = run(
        "zp-dc translate --max-len-b 3", little, "--path", tmp_path / "checkpoint_last.pt", source
    )
    assert len(done.lines) == 21


def test_beside_a_users_own_package(sample, little, tmp_path):
    own = ["--user-dir", EXAMPLES / "own_user_dir/my_models"]
    checkpoint = train(
        little, tmp_path, 1, own, "--task zp_augmented_translation --arch my_transformer"
    )
    done = run(
        "contrastive_zp",
        little,
        own,
        "--path",
        checkpoint,
        "--test-set",
        sample / "contrastive.jsonl",
    )
    assert "of 150 right" in done.out


SBATCH = """#!/usr/bin/env bash
# Runs an array's tasks in turn, and notes each one's command beside its request for a GPU.
job=${@: -2:1} file=${@: -1} tasks=${2#--array=1-} gpus=$([[ $* = *--gpus=1* ]] && echo 1 || echo 0)
for task in $(seq "$tasks"); do
  echo "$gpus $(sed -n "${task}p" "$file")" >> submitted
  SLURM_ARRAY_TASK_ID=$task bash "$job" "$file" || exit
done
"""


def test_slurm_gets_the_printed_commands_and_no_gpu_for_the_parser(little, tmp_path):
    write_lines(tmp_path / "bin/sbatch", [SBATCH]).chmod(0o755)
    arguments = ["reproduce", "divide-and-conquer", little, "--out", "paper", "--", *TOY]
    arguments += ["--dc-parser", "rules", "--max-target-positions", 48]
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    script(EXAMPLES / "slurm/submit.sh", *arguments, cwd=tmp_path, PATH=path)
    jobs = read(tmp_path / "submitted")
    assert len(jobs) == 7 and all(x.startswith("0") == ("--parse-only" in x) for x in jobs)
    table = (tmp_path / "paper/table.md").read_text(encoding="utf-8")
    assert "| Linearized tree | n/a |" in table and "the rules parser makes no trees" in table


def test_the_slurm_array_fills_the_cache(little, model1, tmp_path):
    for shard, last in (("1", "1"), ("0", "0")):  # the second is submitted again, alone
        task = {"SLURM_ARRAY_TASK_MAX": last, "SLURM_ARRAY_TASK_ID": shard}
        arguments = little, model1, tmp_path, "--parser", "rules"
        output = script("bash", "-x", EXAMPLES / "slurm/draft.sbatch", *arguments, **task)
        assert f"--num-shards 2 --shard-id {shard}" in output
    flags = "--task clause_reorder -s en -t ja --dc-parser rules --dc-require-cache --dc-cache-dir"
    assert train(little, tmp_path, 1, flags, tmp_path, "--dc-model1", model1).exists()


def test_from_a_corpus_to_a_translation(sample, tmp_path):
    for name, split in (("train", "valid"), ("dev", "test"), ("test", "test")):
        rows = map("\t".join, zip(read(sample / f"{split}.ja"), read(sample / f"{split}.en")))
        write_lines(tmp_path / f"{name}.tsv", [*rows, "魚を食べたいな。\tI will eat fish."])
    section = (
        (ROOT / "docs/how-to/train.md").read_text(encoding="utf-8").split("## From a corpus")[1]
    )
    commands = section.split("```")[1][len("sh") :]
    flags = " ".join([*TOY, "--max-target-positions", "64"])
    output = script("bash", "-euo", "pipefail", "-c", commands, cwd=tmp_path, MORE_FLAGS=flags)
    assert "of 1 right" in output and "All: 22 sentences" in output
