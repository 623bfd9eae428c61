"""What a trial makes of its runs' outputs. These are written here, with chosen errors."""

import random
import shlex
import shutil
from pathlib import Path

import pytest

from tests.toys import read, write_lines
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.data_folder import DataFolder, load_split
from zp_dc_fairseq.workflows.experiments.trial import plan
from zp_dc_fairseq.workflows.experiments.trial.options import Options
from zp_dc_fairseq.workflows.experiments.trial.trial import Trial
from zp_dc_fairseq.workflows.sample import contrastive_items, pairs
from zp_dc_fairseq.zero_pronoun.morphology import analyse


@pytest.fixture
def trial(data, stock, tmp_path):
    def run(errors, size=200, copies=1, dev_seed=1, **options):
        """`errors` has the share of spoilt lines for a system, or for a system and a penalty."""
        for name, seed in (("dev", dev_seed), ("test", 2)):
            items = enumerate(contrastive_items(size, seed))
            rows = [f"{x.source}\t{x.correct[:-1]} in {name} {n}." for n, x in items]
            write_lines(tmp_path / f"{name}.tsv", rows * copies)
        corpora = [str(tmp_path / "dev.tsv")], [str(tmp_path / "test.tsv")]
        trial = Trial(Options(str(data), str(stock), *corpora, tmp_path / "out", **options))
        while lines := trial.next_commands():
            for words in map(shlex.split, lines):
                folder = Path(words[3]).parent
                split, system = folder.name.rsplit("-", 1)[0].split("-", 1)
                if split == "train":
                    (folder / "ended").touch()
                    continue
                lenpen = float(words[words.index("--lenpen") + 1])
                share, chance = errors.get((system, lenpen), errors[system]), random.Random(1)
                references = read(
                    Path(words[words.index("--docids") + 1]).with_suffix(".reference")
                )
                output = ["They do not know." if chance.random() < share else x for x in references]
                write_lines(folder / "output.txt", output)
                (folder / "trace.jsonl").touch()
        return trial.run()

    return run


def test_a_system_leaves_its_controls_penalty_only_for_a_measurably_better_one(trial):
    errors = {"checkpoint": 0.5, "no-repeats": 0.5, "guided": 0.5, ("checkpoint", 1.5): 0.49}
    errors.update({("no-repeats", 2): 0.49, ("guided", 2): 0.3})
    report = trial(errors, methods=["no-repeats", "guided"], lenpens=[1, 1.5, 2])
    chosen = {name: system.lenpen for name, system in report.systems.items()}
    assert chosen == {"checkpoint": 1.5, "no-repeats": 1.5, "guided": 2}
    assert report.winner == "guided" and report.cost(report.methods["guided"]) == "not timed"


@pytest.mark.parametrize(("together", "winner"), [(0.1, "guided+resolver"), (0.4, "guided")])
def test_methods_win_together_unless_one_alone_is_better(trial, resolver_folder, together, winner):
    errors = {"checkpoint": 0.6, "no-repeats": 0.45, "guided": 0.25, "resolver": 0.4}
    report = trial(
        {**errors, "guided+resolver": together}, resolver=str(resolver_folder), lenpens=[1]
    )
    assert list(report.methods) == ["no-repeats", "guided", "resolver", "guided+resolver"]
    assert report.winner == winner
    assert Path(report.export, "resolver").exists() == ("resolver" in winner)


def test_beating_a_control_that_lost_to_the_checkpoint_wins_nothing(trial):
    errors = {"checkpoint": 0.2, "fine-tuning": 0.6, "dropping": 0.4}
    report = trial(errors, methods=["dropping"], updates=5, lenpens=[1])
    assert [one.verdict for one in report.methods["dropping"].against] == ["helps", "hurts"]
    assert report.winner == "checkpoint"


def test_a_default_that_hurts_is_turned_off(trial):
    report = trial({"checkpoint": 0.5, "whole-lines": 0.2}, methods=["sentences"], lenpens=[1])
    assert report.methods["sentences"].verdict == "hurts" and report.winner == "whole-lines"


def test_a_best_penalty_at_the_edge_is_pointed_out(trial):
    errors = {"checkpoint": 0.5, "no-repeats": 0.5, ("checkpoint", 2): 0.4}
    report = trial(errors, methods=["no-repeats"], lenpens=[1, 1.5, 2])
    assert any("Widen --lenpens" in note for note in report.warnings())


