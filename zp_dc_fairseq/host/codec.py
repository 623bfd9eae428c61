"""The user's text to ids and back: fairseq's tokeniser, the subword models and the dictionaries."""

from __future__ import annotations

import dataclasses
import functools
from argparse import Namespace
from typing import Sequence

from fairseq.data import encoders
from fairseq.registry import REGISTRIES

from zp_dc_fairseq.errors import check_choice
from zp_dc_fairseq.host.data_folder import DataFolder
from zp_dc_fairseq.host.types import FairseqTokenizer
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary, check_subwords
from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.storage.cache import digest
from zp_dc_fairseq.text.script import is_tokenised, join_words, language_of
from zp_dc_fairseq.text.subwords import UNKNOWN, Words

SOURCE, TARGET = 0, 1


class Codec:
    def __init__(
        self, data: DataFolder, subwords: tuple[Words, Words], tokenizer: Values | None
    ) -> None:
        self._data, self.subwords, self.languages = data, subwords, data.languages
        self.source, self.target = map(Vocabulary, data.dictionaries, subwords)
        self.japanese_target = language_of(data.languages[TARGET]) == "ja"
        self.tokenizer_flags = tokenizer
        self.tokenizer: FairseqTokenizer = None
        if tokenizer:
            flags = Namespace(tokenizer=tokenizer["_name"], **tokenizer)
            self.tokenizer = encoders.build_tokenizer(flags)
        self._checked = False

    def check(self) -> None:
        """Refuse subword models that did not make the dictionaries. Call it before `encode`."""
        if not self._checked:
            for side, dictionary in enumerate(self._data.dictionaries):
                check_subwords(dictionary, self.subwords, self._data.dictionary_path(side))
        self._checked = True

    def encode(self, text: str, side: int = SOURCE) -> Ids:
        text = self.tokenizer.encode(text) if self.tokenizer else text
        return self._vocabulary(side).encode(text.strip())

    def can_read(self, text: str) -> bool:
        """Whether the source side encodes it without an unknown token."""
        return self.source.unk not in self.encode(text)

    def can_copy(self, text: str) -> bool:
        """Whether both sides can spell it, so that the model could copy it unchanged."""
        return all(self.display(self.encode(text, side), side) == text for side in (SOURCE, TARGET))

    @functools.cached_property
    def reads_entities(self) -> bool:
        """Whether the model takes text as Moses escapes it, in which `&apos;s` is a word."""
        symbols = self.source.symbols
        return not self.tokenizer and any("&apos;" in x or x == "apos" for x in symbols)

    def as_trained(self, text: str, side: int = SOURCE) -> str:
        """Japanese that is split into words, joined for a model of plain text. Else `text`."""
        is_unfit = self._vocabulary(side).is_plain_japanese and is_tokenised(text)
        return join_words(text) if is_unfit else text

    def display(self, ids: Sequence[int], side: int = TARGET) -> str:
        """One line of text for people."""
        text = self._vocabulary(side).display(ids)
        text = self.tokenizer.decode(text) if self.tokenizer else text
        return " ".join(text.splitlines())  # byte fallback can spell a line end

    def unknown_share(self, lines: Sequence[str], side: int = SOURCE) -> float:
        """Of the characters, roughly: a whole sentence in another script can be one `<unk>`."""
        decode = self._vocabulary(side).decode
        kept = "".join(decode(self.encode(line, side)) for line in lines).replace(UNKNOWN, "")
        total = len("".join("".join(lines).split()))
        return max(0.0, 1 - len("".join(kept.split())) / total) if total else 0.0

    def key(self) -> str:
        """A digest of all that encoding depends on."""
        return digest([self.source.identity(), self.target.identity(), self.tokenizer_flags])

    def _vocabulary(self, side: int) -> Vocabulary:
        return self.source if side == SOURCE else self.target


def tokenizer_flags(name: str, languages: Sequence[str]) -> Values:
    """The config that fairseq's commands make of `--tokenizer NAME`."""
    kinds = REGISTRIES["tokenizer"]["dataclass_registry"]
    check_choice("--tokenizer", name, list(kinds))
    flags = Namespace(source_lang=languages[SOURCE], target_lang=languages[TARGET])
    return {**dataclasses.asdict(kinds[name].from_namespace(flags)), "_name": name}
