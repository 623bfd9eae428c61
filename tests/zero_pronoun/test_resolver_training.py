"""What makes a resolver light: frozen layers that run once, and a trimmed vocabulary."""

import contextlib
import re
import shutil

import pytest

from tests.commands import run
from tests.toy_resolver import write_dialogues
from zp_dc_fairseq.zero_pronoun.resolver.examples import Example, class_counts, thin_out
from zp_dc_fairseq.zero_pronoun.resolver.resolver import Resolver, Utterance
from zp_dc_fairseq.zero_pronoun.resolver.settings import Training

transformers = pytest.importorskip("transformers")

import tokenizers  # noqa: E402
import torch  # noqa: E402

from zp_dc_fairseq.zero_pronoun.resolver import network as networks  # noqa: E402
from zp_dc_fairseq.zero_pronoun.resolver.frozen_layers import FrozenLayers  # noqa: E402
from zp_dc_fairseq.zero_pronoun.resolver.network import Encoded, Network  # noqa: E402

SIZES = {"vocab_size": 200, "hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
BATCHES = [[Encoded([2, 9, 8, 7, 3], 5), Encoded([2, 6, 3], 3)], [Encoded([2, 5, 5, 3], 4)]]


def network_of(kind, tiny_encoder):
    config = transformers.AutoConfig.for_model(kind, **SIZES, pad_token_id=0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    torch.manual_seed(0)
    network = Network(transformers.AutoModel.from_config(config), tokenizer, 0)
    torch.nn.init.normal_(network.head.weight)
    return network.requires_grad_(False)


def three_epochs(network, folder):
    """How often the lowest layer ran. Each batch must give the whole network's logits."""
    expected, runs = [network(batch) for batch in BATCHES], []
    with contextlib.closing(FrozenLayers(network, 2, folder)) as frozen:
        linear = next(x for x in network.layers()[0].modules() if isinstance(x, torch.nn.Linear))
        linear.register_forward_hook(lambda *_: runs.append(1))
        for number in (0, 1, 1, 0, 0, 1):
            assert torch.equal(frozen.logits(number, BATCHES[number]), expected[number])
        assert not list(folder.iterdir())
    return len(runs)


@pytest.mark.parametrize("kind", ["xlm-roberta", "distilbert", "deberta-v2", "mpnet"])
def test_the_frozen_layers_run_once_for_each_batch(kind, tiny_encoder, tmp_path):
    assert three_epochs(network_of(kind, tiny_encoder), tmp_path) == len(BATCHES)


def test_an_encoder_whose_layers_cannot_be_skipped_runs_whole(tiny_encoder, tmp_path):
    assert three_epochs(network_of("xlm", tiny_encoder), tmp_path) == 6


def test_a_batch_for_which_the_disk_has_no_room_is_computed_again(
    tiny_encoder, tmp_path, monkeypatch
):
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    assert three_epochs(network_of("bert", tiny_encoder), tmp_path) == 1 + 3


def test_autocast_is_not_entered_without_bfloat16(tiny_encoder, monkeypatch):
    def as_an_old_torch_on_a_t4(*_, **__):
        raise RuntimeError("Current CUDA Device does not support bfloat16.")

    network = network_of("bert", tiny_encoder)
    monkeypatch.setattr(networks, "has_bfloat16", lambda _: False)
    monkeypatch.setattr(torch, "autocast", as_an_old_torch_on_a_t4)
    assert sum(network.predict([Utterance("本を読みます。")])[0]) == pytest.approx(1)


@pytest.fixture(scope="module")
def multilingual_encoder(tmp_path_factory):
    """An XLM-R whose Japanese pieces lie among those of other languages."""
    words = "▁привет 本を 这个 読み สวัสดี ます ▁the 2024 ▁größe".split()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    pieces = [*special, *words, *sorted(set("".join(words) + "は、。")), "<mask>"]
    backend = tokenizers.Tokenizer(tokenizers.models.Unigram([(x, -1.0) for x in pieces], 3))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    folder = tmp_path_factory.mktemp("multilingual")
    backend.add_special_tokens([*special, "<mask>"])
    backend.save(str(folder / "tokenizer.json"))
    config = transformers.XLMRobertaConfig(**{**SIZES, "vocab_size": len(pieces)})
    transformers.XLMRobertaModel(config).save_pretrained(folder)
    return folder


def test_a_trimmed_vocabulary_reads_japanese_as_the_whole_one_does(multilingual_encoder, tmp_path):
    whole = Network(
        transformers.AutoModel.from_pretrained(multilingual_encoder).bfloat16().float(),
        transformers.AutoTokenizer.from_pretrained(multilingual_encoder),
        context_size=0,
    )
    Network.pretrained(Training(str(multilingual_encoder))).save(tmp_path)
    trimmed = Network.load(tmp_path, 0, torch.device("cpu"))
    lost = set(whole.tokenizer.get_vocab()) - set(trimmed.tokenizer.get_vocab())
    assert lost == {"▁привет", "这个", "สวัสดี", "▁größe"}
    assert len(trimmed.encoder.get_input_embeddings().weight) == len(whole.tokenizer) - 4

    trimmed.encoder.float()
    text = Utterance("2024 the 本を読みます。")
    assert torch.equal(*(x.features([x.encode(text)]) for x in (whole, trimmed)))

    foreign = trimmed.encode(Utterance("привет 这个🍣を読みます。"))
    pieces = trimmed.tokenizer.convert_ids_to_tokens(foreign.ids)
    assert "".join(pieces) == "<s><mask>▁は、привет这个<unk>を読みます。</s>"
    assert trimmed([foreign]).isfinite().all()


def test_training_goes_on_from_a_resolver(resolver_folder, tiny_encoder, tmp_path):
    corpus = write_dialogues(tmp_path / "few.json", 30, seed=5)

    def accuracy(encoder, out):
        flags = "--context 1 --epochs 1 --encoder", encoder, "--out", tmp_path / out
        log = run("zp-dc train-resolver", corpus, "--valid", corpus, *flags).err
        return float(re.findall(r"dev accuracy ([\d.]+)%", log)[-1])

    assert accuracy(resolver_folder, "second") > 95 > 80 > accuracy(tiny_encoder, "first")
    (restored,) = Resolver.load(tmp_path / "second", "cpu").restore([Utterance("本は高いです。")])
    assert not restored.pronouns


def test_a_resumed_run_with_frozen_layers_ends_with_the_same_weights(
    dialogues, tiny_encoder, tmp_path
):
    from zp_dc_fairseq.text.corpus import read_corpus
    from zp_dc_fairseq.zero_pronoun.resolver.examples import examples_of
    from zp_dc_fairseq.zero_pronoun.resolver.training import Trainer

    examples = examples_of(read_corpus(dialogues[2], "ja", "en"), 1)
    settings = Training(str(tiny_encoder), trained_layers=1, context=1, epochs=3)

    class StopsAfterAnEpoch(list):
        def __iter__(self):
            raise KeyboardInterrupt

    def train(checkpoint, valid):
        network = Network.pretrained(settings)
        Trainer(network, examples, settings, tmp_path / checkpoint).train(valid)
        return torch.nn.utils.parameters_to_vector(network.parameters())

    with pytest.raises(KeyboardInterrupt):
        train("stopped", StopsAfterAnEpoch())
    assert torch.load(tmp_path / "stopped", weights_only=True)["updates"] == -(-len(examples) // 32)
    assert torch.equal(train("stopped", examples), train("unbroken", examples))


@pytest.mark.parametrize("omissions, kept", [(100, 5000), (6000, 6000), (9000, 8000)])
def test_only_a_large_corpus_loses_sentences_and_none_with_an_omission(omissions, kept):
    examples = [Example(Utterance(str(i)), int(i >= 8000)) for i in range(8000 + omissions)]
    assert list(class_counts(thin_out(examples, seed=1))[:2]) == [kept, omissions]
