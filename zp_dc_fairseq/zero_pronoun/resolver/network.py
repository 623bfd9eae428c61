"""A pretrained encoder, cut short, with a classifier of the omitted subject on top."""

from __future__ import annotations

import contextlib
import functools
import shutil
from collections import defaultdict
from pathlib import Path
from types import ModuleType
from typing import Any, ContextManager, Iterator, NamedTuple, Sequence

import torch

from zp_dc_fairseq.decoding.runtime import without_cudnn_attention
from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.text.script import join_words
from zp_dc_fairseq.zero_pronoun.resolver.settings import CLASSES, MANIFEST, Training
from zp_dc_fairseq.zero_pronoun.resolver.utterance import Utterance
from zp_dc_fairseq.zero_pronoun.resolver.vocabulary import trim_vocabulary
from zp_dc_fairseq.zero_pronoun.resolver.writing import MAX_SENTENCE_CHARS

Encoder = Any
Tokenizer = Any

_HEAD_FILE = "head.safetensors"
_SENTENCE_TOKENS = 64
_CONTEXT_TOKENS = 24
_MAX_TOKENS = 256
_BATCH_TOKENS = 2048
_SPEAKER_MARKS = {True: "私：", False: "相手："}


class Encoded(NamedTuple):
    """The sentence, behind a blank for its subject; then the context, latest first."""

    ids: list[int]
    sentence_length: int


