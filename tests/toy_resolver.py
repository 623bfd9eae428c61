import json
import random

import pytest

from tests.commands import run

THINGS = {"本": "the book", "手紙": "the letter", "資料": "the handout", "地図": "the map"}
VERBS = {"読み": "read", "送り": "send", "探し": "find", "買い": "buy"}
TINY = "--lr 0.002 --epochs 8 --context 1"


def exchange(chance):
    """Two turns. The ending tells the first subject; only context or speakers tell the second."""
    thing, verb = chance.choice(list(THINGS)), chance.choice(list(VERBS))
    stem, deed = f"{thing}を{verb}", f"{VERBS[verb]} {THINGS[thing]}"
    first = chance.choice(
        [
            (f"{stem}たいです。", f"I want to {deed}."),
            (f"{stem}ますか？", f"Will you {deed}?"),
            (f"{stem}ましょう。", f"We should {deed}."),
            *[(f"{thing}は高いです。", f"{THINGS[thing].capitalize()} is expensive.")] * 3,
        ]
    )
    speaker, pronoun = chance.choice("AB"), "We" if "ましょう" in first[0] else "I"
    second = (f"{stem}ます。", f"{pronoun} will {deed}.")
    if "高い" in first[0]:
        second = (f"{stem}ますね。", f"{'I' if speaker == 'A' else 'You'} will {deed}.")
    return [("A", *first), (speaker, *second)]


def write_dialogues(path, count, seed):
    chance = random.Random(seed)
    scenarios = [
        {
            "id": number,
            "conversation": [
                {"no": no, "ja_speaker": speaker, "ja_sentence": japanese, "en_sentence": english}
                for no, (speaker, japanese, english) in enumerate(exchange(chance), 1)
            ],
        }
        for number in range(count)
    ]
    path.write_text(json.dumps(scenarios, ensure_ascii=False), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def dialogues(tmp_path_factory):
    """The arguments of `train-resolver` that name its corpora."""
    folder = tmp_path_factory.mktemp("dialogues")
    train = write_dialogues(folder / "train.json", 600, seed=1)
    return [train, "--valid", write_dialogues(folder / "dev.json", 50, seed=2)]


@pytest.fixture(scope="session")
def tiny_encoder(dialogues, tmp_path_factory):
    """An untrained BERT of two layers, with a token for each character."""
    transformers = pytest.importorskip("transformers")
    import tokenizers
    import torch

    special = {f"{name}_token": f"[{name.upper()}]" for name in "pad unk cls sep mask".split()}
    characters = sorted(set(dialogues[0].read_text(encoding="utf-8") + "、私相手："))
    vocabulary = {token: i for i, token in enumerate([*special.values(), *characters])}
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="[UNK]"))
    folder = tmp_path_factory.mktemp("encoder")
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special).save_pretrained(
        folder
    )
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=64,
        max_position_embeddings=48,
        initializer_range=0.1,
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def training(dialogues, tiny_encoder, tmp_path_factory):
    """A tiny resolver's folder, and what its training printed."""
    out = tmp_path_factory.mktemp("trained") / "resolver"
    done = run("zp-dc train-resolver", dialogues, TINY, "--encoder", tiny_encoder, "--out", out)
    return out, done.err


@pytest.fixture(scope="session")
def resolver_folder(training):
    return training[0]
