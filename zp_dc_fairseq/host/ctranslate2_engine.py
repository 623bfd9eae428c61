"""The same search on CTranslate2, converted from the loaded model and cached."""

from __future__ import annotations

import copy
import hashlib
import logging
import shutil
from pathlib import Path
from typing import Any, Sequence

import torch
from fairseq.models.transformer import TransformerModelBase

from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.host import engine
from zp_dc_fairseq.host.engine import Guidance, Hypothesis, OutputLimit
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary
from zp_dc_fairseq.storage.atomic import atomic_folder
from zp_dc_fairseq.storage.cache import ANOTHER_CACHE, digest, digest_files
from zp_dc_fairseq.storage.locks import lock

logger = logging.getLogger(__name__)

_FORMAT = 1
_FAIRSEQ_ONLY = (
    "sampling",
    "constraints",
    "lm_path",
    "match_source_len",
    "prefix_size",
    "unkpen",
    "unnormalized",
)
_ADVICE = "Use the fairseq engine."


class CTranslate2Engine:
    def __init__(
        self,
        models: Sequence[Any],
        search: Any,
        vocabulary: Vocabulary,
        limit: OutputLimit | None,
        max_tokens: int,
        int8: bool,
        cache: Path,
    ) -> None:
        library = require("ctranslate2", "The ctranslate2 engine")
        _check_search(search, models)
        self.max_source = engine.max_source(models)
        self._eos = vocabulary.eos
        self._limit = limit or (lambda n: int(search.max_len_a * (n + 1) + search.max_len_b))
        self._max_target = models[0].max_positions()[1] - 1
        self._options = {
            "beam_size": search.beam,
            "num_hypotheses": search.nbest,
            "length_penalty": search.lenpen,
            "min_decoding_length": getattr(search, "min_len", 1),
            "no_repeat_ngram_size": getattr(search, "no_repeat_ngram_size", 0),
        }
        weight = next(models[0].parameters())
        self._max_tokens = engine.batch_tokens_on(weight.device, max_tokens)
        precision = "float16" if weight.is_cuda and weight.dtype == torch.half else "float32"
        self._translator = _open(
            library,
            _converted(library, models[0], vocabulary, cache),
            device=weight.device.type,
            device_index=weight.device.index or 0,
            compute_type=f"int8_{precision}" if int8 else precision,
            # On a CPU, a batch for each core is faster than all cores on each batch.
            inter_threads=1 if weight.is_cuda else torch.get_num_threads(),
        )

    def decode(
        self, sources: Sequence[Ids], guidance: Guidance | None = None
    ) -> list[list[Hypothesis]]:
        if guidance:
            raise UserError(f"CTranslate2 takes no prefixes or constraints here. {_ADVICE}")
        lengths = [len(source) for source in sources]
        pending: dict[int, Any] = {}
        for batch in engine.length_batches(lengths, self._max_tokens, self._limit):
            futures = self._translator.translate_batch(
                [_names(sources[i]) for i in batch],
                max_input_length=0,
                max_decoding_length=min(self._limit(lengths[batch[0]]), self._max_target),
                return_scores=True,
                asynchronous=True,
                **self._options,
            )
            pending.update(zip(batch, futures))
        results = (pending[i].result() for i in range(len(sources)))
        return [
            [
                engine.hypothesis([int(name) for name in names], self._eos, score)
                for names, score in zip(result.hypotheses, result.scores)
            ]
            for result in results
        ]


def _open(library: Any, folder: Path, **options: Any) -> Any:
    """CTranslate2 sets OpenMP's thread count, which is torch's too, and would leave it at one."""
    threads = torch.get_num_threads()
    translator = library.Translator(str(folder), intra_threads=1, **options)
    torch.set_num_threads(threads)
    return translator


def _names(ids: Sequence[int]) -> list[str]:
    """Tokens are named by their ids: a separator may be spelt like one of the user's symbols."""
    return [str(i) for i in ids]


