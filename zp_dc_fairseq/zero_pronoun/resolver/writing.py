"""Where a pronoun can go in a Japanese sentence, and in which words. No model is needed."""

from __future__ import annotations

import re
from typing import Sequence

from zp_dc_fairseq.errors import check_choice
from zp_dc_fairseq.text.lines import MAX_LINE_CHARS
from zp_dc_fairseq.text.script import join_words, offsets_before_joining
from zp_dc_fairseq.text.sentences import sentence_starts
from zp_dc_fairseq.zero_pronoun.morphology import Word, analyse

MAX_SENTENCE_CHARS = 300
"""A longer stretch without a full stop is left as it is."""

# The commonest word for each in parallel text, and so the one that a translator knows best.
_WORDS = {
    "I": ("私",),
    "you": ("あなた",),
    "we": ("私", "たち"),
    "they": ("彼", "ら"),
    "he": ("彼",),
    "she": ("彼女",),
}
# The comma keeps the pronoun apart from a topic that follows it.
_TOPIC_MARK = ("は", "、")
_FIRST = "私 わたし わたくし あたし 僕 俺 我 我々 われわれ わし 儂 己 弊社 当社 当店 当方"
_SECOND = "貴方 あなた 君 御前 貴様 御社 貴社"
_THIRD = "彼 彼女 彼奴 此奴 其奴"
_LEMMAS_FOR = {
    pronoun: frozenset(lemmas.split())
    for pronouns, lemmas in (("I we", _FIRST), ("you", _SECOND), ("he she they", _THIRD))
    for pronoun in pronouns.split()
}
_TITLES = frozenset("さん 様 君 ちゃん 氏 殿 部長 課長 社長 係長 先生 先輩 主任 店長".split())
_PEOPLE = _TITLES.union(
    *_LEMMAS_FOR.values(),
    "皆 誰 自分 内 社 父 母 兄 姉 弟 妹 息子 娘 夫 妻".split(),
    "祖父 祖母 少年 少女 友人 友達 上司 同僚 天皇".split(),
)
_PLURALS = frozenset("達 等 共 方 自身".split())
_SUBORDINATORS = frozenset("、 と ば たら なら から の けど が".split())
_PAUSES = frozenset("、，,：:…")
_SET_PHRASE = re.compile(
    "(どうも|本当に|大変|いつも)?(はじめまして|ありがとう|おはよう|すみません|すいません|ごめん|申し訳|失礼|恐れ入り|お疲れ"
    "|お世話に|[わ分]かり|かしこまり|承知|了解)"
    "(ござい|あり|なさい|様|さま|なって|なり|おり|い?た?し|です|でした|ます|ません|ました|が|けど|ね)*"
)
# Any other sign may be a part of the word after it: $100, @name, #tag.
_BULLETS = frozenset("・･>＞*＊-－–—―●○■□◆◇▼▶★☆※→")
_LABEL = re.compile(r"\s*(\d{1,2}[.)．）](?!\d)|[(（]\d{1,2}[)）]|[①-⑳]|【[^】]{1,10}】)")
_JAPANESE = re.compile("[\u3041-\u30ff\u3400-\u9fff]")


class Sentence:
    """One Japanese sentence, which a tokeniser may have split into words."""

    def __init__(self, text: str) -> None:
        self.text = text
        plain = join_words(text)
        is_readable = len(plain) <= MAX_SENTENCE_CHARS and _JAPANESE.search(text)
        self._words = analyse(plain) if is_readable else []
        label = _LABEL.match(plain)
        start = label.end() if label else 0
        self._clause = _without_openers([word for word in self._words if word.start >= start])

    def may_omit_subject(self) -> bool:
        """Whether it says something, and names no person as a subject or a topic."""
        return _has_predicate(self._clause) and not any(map(_is_person, _subjects(self._words)))

    def has_room(self) -> bool:
        """Whether it is more than a greeting, and no person is the subject of its main clause."""
        people = filter(_is_person, _subjects(self._words))
        return bool(self._clause) and all(_is_subordinate(self._words, word) for word in people)

    def names(self, pronoun: str) -> bool:
        """Whether it has a word for the person of `pronoun`, in any role."""
        return any(word.lemma in _LEMMAS_FOR[pronoun] for word in self._words)

    def with_subject(self, pronoun: str) -> str:
        """The text with `pronoun` before its first clause. No character is changed or lost."""
        offsets = offsets_before_joining(self.text)
        place, gaps = offsets[self._clause[0].start], len(self.text) - len(offsets)
        # Chat and subtitles have a space here and there; a tokeniser leaves one at most words.
        is_split = 2 * gaps >= len(self._words) > 1
        gap = " " if is_split else ""
        written = "".join(word + gap for word in (*_WORDS[pronoun], *_TOPIC_MARK))
        return self.text[:place] + written + self.text[place:]


