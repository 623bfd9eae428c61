"""English personal pronouns and their roles in a sentence, found without a parser."""

from __future__ import annotations

import re
from typing import NamedTuple

from zp_dc_fairseq.zero_pronoun import english_words as lexicon
from zp_dc_fairseq.zero_pronoun.english_words import word_set

SUBJECT, OBJECT, POSSESSIVE = ROLES = ("subject", "object", "possessive")


class Forms(NamedTuple):
    subject: str
    object: str
    determiner: str
    possessive: str
    reflexive: str


PRONOUNS = {
    forms.subject: forms
    for forms in (
        Forms("I", "me", "my", "mine", "myself"),
        Forms("you", "you", "your", "yours", "yourself"),
        Forms("we", "us", "our", "ours", "ourselves"),
        Forms("they", "them", "their", "theirs", "themselves"),
        Forms("he", "him", "his", "his", "himself"),
        Forms("she", "her", "her", "hers", "herself"),
    )
}
"""`it` is left out: most of its uses are dummies, and the rest are not people."""

_OWNER = {form.lower(): name for name, forms in PRONOUNS.items() for form in forms}
_OWNER["yourselves"] = "you"

WORD = re.compile(r"[A-Za-z0-9]+(?:['’-][A-Za-z0-9]+)*|[^\sA-Za-z0-9]")
STOPS = (".", "!", "?")

_ROLE_OF_CASE = {
    "subject": SUBJECT,
    "object": OBJECT,
    "reflexive": OBJECT,
    "determiner": POSSESSIVE,
    "possessive": POSSESSIVE,
}
_TAKES_CLAUSE = word_set(
    "think hope guess know believe say wish suppose bet assume mean realize hear understand "
    "suggest recommend seem feel remember notice imagine promise expect find"
)
_TAKES_TWO = word_set(
    "give tell send show make let help see hear watch buy bring teach offer ask call get lend find "
    "keep leave pay have"
)
_NO_NOUN = word_set(
    "it there here today yesterday tomorrow tonight well alone anything something everything "
    "nothing anymore yet later like last next home"
)
_BEFORE_AN_OBJECT = word_set("let help make made have see saw tell give")
_BEFORE_A_MINE = word_set("a the coal gold silver copper")
_NON_FINITE = word_set("be been being to going gonna able")


class Mention(NamedTuple):
    """One pronoun of a sentence."""

    pronoun: str
    """A key of `PRONOUNS`."""
    case: str
    """A field of `Forms`."""
    position: int
    """Among the sentence's words."""
    start: int
    """Among its characters."""
    head: str
    """The base form of its verb, or the noun that it possesses; empty if there is none."""
    certain: bool
    """Whether the words around it settle its case."""

    @property
    def role(self) -> str:
        return _ROLE_OF_CASE[self.case]


