"""Where a pronoun can go in a Japanese sentence, and in which words. No model is needed."""

from __future__ import annotations

import itertools
import re
from typing import Sequence

from zp_dc_fairseq.errors import check_choice
from zp_dc_fairseq.text.items import Kind, find_items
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
# A list's number, a heading's mark, a time, a speaker or an addressee, unless a particle follows
_LABELS = re.compile(
    r"(\s*(\d{1,2}[.)．）](?!\d)|[(（]\d{1,2}[)）]|[①-⑳]|#+\s|\d\d?:\d\d(:\d\d)?\s|[@＠]\S+\s"
    r"|【[^】]{1,10}】|[\[［][^\]］]{1,20}[\]］]|[^\s、。:：]{0,11}[^\s\d、。:：][:：](?!//)"
    r")(?! ?[をにがはのとへ][^ぁ-ん]| ?から))*"
)
_MARKUP = (Kind.OPENING, Kind.CLOSING, Kind.TAG, Kind.BLOCK, Kind.BREAK, Kind.SPACE)
_REQUEST = re.compile(
    "(ください|下さい|なさい|ちょうだい|お願い(いた|致)?します|願います|ないで"
    "|[てで](いただけ|頂け|もらえ|くれ|くださ[いら]|下さ[いら])"
    "(ます|ません|ない|る)(でしょう|です)?か?)(ませ)?[ねよ]?$"
)
_INTRODUCES = re.compile("(と(申し|いい|言い)|でござい)ます")
# Before these, が marks the object: 領収書が必要です is "I need a receipt".
_OBJECT_TAKES_GA = frozenset(
    """必要 欲しい 好き 大好き 嫌い 得意 苦手 心配
    分かる 出来る 要る 有る 無い たい 見える 聞こえる""".split()
)
# What things do. With any other verb, a topic may be the object: 資料は明日送ります.
_HAPPENS = frozenset(
    """壊れる 割れる 破れる 切れる 消える 落ちる 届く 着く 始まる 終わる 開く 閉まる 動く 止まる
    降る 成る 掛かる 遅れる 変わる 決まる 違う 残る 売れる 売り切れる 付く 故障 到着 完了 終了
    発生 れる られる""".split()
)
_JAPANESE = re.compile("[\u3041-\u30ff\u3400-\u9fff]")


