"""Exchange two pronouns in an English sentence and keep it grammatical.

There is no parser here. Where the words around a pronoun do not settle its case or its verb, the
sentence is given up: a set can do with fewer items, but not with broken ones.
"""

from __future__ import annotations

import re

from zp_dc_fairseq.zero_pronoun.english import PRONOUNS, WORD, normalise, pronoun_of


class Unsure(Exception):
    pass


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each row: with I, with he or she, with the rest.
_AGREEING = [
    ("am", "is", "are"),
    ("'m", "'s", "'re"),
    ("was", "was", "were"),
    ("wasn't", "wasn't", "weren't"),
    ("aren't", "isn't", "aren't"),
    ("have", "has", "have"),
    ("haven't", "hasn't", "haven't"),
    ("do", "does", "do"),
    ("don't", "doesn't", "don't"),
]
_ROW = {form: row for row in _AGREEING for form in row}
_PERFECT = ("'ve", "'s", "'ve")
_MODALS = _words(
    "can can't cannot could couldn't will won't would wouldn't should shouldn't must mustn't might "
    "may did didn't had hadn't ought"
)
_AUXILIARIES = _MODALS | set(_ROW)
_ADVERBS = _words(
    "just also still never always often already even only sometimes now first then almost ever "
    "not so very quite too sure kinda once rather"
)
_PAST = _words(
    "became began bought brought built came caught chose cut drank drove ate fell felt found "
    "forgot gave got grew heard held kept knew left let lost made meant met paid put quit ran read "
    "said sat saw sent set slept sold spent spoke stood taught thought told took understood went "
    "woke won wore wrote broke hit"
)
_VERBS = _words(
    "agree appreciate apologize believe bring buy call carry care come "
    "drink drive eat enjoy expect feel "
    "find finish get give go guess hate hear help hope keep know leave like live look love make "
    "mean meet need offer pay plan play prefer promise provide read recommend remember say see "
    "seem sell send sound speak start stay suggest suppose take talk teach tell think travel try "
    "understand use visit walk want watch wish wonder work write ask check change order"
)
_OPENS_CLAUSE = _words(
    ", . ! ? ; and but so if when because that while since before after until once unless as what "
    "where why how whether then maybe think thought hope guess heard sure glad know believe"
)
_TAKES_OBJECT = _words(
    "to for with from of about at on by without let tell told give gave send sent show help call "
    "email contact ask get bring take teach offer inform keep want need like pick introduce"
)
_DETERMINERS = _words("a an the this that some any my your our his her their it")
# Number, or an address, that no other pronoun could keep
_FIXED = re.compile(
    r"\b(together|each other|one another|both|let('s| me| us)|shall|may (i|we)"
    r"|yourselves|gotta|wanna|ain't|how about|(?P<twice>\w+) (?P=twice)"
    r"|(we|you|they|us|them)('\w+| \w+)? (all|guys|two|three|each|folks|people)"
    r"|(of|between|among) (us|you|them)|as an?|my name|(?<!, )(and|or) (i|me)"
    r"|(i|you|we|he|she|they|me) (and|or)|(i|you|we|he|she|they) (had )?better)\b"
)


