"""A resolver and known speakers in front of a translator, through each way to call one."""

import json
import math
import shutil

import pytest

import zp_dc_fairseq
from tests.commands import refused, run
from tests.toys import ZP, read, with_test_split, write_lines
from zp_dc_fairseq.workflows.contrastive import load_systems, score_set
from zp_dc_fairseq.zero_pronoun.resolver.deferring import Candidate, choose, omitted_subject
from zp_dc_fairseq.zero_pronoun.resolver.network import Network
from zp_dc_fairseq.zero_pronoun.resolver.resolver import restore_known
from zp_dc_fairseq.zero_pronoun.resolver.settings import CLASSES
from zp_dc_fairseq.zero_pronoun.resolver.speakers import for_speaker, may_speak_for_side
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set

SENTENCES = ["本を買いたいです。", "本は高いです。", "地図を買いますか？", "手紙を送りましょう。"]
LINES = [line for sentence in SENTENCES for line in (sentence, "")]  # each is a document
STDIN = "".join(f"{line}\n" for line in LINES)
OWN_SIDE = "本を買いましょう。"
SIDES = {"agent": "we", "Customer": "I"}


def belief(**probabilities):
    return {subject: probabilities.get(str(subject), 0.0) for subject in CLASSES}


def subjects(results):
    return [omitted_subject(result.source, result.text) for result in results if result.source]


@pytest.fixture(scope="module")
def plain(data, augmented):
    return zp_dc_fairseq.load(data, path=augmented)


@pytest.fixture(scope="module")
def resolving(data, augmented, resolver_folder):
    return zp_dc_fairseq.load(data, path=augmented, resolver=resolver_folder)


@pytest.fixture(scope="module")
def expected(plain, resolving):
    texts = resolving.translate(LINES)
    assert texts != plain.translate(LINES)
    return texts


def test_the_translator_keeps_what_it_clearly_prefers():
    unsure, plain = belief(you=0.6, I=0.3), Candidate("I", -5, 10)
    assert choose(unsure, [plain, Candidate("you", -5.5, 10)]) == 1
    assert choose(unsure, [plain, Candidate("you", -25, 10)]) == 0
    assert choose(unsure, [plain, Candidate("I", -4, 10), Candidate("we", -4, 10)]) == 0
    assert choose(unsure, [plain, Candidate("you", -math.inf, 10)]) == 0


def test_only_a_changed_line_reports_a_pronoun(plain, resolving):
    before, after = plain.results(LINES), resolving.results(LINES)
    assert [result.source for result in after] == LINES
    assert subjects(after)[::3] == ["I", "we"] != subjects(before)[::3]
    for old, new in zip(before, after):
        changed = subjects([new]) if new.text != old.text else []
        assert [one.pronoun for one in new.pronouns] == list(filter(None, changed))
        assert all(0 < one.confidence <= 1 for one in new.pronouns)


def test_the_resolver_reads_context_within_a_document(resolving):
    lines = ["本を買いましょう。", "本を買います。", "", "本を買いますか？", "本を買います。"]
    assert subjects(resolving.results(lines))[1::2] == ["we", "I"]


def test_a_callers_pronoun_needs_no_resolver_and_overrides_one(plain, resolving):
    line = SENTENCES[0] + SENTENCES[1] + SENTENCES[0]
    (written,) = plain.results([restore_known(line, "you").text])
    for translator in (plain, resolving):
        known, unknown = translator.results([line, SENTENCES[1]], [[], []], pronouns=["you", None])
        assert known.score == pytest.approx(written.score, abs=1e-4)
        assert (known.pronouns, unknown.pronouns) == ([("you", "subject", 1.0)] * 2, [])
    with pytest.raises(zp_dc_fairseq.UserError, match="thou"):
        plain.results(LINES[:1], pronouns=["thou"])


