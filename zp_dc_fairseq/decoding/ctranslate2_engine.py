"""The same search on CTranslate2, converted from the loaded model and cached."""

from __future__ import annotations

import contextlib
import copy
import hashlib
import logging
import shutil
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator, Sequence

import torch
from fairseq.models.transformer import TransformerModelBase

from zp_dc_fairseq.decoding.batching import length_batches
from zp_dc_fairseq.decoding.engine import Hypothesis, Source, Unsupported
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.language_tokens import EOS, PLAIN
from zp_dc_fairseq.host.types import FairseqModel
from zp_dc_fairseq.storage.atomic import atomic_folder
from zp_dc_fairseq.storage.cache import ANOTHER_CACHE, digest, digest_files
from zp_dc_fairseq.storage.locks import lock

logger = logging.getLogger(__name__)

CTranslate2Object = Any

_FORMAT = 1
# The scores of a larger batch outgrow a CPU's cache, and it runs slower.
_CPU_MAX_TOKENS = 1000


class CTranslate2Engine:
    def __init__(self, ensemble: Ensemble, max_tokens: int, int8: bool, cache: Path) -> None:
        """Raises Unsupported for anything but one Transformer that converts exactly."""
        if len(ensemble.models) > 1:
            raise Unsupported("decode an ensemble")
        if ensemble.marks != PLAIN:
            raise Unsupported("write language tokens")
        if not isinstance(ensemble.models[0], TransformerModelBase):
            raise Unsupported(f"convert {type(ensemble.models[0]).__name__}")
        library = require("ctranslate2", "The ctranslate2 engine")
        weight = next(ensemble.models[0].parameters())
        self._max_target = ensemble.max_target
        self._max_tokens = max_tokens if weight.is_cuda else min(max_tokens, _CPU_MAX_TOKENS)
        precision = "float16" if weight.is_cuda and weight.dtype == torch.half else "float32"
        folder = _converted(library, ensemble, cache)
        with explaining_device_errors():
            self._translator = _open(
                library,
                folder,
                device=weight.device.type,
                device_index=weight.device.index or 0,
                compute_type=f"int8_{precision}" if int8 else precision,
                # On a CPU, a batch for each core is faster than all cores on each batch.
                inter_threads=1 if weight.is_cuda else torch.get_num_threads(),
            )

    def decode(self, sources: Sequence[Source], search: Search) -> list[list[Hypothesis]]:
        lengths = [len(source.ids) + 1 for source in sources]
        limits = [min(search.limit(len(source.ids)), self._max_target) for source in sources]
        pending: dict[int, CTranslate2Object] = {}
        with explaining_device_errors():
            # A batch has one output limit, so that a result does not depend on its neighbours.
            for batch in length_batches(lengths, self._max_tokens, kinds=limits):
                futures = self._translator.translate_batch(
                    [_names(sources[i].ids) for i in batch],
                    beam_size=search.beam,
                    num_hypotheses=min(search.nbest, search.beam),
                    length_penalty=search.lenpen,
                    min_decoding_length=search.min_len,
                    no_repeat_ngram_size=search.no_repeat_ngram_size,
                    max_input_length=0,
                    max_decoding_length=limits[batch[0]],
                    return_scores=True,
                    asynchronous=True,
                )
                pending.update(zip(batch, futures))
            results = [pending[i].result() for i in range(len(sources))]
        return [
            [
                Hypothesis([int(name) for name in names], score)
                for names, score in zip(result.hypotheses, result.scores)
            ]
            for result in results
        ]


@contextlib.contextmanager
def explaining_device_errors() -> Iterator[None]:
    """CTranslate2 loads cuBLAS only at its first product, and does not install it."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        if "out of memory" in str(error) or "ALLOC_FAILED" in str(error):
            remedy = "Lower --max-tokens or --beam, or add --fp16."
        elif "cublas" in str(error).lower():
            remedy = (
                "It needs CUDA 12's cuBLAS, whichever CUDA torch has: pip install "
                "nvidia-cublas-cu12, and add its nvidia/cublas/lib folder to LD_LIBRARY_PATH."
            )
        elif "compute type" in str(error):
            remedy = "Use the float precision, without --fp16."
        elif "CUDA" in str(error):
            remedy = "It needs a driver for CUDA 12, or --cpu."
        else:
            raise
        raise UserError(
            f"CTranslate2 failed on this device: {error} {remedy} Or choose the auto engine."
        ) from None


def _open(library: ModuleType, folder: Path, **options: str | int) -> CTranslate2Object:
    """CTranslate2 sets OpenMP's thread count, which is torch's too, and would leave it at one."""
    threads = torch.get_num_threads()
    translator = library.Translator(str(folder), intra_threads=1, **options)
    torch.set_num_threads(threads)
    return translator


def _names(ids: Sequence[int]) -> list[str]:
    """Tokens are named by their ids: a separator may be spelt like one of the user's symbols."""
    return [str(i) for i in ids]


