"""Tiny models with each publisher's flags and folder. Their own fairseq task is the oracle."""

import json
import math
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
import torch

import zp_dc_fairseq
from tests.commands import refused, run
from tests.end_to_end.test_trial import QUICK, report_of, table
from tests.toys import DC, PLUGIN, SHARED, ZP, log_of, read, train, write_lines
from zp_dc_fairseq.clauses.model1 import draft_limit
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.checkpoints import read_checkpoint
from zp_dc_fairseq.translation.request import Request
from zp_dc_fairseq.workflows.sample import pairs

MULTILINGUAL = "--task translation_multi_simple_epoch"
BOTH_TOKENS = f"{MULTILINGUAL} --encoder-langtok src --decoder-langtok"
MBART = [
    *"--arch mbart_large --layernorm-embedding --attention-dropout 0".split(),
    *"--encoder-normalize-before --decoder-normalize-before".split(),
    *SHARED[2:],
]
SEARCH = "--beam 3 --max-len-b 40"


class Model(NamedTuple):
    download: Path
    """As its publisher lays it out."""
    data_bin: Path
    codes: list
    task: list
    """The flags of its own task."""
    architecture: list

    @property
    def path(self):
        return self.download / "model.pt"

    @property
    def ours(self):
        return [self.download, "--path", self.path, *"-s ja -t en".split()]

    def generate(self, *flags, path=None):
        own = ["-s", self.codes[0], "-t", self.codes[1], *PLUGIN, "--path", path or self.path]
        flags = *self.task, SEARCH, "--remove-bpe sentencepiece --num-workers 0", *flags
        return run("fairseq-generate", self.data_bin, own, *flags)


def texts(done):
    """mBART's task prints its last token."""
    return [line.replace("[en_XX]", "").strip() for line in done.column("H")]


def scores(done):
    return [float(score) * math.log(2) for score in done.column("H", 1)]


def binarise(data, folder, codes):
    """The toy data under other codes, in both directions."""
    folder.mkdir()
    names = dict(zip(("ja", "en"), codes))
    for language, code in names.items():
        shutil.copyfile(data / f"dict.{language}.txt", folder / f"dict.{code}.txt")
    for file in data.glob("*.ja-en.*"):
        split, _, language, suffix = file.name.split(".")
        shutil.copyfile(file, folder / f"{split}.{'-'.join(codes)}.{names[language]}.{suffix}")
    return folder


def publish(kind, data, folder):
    """The files that training read are moved, as a download's are."""
    codes = ["ja_XX", "en_XX"] if "mbart" in kind else ["ja", "en"]
    data_bin, home = binarise(data, folder / "data-bin", codes), folder / "cluster"
    download, dictionary = folder / "download", read(data / "dict.ja.txt")
    pair = f"--lang-pairs {codes[0]}-{codes[1]},{codes[1]}-{codes[0]}"
    subwords, architecture = "sentence.bpe.model", MBART if "mbart" in kind else SHARED
    if kind == "m2m-100":
        tokens = [f"{x} 1" for x in ("__de__", "__en__", "__ja__", "madeupwordforbt")]
        file = write_lines(home / "model_dict.128k.txt", [*dictionary, *tokens])
        task, subwords = [BOTH_TOKENS, pair, "--fixed-dictionary", file], "spm.128k.model"
    elif kind == "mbart-50":
        file = write_lines(home / "ML50_langs.txt", ["ja_XX", "de_DE", "en_XX"])
        task = [BOTH_TOKENS, pair, "--lang-dict", file]
        for code in codes:
            write_lines(home / f"dict.{code}.txt", dictionary)
    elif kind == "mbart-25":
        task = ["--task translation_from_pretrained_bart --langs de_DE,en_XX,ja_XX"]
        write_lines(home / "dict.txt", dictionary)
    else:
        task = [f"{BOTH_TOKENS} --lang-tok-replacing-bos-eos --lang-tok-style mbart", pair]
        for code in codes:
            write_lines(home / f"dict.{code}.txt", dictionary)
    direction = ["-s", codes[0], "-t", codes[1]] if kind == "mbart-25" else []
    trained = train(
        data_bin, folder / "run", 200, *task, direction, "--lr 0.003", model=architecture
    )
    shutil.copyfile(data / "sentencepiece.bpe.model", home / subwords)
    home.rename(download)
    trained.rename(download / "model.pt")
    task = [download / x.name if isinstance(x, Path) else x for x in task]
    return Model(download, data_bin, codes, task, architecture)


@pytest.fixture(scope="module")
def published(data, tmp_path_factory):
    made = {}

    def get(kind):
        if kind not in made:
            made[kind] = publish(kind, data, tmp_path_factory.mktemp(kind))
        return made[kind]

    return get


