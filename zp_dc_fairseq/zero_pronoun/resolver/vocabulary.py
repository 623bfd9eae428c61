"""Cut a multilingual encoder's vocabulary down to what Japanese text needs.

Most of such an encoder is the embeddings of other languages. Japanese is split into the same
pieces as before. Each single character stays, so a foreign word is spelt in shorter pieces.
"""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Mapping, Sequence

import torch

from zp_dc_fairseq.text.script import JAPANESE_LETTER, LETTER

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

_ENGLISH_PIECES = 4000
_WORD_START = "▁"


def trim_vocabulary(
    encoder: PreTrainedModel, tokenizer: PreTrainedTokenizerBase
) -> PreTrainedTokenizerBase:
    """Drop the other pieces' embeddings from `encoder`, and return its new tokenizer.

    Only a Unigram vocabulary is cut: its pieces do not depend on each other.
    """
    if not tokenizer.is_fast:
        return tokenizer
    backend = json.loads(tokenizer.backend_tokenizer.to_str())
    model, added = backend["model"], backend["added_tokens"]
    if model["type"] != "Unigram":
        return tokenizer
    # RoBERTa counts positions from the padding's id, so that must not move.
    fixed = range(max(encoder.config.pad_token_id or 0, model["unk_id"] or 0) + 1)
    kept = sorted({*fixed, *(token["id"] for token in added), *_useful_ids(model["vocab"])})
    new_ids = {old: new for new, old in enumerate(kept)}

    model["vocab"] = [piece for old, piece in enumerate(model["vocab"]) if old in new_ids]
    for token in added:
        token["id"] = new_ids[token["id"]]
    backend["post_processor"] = None  # it names ids; the network adds its own special tokens
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        Path(folder, "tokenizer.json").write_text(json.dumps(backend), encoding="utf-8")
        _renumber_settings(Path(folder), new_ids)
        trimmed = type(tokenizer).from_pretrained(folder)

    embeddings = encoder.get_input_embeddings()
    embeddings.weight = torch.nn.Parameter(embeddings.weight.detach()[kept])
    embeddings.num_embeddings = encoder.config.vocab_size = len(kept)
    return trimmed


def _useful_ids(pieces: Sequence[tuple[str, float]]) -> list[int]:
    """Single characters, Japanese, numbers and signs, and the likeliest pieces of English."""
    useful, english = [], []
    for index, (piece, log_probability) in enumerate(pieces):
        text = piece.lstrip(_WORD_START)
        is_japanese_or_sign = JAPANESE_LETTER.search(text) or not LETTER.search(text)
        if len(piece) == 1 or (is_japanese_or_sign and _is_used_in_japan(text)):
            useful.append(index)
        elif text.isascii():
            english.append((-log_probability, index))
    return useful + [index for _, index in sorted(english)[:_ENGLISH_PIECES]]


def _is_used_in_japan(text: str) -> bool:
    """Simplified Chinese and other scripts' signs are not in Japan's character set."""
    try:
        text.encode("cp932")
    except UnicodeEncodeError:
        return False
    return True


def _renumber_settings(folder: Path, new_ids: Mapping[int, int]) -> None:
    """transformers 4 saves the added tokens' ids again, and the whole SentencePiece model."""
    for file in (*folder.glob("*.model"), *folder.glob("added_tokens.json")):
        file.unlink()
    file = folder / "tokenizer_config.json"
    settings = json.loads(file.read_bytes())
    added = settings.get("added_tokens_decoder", {})
    settings["added_tokens_decoder"] = {new_ids[int(old)]: token for old, token in added.items()}
    file.write_text(json.dumps(settings), encoding="utf-8")