def write_pronoun(text: str, pronoun: str) -> str:
    """`text` with a subject that the caller knows: I, you, we, they, he or she.

    It goes into the first sentence that has room for one. The text comes back unchanged if
    there is none. Any other `pronoun` is a UserError.
    """
    check_choice("The pronoun", pronoun, list(_WORDS))
    start = 0
    for sentence in sentences_of(text):
        end = start + len(sentence.text)
        if sentence.has_room():
            return text[:start] + sentence.with_subject(pronoun) + text[end:]
        start = end
    return text


def sentences_of(text: str) -> list[Sentence]:
    """Their texts add up to `text`. A line past the length limit is one, with no clause."""
    starts = sentence_starts(text, "ja") if len(text) <= MAX_LINE_CHARS else []
    return [Sentence(text[start:end]) for start, end in zip([0, *starts], [*starts, len(text)])]


def _without_openers(words: Sequence[Word]) -> Sequence[Word]:
    """From the first phrase that is no interjection, connective, greeting or call by name."""
    start = 0
    for end, word in enumerate(words):
        if _is_prefix(words, end):
            continue
        if word.text in _PAUSES or word.is_a("補助記号-句点"):
            if not _is_opener(words[start:end]):
                break
            start = end + 1
        elif end == start and _stands_apart(word) and not _opens_quotation(words, end):
            start = end + 1
    else:
        if (start and _is_opener(words[start:])) or _is_greeting(words[start:]):
            return []
    return words[start:]


def _is_mark(word: Word) -> bool:
    return word.is_a("補助記号") and not word.text.isalnum()


def _stands_apart(word: Word) -> bool:
    is_bullet = _BULLETS.issuperset(word.text)
    return is_bullet or word.is_a("補助記号-括弧") or word.text in ("はい", "いいえ")


def _is_prefix(words: Sequence[Word], place: int) -> bool:
    """Whether this sign belongs to the word after it, as in .NET or -5."""
    word, following = words[place], words[place + 1 : place + 2]
    return word.text in (".", "-") and any(
        x.start == word.end and x.text.isascii() and x.text.isalnum() for x in following
    )


def _opens_quotation(words: Sequence[Word], place: int) -> bool:
    """Whether this bracket closes before the sentence does, as in 「行く」と言った."""
    if not words[place].is_a("補助記号-括弧開"):
        return False
    closings = (i for i in range(place, len(words)) if words[i].is_a("補助記号-括弧閉"))
    return not all(map(_is_mark, words[next(closings, len(words)) :]))


def _is_opener(phrase: Sequence[Word]) -> bool:
    if _is_greeting(phrase):
        return True
    if phrase[-1].lemma in _TITLES or phrase[-1].is_a("名詞-固有名詞-人名"):
        return not any(word.is_a("動詞", "助詞-格助詞") for word in phrase)
    kinds = "感動詞", "接続詞", "副詞", "助詞", "助動詞", "代名詞", "補助記号"
    return all(word.is_a(*kinds) and not _is_person(word) for word in phrase)


def _is_greeting(phrase: Sequence[Word]) -> bool:
    words = [word for word in phrase if not _is_mark(word)]
    text = "".join(word.text for word in words)
    return all(word.is_a("感動詞") for word in words) or bool(_SET_PHRASE.fullmatch(text))


def _has_predicate(words: Sequence[Word]) -> bool:
    kinds = "動詞", "形容詞", "形状詞", "助動詞", "助詞-終助詞", "名詞-普通名詞-サ変"
    return any(word.is_a(*kinds) for word in words)


def _subjects(words: Sequence[Word]) -> list[Word]:
    """The words that は, が or も follows, and pronouns that have no particle: 私、行きます"""
    words = [word for word in words if word.lemma not in _PLURALS]
    return [
        word
        for word, particle in zip(words, words[1:])
        if (particle.is_a("助詞") and particle.text in ("は", "が", "も"))
        or (word.is_a("代名詞") and not particle.is_a("助詞", "助動詞", "接尾辞"))
    ]


def _is_subordinate(words: Sequence[Word], subject: Word) -> bool:
    """Whether its clause ends before the sentence does: 彼が来ると思います"""
    rest = [word for word in words if word.start > subject.start and word.lemma not in _PLURALS]
    return rest[0].text != "は" and any(
        word.is_a("動詞", "形容詞", "助動詞")
        and (following.is_a("名詞", "助詞-格助詞") or following.text in _SUBORDINATORS)
        for word, following in zip(rest, rest[1:])
    )


def _is_person(word: Word) -> bool:
    return word.lemma in _PEOPLE or word.is_a("名詞-固有名詞-人名")
