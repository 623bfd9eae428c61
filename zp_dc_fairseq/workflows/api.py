"""`zp_dc_fairseq.load`: its keywords and flags to a `Translator`."""

from __future__ import annotations

import argparse
import difflib
from dataclasses import replace
from typing import NoReturn, Sequence

from fairseq.dataclass.configs import GenerationConfig
from fairseq.dataclass.utils import gen_parser_from_dataclass

from zp_dc_fairseq.clauses import settings as dc
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.settings import Values, as_flag, as_keyword, as_task_flag, declared
from zp_dc_fairseq.translation.loading import read_system
from zp_dc_fairseq.translation.settings import SETTINGS, TRANSLATION
from zp_dc_fairseq.translation.translator import Translator
from zp_dc_fairseq.zero_pronoun import settings as zp


def load_translator(
    folder: str, path: str | None, flags: Sequence[str], given: Values
) -> Translator:
    """See `zp_dc_fairseq.load`. A keyword outranks a flag."""
    for name in given:
        if name not in SETTINGS:
            close = difflib.get_close_matches(name, SETTINGS, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise TypeError(f"load() has no setting {name!r}{hint}")
    parsed = _parse(flags) if flags else argparse.Namespace()
    from_flags = {name: value for name, value in vars(parsed).items() if name in SETTINGS}
    system = read_system(folder, path, {**from_flags, **given}, as_keyword)
    search = Search.from_fairseq(parsed)
    for name in {"constraints", "prefix_size"}.intersection(search.fairseq_flags):
        flag = name.replace("_", "-")
        raise UserError(f"load(): --{flag} needs more input than a line. Use fairseq's commands.")
    search = replace(system.search, min_len=search.min_len, fairseq_flags=search.fairseq_flags)
    return Translator.of(replace(system, search=search))


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"load(): {message}")


def _parse(flags: Sequence[str]) -> argparse.Namespace:
    """Only what is given is not None."""
    parser = _Parser(allow_abbrev=False)
    of_fairseq = [*declared(Search), *TRANSLATION["your setup"]]
    for one in SETTINGS.values():
        names = [as_task_flag(prefix, one) for prefix in (dc.PREFIX, zp.PREFIX)]
        if one in of_fairseq:
            names = [as_flag(one)]
        if one.type is bool:
            parser.add_argument(*names, dest=one.name, action="store_true")
        elif one.type is list:
            parser.add_argument(as_flag(one), dest=one.name, action="append")
        else:
            parser.add_argument(*names, dest=one.name, type=one.type)
    gen_parser_from_dataclass(parser, GenerationConfig(), delete_default=True)
    return parser.parse_args(flags)
