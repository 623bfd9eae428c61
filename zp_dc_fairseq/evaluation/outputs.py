"""Read the texts to evaluate: plain lines, or the log of `fairseq-generate`."""

from __future__ import annotations

import logging
from typing import Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.logs import check_order, logged_translations
from zp_dc_fairseq.evaluation.subword_marks import join_subwords
from zp_dc_fairseq.evaluation.tokenisation import NamedText, in_one_form
from zp_dc_fairseq.text.lines import check_line_ends, read_lines
from zp_dc_fairseq.text.script import is_japanese

logger = logging.getLogger(__name__)


def read_aligned(
    source: str, reference: str, outputs: Sequence[str], encoding: str
) -> list[list[str]]:
    """The source's lines, the reference's, and each output's, all of one length.

    Subwords are joined. Texts that cannot be compared as they stand are refused.
    """
    paths = [source, reference, *outputs]
    texts = [list(read_lines(path, encoding)) for path in (source, reference)]
    count = max((n for text in texts for n, line in enumerate(text, 1) if line.strip()), default=0)
    if not count:
        raise UserError(f"{source} and {reference} are empty. Check the paths.")
    texts += [_read_output(path, texts[0][:count], encoding) for path in outputs]
    for path, text in zip(paths, texts):
        check_line_ends(path, text)
        if len(text) < count or any(line.strip() for line in text[count:]):
            raise UserError(
                f"{path} has {len(text)} lines where {count} are expected, so line "
                f"{min(len(text), count) + 1} has no partner. Give one line for each source line."
            )
    joined = [NamedText(p, join_subwords(p, text[:count])) for p, text in zip(paths, texts)]
    _check_sides(joined[0], joined[1], joined[2:])
    return [joined[0].lines, *in_one_form(joined[1], joined[2:])]


def _read_output(path: str, sources: Sequence[str], encoding: str) -> list[str]:
    lines = list(read_lines(path, encoding))
    translations = logged_translations(path, lines, len(sources))
    if translations is None:
        return lines
    check_order(path, lines, sources)
    return translations


def _check_sides(source: NamedText, reference: NamedText, outputs: Sequence[NamedText]) -> None:
    of_source, of_reference, *of_outputs = (
        is_japanese(" ".join(lines)) for _, lines in (source, reference, *outputs)
    )
    are_written = all(any(output.lines) for output in outputs)
    if of_source != of_reference and set(of_outputs) == {of_source} and are_written:
        # No refusal: an untrained model writes like this too, and its score of zero is true.
        logger.warning(
            "The translations are in the source's script, not the reference's. "
            "Are --source and --reference swapped?"
        )
