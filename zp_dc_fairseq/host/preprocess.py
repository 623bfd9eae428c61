"""Run `fairseq-preprocess` on text that is already in pieces."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Mapping, Sequence

from fairseq import options
from fairseq.data import Dictionary

from zp_dc_fairseq.host.vocabulary import check_subwords, load_dictionary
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
) -> None:
    """Binarise `pieces/SPLIT.LANG`. Without `dictionaries`, `counts` become a joined one."""
    from fairseq_cli import preprocess  # it configures logging when it is imported

    joined = Dictionary()
    for piece, count in counts.items():
        joined.add_symbol(piece, count)
    joined.finalize()
    arguments = ["-s", languages[0], "-t", languages[1], f"--destdir={out}", f"--workers={workers}"]
    for flag, given in zip(("srcdict", "tgtdict"), dictionaries):
        dictionary = load_dictionary(given) if given else joined
        if given:
            check_subwords(dictionary, subwords, given)
        dictionary.save(str(pieces / flag))
        arguments.append(f"--{flag}={pieces / flag}")
    arguments += [f"--{split}pref={pieces / split}" for split in splits]
    handlers = list(preprocess.logger.handlers)
    try:
        preprocess.main(options.get_preprocessing_parser().parse_args(arguments))
    finally:
        for handler in set(preprocess.logger.handlers) - set(handlers):
            preprocess.logger.removeHandler(handler)
            logging.Handler.close(handler)
