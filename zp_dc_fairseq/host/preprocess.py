"""Run `fairseq-preprocess` on text that is already in pieces."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Mapping, Sequence

from fairseq import options
from fairseq.data import Dictionary

from zp_dc_fairseq.host.subword_sides import check_sides
from zp_dc_fairseq.host.vocabulary import check_subwords, load_dictionary, save_dictionary
from zp_dc_fairseq.text.subwords import Words


def binarize(
    pieces: Path,
    out: Path,
    splits: Sequence[str],
    languages: tuple[str, str],
    subwords: tuple[Words, Words],
    dictionaries: tuple[str | None, str | None],
    counts: Mapping[str, int],
    workers: int,
) -> list[set[str]]:
    """Binarise `pieces/SPLIT.LANG`, and return the symbols that each side's dictionary knows.

    Without `dictionaries`, `counts` become a joined one.
    """
    from fairseq_cli import preprocess  # it configures logging when it is imported

    loaded = {path: _load(path, subwords, counts) for path in dict.fromkeys(dictionaries)}
    sides = [loaded[path] for path in dictionaries]
    check_sides(subwords, sides, languages)
    arguments = ["-s", languages[0], "-t", languages[1], f"--destdir={out}", f"--workers={workers}"]
    for flag, dictionary in zip(("srcdict", "tgtdict"), sides):
        save_dictionary(dictionary, pieces / flag)
        arguments.append(f"--{flag}={pieces / flag}")
    arguments += [f"--{split}pref={pieces / split}" for split in splits]
    handlers = list(preprocess.logger.handlers)
    try:
        preprocess.main(options.get_preprocessing_parser().parse_args(arguments))
    finally:
        for handler in set(preprocess.logger.handlers) - set(handlers):
            preprocess.logger.removeHandler(handler)
            logging.Handler.close(handler)
    for lang, dictionary in zip(languages, sides):
        save_dictionary(dictionary, out / f"dict.{lang}.txt")
    return [set(dictionary.indices) for dictionary in sides]


def _load(path: str | None, subwords: Sequence[Words], counts: Mapping[str, int]) -> Dictionary:
    if path:
        dictionary = load_dictionary(path)
        check_subwords(dictionary, subwords, path)
        return dictionary
    joined = Dictionary()
    for piece, count in counts.items():
        joined.add_symbol(piece, count)
    joined.finalize()
    return joined