KINDS = ["m2m-100", "mbart-50", "mbart-25", "own"]


@pytest.mark.parametrize("kind", KINDS)
def test_its_own_task_is_the_oracle_of_each_engine_and_an_export(published, sample, tmp_path, kind):
    model, lines = published(kind), read(sample / "test.ja")
    expected = model.generate()
    assert len(set(scores(expected))) > 10 and all(texts(expected))
    run("zp-dc export", model.ours, SEARCH, "--out", tmp_path / "x")
    given = {"source_lang": "ja", "target_lang": "en", "beam": 3, "max_len_b": 40}
    for translator in (
        zp_dc_fairseq.load(model.download, path=model.path, engine="lean", **given),
        zp_dc_fairseq.load(model.download, path=model.path, engine="fairseq", **given),
        zp_dc_fairseq.load(tmp_path / "x"),
    ):
        results = translator.results(lines)
        assert [result.text for result in results] == texts(expected)
        assert [result.score for result in results] == pytest.approx(scores(expected), abs=1e-3)

    items = zip(lines, read(sample / "test.en"))
    rows = (json.dumps({"source": ja, "correct": en, "incorrect": ["No."]}) for ja, en in items)
    files = ["--test-set", write_lines(tmp_path / "set.jsonl", rows), "--json", tmp_path / "out"]
    run("contrastive_zp --no-control", model.ours, files)
    ours = [item["scores"][0] for item in json.loads((tmp_path / "out").read_bytes())["items"]]
    assert ours == pytest.approx(reference_scores(model, sample), abs=1e-3)


def reference_scores(model, sample, path=None):
    """By the loss of its own task's batches: the multilingual task cannot --score-reference."""
    from fairseq import checkpoint_utils, options, tasks

    flags = [model.data_bin, "-s", model.codes[0], "-t", model.codes[1]]
    for part in model.task:
        flags += part.split() if isinstance(part, str) else [part]
    args = options.parse_args_and_arch(options.get_generation_parser(), list(map(str, flags)))
    task = tasks.setup_task(args)
    (network,), _ = checkpoint_utils.load_model_ensemble([str(path or model.path)], task=task)
    task.load_dataset("test")
    dataset, means = task.dataset("test"), []
    for row in range(len(read(sample / "test.ja"))):
        batch = dataset.collater([dataset[row]])
        log_probs = network.eval()(**batch["net_input"])[0].log_softmax(2)
        means.append(log_probs.gather(2, batch["target"][:, :, None]).mean().item())
    return means


@pytest.mark.parametrize("kind", ["m2m-100", "mbart-25"])
def test_a_fine_tune_learns_as_its_own_task_would_and_runs_under_it(
    published, sample, tmp_path, kind
):
    model = published(kind)
    spm = "--sentencepiece-model", next(model.download.glob("*.model"))
    ours = [*ZP[:4], "-s", model.codes[0], "-t", model.codes[1], *spm]
    bleu = "--eval-bleu", "--eval-bleu-args", '{"beam":1,"max_len_b":30}'
    flags = ours, "--finetune-from-model", model.path, *bleu, "--lr 0.001"
    train(model.data_bin, tmp_path, 5, *flags, model=model.architecture)
    tuned = train(model.data_bin, tmp_path, 10, *flags, model=model.architecture)
    assert "@ 5 updates" in log_of(tuned)

    expected = texts(model.generate(path=tuned))
    command = "zp-dc translate", model.download, sample / "test.ja", "--path", tuned, SEARCH
    assert run(*command).lines == expected
    generate = "fairseq-generate", model.data_bin, ours, SEARCH, "--num-workers 0 --path"
    assert run(*generate, tuned).column() == expected
    assert run(*generate, model.path).column() == texts(model.generate())
    scored = run(*generate, tuned, "--score-reference")
    assert scores(scored) == pytest.approx(reference_scores(model, sample, tuned), abs=1e-3)
    assert "for ja" in refused(*command, "-s de -t en")


def test_guided_search_and_a_resolver(published, resolver_folder):
    def load(**settings):
        model, languages = published("mbart-25"), {"source_lang": "ja", "target_lang": "en"}
        return zp_dc_fairseq.load(model.download, path=model.path, **languages, **settings)

    line = "医者が今日うなぎと魚を食べたが、学生は昨日の朝に本と地図を買った。"
    (result,) = load(merge="guided", min_length=1, split="paper").results([line])
    assert len(result.clauses) > 1 and all(clause.draft for clause in result.clauses)
    assert result.text and "[" not in result.text + result.clauses[0].draft
    # A resolver weighs the search's own scores against those of given translations.
    translator, line = load(resolver=resolver_folder, beam=12), "本を買いましょう。"
    (result,), (plain,) = translator.results([line]), load(beam=12).results([line])
    hypothesis = plain.alternatives[0].hypothesis
    ((total,),) = translator.pipeline.log_probabilities([Request(line)], [[hypothesis.ids]])
    assert total == pytest.approx(hypothesis.score * hypothesis.length, abs=1e-3)
    assert result.text and "[" not in result.text


