"""Learn a SentencePiece model in which no character of the training text is unknown."""

from __future__ import annotations

import io
import os
import re
import sys
import unicodedata
from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.text.subwords import SentencePiece

PRINTABLE_ASCII = [chr(code) for code in range(0x21, 0x7F)]
_SAMPLE_SENTENCES = 2_000_000
_RULES = "spaces.tsv"


def learn_subwords(
    texts: Sequence[Path], scratch: Path, vocab_size: int, keep_width: bool
) -> SentencePiece:
    """Up to `vocab_size` pieces, and then one for each remaining character and printable ASCII.

    The rare characters come on top, so that they take no room from the words. With `keep_width`
    the text is not normalised by NFKC. `scratch` is a folder for temporary files.
    """
    model = _train(texts, scratch, vocab_size, keep_width)
    characters = set(PRINTABLE_ASCII)
    for path in texts:
        for line in read_lines(path):
            characters.update(line)
            if not keep_width:  # NFKC also composes: ｶﾞ is ガ.
                characters.update(unicodedata.normalize("NFKC", line))
    normalised = {char for text in characters for piece in model.encode(text) for char in piece}
    return _with_pieces(model, sorted(char for char in normalised if not model.knows(char)))


def _with_pieces(model: SentencePiece, pieces: Sequence[str]) -> SentencePiece:
    """A dictionary entry would not do: SentencePiece joins a run of unknown characters into one."""
    schema = require("sentencepiece.sentencepiece_model_pb2", "zp-dc prepare", "protobuf")
    proto = schema.ModelProto.FromString(model.model)
    lowest = min(piece.score for piece in proto.pieces)
    for piece in pieces:
        proto.pieces.add(piece=piece, score=lowest)
    return SentencePiece(proto.SerializeToString())


def _train(
    texts: Sequence[Path], scratch: Path, vocab_size: int, keep_width: bool
) -> SentencePiece:
    spm = require("sentencepiece", "zp-dc prepare")
    texts = [path.absolute() for path in texts]
    normalisation = {}
    if keep_width:
        # NFKC would teach the model to write ? and ( ) for ？ and （）, so only spaces are folded.
        spaces = [c for c in range(1, sys.maxunicode) if chr(c).isspace() and c != 0x20]
        (scratch / _RULES).write_text("".join(f"{c:X}\t20\n" for c in spaces), encoding="ascii")
        normalisation["normalization_rule_tsv"] = _RULES
    model, origin = io.BytesIO(), os.getcwd()
    # The model keeps the rules' path, and it travels in checkpoints and exports.
    os.chdir(scratch)
    try:
        spm.SentencePieceTrainer.train(
            sentence_iterator=(line for path in texts for line in read_lines(path)),
            model_writer=model,
            vocab_size=vocab_size,
            hard_vocab_limit=False,
            input_sentence_size=_SAMPLE_SENTENCES,
            minloglevel=2,
            **normalisation,
        )
    except RuntimeError as error:
        needed = re.search(r"required_chars\. \d+ vs (\d+)", str(error))
        if needed:
            raise UserError(
                f"--vocab-size {vocab_size} cannot hold the training text's characters. "
                f"Give more than {needed.group(1)}."
            ) from None
        raise UserError(f"SentencePiece could not learn from the training text: {error}") from None
    finally:
        os.chdir(origin)
    return SentencePiece(model.getvalue())