class Sentence:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, list(WORD.finditer(text))
        self._words = [normalise(token[0]) for token in self._tokens]
        self.owners = [pronoun_of(token[0]) for token in self._tokens]
        if _FIXED.search(normalise(text)):
            raise Unsure

    def first_subject(self) -> tuple[str, int] | None:
        """The first pronoun that is a subject, and its offset."""
        for i, owner in enumerate(self.owners):
            if owner and self._case(i) == "subject":
                return owner, self._tokens[i].start()
            if self._at(i) in ("me", "us"):  # of an order: "Call you when I arrive" is no variant
                raise Unsure
        return None

    def exchange(self, first: str, second: str) -> str:
        """Both ways, so that "I will call you" becomes "You will call me".

        A third person that is there already stays: "them" may be things.
        """
        changing = (first, second) if second in ("I", "you", "we") else (first,)
        changes: dict[int, str] = {}
        for i, owner in enumerate(self.owners):
            if owner in changing:
                new, case = second if owner == first else first, self._case(i)
                changes[i] = getattr(PRONOUNS[new], case)
                if case == "subject":
                    self._agree(i, new, changes)
        text = self._text
        for i in sorted(changes, reverse=True):
            token, word = self._tokens[i], changes[i]
            opens = self._at(i - 1) in (".", "!", "?", '"', "“")
            if token[0][0].isupper() and (opens or self.owners[i] != "I"):
                word = word[0].upper() + word[1:]
            word = word.replace("'", "’") if "’" in self._text else word
            text = text[: token.start()] + word + text[token.end() :]
        return text

    def _at(self, i: int) -> str:
        return self._words[i] if 0 <= i < len(self._words) else "."

    def _after_adverbs(self, i: int) -> int:
        while self._at(i) in _ADVERBS or (
            re.fullmatch(r"\w{3,}(?<!p)ly", self._at(i)) and self._tokens[i][0].islower()
        ):
            i += 1
        return i

    def _is_inverted(self, i: int) -> bool:
        """Whether the word before is this subject's auxiliary, as in a question."""
        if self._at(i - 1) not in _AUXILIARIES:
            return False
        end = next((word for word in self._words[i:] if word in (".", "!", "?")), ".")
        earlier = self._at(i - 2)
        if end != "?" or pronoun_of(earlier) or earlier in {"to", *_AUXILIARIES}:
            raise Unsure
        return True

    def _case(self, i: int) -> str:
        word, before, after = self._at(i), self._at(i - 1), self._at(i + 1)
        if "'" in word:
            return "subject"
        if word == "you":
            verb = self._at(self._after_adverbs(i + 1))
            if self._is_inverted(i) or (
                verb in _AUXILIARIES and before not in ("for", "with", "to")
            ):
                return "subject"
            if before in _OPENS_CLAUSE and (verb in _VERBS or _is_past(verb)):
                return "subject"
            if before in _TAKES_OBJECT and (before in ("let", "help") or verb not in _VERBS):
                return "object"
            raise Unsure
        if word in ("her", "his"):
            alone = not after.isalnum() or after in _DETERMINERS or after in ("to", "for", "know")
            if not alone and word == "her" and before in _TAKES_OBJECT:
                raise Unsure
            return ("object" if word == "her" else "possessive") if alone else "determiner"
        forms = PRONOUNS[str(self.owners[i])]
        return next(case for case, form in forms._asdict().items() if form.lower() == word)

    def _agree(self, i: int, new: str, changes: dict[int, str]) -> None:
        column = 0 if new == "I" else 1 if new in ("he", "she") else 2
        clitic = self._at(i)[len(str(self.owners[i])) :]
        place = i if clitic else i - 1 if self._is_inverted(i) else self._after_adverbs(i + 1)
        verb = clitic or self._at(place)
        rest = self._after_adverbs(max(place, i) + 1)
        if verb in ("'ll", "'d") or verb in _MODALS or _is_past(verb):
            form = verb
        elif verb == "'ve" or (verb == "'s" and self._at(rest) in ("been", "got")):
            form = _PERFECT[column]
        elif verb in _ROW and not (verb == "'s" and _is_past(self._at(rest))):
            form = _ROW[verb][column]
            if form == "aren't" and column == 0 and place > i:
                form = "am not"
        elif verb in _BASE:
            form = _third_person(_BASE[verb]) if column == 1 else _BASE[verb]
        else:
            raise Unsure
        self._check_predicate(verb, rest)
        if clitic:
            changes[i] += form
        elif form != verb:
            changes[place] = form

    def _check_predicate(self, verb: str, rest: int) -> None:
        """Give up on "I am a student", and on a second verb that shares the subject."""
        for i in range(rest - 1, len(self._words)):
            word, following = self._at(i), self._after_adverbs(i + 1)
            if word in (".", "!", "?"):
                break
            is_copula = word in ("be", "been", "become", "became") or (
                i == rest - 1 and _ROW.get(verb) in _AGREEING[:5]
            )
            if is_copula and self._is_noun_phrase(following):
                raise Unsure
            second = self._at(following)
            shares = second in _ROW or (second in _BASE and verb not in {"'ll", "'d", *_MODALS})
            if word in ("and", "but", "or", "so") and shares:
                raise Unsure

    def _is_noun_phrase(self, i: int) -> bool:
        word = self._at(i)
        return (
            word in _DETERMINERS
            or word == "one"
            or (word.isalpha() and self._tokens[i][0][0].isupper())
            or bool(re.search("[^su]s$", word))
        )


def _is_past(word: str) -> bool:
    return word in _PAST or (word.endswith("ed") and not word.endswith("eed"))


def _third_person(verb: str) -> str:
    if re.search("[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


_BASE = {form: verb for verb in _VERBS for form in (verb, _third_person(verb))}
