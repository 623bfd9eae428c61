"""A trial's corpora, and the files in which its runs read them."""

from __future__ import annotations

import functools
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.subword_marks import join_subwords
from zp_dc_fairseq.host.codec import TARGET, Codec
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.storage.cache import digest
from zp_dc_fairseq.text.corpora.pairs import one_line
from zp_dc_fairseq.text.corpora.shifts import check_in_line
from zp_dc_fairseq.text.corpus import Pair, check_columns, read_corpus
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS, chunks, name_of, to_json_line
from zp_dc_fairseq.text.script import japanese_share
from zp_dc_fairseq.workflows.experiments.trial.options import Options
from zp_dc_fairseq.zero_pronoun.resolver.speakers import speaker_key

logger = logging.getLogger(__name__)

DEV_SIZE = 1000
_STRETCH = 20


@dataclass(frozen=True)
class Split:
    """Its files are named for its content, so a run of other text is never taken for its own."""

    name: str
    pairs: Sequence[Pair]
    folder: Path

    def __len__(self) -> int:
        return len(self.pairs)

    @functools.cached_property
    def sources(self) -> list[str]:
        return [pair.source for pair in self.pairs]

    @functools.cached_property
    def references(self) -> list[str]:
        return [pair.target for pair in self.pairs]

    @functools.cached_property
    def key(self) -> str:
        return digest(self.pairs)[:8]

    @functools.cached_property
    def distinct(self) -> int:
        return len({pair[:2] for pair in self.pairs})

    @property
    def has_context(self) -> bool:
        return self._documents()[-1] < len(self)

    @functools.cached_property
    def speakers(self) -> set[str]:
        """By `speaker_key`."""
        return {speaker_key(pair.speaker) for pair in self.pairs if pair.speaker}

    def file(self, kind: str) -> Path:
        return self.folder / f"{self.name}-{self.key}.{kind}"

    def write_sides(self) -> None:
        """For `zp-dc translate` and `evaluate`."""
        _write(self.file("source"), self.sources)
        if self.speakers:
            turns = (f"{one_line(pair.speaker or '')}\t{pair.source}" for pair in self.pairs)
            _write(self.file("turns"), turns)
        _write(self.file("reference"), self.references)
        _write(self.file("docids"), map(str, self._documents()))

    def write_corpus(self) -> None:
        """For `zp-dc train-resolver`."""
        rows = (
            {"ja": pair.source, "en": pair.target, "doc": document, "speaker": pair.speaker or ""}
            for pair, document in zip(self.pairs, self._documents())
        )
        _write(self.file("jsonl"), map(to_json_line, rows))

    def _documents(self) -> list[int]:
        """A new one begins wherever a pair does not follow the one above."""
        documents = [1]
        for above, pair in zip(self.pairs, self.pairs[1:]):
            documents.append(documents[-1] if pair.follows(above) else documents[-1] + 1)
        return documents


@dataclass(frozen=True)
class Corpora:
    dev: Split
    test: Split
    train: Split
    """Empty without `--train`."""

    @functools.cached_property
    def from_japanese(self) -> bool:
        """By the text, since a data folder's languages may have any names."""
        return japanese_share(self.test.sources) > 0.5 > japanese_share(self.test.references)


def read_trial_corpora(options: Options, codec: Codec, folder: Path) -> Corpora:
    """No pair that is scored is also chosen on or trained on. `folder` is for their files."""
    check_columns(options.columns, [*options.valid, *options.test, *options.train])
    dev, test = (
        _read(name, paths, options, codec)
        for name, paths in (("--valid", options.valid), ("--test", options.test))
    )
    train = _read("--train", options.train, options, codec) if options.train else []
    dev = _sample(_without(dev, test, "--valid", "--test"))
    train = _without(train, [*dev, *test], "--train", "--valid or --test")
    return Corpora(
        Split("dev", dev, folder), Split("test", test, folder), Split("train", train, folder)
    )


def _read(flag: str, paths: Sequence[str], options: Options, codec: Codec) -> list[Pair]:
    is_training, languages = flag == "--train", codec.languages
    read: list[Pair] = []
    for number, path in enumerate(paths):
        corpus = list(read_corpus(path, *languages, options.encoding, options.columns, is_training))
        if not is_training:
            check_in_line(name_of(path), corpus)
        sources = join_subwords(f"{path}, {languages[0]}", [pair.source for pair in corpus])
        targets = join_subwords(f"{path}, {languages[1]}", [pair.target for pair in corpus])
        # Numbered now, so that a pair that is left out leaves a gap in its document.
        for place, (pair, source, target) in enumerate(zip(corpus, sources, targets)):
            document = None if pair.document is None else f"{number + 1}/{pair.document}"
            place = place if pair.number is None else pair.number
            source, target = codec.as_trained(source), codec.as_trained(target, TARGET)
            read.append(Pair(source, target, document, place, pair.speaker))
    pairs = [
        pair
        for pair in read
        if all(text.strip() and len(text) <= MAX_LINE_CHARS for text in (pair.source, pair.target))
    ]
    if not pairs:
        raise UserError(f"{flag} has no pair with text on both sides. Check its files.")
    if len(pairs) < len(read):
        logger.warning(
            "%s: left out %d pair(s) with a side that is empty or over %d characters",
            *(flag, len(read) - len(pairs), MAX_LINE_CHARS),
        )
    return pairs


def _without(pairs: list[Pair], others: Sequence[Pair], flag: str, other_flag: str) -> list[Pair]:
    held_out = {pair[:2] for pair in others}
    kept = [pair for pair in pairs if pair[:2] not in held_out]
    if pairs and not kept:
        raise UserError(
            f"Every pair of {flag} is also in {other_flag}, which would flatter the result. "
            "Give corpora that differ."
        )
    if len(kept) < len(pairs):
        left_out = len(pairs) - len(kept)
        logger.warning("%s: left out %d pair(s) that %s has too", flag, left_out, other_flag)
    return kept


def _sample(pairs: list[Pair]) -> list[Pair]:
    """Stretches from across the corpus, so that most sentences keep their context."""
    stretches, count = list(chunks(pairs, _STRETCH)), DEV_SIZE // _STRETCH
    if len(stretches) <= count:
        return pairs
    return [pair for i in range(count) for pair in stretches[i * len(stretches) // count]]


def _write(path: Path, lines: Iterable[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))
