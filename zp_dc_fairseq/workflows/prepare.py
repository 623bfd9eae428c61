"""Raw parallel text to a SentencePiece model, a data-bin and document ids."""

from __future__ import annotations

import logging
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.atomic import atomic_folder
from zp_dc_fairseq.text.corpus import check_columns, one_line, read_corpus
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS, name_of, read_lines
from zp_dc_fairseq.text.script import language_of
from zp_dc_fairseq.text.subword_learning import PRINTABLE_ASCII, learn_subwords
from zp_dc_fairseq.text.subwords import SENTENCEPIECE_FILE, SentencePiece, load_sentencepiece

logger = logging.getLogger(__name__)

_MAX_POSITIONS = 1024
"""fairseq's default limit on a sentence's tokens, with its end-of-sentence symbol."""
_NAMED_LONG_PAIRS = 10


@dataclass(frozen=True)
class Reuse:
    """Parts of an existing setup. What is not given is learnt from the training text."""

    sentencepiece_model: str | None = None
    target_sentencepiece_model: str | None = None
    srcdict: str | None = None
    tgtdict: str | None = None


class SideReport(NamedTuple):
    pieces: int
    unknown: int

    @property
    def unknown_rate(self) -> float:
        return self.unknown / max(self.pieces, 1)


class SplitReport(NamedTuple):
    pairs: int
    sides: dict[str, SideReport]
    """By language."""


class _Part(NamedTuple):
    """One corpus of a split."""

    name: str
    pairs: int


class _EncodedSide(NamedTuple):
    counts: Counter[str]
    too_long: dict[int, int]
    """The tokens of each sentence that is past fairseq's limit, by its line."""

    def report(self, known: set[str]) -> SideReport:
        unknown = sum(count for piece, count in self.counts.items() if piece not in known)
        return SideReport(sum(self.counts.values()), unknown)


def prepare(
    splits: Mapping[str, Sequence[str]],
    languages: tuple[str, str],
    out: str | Path,
    vocab_size: int = 16000,
    reuse: Reuse | None = None,
    encoding: str = "utf-8",
    workers: int = 1,
    columns: Sequence[str] = (),
) -> dict[str, SplitReport]:
    """Write the data-bin `out`, whole or not at all, and report on each split.

    `splits` has the corpora of `train`, `valid` and `test`; `encoding` and `columns` are as for
    `read_corpus`. Only training pairs are ever left out.
    """
    reuse = reuse or Reuse()
    _check(splits, languages, reuse)
    check_columns(columns, [corpus for corpora in splits.values() for corpus in corpora])
    with atomic_folder(out) as folder:
        text, scratch = folder / "text", folder / "scratch"
        text.mkdir()
        scratch.mkdir()
        parts = {
            split: _write_split(folder, split, corpora, languages, encoding, columns)
            for split, corpora in splits.items()
        }
        models = _write_subword_models(folder, scratch, languages, vocab_size, reuse)
        encoded = {
            split: [
                _encode(text / f"{split}.{lang}", scratch / f"{split}.{lang}", model)
                for lang, model in zip(languages, models)
            ]
            for split in splits
        }
        counts = _dictionary_counts(models, encoded.get("train", []))

        # Only now, so that bad input is refused before torch loads.
        from zp_dc_fairseq.host.preprocess import binarize

        given = (reuse.srcdict, reuse.tgtdict or reuse.srcdict)
        known = binarize(scratch, folder, list(splits), languages, models, given, counts, workers)
        shutil.rmtree(scratch)
    if "valid" in splits:
        _name_long_pairs(parts["valid"], encoded["valid"], languages)
    return {
        split: SplitReport(
            sum(part.pairs for part in parts[split]),
            {lang: side.report(symbols) for lang, side, symbols in zip(languages, sides, known)},
        )
        for split, sides in encoded.items()
    }


def _check(splits: Mapping[str, Sequence[str]], languages: tuple[str, str], reuse: Reuse) -> None:
    if languages[0] == languages[1] or not all(re.fullmatch(r"\w+", x) for x in languages):
        raise UserError("-s and -t must be two different codes of letters, such as ja and en.")
    if (reuse.srcdict or reuse.target_sentencepiece_model) and not reuse.sentencepiece_model:
        raise UserError("Reusing a dictionary or a target model needs --sentencepiece-model too.")
    if reuse.tgtdict and not reuse.srcdict:
        raise UserError("--tgtdict needs --srcdict too.")
    if not splits or ("train" not in splits and not reuse.srcdict):
        raise UserError("Give --train, or --valid or --test with a subword model and --srcdict.")