class Sentence:
    """One Japanese sentence, which a tokeniser may have split into words."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._items = [item for item in find_items(text) if item.kind in _MARKUP]
        blanked = list(text)
        for start, end, _ in self._items:
            blanked[start:end] = "\t" * (end - start)
        readable = "".join(blanked)
        plain, self._offsets = join_words(readable), offsets_before_joining(readable)
        is_short = len(plain) - plain.count("\t") <= MAX_SENTENCE_CHARS
        self._words = analyse(plain) if is_short and _JAPANESE.search(plain) else []
        labels = _LABELS.match(readable) if self._words else None
        start = labels.end() if labels else 0
        self._clause = _without_openers([x for x in self._words if self._offsets[x.start] >= start])

    def may_omit_subject(self) -> bool:
        """Whether it says something, and names no person as a subject or a topic."""
        return _has_predicate(self._clause) and not any(map(_is_person, _subjects(self._words)))

    def has_room(self) -> bool:
        """Whether it is more than a greeting or a request, and its main clause has no subject."""
        words = self._words
        subjects = [word for word in _subjects(words) if not _is_subordinate(words, word)]
        if not self._clause or _is_request(words):
            return False
        return not any(_is_person(word) or _is_thing_subject(words, word) for word in subjects)

    def says_who(self) -> bool:
        """Whether it says who its subject is, and not what they do: 田中です, 田中と申します."""
        words = self._clause
        if any(word.is_a("動詞", "形容詞", "形状詞") for word in words):
            return bool(_INTRODUCES.search("".join(word.text for word in words)))
        nouns = [word for word in words if word.is_a("名詞", "接尾辞")]
        return bool(nouns) and nouns[-1].text != "中" and "形状詞" not in nouns[-1].pos

    def names(self, pronoun: str) -> bool:
        """Whether it has a word for the person of `pronoun`, in any role."""
        return any(word.lemma in _LEMMAS_FOR[pronoun] for word in self._words)

    def with_subject(self, pronoun: str) -> str:
        """The text with `pronoun` before its first clause. No character is changed or lost."""
        place, gaps = self._offsets[self._clause[0].start], len(self.text) - len(self._offsets)
        # It stays out of a link or an emphasis that holds only a part of the sentence.
        last_word = self._offsets[self._clause[-1].start]
        if any(x.kind is Kind.CLOSING and place < x.start < last_word for x in self._items):
            for item in reversed(self._items):
                if item.kind is Kind.OPENING and item.end == place:
                    place = item.start
        # Chat and subtitles have a space here and there; a tokeniser leaves one at most words.
        is_split = 2 * gaps >= len(self._words) > 1
        gap = " " if is_split else ""
        written = "".join(word + gap for word in (*_WORDS[pronoun], *_TOPIC_MARK))
        return self.text[:place] + written + self.text[place:]


def check_pronoun(pronoun: str) -> None:
    """A UserError unless it is one that can be written."""
    check_choice("The pronoun", pronoun, list(_WORDS))


def write_first_subject(text: str, pronoun: str) -> str | None:
    """`text` with `pronoun` in its first sentence that may omit a subject.

    None if there is no such sentence, or if it names that person already.
    """
    start = 0
    for sentence in sentences_of(text):
        end = start + len(sentence.text)
        if sentence.may_omit_subject():
            if sentence.names(pronoun):
                return None
            return text[:start] + sentence.with_subject(pronoun) + text[end:]
        start = end
    return None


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
            if not _is_opener(words[start:end]) or _lists_names(words, start, end):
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
    if _is_name(phrase[-1]):
        return not any(word.is_a("動詞", "助詞-格助詞") for word in phrase)
    kinds = "感動詞", "接続詞", "副詞", "助詞", "助動詞", "代名詞", "補助記号"
    return all(word.is_a(*kinds) and not _is_person(word) for word in phrase)


def _lists_names(words: Sequence[Word], start: int, end: int) -> bool:
    """Whether the name before this pause calls nobody: 田中、佐藤、鈴木に送ります."""
    if start == end or not _is_name(words[end - 1]):
        return False
    following = list(
        itertools.takewhile(lambda x: x.is_a("名詞", "接尾辞") or x.text in _PAUSES, words[end:])
    )
    after = words[end + len(following) : end + len(following) + 1]
    return any(map(_is_name, following[-1:])) and any(word.is_a("助詞") for word in after)


def _is_name(word: Word) -> bool:
    return word.lemma in _TITLES or word.is_a("名詞-固有名詞-人名")


def _is_request(words: Sequence[Word]) -> bool:
    said = [word for word in words if not _is_mark(word)]
    if said and said[-1].is_a("動詞") and said[-1].form.startswith("命令形"):
        return True
    return bool(_REQUEST.search("".join(word.text for word in said)))


def _is_thing_subject(words: Sequence[Word], noun: Word) -> bool:
    """Whether this word, before は, が or も, is what the sentence's predicate is said of."""
    if not noun.is_a("名詞", "代名詞", "接尾辞") or noun.is_a("名詞-普通名詞-副詞可能"):
        return False
    particle, *rest = (word for word in words if word.start > noun.start)
    if any(word.lemma in _OBJECT_TAKES_GA for word in rest):
        return False
    if particle.text == "が":
        return True
    if any(word.text == "を" for word in rest):
        return False
    has_verb = any(word.is_a("動詞") for word in rest)
    return not has_verb or any(word.lemma in _HAPPENS for word in rest)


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