def test_as_model_1(published, sample, tmp_path):
    model = published("m2m-100")
    spm = "--sentencepiece-model", model.download / "spm.128k.model"
    flags = DC, *spm, "--dc-parser rules --dc-nbest 1 --dc-model1", model.path
    model2 = train(model.data_bin, tmp_path / "m", 5, *flags)
    assert "model 2 starts from model 1's weights" in log_of(model2)
    run("zp-dc export", model.data_bin, "--path", model2, "--max-len-b 20 --out", tmp_path / "x")
    (result,) = zp_dc_fairseq.load(tmp_path / "x").results(["The doctor ate fish."])
    (clause, *_), languages = result.clauses, {"source_lang": "en", "target_lang": "ja"}
    plain = zp_dc_fairseq.load(model.download, path=model.path, **languages).pipeline
    search = Search(beam=4, default_limit=draft_limit)
    (draft,) = plain.translate([Request(clause.text)], search)
    assert (result.sentences[0].route, clause.draft) == ("model2", draft.text)


def test_a_trial_fine_tunes_from_a_download(published, sample, tmp_path):
    corpora = ["--valid", table(tmp_path / "d.tsv", pairs(9, 11)), "--train", sample / "train"]
    corpora += ["--test", table(tmp_path / "t.tsv", pairs(9, 12)), "--out", tmp_path / "out"]
    flags = "--methods fine-tuning --updates 2 -- --lr 1e-9"
    run("zp-dc trial", published("mbart-50").ours, corpora, QUICK, flags)
    systems = report_of(tmp_path / "out")["systems"].values()
    before, after = (read(tmp_path / "out" / system["output"]) for system in systems)
    assert before == after and all(before)


def test_a_flag_is_asked_for_only_what_the_checkpoint_lacks(published, stock, data, tmp_path):
    for kind, flag in (("m2m-100", "--fixed-dictionary"), ("mbart-50", "--lang-dict")):
        model = published(kind)
        alone = shutil.copyfile(model.path, tmp_path / "alone.pt")
        spm = ["--sentencepiece-model", data / "sentencepiece.bpe.model"]
        command = "zp-dc translate -s ja -t en", model.data_bin, "--path", Path(alone), spm
        assert flag in refused(*command)
        given = run(*command, flag, model.task[-1], stdin="本を買った。")
        assert given.lines == run("zp-dc translate", model.ours, stdin="本を買った。").lines
    command = "zp-dc translate", model.data_bin, "--path", model.path, spm
    assert "Name the direction" in refused(*command)
    assert "trained to write en_XX, ja_XX, and not zh" in refused(*command, "-s ja -t zh")
    assert "in that order" in refused(*command, "-s ja -t en --langs en_XX,ja_XX,de_DE")
    assert "not English" in refused(*command, "-s en_XX", stdin="本を買った。\n" * 20)
    translate = "zp-dc translate", published("mbart-25").ours
    assert "in that order" in refused(*translate, "--langs ja_XX,en_XX,de_DE")
    assert "no token for the language fr" in refused(*translate, "-t fr")
    assert "translates ja to en" in refused(*translate, "-s en -t ja")
    assert "no language tokens" in refused("zp-dc translate --langs ja,en", data, "--path", stock)


def test_what_cannot_run_is_refused_by_name(published, stock, tmp_path):
    state = read_checkpoint(str(published("m2m-100").path)).state
    state["cfg"].model.add_data_source_prefix_tags = True
    torch.save(state, tmp_path / "nllb.pt")
    assert "NLLB" in refused("zp-dc translate", tmp_path, "--path", tmp_path / "nllb.pt")
    message = refused("zp-dc translate", tmp_path, "--path", stock)
    assert "no dict.LANG.txt" in message and "-s and -t" not in message
    converted = write_lines(tmp_path / "ct2/source_vocabulary.json", ["[]"]).parent
    write_lines(converted / "model.bin", ["weights"])
    for flags in ([], ["--path", converted], ["--path", converted / "model.bin"]):
        assert "CTranslate2 model" in refused("zp-dc translate", converted, flags)


def test_a_users_text_is_never_a_language_token(published):
    model = published("m2m-100")
    translator = zp_dc_fairseq.load(
        model.download, path=model.path, source_lang="ja", target_lang="en"
    )
    source = translator.pipeline.setup.codec.source
    assert "__en__" in source.symbols and source.lookup(["__en__"]) == [source.unk]