def test_a_folder_keeps_to_its_checkpoint_and_loses_no_export(trial, data, model1, tmp_path):
    errors, out = {"checkpoint": 0.5, "no-repeats": 0.5, "guided": 0.2}, tmp_path / "out"
    trial(errors, methods=["no-repeats"], lenpens=[1])
    write_lines(out / "export/NOTES", ["mine"])
    trial(errors, methods=["no-repeats"], lenpens=[1])
    assert read(out / "export/NOTES") == ["mine"]
    assert trial(errors, methods=["guided"], lenpens=[1]).winner == "guided"
    assert read(out / "export.1/NOTES") == ["mine"] and (out / "export/model.pt").exists()
    with pytest.raises(UserError, match="a trial of another checkpoint"):
        Trial(Options(str(data), str(model1), ["dev.tsv"], ["test.tsv"], out))


def test_copies_of_a_test_set_bring_no_verdict(trial):
    report = trial(
        {"checkpoint": 0.6, "no-repeats": 0.1}, 30, 5, methods=["no-repeats"], lenpens=[1]
    )
    assert (report.test_sentences, report.distinct_test_sentences) == (150, 30)
    assert report.methods["no-repeats"].verdict == "too few sentences to tell"
    assert "too small to settle this" in report.conclusion()


def test_a_finished_trial_takes_a_new_dev_set(trial):
    errors, options = {"checkpoint": 0.5, "no-repeats": 0.2}, {"methods": ["no-repeats"]}
    trial(errors, lenpens=[1], **options)
    assert trial(errors, dev_seed=3, lenpens=[1], **options).winner == "no-repeats"


def trainings(data, stock, folder, **options):
    """The folders of those that are left."""
    corpora = []
    for name, seed in (("dev", 1), ("test", 2)):
        rows = [f"{x.source}\t{x.correct[:-1]} in {name}." for x in contrastive_items(9, seed)]
        corpora.append([str(write_lines(folder / f"{name}.tsv", rows))])
    trial = Trial(Options(str(data), str(stock), *corpora, folder / "out", lenpens=[1], **options))
    folders = {Path(shlex.split(line)[3]).parent for line in trial.next_commands()}
    return {folder for folder in folders if folder.name.startswith("train-")}


def test_a_changed_lexicon_trains_dropping_again_and_not_its_control(data, stock, tmp_path):
    lexicon = write_lines(tmp_path / "lexicon.tsv", ["私\t1"])
    flags = ["--lr", "0.001", "--zp-lexicon", str(lexicon)]
    options = {"methods": ["dropping"], "updates": 5, "training_flags": flags}
    before = trainings(data, stock, tmp_path, **options)
    assert trainings(data, stock, tmp_path, **options) == before
    write_lines(lexicon, ["僕\t1"])
    (new,) = trainings(data, stock, tmp_path, **options) - before
    assert new.name.startswith("train-dropping") and len(before) == 2


def test_a_changed_encoder_trains_the_resolver_again(
    data, stock, dialogues, tiny_encoder, tmp_path, monkeypatch
):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    options = {"methods": ["resolver"], "train": [str(dialogues[0])], "encoder": str(encoder)}
    with monkeypatch.context() as patch:  # as earlier releases named the run
        patch.setattr(plan, "_files_in", lambda folder: [])
        (old,) = trainings(data, stock, tmp_path, **options)
    (old / "started").touch()
    seen = [trainings(data, stock, tmp_path, **options)]
    for weights in (b"new", b"newer"):
        (encoder / "model.safetensors").write_bytes(weights)
        seen.append(trainings(data, stock, tmp_path, **options))
    assert seen[0] == {old} and len(set.union(*seen)) == 3


def test_japanese_that_is_split_into_words_is_joined(data, model1, tmp_path):
    corpora = {}
    for name, seed in (("dev", 1), ("test", 2), ("train", 3)):
        rows = [
            f"{x.target}\t{' '.join(w.text for w in analyse(x.source))}" for x in pairs(30, seed)
        ]
        corpora[name] = [str(write_lines(tmp_path / f"{name}.tsv", rows))]
    out = tmp_path / "out"
    options = Options(
        str(data),
        str(model1),
        corpora["dev"],
        corpora["test"],
        out,
        corpora["train"],
        9,
        ["fine-tuning"],
    )
    Trial(options).next_commands()
    assert read(next(out.glob("inputs/test-*.reference"))) == [x.source for x in pairs(30, 2)]
    folder = DataFolder.open(next(out.glob("inputs/data-*")), "en", "ja")
    train = load_split(folder.stock_task(), folder.path, "train", combine=False)[0]
    texts = [folder.dictionaries[1].string(ids, "sentencepiece") for ids in train.tgt]
    assert len(texts) > 20 and set(texts) <= {x.source for x in pairs(30, 3)}
