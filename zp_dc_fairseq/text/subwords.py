"""Subword models: text to pieces and back."""

from __future__ import annotations

import base64
import io
from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.text.lines import read_lines

SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
WORD_START = "▁"
UNKNOWN = "\ue000"
"""Stands for `<unk>` in text rebuilt from ids, so that it is `<unk>` again when encoded."""


class Words:
    """No subword model: the text is already tokenised."""

    kind = "words"
    splits_words = False

    def __init__(self, model: bytes = b"", separator: str = "") -> None:
        self.model, self.separator = model, separator

    def encode(self, text: str) -> list[str]:
        return text.split()

    def decode(self, pieces: Sequence[str]) -> str:
        return " ".join(pieces)

    def knows(self, piece: str) -> bool:
        """Whether this model could have produced the piece."""
        return not piece.startswith(WORD_START) and not (len(piece) > 2 and piece.endswith("@@"))

    def is_encoded(self, line: str) -> bool:
        return False

    def starts_word(self, previous: str, piece: str) -> bool:
        return True

    def state(self) -> dict[str, str]:
        model = base64.b64encode(self.model).decode("ascii")
        return {"kind": self.kind, "model": model, "separator": self.separator}

    def without_paths(self) -> Words:
        """The same model, less the names of the files that it was learnt from."""
        return self

    def __reduce__(self) -> tuple[object, ...]:
        # Native handles are rebuilt in the process that receives them.
        return from_state, (self.state(),)


class SentencePiece(Words):
    kind = "sentencepiece"
    splits_words = True

    def __init__(self, model: bytes, separator: str = "") -> None:
        super().__init__(model)
        spm = require("sentencepiece", "Reading a SentencePiece model")
        self._processor = spm.SentencePieceProcessor(model_proto=model)

    def encode(self, text: str) -> list[str]:
        # fairseq splits the pieces at any white space, and so must we to get its ids.
        return " ".join(self._processor.encode(text, out_type=str)).split()

    def decode(self, pieces: Sequence[str]) -> str:
        text = "".join(pieces)
        if "<0x" in text:  # byte fallback
            text = self._processor.decode_pieces(list(pieces))
        return text.replace(WORD_START, " ").strip(" ")

    def knows(self, piece: str) -> bool:
        return bool(self._processor.piece_to_id(piece) != self._processor.unk_id())

    def is_encoded(self, line: str) -> bool:
        return line.startswith(WORD_START)

    def starts_word(self, previous: str, piece: str) -> bool:
        return piece.startswith(WORD_START)

    def without_paths(self) -> Words:
        schema = require("sentencepiece.sentencepiece_model_pb2", "zp-dc export", "protobuf")
        model = schema.ModelProto.FromString(self.model)
        for name in ("input", "model_prefix", "seed_sentencepieces_file"):
            if name in model.trainer_spec.DESCRIPTOR.fields_by_name:
                model.trainer_spec.ClearField(name)
        for name in ("normalizer_spec", "denormalizer_spec"):
            if model.HasField(name):
                getattr(model, name).ClearField("normalization_rule_tsv")
        return SentencePiece(model.SerializeToString())

    def pieces(self) -> list[str]:
        model = self._processor
        ordinary = (i for i in range(len(model)) if not model.is_control(i))
        return [model.id_to_piece(i) for i in ordinary if not model.is_unknown(i)]


class SubwordNmt(Words):
    kind = "subword_nmt"
    splits_words = True

    def __init__(self, model: bytes, separator: str = "@@") -> None:
        super().__init__(model, separator)
        apply_bpe = require("subword_nmt.apply_bpe", "--bpe subword_nmt", "subword-nmt")
        self._bpe = apply_bpe.BPE(io.StringIO(model.decode("utf-8")), separator=separator)

    def encode(self, text: str) -> list[str]:
        return list(self._bpe.segment_tokens(text.split()))

    def decode(self, pieces: Sequence[str]) -> str:
        return (" ".join(pieces) + " ").replace(self.separator + " ", "").rstrip(" ")

    def knows(self, piece: str) -> bool:
        unit = piece[: -len(self.separator)] if piece.endswith(self.separator) else piece
        merges = self._bpe.bpe_codes_reverse
        return len(unit) == 1 or unit in merges or unit + "</w>" in merges

    def is_encoded(self, line: str) -> bool:
        return self.separator + " " in line

    def starts_word(self, previous: str, piece: str) -> bool:
        return not previous.endswith(self.separator)


def from_state(state: dict[str, str]) -> Words:
    kinds = {cls.kind: cls for cls in (Words, SentencePiece, SubwordNmt)}
    return kinds[state["kind"]](base64.b64decode(state["model"]), state["separator"])


def load_sentencepiece(path: str | Path) -> SentencePiece:
    try:
        model = SentencePiece(Path(path).read_bytes())
        model.encode("")  # an empty file fails only now
        return model
    except OSError as error:
        raise UserError(f"Cannot read the SentencePiece model {path}: {error.strerror}.") from None
    except RuntimeError:
        raise UserError(f"{path} is not a SentencePiece model. Give the .model file.") from None


def load_subword_nmt(path: str | Path, separator: str = "@@") -> SubwordNmt:
    lines = list(read_lines(path))
    for number, line in enumerate(lines, 1):
        if line and len(line.strip(" ").split(" ")) != 2:
            raise UserError(f"{path}, line {number}: not a merge. Give learn-bpe's codes file.")
    return SubwordNmt("\n".join(filter(None, lines)).encode("utf-8"), separator)