def test_every_command_and_engine_chooses_alike(
    data, augmented, resolver_folder, resolving, expected, tmp_path
):
    own = "--path", augmented, "--resolver", resolver_folder
    trace = tmp_path / "trace.jsonl"
    assert run("zp-dc translate", data, *own, "--trace", trace, stdin=STDIN).lines == expected
    assert [len(json.loads(record)["pronouns"]) for record in read(trace)] == [
        len(result.pronouns) for result in resolving.results(LINES)
    ]
    flags = ZP, "--path", augmented, "--zp-resolver", resolver_folder
    split = with_test_split(data, tmp_path, SENTENCES, languages=("ja", "en"))
    assert run("fairseq-generate", split, *flags).column() == expected[::2]
    for settings in ({"engine": "fairseq"}, {"merge": "guided"}, {"lenpen": 1.01}):
        other = zp_dc_fairseq.load(data, path=augmented, resolver=resolver_folder, **settings)
        assert other.translate(LINES) == expected


def test_ctranslate2_chooses_alike(data, augmented, resolver_folder, expected):
    pytest.importorskip("ctranslate2")
    settings = {"resolver": resolver_folder, "engine": "ctranslate2"}
    assert zp_dc_fairseq.load(data, path=augmented, **settings).translate(LINES) == expected


def test_interactive_gives_equal_lines_their_own_context(
    data, augmented, resolver_folder, resolving
):
    lines = ["本を買いましょう。", "本を買います。", "", "本を買いますか？", "本を買います。"]
    flags = ZP, "--buffer-size 4 --batch-size 4 --path", augmented, "--zp-resolver", resolver_folder
    done = run("fairseq-interactive", data, *flags, stdin="\n".join(lines * 2))
    assert done.column() == resolving.translate(lines * 2)
    assert done.column("S", 1)[1].replace(" ", "").replace("▁", "") == lines[1]


def test_an_export_is_whole(data, augmented, resolver_folder, expected, tmp_path):
    copy = shutil.copytree(resolver_folder, tmp_path / "resolver")
    run("zp-dc export", data, "--path", augmented, "--resolver", copy, "--out", tmp_path / "out")
    shutil.rmtree(copy)
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert zp_dc_fairseq.load(moved).translate(LINES) == expected


def test_min_confidence_is_a_setting_that_an_export_keeps(
    data, augmented, resolver_folder, plain, expected, tmp_path
):
    system = data, "--path", augmented, "--resolver", resolver_folder
    run("zp-dc export", *system, "--min-confidence 1 --out", tmp_path / "x")
    assert zp_dc_fairseq.load(tmp_path / "x").translate(LINES) == plain.translate(LINES)
    assert zp_dc_fairseq.load(tmp_path / "x", min_confidence=0.4).translate(LINES) == expected
    for value in (40, -0.1, math.nan):
        with pytest.raises(zp_dc_fairseq.UserError, match="min_confidence is"):
            zp_dc_fairseq.load(tmp_path / "x", min_confidence=value)
    with pytest.raises(zp_dc_fairseq.UserError, match="add resolver"):
        zp_dc_fairseq.load(data, path=augmented, min_confidence=0.5)
    assert "is 40" in refused("zp-dc restore --min-confidence 40 --resolver", resolver_folder)
    manifest = tmp_path / "x/resolver/zp_dc_resolver.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "min_confidence": 40}))
    assert "0 to 1" in refused("zp-dc restore --resolver", manifest.parent)


def write_set(path, sources):
    item = {"correct": "I will buy a book.", "incorrect": ["We will buy a map."]}
    return write_lines(path, (json.dumps({"source": source, **item}) for source in sources))


def test_contrastive_zp_scores_under_the_source_that_won(data, stock, resolver_folder, tmp_path):
    def scores(sources, *flags):
        own = "--test-set", write_set(tmp_path / "set.jsonl", sources), "--json", tmp_path / "out"
        run("contrastive_zp --no-control", data, "--path", stock, *own, *flags)
        return [item["scores"][0] for item in json.loads((tmp_path / "out").read_bytes())["items"]]

    sources = [*SENTENCES, *(f"{x}を買いましょう。" for x in ("本", "地図", "手紙"))]
    translator, won = zp_dc_fairseq.load(data, path=stock, resolver=resolver_folder), []
    for result in translator.results(sources, [[]] * len(sources)):
        # A translation's score is that under the source from which it came.
        written = [restore_known(result.source, one.pronoun).text for one in result.pronouns]
        same = [x for x in translator.results(written) if abs(x.score - result.score) < 1e-4]
        won.append(same[0].source if same else result.source)
    assert won != sources
    assert scores(sources, "--resolver", resolver_folder) == pytest.approx(scores(won), abs=1e-4)


