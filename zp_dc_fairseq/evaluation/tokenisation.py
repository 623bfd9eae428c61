"""Recognise text that a word tokeniser has split, which cannot be undone exactly.

Each test counts different contexts, not occurrences: a weak model repeats one oddity many times.
"""

from __future__ import annotations

import enum
import html
import logging
import re
from typing import Iterable, NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.script import japanese_share

logger = logging.getLogger(__name__)

_JAPANESE = "ぁ-ヿ㐀-鿿々"
_JAPANESE_GAP = re.compile(f"(?<=[、-〿{_JAPANESE}！-～]) | (?=[、-〿{_JAPANESE}！-～])")
# Where a tokeniser always puts a space, and a writer does not: what precedes, the gap, the mark
_JAPANESE_JOINT = re.compile(f"(?=([{_JAPANESE}])( ?)([。、？！はがをにの]))")
_WESTERN_JOINT = re.compile(
    r"(?<![\w';])(\w+?)( ?)([.?!]$|,(?= )|(?:n't|(?:'|&apos;)(?:s|m|t|d|re|ve|ll))\b|@-@)", re.I
)
_ESCAPE = re.compile("&(?:apos|quot|amp|lt|gt|#91|#93|#124);")
# BLEU's own tokeniser splits off the other marks too, and chrF ignores spaces.
_CHANGES_SCORES = re.compile(
    rf"{_ESCAPE.pattern}| @[-,.]@ |\w (n?['’]|- \w)|``|-[LR][RSC]B-|[“‘«] | [”’»…]| [—–] "
)
_ENOUGH_CONTEXTS = 2


class Form(enum.Enum):
    PLAIN = "plain text"
    MOSES = 'tokenised (Moses or Treebank tokens, such as "I \'m here .")'
    SPLIT_JAPANESE = "tokenised (Japanese split into words, as by MeCab)"
    UNCLEAR = "too little text to tell"


class NamedText(NamedTuple):
    path: str
    lines: list[str]


def form_of(lines: Sequence[str]) -> Form:
    """How a whole file is written. One odd line does not decide it."""
    if japanese_share(lines) > 0.5:
        return _vote(_JAPANESE_JOINT, lines, Form.SPLIT_JAPANESE, plain_up_to=0.3, split_from=0.5)
    # French has a space before ? and !.
    return _vote(_WESTERN_JOINT, lines, Form.MOSES, plain_up_to=0.6, split_from=0.9)


def in_one_form(reference: NamedText, outputs: Sequence[NamedText]) -> list[list[str]]:
    """The reference's lines and each output's, fit to be compared. Plain text is never changed.

    An output and the reference must both be tokenised or neither, wherever that changes a score.
    """
    texts = [reference, *outputs]
    forms = [form_of(text.lines) for text in texts]
    for output, form in zip(outputs, forms[1:]):
        if forms[0] is Form.PLAIN:
            _refuse_if_tokenised(output, form, reference)
        elif form is Form.PLAIN:
            _refuse_if_tokenised(reference, forms[0], output)
    lines = [text.lines for text in texts]
    if forms[0] is Form.SPLIT_JAPANESE:
        # So it does not matter whether one tokeniser split them all.
        logger.info("%s: joining the Japanese words, and those of the outputs", reference.path)
        return [list(map(join_japanese, text)) for text in lines]
    if forms[0] is Form.MOSES:
        logger.warning(
            "%s is tokenised: its scores cannot be compared with those of plain text.",
            reference.path,
        )
        escaped = [any(map(_ESCAPE.search, text)) for text in lines]
        if not all(escaped):
            return [[_ESCAPE.sub(_unescape, line) for line in text] for text in lines]
    return lines


def join_japanese(line: str) -> str:
    """Remove each space that is beside a Japanese character."""
    return _JAPANESE_GAP.sub("", line)


def count_words(tokens: Iterable[str]) -> int:
    """How many words Moses or Treebank tokens were, near enough: marks and clitics are none."""
    count = 0
    for token in map(html.unescape, tokens):
        if token == "@-@":
            count -= 1
        elif re.search(r"\w", token) and not token.startswith(("'", "n't")):
            count += 1
    return max(count, 0)


def _vote(
    joint: re.Pattern[str], lines: Sequence[str], split: Form, plain_up_to: float, split_from: float
) -> Form:
    contexts = {context for line in lines for context in joint.findall(line.rstrip())}
    spaced = sum(1 for _, gap, _ in contexts if gap)
    if spaced >= _ENOUGH_CONTEXTS and spaced >= split_from * len(contexts):
        return split
    if contexts and spaced <= plain_up_to * len(contexts):
        return Form.PLAIN
    return Form.UNCLEAR


def _refuse_if_tokenised(text: NamedText, form: Form, plain: NamedText) -> None:
    if form is Form.SPLIT_JAPANESE:
        remedy = "Remove the spaces between its words"
    elif form is Form.MOSES and any(map(_CHANGES_SCORES.search, text.lines)):
        remedy = "Detokenise it (sacremoses detokenize, or fairseq-generate's --tokenizer moses)"
    else:
        return
    raise UserError(
        f"{text.path} is {form.value} and {plain.path} is not, so the scores would be wrong. "
        f"{remedy}, or tokenise both alike."
    )


def _unescape(escape: re.Match[str]) -> str:
    return html.unescape(escape[0])