class English:
    """A line of English: its lower-case words, punctuation among them, and its pronouns."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, list(WORD.finditer(text))
        self.words = [normalise(token[0]) for token in self.tokens]
        self.mentions = [
            self._mention(i, pronoun)
            for i, token in enumerate(self.tokens)
            if (pronoun := pronoun_of(token[0])) and not self._is_other_word(i)
        ]

    def at(self, i: int) -> str:
        """The word there; a full stop outside the line."""
        return self.words[i] if 0 <= i < len(self.words) else "."

    def is_name(self, i: int) -> bool:
        """Whether the word there has a capital that its place does not explain."""
        if not self.at(i).isalpha() or self.at(i - 1) in STOPS or pronoun_of(self.at(i)):
            return False
        return self.tokens[i][0][0].isupper()

    def after_adverbs(self, i: int) -> int:
        """The first position from `i` on that holds no adverb."""
        while lexicon.is_adverb(self.at(i)):
            i += 1
        return i

    def sentence_around(self, i: int) -> range:
        """The positions of its words, without the final stop."""
        start = end = i
        while self.at(start - 1) not in STOPS:
            start -= 1
        while self.at(end) not in STOPS:
            end += 1
        return range(start, end)

    def follows_auxiliary(self, i: int) -> bool:
        """Whether an auxiliary with no subject before it precedes `i`, as in a question."""
        if self.at(i - 1) not in lexicon.AUXILIARIES:
            return False
        earlier = self.at(i - 2)
        is_subject = earlier.split("'")[0] in ("i", "you", "we", "they", "he", "she")
        return not (is_subject or earlier in ("to", "not") or earlier in lexicon.AUXILIARIES)

    def _is_other_word(self, i: int) -> bool:
        """As in "the mine" and "World War I"."""
        if self.at(i) == "mine":
            return self.at(i - 1) in _BEFORE_A_MINE or lexicon.is_plural(self.at(i + 1))
        return self.at(i) == "i" and self.is_name(i - 1) and self.at(i + 1) in (*STOPS, ",")

    def _mention(self, i: int, pronoun: str) -> Mention:
        word, certain = self.at(i), True
        if "'" in word:
            case = "subject"
        elif word == "you":
            case, certain = self._case_of_you(i)
        elif word in ("her", "his"):
            case, certain = self._case_of_her_or_his(i)
        else:
            cases = PRONOUNS[pronoun]._asdict().items()
            case = next((case for case, form in cases if form.lower() == word), "reflexive")
        return Mention(pronoun, case, i, self.tokens[i].start(), self._head(i, case), certain)

    def _case_of_you(self, i: int) -> tuple[str, bool]:
        before, after = self.at(i - 1), self.at(self.after_adverbs(i + 1))
        has_verb = bool(lexicon.verb_forms(after) & {"base", "past"})
        if self.follows_auxiliary(i):
            return "subject", True
        if after in ("is", "was", "has", "does"):
            return "object", True
        if before in lexicon.PREPOSITIONS or before in _BEFORE_AN_OBJECT:
            return "object", after not in lexicon.AUXILIARIES
        if after in lexicon.AUXILIARIES:
            return "subject", True
        if lexicon.verb_readings(before):
            is_noun = self.at(i - 2) in lexicon.DETERMINERS | lexicon.QUESTION_WORDS
            if has_verb and (is_noun or lexicon.verb_base(before) in _TAKES_CLAUSE):
                return "subject", True
            if has_verb and lexicon.is_noun(before) and lexicon.verb_base(before) not in _TAKES_TWO:
                return "subject", False
            return "object", not has_verb
        if has_verb or not before.isalpha():
            return "subject", has_verb
        return "object", False

    def _case_of_her_or_his(self, i: int) -> tuple[str, bool]:
        after = self.at(i + 1)
        function_words = (lexicon.DETERMINERS, lexicon.PREPOSITIONS, lexicon.CONJUNCTIONS, _NO_NOUN)
        alone = (
            not after[0].isalnum()
            or any(after in words for words in (*function_words, lexicon.AUXILIARIES))
            or lexicon.is_adverb(after)
            or bool(pronoun_of(after))
        )
        certain = after not in ("last", "next", "home", "back", "first", "only", "very", "every")
        if self.at(i) == "his":
            return ("possessive" if alone and certain else "determiner"), certain
        if alone or self.at(i - 1) == "let":
            return "object", certain
        if lexicon.verb_base(self.at(i - 1)) in _TAKES_TWO:
            return ("determiner" if lexicon.is_noun(after) else "object"), False
        return "determiner", True

    def _head(self, i: int, case: str) -> str:
        if case == "determiner":
            return self.at(i + 1)
        if case == "subject":
            return self._verb_after(i) if self._has_verb(i) else ""
        for j in range(i - 1, max(i - 6, -1), -1):
            if lexicon.verb_readings(self.at(j)):
                return lexicon.verb_base(self.at(j))
        return ""

    def _has_verb(self, i: int) -> bool:
        after = self.at(self.after_adverbs(i + 1))
        if self.at(i) != "you" or self.follows_auxiliary(i):
            return True
        return after in lexicon.AUXILIARIES or bool(lexicon.verb_readings(after))

    def _verb_after(self, i: int) -> str:
        """The word that says most of what a subject does or is: "go" in "I'm going to go"."""
        j = self.after_adverbs(i + 1)
        while self.at(j) in lexicon.AUXILIARIES or self.at(j) in _NON_FINITE:
            j = self.after_adverbs(j + 1)
        if self.at(j).isalpha() and self.at(j) not in lexicon.DETERMINERS:
            return lexicon.verb_base(self.at(j))
        return lexicon.verb_base(self.at(j - 1)) if j - 1 > i else ""


def normalise(word: str) -> str:
    return word.lower().replace("’", "'")


def pronoun_of(word: str) -> str | None:
    """`I` for "my" or "I'll"; None for any other word, "US" among them."""
    return None if word == "US" else _OWNER.get(normalise(word).split("'")[0])


def replacement_in(correct: str, variant: str, pronoun: str) -> str | None:
    """The pronoun that `variant` has where `correct` has `pronoun`."""
    pairs = zip(_pronouns_in(correct), _pronouns_in(variant))
    changes = [(old, new) for old, new in pairs if old != new]
    wanted = [new for old, new in changes if old == pronoun_of(pronoun)]
    return next(iter(wanted + [new for _, new in changes]), None)


def _pronouns_in(text: str) -> list[str]:
    return [pronoun for pronoun in map(pronoun_of, WORD.findall(text)) if pronoun]