def test_two_systems_load_and_ask_the_resolver_once(
    data, stock, augmented, resolver_folder, tmp_path, monkeypatch
):
    calls = []
    for name in ("load", "predict"):
        original = getattr(Network, name)
        counted = lambda *args, name=name, call=original: calls.append(name) or call(*args)  # noqa: E731
        monkeypatch.setattr(Network, name, counted)
    systems = load_systems(
        str(data), [str(stock), str(augmented)], {"resolver": str(resolver_folder)}
    )
    score_set(read_set(write_set(tmp_path / "set.jsonl", SENTENCES), None), systems)
    assert calls == ["load", "predict"]


def test_restored_text_needs_the_subword_model(data, stock, resolver_folder, tmp_path):
    bare = shutil.copytree(data, tmp_path / "data", ignore=shutil.ignore_patterns("*.model"))
    flags = ZP, "--path", stock, "--zp-resolver", resolver_folder
    assert "--sentencepiece-model" in refused("fairseq-generate", bare, *flags)


def test_a_resolver_is_refused_for_english(data, model1, resolver_folder):
    flags = "--path", model1, "--resolver", resolver_folder
    assert "Japanese" in refused("zp-dc translate", data, *flags, stdin="I ate.\n")


def test_i_and_we_add_up_for_a_known_speaker():
    adapted = for_speaker(belief(I=0.3, we=0.3, you=0.4), "we")
    assert adapted["we"] > adapted["you"] == 0.4 and adapted["I"] + adapted["we"] == pytest.approx(
        0.6
    )


def test_an_introduction_or_a_request_is_not_the_sides():
    assert all(map(may_speak_for_side, ["明日発送します。", "確認中です。", "送る予定です。"]))
    others = ["田中です。", "担当の佐藤と申します。", "お待ちください。", "荷物が届きました。"]
    assert not any(map(may_speak_for_side, others))


@pytest.mark.parametrize("with_resolver", [False, True])
def test_each_speaker_gets_their_own_pronoun(request, data, augmented, with_resolver):
    settings = {"resolver": request.getfixturevalue("resolver_folder")} if with_resolver else {}
    translator = zp_dc_fairseq.load(data, path=augmented, speaker_pronouns=SIDES, **settings)
    lines, speakers = [OWN_SIDE] * 3, ["agent", "customer ", None]
    results = translator.results(lines, [[]] * 3, speakers=speakers)
    assert subjects(results) == ["we", "I", "we"]
    assert [result.speaker for result in results] == speakers
    with pytest.raises(ValueError, match="speakers takes one item for each of the 3"):
        translator.results(lines, speakers=["agent"])


def test_a_resolver_with_no_say_leaves_the_speakers_theirs(data, augmented, resolver_folder):
    settings = {"resolver": resolver_folder, "min_confidence": 1, "speaker_pronouns": SIDES}
    translator = zp_dc_fairseq.load(data, path=augmented, **settings)
    assert subjects(translator.results([OWN_SIDE], speakers=["customer"])) == ["I"]


def test_a_chat_goes_from_a_file_to_english_and_an_export_keeps_its_speakers(
    data, augmented, tmp_path
):
    chat = write_lines(tmp_path / "chat", [f"Agent\t{OWN_SIDE}", "", f"guest\t{OWN_SIDE}"])
    flags = data, "--path", augmented, "--speaker-pronoun agent=I --speaker-pronoun clerk=we"
    done = run("zp-dc translate --speakers", *flags, chat)
    assert [line.split(" ")[0] for line in done.lines] == ["Agent\tI", "", "guest\tWe"]
    assert "No line has the speaker clerk" in done.err
    run("zp-dc export", *flags, "--out", tmp_path / "x")
    assert run("zp-dc translate --speakers", [tmp_path / "x", chat]).lines == done.lines
    assert "Add --speakers" in refused("zp-dc translate", *flags, chat)
    assert "has a tab" in refused("zp-dc translate --speakers", *flags, stdin="agent,はい\n")
    with pytest.raises(zp_dc_fairseq.UserError, match="with I or we"):
        zp_dc_fairseq.load(tmp_path / "x", speaker_pronouns={"agent": "it"})