def _write_split(
    folder: Path,
    split: str,
    corpora: Sequence[str],
    languages: tuple[str, str],
    encoding: str,
    columns: Sequence[str],
) -> list[_Part]:
    """Write the split's plain text, a pair a line, and its document ids if it has any."""
    docids = folder / f"{split}.docids"
    source_path, target_path = (folder / "text" / f"{split}.{lang}" for lang in languages)
    is_training = split == "train"
    parts, skipped, has_documents = [], 0, False
    with open(source_path, "w", encoding="utf-8") as sources, open(
        target_path, "w", encoding="utf-8"
    ) as targets, open(docids, "w", encoding="utf-8") as ids:
        for index, corpus in enumerate(corpora, 1):
            pairs = read_corpus(corpus, *languages, encoding, columns, skip_broken_rows=is_training)
            written = 0
            for place, pair in enumerate(pairs, 1):
                sides = pair.source, pair.target
                if is_training and not all(0 < len(x) <= MAX_LINE_CHARS for x in sides):
                    skipped += 1
                    continue
                sources.write(sides[0] + "\n")
                targets.write(sides[1] + "\n")
                has_documents |= pair.document is not None
                document = place if pair.document is None else one_line(pair.document)
                number = place if pair.number is None else pair.number
                ids.write(f"{index}/{document}\t{number}\n")
                written += 1
            parts.append(_Part(name_of(corpus), written))
    if skipped:
        logger.warning(
            "%s: left out %d pairs with a side that is empty or over %d characters",
            *(split, skipped, MAX_LINE_CHARS),
        )
    if not any(part.pairs for part in parts):
        raise UserError(f"--{split} has no pair with text on both sides. Check its files.")
    if not has_documents:
        docids.unlink()
    return parts


def _write_subword_models(
    folder: Path, scratch: Path, languages: tuple[str, str], vocab_size: int, reuse: Reuse
) -> tuple[SentencePiece, SentencePiece]:
    if reuse.sentencepiece_model:
        source = load_sentencepiece(reuse.sentencepiece_model)
    else:
        texts = [folder / "text" / f"train.{lang}" for lang in languages]
        keep_width = language_of(languages[1]) == "ja"
        source = learn_subwords(texts, scratch, vocab_size, keep_width)
    (folder / SENTENCEPIECE_FILE).write_bytes(source.model)
    if not reuse.target_sentencepiece_model:
        return source, source
    target = load_sentencepiece(reuse.target_sentencepiece_model)
    (folder / f"sentencepiece.{languages[1]}.model").write_bytes(target.model)
    return source, target


def _encode(text: Path, out: Path, model: SentencePiece) -> _EncodedSide:
    side = _EncodedSide(Counter(), {})
    with open(out, "w", encoding="utf-8") as file:
        for number, line in enumerate(read_lines(text), 1):
            pieces = model.encode(line)
            file.write(" ".join(pieces) + "\n")
            side.counts.update(pieces)
            if len(pieces) + 1 > _MAX_POSITIONS:
                side.too_long[number] = len(pieces) + 1
    return side


def _dictionary_counts(
    models: Sequence[SentencePiece], training: Sequence[_EncodedSide]
) -> Counter[str]:
    """Every piece gets an entry: a dropped copy or a segment may use one that no sentence does."""
    counts = Counter({piece: 0 for model in models for piece in model.pieces()})
    characters = set(PRINTABLE_ASCII)
    for side, model in zip(training, models):
        counts.update(side.counts)
        # A reused model gives a run of characters that it lacks as one piece.
        characters.update(*(piece for piece in side.counts if not model.knows(piece)))
    counts.update(dict.fromkeys(characters, 0))
    return counts


def _name_long_pairs(
    parts: Sequence[_Part], sides: Sequence[_EncodedSide], languages: tuple[str, str]
) -> None:
    """fairseq skips a training pair that is too long, but stops at such a validation pair."""
    long_pairs = {
        line: f"{tokens:,} {lang} tokens"
        for lang, side in zip(languages, sides)
        for line, tokens in side.too_long.items()
    }
    for line in sorted(long_pairs)[:_NAMED_LONG_PAIRS]:
        logger.warning("valid: %s has %s", _origin(parts, line), long_pairs[line])
    if long_pairs:
        logger.warning(
            "valid: %d pair(s) are too long for fairseq's %d positions, and would stop training. "
            "Split or remove them, or train with --skip-invalid-size-inputs-valid-test.",
            *(len(long_pairs), _MAX_POSITIONS),
        )


def _origin(parts: Sequence[_Part], line: int) -> str:
    place = line
    for part in parts:
        if place <= part.pairs:
            break
        place -= part.pairs
    return f"pair {place} of {part.name} (line {line} of the split)"
