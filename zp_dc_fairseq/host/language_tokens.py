"""The language tokens of M2M-100, mBART and fairseq's other multilingual models.

Only this module knows their tasks' flags. The rest of the code sees `Marks` around each sentence.
"""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.record import Record
from zp_dc_fairseq.host.settings import HostSettings
from zp_dc_fairseq.host.types import FairseqArgument, FairseqConfig, FairseqDictionary
from zp_dc_fairseq.host.vocabulary import Ids, load_dictionary
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.text.script import primary_code

BOS, EOS = 0, 2
"""In every dictionary of fairseq's."""
PRETRAINING_TASK = "multilingual_denoising"

_MULTILINGUAL_TASK = "translation_multi_simple_epoch"
_MBART_TASKS = ("translation_from_pretrained_bart", PRETRAINING_TASK)


class Marks(NamedTuple):
    """The tokens that a model has around a sentence. The defaults are those of a plain model."""

    before_source: Sequence[int] = ()
    after_source: Sequence[int] = (EOS,)
    start: int = EOS
    """What the decoder reads first."""
    before_target: Sequence[int] = ()
    after_target: Sequence[int] = (EOS,)
    """The last of them ends a search."""
    forced: int | None = None
    """What a search must write first."""

    @property
    def end(self) -> int:
        return self.after_target[-1]

    @property
    def in_source(self) -> int:
        return len(self.before_source) + len(self.after_source)

    @property
    def in_target(self) -> int:
        return len(self.before_target) + len(self.after_target)

    def source(self, ids: Sequence[int]) -> Ids:
        return [*self.before_source, *ids, *self.after_source]

    def target(self, ids: Sequence[int]) -> Ids:
        return [*self.before_target, *ids, *self.after_target]

    def previous(self, ids: Sequence[int]) -> Ids:
        """What the decoder reads while it writes `target(ids)`."""
        return [self.start, *self.target(ids)[:-1]]

    def text(self, written: Ids) -> Ids:
        """What a search has written before its `end`, without the marks."""
        marks = {*self.before_target, *self.after_target[:-1]}
        return [token for token in written if token not in marks] if marks else written

    def to_record(self) -> Sequence[object]:
        return () if self == PLAIN else tuple(self)

    @classmethod
    def of_record(cls, record: Record) -> Marks:
        fields: FairseqArgument = [tuple(x) if isinstance(x, list) else x for x in record.marks]
        return cls(*fields)


PLAIN = Marks()


class Vocabularies(NamedTuple):
    """What a model has for one direction."""

    languages: tuple[str, str]
    """As the data folder's files spell them."""
    files: tuple[Path, Path]
    dictionaries: tuple[FairseqDictionary, FairseqDictionary]
    """The files' symbols, and then any that the model's task adds."""
    marks: Marks