class Network(torch.nn.Module):
    """Scores each of `CLASSES` for an utterance."""

    def __init__(self, encoder: Encoder, tokenizer: Tokenizer, context_size: int) -> None:
        super().__init__()
        self.encoder, self.tokenizer, self.context_size = encoder, tokenizer, context_size
        self.head = torch.nn.Linear(2 * encoder.config.hidden_size, len(CLASSES))
        for parameter in self.head.parameters():
            torch.nn.init.zeros_(parameter)
        # RoBERTa's first two positions are not for text.
        positions = getattr(encoder.config, "max_position_embeddings", _MAX_TOKENS) - 2
        self._max_tokens = min(positions, _MAX_TOKENS)
        self._start = _present(tokenizer.cls_token_id, tokenizer.mask_token_id)
        self._end = _present(tokenizer.sep_token_id)
        self.eval()  # it is trained without dropout too

    @classmethod
    def pretrained(cls, settings: Training) -> Network:
        """The lowest layers of an encoder from the hub or a folder, and an empty head.

        A resolver's folder brings its head too, so that training goes on from it.
        """
        name, layers = settings.encoder, settings.layers
        try:
            with _quiet_transformers() as transformers, torch.random.fork_rng(devices=[]):
                # Weights that the encoder's file lacks, such as a pooler's, are drawn at random.
                torch.default_generator.manual_seed(settings.seed)
                config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
                config.num_hidden_layers = min(layers, config.num_hidden_layers)
                if getattr(config, "layer_types", None):
                    config.layer_types = config.layer_types[:layers]
                encoder = transformers.AutoModel.from_pretrained(
                    name, config=config, trust_remote_code=False
                )
                tokenizer = transformers.AutoTokenizer.from_pretrained(
                    name, trust_remote_code=False
                )
                tokenizer = trim_vocabulary(encoder, tokenizer)
                network = cls(encoder.float(), tokenizer, settings.context)
            if Path(name, MANIFEST).exists():
                network._load_head(Path(name))
            return network
        except UserError:
            raise
        except Exception as error:  # the hub, the tokenizers and safetensors each have their own
            raise UserError(
                f"Cannot load the encoder {name}: {_first_line(error)} Give the name of a "
                "BERT-like model on the Hugging Face hub or, without a network, its folder."
            ) from None

    @classmethod
    def load(cls, folder: Path, context_size: int, device: torch.device) -> Network:
        """What `save` wrote, ready to predict. It runs no code or pickle from the folder."""
        local = {"local_files_only": True, "trust_remote_code": False}
        try:
            with _quiet_transformers() as transformers, torch.random.fork_rng(devices=[]):
                encoder, report = transformers.AutoModel.from_pretrained(
                    folder.resolve(),
                    use_safetensors=True,
                    output_loading_info=True,
                    **local,
                )
                tokenizer = transformers.AutoTokenizer.from_pretrained(folder.resolve(), **local)
                network = cls(encoder, tokenizer, context_size)
            if report["missing_keys"]:
                raise ValueError(f"it lacks {min(report['missing_keys'])}.")
            network._load_head(folder)
        except UserError:
            raise
        except Exception as error:
            raise UserError(
                f"The resolver {folder} is damaged: {_first_line(error)} Copy or train it again."
            ) from None
        network.encoder.to(torch.bfloat16 if has_bfloat16(device) else torch.float32)
        return network.to(device)

    def save(self, folder: Path) -> None:
        """Write the weights and the tokenizer. This rounds the encoder to bfloat16."""
        safetensors = require("safetensors.torch", "The resolver", "transformers")
        self.encoder.config._name_or_path = ""
        with _quiet_transformers():
            self.encoder.bfloat16().save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        safetensors.save_file(self.head.state_dict(), folder / _HEAD_FILE)
        for file in folder.glob("*.safetensors"):  # it writes them for their owner alone
            shutil.copymode(folder / "config.json", file)

    def layers(self) -> torch.nn.ModuleList:
        """The encoder's layers, lowest first."""
        for module in self.encoder.modules():
            is_list = isinstance(module, torch.nn.ModuleList)
            if is_list and len(module) == self.encoder.config.num_hidden_layers:
                return module
        raise UserError("The encoder has no stack of layers. Choose a BERT-like one.")

    def encode(self, utterance: Utterance) -> Encoded:
        """A long sentence loses its middle, since its ending says most about its subject."""
        room = min(_SENTENCE_TOKENS, self._max_tokens - len(self._start) - len(self._end))
        sentence = self._tokenize(f"は、{utterance.text.strip()}")
        if len(sentence) > room:
            sentence = sentence[: room // 2] + sentence[-(room // 2) :]
        ids = [*self._start, *sentence, *self._end]
        sentence_length = len(ids)
        knows_speakers = len(utterance.speakers) == len(utterance.context) + 1
        for distance in range(1, min(self.context_size, len(utterance.context)) + 1):
            if knows_speakers:
                is_same = utterance.speakers[-1 - distance] == utterance.speakers[-1]
                ids += self._tokenize(_SPEAKER_MARKS[is_same])
            earlier = utterance.context[-distance][-MAX_SENTENCE_CHARS:]
            ids += self._tokenize(earlier.strip())[-_CONTEXT_TOKENS:] + self._end
        return Encoded(ids[: self._max_tokens], sentence_length)

    def forward(self, batch: Sequence[Encoded]) -> torch.Tensor:
        """The logits of `CLASSES`."""
        return self.head(self.features(batch))

    def features(self, batch: Sequence[Encoded]) -> torch.Tensor:
        """The state of the blank, and the mean state of the sentence."""
        device = self.head.weight.device
        rows = [torch.tensor(encoded.ids) for encoded in batch]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id or 0)
        lengths = torch.tensor([[len(x.ids), x.sentence_length] for x in batch], device=device)
        places = torch.arange(ids.size(1), device=device)
        is_text, is_sentence = places < lengths[:, :1], places < lengths[:, 1:]
        with _fastest_precision(device), without_cudnn_attention():
            output = self.encoder(input_ids=ids.to(device), attention_mask=is_text.long())
        states = output.last_hidden_state.float()
        blank = states[:, max(len(self._start) - 1, 0)]
        mean = (states * is_sentence[..., None]).sum(dim=1) / lengths[:, 1:]
        return torch.cat([blank, mean], dim=1)

    @torch.no_grad()
    def predict(self, utterances: Sequence[Utterance]) -> list[list[float]]:
        """The probability of each of `CLASSES`, for each utterance."""
        encoded = list(map(self.encode, utterances))
        # One length to a batch: padding would cost time, and make a row depend on its neighbours.
        by_length = defaultdict(list)
        for index, row in enumerate(encoded):
            by_length[len(row.ids)].append(index)
        probabilities: list[list[float]] = [[] for _ in encoded]
        for length, indices in by_length.items():
            size = _BATCH_TOKENS // length
            for batch in (indices[i : i + size] for i in range(0, len(indices), size)):
                rows = self([encoded[index] for index in batch]).softmax(dim=1).tolist()
                for index, values in zip(batch, rows):
                    probabilities[index] = values
        return probabilities

    def _load_head(self, folder: Path) -> None:
        safetensors = require("safetensors.torch", "The resolver", "transformers")
        self.head.load_state_dict(safetensors.load_file(folder / _HEAD_FILE))

    def _tokenize(self, text: str) -> list[int]:
        # A lone surrogate is no text to the tokenizer.
        text = join_words(text).encode("utf-8", "replace").decode("utf-8")
        return list(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])


def choose_device(device: str | torch.device | None) -> torch.device:
    """By default the GPU, if there is one."""
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return torch.device(device)


@functools.lru_cache(maxsize=None)
def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.get_device_capability(device) >= (8, 0))
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():  # as under ONEDNN_MAX_CPU_ISA=AVX2
        return False
    try:
        return "avx512_bf16" in Path("/proc/cpuinfo").read_text(encoding="utf-8")
    except OSError:
        return False


def _fastest_precision(device: torch.device) -> ContextManager[None]:
    """An old torch refuses bfloat16 autocast on a GPU without it, even with `enabled=False`."""
    if has_bfloat16(device):
        return torch.autocast(device.type, torch.bfloat16)
    return contextlib.nullcontext()


@contextlib.contextmanager
def _quiet_transformers() -> Iterator[ModuleType]:
    """It would list each layer that we cut off, as if that were a fault."""
    transformers = require("transformers", "The resolver")
    logging = transformers.utils.logging
    verbosity, shows_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if shows_bars:
            logging.enable_progress_bar()


def _present(*ids: int | None) -> list[int]:
    return [token for token in ids if token is not None]


def _first_line(error: Exception) -> str:
    return str(error).strip().split("\n")[0].rstrip(".") + "."