def _check_search(search: Any, models: Sequence[Any]) -> None:
    flags = [name for name in _FAIRSEQ_ONLY if getattr(search, name, None)]
    flags += [n for n in ("diverse_beam_groups", "diversity_rate") if getattr(search, n, -1) > 0]
    flags += ["temperature"] * (getattr(search, "temperature", 1) != 1)
    if flags:
        raise UserError(f"CTranslate2 cannot do --{flags[0].replace('_', '-')} here. {_ADVICE}")
    if len(models) > 1:
        raise UserError(f"CTranslate2 cannot decode an ensemble. {_ADVICE}")
    if not isinstance(models[0], TransformerModelBase):
        raise UserError(f"CTranslate2 cannot convert {type(models[0]).__name__}. {_ADVICE}")


def _converted(library: Any, model: Any, vocabulary: Vocabulary, cache: Path) -> Path:
    weights = hashlib.sha256()
    for tensor in model.parameters():
        weights.update(tensor.detach().cpu().numpy().tobytes())
    key = digest([_FORMAT, library.__version__, weights.hexdigest(), _architecture(model)])
    folder = cache / f"ctranslate2-{key}"
    with lock(folder.with_suffix(".lock"), ANOTHER_CACHE):
        if not _is_whole(folder):
            logger.info("converting the model for CTranslate2, into %s", folder)
            shutil.rmtree(folder, ignore_errors=True)
            with atomic_folder(folder) as temporary:
                plain = copy.deepcopy(model).cpu().float()
                _convert(library, plain, vocabulary, temporary)
                _check_conversion(library, plain, vocabulary, temporary)
                (temporary / _checksum(temporary)).touch()
    return folder


def _checksum(folder: Path) -> str:
    return digest_files(sorted(f for f in folder.iterdir() if f.suffix != ".sum")) + ".sum"


def _is_whole(folder: Path) -> bool:
    return folder.is_dir() and (folder / _checksum(folder)).exists()


def _architecture(model: Any) -> dict[str, Any]:
    layer = model.encoder.layers[0]
    return {
        "num_layers": (len(model.encoder.layers), len(model.decoder.layers)),
        "num_heads": layer.self_attn.num_heads,
        "pre_norm": bool(layer.normalize_before),
        "activation": str(model.encoder.cfg.activation_fn),
        "layernorm_embedding": model.encoder.layernorm_embedding is not None,
    }


@torch.no_grad()
def _convert(library: Any, model: Any, vocabulary: Vocabulary, folder: Path) -> None:
    """CTranslate2's own converter rereads the checkpoint, without our additions to it."""
    converter = require("ctranslate2.converters.fairseq", "The ctranslate2 engine", "ctranslate2")
    architecture = _architecture(model)
    try:
        architecture["activation"] = converter._SUPPORTED_ACTIVATIONS[architecture["activation"]]
        spec = library.specs.TransformerSpec.from_config(**architecture)
        converter.set_transformer_encoder(spec.encoder, model.encoder)
        converter.set_transformer_decoder(spec.decoder, model.decoder)
        spec.register_source_vocabulary(_names(range(model.encoder.embed_tokens.num_embeddings)))
        spec.register_target_vocabulary(_names(range(model.decoder.embed_tokens.num_embeddings)))
        spec.config.unk_token, spec.config.bos_token = _names([vocabulary.unk, vocabulary.bos])
        spec.config.eos_token = spec.config.decoder_start_token = str(vocabulary.eos)
        spec.config.add_source_eos = True
        spec.validate()
        spec.optimize()
    except (AttributeError, KeyError, ValueError) as error:
        raise UserError(
            f"CTranslate2 cannot convert this Transformer ({error}). {_ADVICE}"
        ) from None
    spec.save(str(folder))


@torch.no_grad()
def _check_conversion(library: Any, model: Any, vocabulary: Vocabulary, folder: Path) -> None:
    """An option that the converter overlooks shows as other scores for the same pair."""
    probe = list(range(vocabulary.unk, vocabulary.unk + 3))
    tokens = engine.padded([probe], vocabulary, torch.device("cpu"))
    output = model(tokens, torch.tensor([tokens.size(1)]), tokens.roll(1, dims=1))
    expected = model.get_normalized_probs(output, log_probs=True)[0].gather(1, tokens.T)[:, 0]
    translator = _open(library, folder, compute_type="float32")
    found = translator.score_batch([_names(probe)], [_names(probe)])[0].log_probs
    if not torch.allclose(torch.tensor(found), expected, atol=0.02):
        raise UserError(f"This Transformer has an option that CTranslate2 lacks. {_ADVICE}")
