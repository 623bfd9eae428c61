"""Text to a user's token ids and back, for one language."""

from __future__ import annotations

import functools
import io
import re
from pathlib import Path
from typing import List, Sequence

from fairseq.data import Dictionary

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.text.subwords import UNKNOWN, WORD_START, Words

Ids = List[int]
"""A sentence's token ids, without the end-of-sentence symbol."""

_UNKNOWN_BYTES = "<0xEE> <0x80> <0x80>"
_MIN_KNOWN = 0.98
_TAG = re.compile(r"__[\w-]+__|\[[\w-]+\]")


class Vocabulary:
    """A dictionary as it was read, with its subword model. Symbols added later are not text."""

    def __init__(self, dictionary: Dictionary, subwords: Words) -> None:
        self.subwords = subwords
        self.symbols: list[str] = list(dictionary.symbols)
        self.bos, self.pad = dictionary.bos(), dictionary.pad()
        self.eos, self.unk = dictionary.eos(), dictionary.unk()
        # A user's "<pad>" or "</s>" is a word that the model does not know, not a control symbol.
        self._ids = {s: i for s, i in dictionary.indices.items() if i >= dictionary.nspecial}
        self._pieces = [UNKNOWN] * dictionary.nspecial + self.symbols[dictionary.nspecial :]

    def __len__(self) -> int:
        return len(self.symbols)

    def lookup(self, pieces: Sequence[str]) -> Ids:
        return [self._ids.get(piece, self.unk) for piece in pieces]

    def encode(self, text: str) -> Ids:
        pieces = self.subwords.encode(text)
        if UNKNOWN in text:
            pieces = " ".join(pieces).replace(_UNKNOWN_BYTES, UNKNOWN).split()
        return self.lookup(pieces)

    def pieces(self, ids: Sequence[int]) -> list[str]:
        try:
            return [self._pieces[i] for i in ids]
        except IndexError:
            raise UserError(
                f"The data holds token {max(ids)}, but its dictionary has {len(self)} entries. "
                "Put back the dict.*.txt files that fairseq-preprocess wrote with it."
            ) from None

    def decode(self, ids: Sequence[int]) -> str:
        """Text that `encode` reads back."""
        return self.subwords.decode(self.pieces(ids))

    def display(self, ids: Sequence[int]) -> str:
        """Text for people, as fairseq prints it."""
        shown = [i for i in ids if i not in (self.bos, self.eos)]
        return self.decode(shown).replace(UNKNOWN, "<unk>")

    @functools.cached_property
    def is_plain_japanese(self) -> bool:
        """Whether it was made from Japanese with no spaces, and so has pieces that span words.

        To any tokeniser を is a word of its own, but for a freak or two.
        """
        pieces = (x.lstrip(WORD_START) for x in self.symbols if "を" in x)
        return self.subwords.kind == "sentencepiece" and sum(x != "を" for x in pieces) > 2

    def is_blank(self, ids: Sequence[int]) -> bool:
        return all(i < len(self) and self.symbols[i] == WORD_START for i in ids)

    def identity(self) -> object:
        """All that encoding depends on, for a cache's key."""
        return [self.symbols, self.subwords.state()]


def load_dictionary(path: str | Path) -> Dictionary:
    if not Path(path).exists():
        raise UserError(
            f"Cannot find {path}. Give a folder that fairseq-preprocess or zp-dc prepare wrote, "
            "and check the language codes."
        )
    lines = list(read_lines(path))
    while lines and not lines[-1].strip():
        lines.pop()
    dictionary = Dictionary()
    for number, line in enumerate(lines, 1):
        try:
            dictionary.add_from_file(io.StringIO(line + "\n"))
        except (ValueError, RuntimeError):
            raise UserError(
                f"{path}, line {number}: expected a new symbol, a space and a count. "
                "Use the dictionary that fairseq-preprocess wrote."
            ) from None
    return dictionary


def save_dictionary(dictionary: Dictionary, path: Path) -> None:
    """Write a file that loads with the same ids.

    `Dictionary.save` loses the `#fairseq:overwrite` of a repeated symbol, and then nothing loads.
    """
    earlier = set(dictionary.symbols[: dictionary.nspecial])
    entries = list(zip(dictionary.symbols, dictionary.count))[dictionary.nspecial :]
    with open(path, "w", encoding="utf-8") as file:
        for symbol, count in entries:
            flag = " #fairseq:overwrite" if symbol in earlier else ""
            file.write(f"{symbol} {count}{flag}\n")
            earlier.add(symbol)


def check_subwords(dictionary: Dictionary, models: Sequence[Words], path: str | Path) -> None:
    """Refuse a dictionary whose symbols these subword models did not make."""
    specials = dictionary.symbols[: dictionary.nspecial]
    entries = list(zip(dictionary.symbols, dictionary.count))[dictionary.nspecial :]
    not_text = ("madeupword", "<mask>", *specials)
    entries = [
        (s, max(n, 1)) for s, n in entries if not (s.startswith(not_text) or _TAG.fullmatch(s))
    ]
    # A character too rare for the subword model still gets into the dictionary.
    strangers = [(s, n) for s, n in entries if len(s) > 1 and not any(m.knows(s) for m in models)]
    if sum(n for _, n in strangers) <= (1 - _MIN_KNOWN) * sum(n for _, n in entries):
        return
    example = strangers[0][0]
    where = f"{path}, line {dictionary.index(example) - dictionary.nspecial + 1}"
    if any(model.splits_words for model in models):
        raise UserError(
            f"{where}: the subword model does not know {example!r}, nor {len(strangers) - 1} more "
            "of the symbols. It is the wrong subword model; give the one that the data was made "
            "with (and --target-subword-model if the target has its own)."
        )
    raise UserError(
        f"{where}: {example!r} is a subword, but no subword model was given. Add "
        "--sentencepiece-model FILE, or --bpe-codes FILE."
    )
