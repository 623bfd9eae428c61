"""Raw parallel text to a SentencePiece model, a data-bin and document ids."""

from __future__ import annotations

import io
import logging
import os
import re
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Sequence

from zp_dc_fairseq.errors import UserError, require
from zp_dc_fairseq.storage.atomic import atomic_folder
from zp_dc_fairseq.text.corpus import one_line, read_corpus
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS, read_lines
from zp_dc_fairseq.text.script import language_of
from zp_dc_fairseq.text.subwords import SENTENCEPIECE_FILE, SentencePiece, load_sentencepiece

logger = logging.getLogger(__name__)

_SUBWORD_SAMPLE = 2_000_000
_RULES = "spaces.tsv"


@dataclass(frozen=True)
class Reuse:
    """Parts of an existing setup. What is not given is learnt from the training text."""

    sentencepiece_model: str | None = None
    target_sentencepiece_model: str | None = None
    srcdict: str | None = None
    tgtdict: str | None = None


def prepare(
    splits: dict[str, Sequence[str]],
    languages: tuple[str, str],
    out: str | Path,
    vocab_size: int = 16000,
    reuse: Reuse | None = None,
    encoding: str = "utf-8",
    workers: int = 1,
) -> dict[str, int]:
    """Write the data-bin `out`, and return the number of pairs in each split."""
    reuse = reuse or Reuse()
    _check(splits, languages, reuse)
    with atomic_folder(out) as folder:
        text, scratch = folder / "text", folder / "scratch"
        text.mkdir()
        scratch.mkdir()
        counts = {
            split: _write_split(folder, split, corpora, languages, encoding)
            for split, corpora in splits.items()
        }
        if reuse.sentencepiece_model:
            source = load_sentencepiece(reuse.sentencepiece_model)
        else:
            source = _learn_subwords(text, scratch, languages, vocab_size)
        (folder / SENTENCEPIECE_FILE).write_bytes(source.model)
        target = source
        if reuse.target_sentencepiece_model:
            target = load_sentencepiece(reuse.target_sentencepiece_model)
            (folder / f"sentencepiece.{languages[1]}.model").write_bytes(target.model)

        # Every piece gets an entry: a dropped copy or a segment may use one that no sentence does.
        seen = Counter(dict.fromkeys(source.pieces() + target.pieces(), 0))
        for split in splits:
            for lang, model in zip(languages, (source, target)):
                with open(scratch / f"{split}.{lang}", "w", encoding="utf-8") as encoded:
                    for line in read_lines(text / f"{split}.{lang}"):
                        pieces = model.encode(line)
                        encoded.write(" ".join(pieces) + "\n")
                        if split == "train":
                            seen.update(pieces)

        # Only now, so that bad input is refused before torch loads.
        from zp_dc_fairseq.host.preprocess import binarize

        given = (reuse.srcdict, reuse.tgtdict or reuse.srcdict)
        binarize(scratch, folder, list(splits), languages, (source, target), given, seen, workers)
        shutil.rmtree(scratch)
    return counts


def _check(splits: dict[str, Sequence[str]], languages: tuple[str, str], reuse: Reuse) -> None:
    if languages[0] == languages[1] or not all(re.fullmatch(r"\w+", x) for x in languages):
        raise UserError("-s and -t must be two different codes of letters, such as ja and en.")
    if (reuse.srcdict or reuse.target_sentencepiece_model) and not reuse.sentencepiece_model:
        raise UserError("Reusing a dictionary or a target model needs --sentencepiece-model too.")
    if reuse.tgtdict and not reuse.srcdict:
        raise UserError("--tgtdict needs --srcdict too.")
    if not splits or ("train" not in splits and not reuse.srcdict):
        raise UserError("Give --train, or --valid or --test with a subword model and --srcdict.")


def _write_split(
    folder: Path, split: str, corpora: Iterable[str], languages: tuple[str, str], encoding: str
) -> int:
    """Write the split's plain text, a pair a line, and its document ids if it has any."""
    docids = folder / f"{split}.docids"
    source_path, target_path = (folder / "text" / f"{split}.{lang}" for lang in languages)
    written, skipped, has_documents = 0, 0, False
    with open(source_path, "w", encoding="utf-8") as sources, open(
        target_path, "w", encoding="utf-8"
    ) as targets, open(docids, "w", encoding="utf-8") as ids:
        for index, corpus in enumerate(corpora, 1):
            for place, pair in enumerate(read_corpus(corpus, *languages, encoding), 1):
                sides = pair.source, pair.target
                if split == "train" and not all(0 < len(x) <= MAX_LINE_CHARS for x in sides):
                    skipped += 1
                    continue
                sources.write(sides[0] + "\n")
                targets.write(sides[1] + "\n")
                has_documents |= pair.document is not None
                document = place if pair.document is None else one_line(pair.document)
                number = place if pair.number is None else pair.number
                ids.write(f"{index}/{document}\t{number}\n")
                written += 1
    if skipped:
        logger.warning(
            "%s: left out %d pairs with a side that is empty or over %d characters",
            *(split, skipped, MAX_LINE_CHARS),
        )
    if not written:
        raise UserError(f"--{split} has no pair with text on both sides. Check its files.")
    if not has_documents:
        docids.unlink()
    return written


def _learn_subwords(
    text: Path, scratch: Path, languages: tuple[str, str], vocab_size: int
) -> SentencePiece:
    spm = require("sentencepiece", "zp-dc prepare")
    normalisation = {}
    if language_of(languages[1]) == "ja":
        # NFKC would teach the model to write ? and ( ) for ？ and （）, so only spaces are folded.
        spaces = [c for c in range(1, sys.maxunicode) if chr(c).isspace() and c != 0x20]
        (scratch / _RULES).write_text("".join(f"{c:X}\t20\n" for c in spaces), encoding="ascii")
        normalisation["normalization_rule_tsv"] = _RULES
    model, origin = io.BytesIO(), os.getcwd()
    # The model keeps the rules' path, and it travels in checkpoints and exports.
    os.chdir(scratch)
    try:
        spm.SentencePieceTrainer.train(
            sentence_iterator=(x for lang in languages for x in read_lines(text / f"train.{lang}")),
            model_writer=model,
            vocab_size=vocab_size,
            hard_vocab_limit=False,
            input_sentence_size=_SUBWORD_SAMPLE,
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