@dataclass(frozen=True)
class LanguageTokens:
    """What a checkpoint says of its tokens, and what the user's flags add to that."""

    name: str
    """The checkpoint's path. The files that came with it may lie beside it."""
    saved: argparse.Namespace
    record: Record
    host: HostSettings

    @classmethod
    def of(
        cls, name: str, configs: Sequence[FairseqConfig], record: Record, host: HostSettings
    ) -> LanguageTokens | None:
        """None for a model that has none. `configs` are the checkpoint's, the model's first."""
        # Of these tasks, fairseq keeps the whole command line.
        commands = (x for x in configs if isinstance(x, argparse.Namespace))
        saved = next(commands, argparse.Namespace())
        if record.marks or getattr(saved, "task", None) in (_MULTILINGUAL_TASK, *_MBART_TASKS):
            return cls(name, saved, record, host)
        check_no_token_flags(host, f"{name} has no language tokens")
        return None

    def open(self, folder: Path, source_lang: str, target_lang: str) -> Vocabularies:
        """The model's dictionaries and marks, for the data in `folder`.

        :raises UserError: If a file or a language is missing; the message names the flag.
        """
        codes = source_lang, target_lang
        self._check_trained_for(codes)
        names, files = zip(
            *(self._data_dictionary(folder, x, side) for side, x in enumerate(codes))
        )
        files, dictionaries = zip(
            *(self._complete(folder, x, side) for side, x in enumerate(files))
        )
        marks = self.marks([dictionary.symbols for dictionary in dictionaries], codes)
        for dictionary in dictionaries:  # so that no text encodes to one
            for token in {*marks.source([]), *marks.target([]), marks.start} - {BOS, EOS}:
                if token < len(dictionary):
                    dictionary.indices.pop(dictionary.symbols[token], None)
        return Vocabularies(names, files, dictionaries, marks)

    def marks(self, symbols: Sequence[list[str]], codes: tuple[str, str]) -> Marks:
        """For that source and target language. `symbols` are those of the model's dictionaries."""
        return (
            self._recorded_marks(codes) if self.record.marks else self._saved_marks(symbols, codes)
        )

    # Dictionaries

    def _data_dictionary(self, folder: Path, code: str, side: int) -> tuple[str, Path]:
        """The language as the folder spells it, which may be `ja_XX` for `ja`, and its file."""
        spelt = [path.name[len("dict.") : -len(".txt")] for path in folder.glob("dict.*.txt")]
        if name := _same_language(code, spelt):
            return name, folder / f"dict.{name}.txt"
        shared = self._model_dictionary(folder, side) or self._find(folder, "dict.txt")
        if not shared:
            raise UserError(
                f"{folder} has no dict.{code}.txt, dict.txt or model_dict*.txt. Name the "
                "model's dictionary with --fixed-dictionary."
            )
        return code, shared

    def _model_dictionary(self, folder: Path, side: int) -> Path | None:
        """One that is the model's own, whatever the data's is."""
        if self.host.fixed_dictionary:
            return Path(self.host.fixed_dictionary)
        saved = self._flag("fixed_dictionary") or self._flag(("source_dict", "target_dict")[side])
        return self._find(folder, saved, "model_dict*.txt")

    def _complete(self, folder: Path, file: Path, side: int) -> tuple[Path, FairseqDictionary]:
        dictionary = load_dictionary(file)
        if self.record.marks:
            for symbol in self.record.symbols[side][len(dictionary) :]:
                dictionary.add_symbol(symbol, overwrite=True)
            return file, dictionary
        if self._languages_in(dictionary.symbols) and not self.host.fixed_dictionary:
            return file, dictionary
        if own := self._model_dictionary(folder, side):
            file, dictionary = own, load_dictionary(own)
        elif self._flag("fixed_dictionary"):
            raise UserError(
                f"{self.name} was trained with the dictionary {self._flag('fixed_dictionary')}, "
                "which is not here. Name it with --fixed-dictionary."
            )
        if not (self._languages_in(dictionary.symbols) or self._flag("fixed_dictionary")):
            for symbol in self._added_symbols(self._language_list(folder)):
                dictionary.add_symbol(symbol)
        return file, dictionary

    def _language_list(self, folder: Path) -> list[str]:
        """In the order of their ids."""
        host, file = self.host, self._list_file(folder)
        saved = _listed(self._flag("langs"))
        given = _read_list(Path(host.lang_dict)) if host.lang_dict else _listed(host.langs)
        if file and not (saved or host.lang_dict):
            saved = _read_list(file)
        if given and saved and given != saved:
            raise UserError(
                f"{self.name} was trained with the languages {','.join(saved)}, in that order. "
                "Leave --langs and --lang-dict out."
            )
        if given or saved:
            return given or saved
        if self._flag("lang_dict") or not self._pairs():
            name = self._flag("lang_dict") or "their file"
            raise UserError(
                f"{self.name} does not hold its list of languages, and {name} is not beside it. "
                "Name that file with --lang-dict, or list them in order with --langs."
            )
        return sorted({code for pair in self._pairs() for code in pair})

    def _list_file(self, folder: Path) -> Path | None:
        named = self._flag("lang_dict")
        return self._find(folder, named, "ML50_langs.txt") if named or not self._pairs() else None

    def _added_symbols(self, languages: Sequence[str]) -> list[str]:
        specs = _listed(self._flag("langtoks_specs")) or ["main"]
        symbols = [self._symbol(code, spec) for spec in specs for code in languages]
        has_mask = self._has_brackets or "mono_dae" in (self._flag("extra_data") or ())
        return [*symbols, "<mask>"] if has_mask else symbols

    def _find(self, folder: Path, *names: str | None) -> Path | None:
        """A file in the data folder, beside the checkpoint, or where training had it."""
        for name in filter(None, names):
            for place in (folder, Path(self.name).parent):
                if found := sorted(place.glob(Path(name).name)):
                    return found[0]
            if Path(name).is_file():
                return Path(name)
        return None

    # Marks

    def _recorded_marks(self, codes: tuple[str, str]) -> Marks:
        if list(map(primary_code, codes)) != list(map(primary_code, self.record.languages)):
            raise UserError(
                f"{self.name} was fine-tuned or exported for {' to '.join(self.record.languages)}, "
                f"but {' to '.join(codes)} was asked for. Use the checkpoint that it came from."
            )
        return Marks.of_record(self.record)

    def _saved_marks(self, symbols: Sequence[list[str]], codes: tuple[str, str]) -> Marks:
        def token(side: int, spec: str) -> int:
            """On the source's side, `spec` says whose token it is."""
            code = codes[0 if spec.startswith("src") else 1]
            known = self._languages_in(symbols[side])
            if not (name := _same_language(code, known)):
                raise UserError(
                    f"{self.name} has no token for the language {code}. Choose -s and -t from "
                    f"{', '.join(known) or 'its --fixed-dictionary'}."
                )
            return symbols[side].index(self._symbol(name, spec))

        if self._flag("task") in _MBART_TASKS:
            bos = (BOS,) if self._flag("prepend_bos") else ()
            source, target = token(0, "src"), token(1, "tgt")
            return Marks(bos, (EOS, source), target, bos, (EOS, target))
        usual = self._flag("encoder_langtok"), "tgt" if self._flag("decoder_langtok") else None
        source_spec, target_spec = (self._flag("langtoks") or {}).get("main", usual)
        of_source = (token(0, source_spec),) if source_spec else ()
        of_target = token(1, target_spec) if target_spec else None
        if self._flag("lang_tok_replacing_bos_eos"):
            return Marks(after_source=of_source or (EOS,), start=of_target or EOS)
        return Marks(of_source, before_target=(of_target,) if of_target else (), forced=of_target)

    def _check_trained_for(self, codes: tuple[str, str]) -> None:
        """A pair that it never met may work. A language that it never read, or wrote, cannot."""
        if codes[0] == codes[1]:
            raise UserError(f"The source and the target are both {codes[0]}. Check -s and -t.")
        for side, verb in enumerate(("read", "write")):
            trained = sorted({pair[side] for pair in self._pairs()})
            if trained and not _same_language(codes[side], trained):
                raise UserError(
                    f"{self.name} was trained to {verb} {', '.join(trained)}, and not "
                    f"{codes[side]}. Check -s and -t."
                )

    def _languages_in(self, symbols: Sequence[str]) -> list[str]:
        """Those that have tokens. A single symbol of that shape is a word, such as [sic]."""
        pattern = re.compile(r"\[([a-z][\w-]+)\]" if self._has_brackets else r"__([\w-]+)__")
        found = [match[1] for match in map(pattern.fullmatch, symbols) if match]
        return found if len(found) > 1 else []

    def _symbol(self, code: str, spec: str) -> str:
        suffix = next((f"_{kind}" for kind in ("dae", "mined") if spec.endswith(kind)), "")
        return f"[{code}{suffix}]" if self._has_brackets else f"__{code}{suffix}__"

    @property
    def _has_brackets(self) -> bool:
        return self._flag("task") in _MBART_TASKS or self._flag("lang_tok_style") == "mbart"

    def _pairs(self) -> list[list[str]]:
        """Empty if the checkpoint has only the path of a file of them."""
        pairs = [pair.split("-") for pair in _listed(self._flag("lang_pairs"))]
        return pairs if all(len(pair) == 2 and "/" not in pair[0] for pair in pairs) else []

    def _flag(self, name: str) -> FairseqArgument:
        return getattr(self.saved, name, None)


def check_no_token_flags(host: HostSettings, reason: str) -> None:
    for name in ("langs", "lang_dict", "fixed_dictionary"):
        if getattr(host, name):
            raise UserError(f"{reason}. Leave --{name.replace('_', '-')} out.")


def _same_language(code: str, names: Sequence[str]) -> str | None:
    """`code` itself, or the only one of `names` that differs from it in its region."""
    related = [name for name in names if primary_code(name) == primary_code(code)]
    return code if code in names else related[0] if len(related) == 1 else None


def _listed(value: str | Sequence[str] | None) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value or ()
    return [item.strip() for item in items if item.strip()]


def _read_list(path: Path) -> list[str]:
    return _listed(",".join(read_lines(path)))