def _converted(library: ModuleType, ensemble: Ensemble, cache: Path) -> Path:
    (model,), weights = ensemble.models, hashlib.sha256()
    for tensor in model.parameters():
        weights.update(tensor.detach().cpu().numpy().tobytes())
    key = digest([_FORMAT, library.__version__, weights.hexdigest(), _architecture(model)])
    folder = cache / f"ctranslate2-{key}"
    with lock(folder.with_suffix(".lock"), ANOTHER_CACHE):
        if not _is_whole(folder):
            logger.info("converting the model for CTranslate2, into %s", folder)
            shutil.rmtree(folder, ignore_errors=True)
            with atomic_folder(folder) as temporary:
                plain = Ensemble([copy.deepcopy(model).cpu().float()], ensemble.task)
                _convert(library, plain, temporary)
                _check_conversion(library, plain, temporary)
                (temporary / _checksum(temporary)).touch()
    return folder


def _checksum(folder: Path) -> str:
    return digest_files(sorted(f for f in folder.iterdir() if f.suffix != ".sum")) + ".sum"


def _is_whole(folder: Path) -> bool:
    return folder.is_dir() and (folder / _checksum(folder)).exists()


def _architecture(model: FairseqModel) -> dict[str, object]:
    layer = model.encoder.layers[0]
    return {
        "num_layers": (len(model.encoder.layers), len(model.decoder.layers)),
        "num_heads": layer.self_attn.num_heads,
        "pre_norm": bool(layer.normalize_before),
        "activation": str(model.encoder.cfg.activation_fn),
        "layernorm_embedding": model.encoder.layernorm_embedding is not None,
    }


@torch.no_grad()
def _convert(library: ModuleType, ensemble: Ensemble, folder: Path) -> None:
    """CTranslate2's own converter rereads the checkpoint, without our additions to it."""
    converter = require("ctranslate2.converters.fairseq", "The ctranslate2 engine", "ctranslate2")
    model, dictionary = ensemble.models[0], ensemble.task.target_dictionary
    architecture = _architecture(model)
    try:
        architecture["activation"] = converter._SUPPORTED_ACTIVATIONS[architecture["activation"]]
        spec = library.specs.TransformerSpec.from_config(**architecture)
        converter.set_transformer_encoder(spec.encoder, model.encoder)
        converter.set_transformer_decoder(spec.decoder, model.decoder)
        spec.register_source_vocabulary(_names(range(model.encoder.embed_tokens.num_embeddings)))
        spec.register_target_vocabulary(_names(range(model.decoder.embed_tokens.num_embeddings)))
        spec.config.unk_token, spec.config.bos_token = _names([dictionary.unk(), dictionary.bos()])
        spec.config.eos_token = spec.config.decoder_start_token = str(EOS)
        spec.config.add_source_eos = True
        spec.validate()
        spec.optimize()
    except (AttributeError, KeyError, ValueError) as error:
        raise Unsupported(f"convert this Transformer ({error})") from None
    spec.save(str(folder))


@torch.no_grad()
def _check_conversion(library: ModuleType, ensemble: Ensemble, folder: Path) -> None:
    """An option that the converter overlooks shows as other scores for the same pair."""
    probe = [EOS + 1, EOS + 2, EOS + 3]
    log_probs = ensemble.log_probs([probe], [probe])[0]
    expected = log_probs[range(len(probe) + 1), [*probe, EOS]]
    translator = _open(library, folder, compute_type="float32")
    converted = translator.score_batch([_names(probe)], [_names(probe)])[0].log_probs
    if not torch.allclose(torch.tensor(converted), expected, atol=0.02):
        raise Unsupported("reproduce this Transformer's scores")
