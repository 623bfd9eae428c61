"""English pronouns that stand for nothing in the Japanese: those of set phrases, generic "you",
and those of a clause that only the translation has.
"""

from __future__ import annotations

import re

from zp_dc_fairseq.zero_pronoun.english import normalise

_IDIOM_PATTERNS = (
    r"thank(s| you)( to you)?( (so|very) much)?( for (your|having|letting)( \w+)?)?",
    r"you('re| are) (\w+ )?(welcome|right|kidding)|you never know|i apologi[sz]e",
    r"you (know|see|bet)(?= ?[,.?!]|$)|you know what|as you (know|can see)",
    r"(^|(?<=[,.!] ))(i'll )?(see|talk to|catch) you",
    r"(meet|see|hear from|meeting) you(?= ?[,.!]|$| too| again)",
    r"(here|there) (you|we) (are|go)|(how|what) about you",
    r"how (are|do|have) you( do| doing| been)?(?= ?[,.?]| today|$)",
    r"if you (like|will|don't mind|ask me)|if i (were|was) you",
    r"(^|(?<=[,.!] ))i mean",
    r"i (see|mean|know|bet|got it|get it)(?= ?[,.?!]|$)",
    r"i('m| am) (so |very |really |terribly )?(sorry|afraid)",
    r"i beg your pardon|(excuse|pardon) (me|us)|let me (see|think)|believe me|they say",
    r"my (god|goodness|pleasure|bad)|oh my|bless you|mind you",
    r"hope you have an? \w+ \w+|(may|can) (i|we) help you",
)
_IDIOMS = re.compile(rf"\b({'|'.join(_IDIOM_PATTERNS)})\b")


def unmatched_offsets(japanese: str, english: str) -> set[int]:
    """The offsets in `english` of the characters in such phrases."""
    plain = "".join(normalise(char)[0] for char in english)
    return {i for match in _IDIOMS.finditer(plain) for i in range(*match.span())}
