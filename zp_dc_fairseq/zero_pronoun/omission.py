"""The one definition of an omitted pronoun.

An English pronoun is omitted when it stands for someone in particular, in a clause that the
Japanese has too, and no Japanese word names that person. One that only repeats its own subject
("I took my key with me") follows from that subject, and is no omission of its own.
"""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

from zp_dc_fairseq.zero_pronoun import english_words as lexicon
from zp_dc_fairseq.zero_pronoun.english import OBJECT, POSSESSIVE, SUBJECT, English, Mention
from zp_dc_fairseq.zero_pronoun.morphology import EDGE, Word, analyse
from zp_dc_fairseq.zero_pronoun.set_phrases import fixed_offsets, unmatched_offsets

MAX_CHARS = 1000
"""A pair with a longer side is no sentence pair, and has no omissions."""

_PREDICATES = ("動詞", "形容詞", "形状詞-一般", "名詞-普通名詞-サ変", "名詞-普通名詞-形状詞")
_FEELINGS = lexicon.word_set("好き 大好き 嫌い 大嫌い 羨ましい 憎い 恋しい 怖い 必要")
_FIRST = re.compile(
    "私|わたし|わたくし|あたし|アタシ|あたい|ワタシ|僕|ぼく|ボク|俺|おれ|オレ|わし|ワシ|儂|我々|我が|我"
    "|われわれ|われら|われ|自分|自身|小生|拙者|吾輩|おいら|オイラ|当方|弊社|弊店|当社|当店|当行|当院|当ホテル"
    "|本校|わが|自社|当部署|当部|当課|(?<![のなたるい])(うち|ウチ)|こちら(?!こそ)|こっち|お互い|一同|自ら"
)
_SECOND = re.compile(
    "あなた|アナタ|貴方|貴女|あんた|アンタ|お前|おまえ|オマエ|君|きみ|キミ|貴様|きさま|てめ[えぇー]|テメ[エェー]"
    "|おめ[えぇー]|お主|おぬし|そなた|汝|貴殿|諸君|御社|貴社|自社|そちら|そっち|お宅|おたく|自分|自身|お客|皆|みんな|みな"
)
_THIRD = re.compile(
    "彼女|彼|かれ|[あそこ]いつ|[アソコ]イツ|奴|やつ|[あそこ]の(人|方|子|男|女)|先方|向こう|あちら|本人|連中"
    "|皆|みんな|みな|それら|これら|自分|自ら|同氏"
)
_WORDS_FOR = {"I": _FIRST, "we": _FIRST, "you": _SECOND}
_TITLES = lexicon.word_set(
    "さん 様 さま くん 君 ちゃん 氏 殿 部長 課長 社長 係長 先生 先輩 主任 店長 パパ ママ"
)
_PEOPLE = lexicon.word_set(
    "父 母 兄 姉 弟 妹 息子 娘 夫 妻 主人 祖父 祖母 叔父 叔母 伯父 伯母 "
    "子 子供 少年 少女 男 女 男性 女性 "
    "人 者 友人 友達 上司 部下 同僚 客 顧客 彼 彼女 彼氏 王 天皇 医者 老人 赤ん坊 担当"
)
_ENGLISH_PEOPLE = lexicon.word_set(
    "father mother brother sister son daughter husband wife uncle aunt boy girl man woman child "
    "baby friend teacher doctor boss person someone everyone mr ms mrs king emperor"
)
_STATES = lexicon.word_set(
    "be have feel like love hate want need mind prefer look seem envy miss can can't get enjoy"
)
_OBJECT_TAKES_GA = lexicon.word_set("居る 見える 分かる 出来る 要る")
_COPULA = re.compile(r"\b(am|is|are|was|were)(n't)?\b|'(m|re|s)\b")
_TOPIC_OR_SUBJECT = ("は", "が", "も", "って")
_OTHER_PARTICLES = {SUBJECT: (), OBJECT: ("を", "に", "の"), POSSESSIVE: ("の",)}


class Omission(NamedTuple):
    pronoun: str
    """I, you, we, they, he or she."""
    role: str
    """subject, object or possessive."""


class Reading(NamedTuple):
    """A translation's pronouns, in their order. Those of set phrases are in no list."""

    english: English
    omitted: list[Mention]
    overt: list[Mention]
    bound: list[Mention]
    """Those that only repeat an omitted subject."""
    unmatched: list[Mention]
    """Generic ones, and those of a clause that the Japanese lacks."""


def find_omissions(japanese: str, english: str) -> list[Omission]:
    """Each pronoun of `english` that `japanese` omits, in order and as often as it occurs."""
    return [Omission(m.pronoun, m.role) for m in read_pronouns(japanese, english).omitted]


def read_pronouns(japanese: str, english: str) -> Reading:
    """Sort the pronouns of `english`. Where rules cannot tell, a pronoun is taken for overt."""
    if not japanese.strip() or max(len(japanese), len(english)) > MAX_CHARS:
        return Reading(English(""), [], [], [], [])
    reading = Reading(English(english), [], [], [], [])
    if not reading.english.mentions:
        return reading
    japanese = "".join(japanese.split())
    words, unmatched = analyse(japanese), unmatched_offsets(japanese, english)
    fixed = fixed_offsets(japanese, english)
    subject = None
    for mention in reading.english.mentions:
        if mention.start in fixed:
            continue
        if _is_overt(mention, reading.english, japanese, words):
            reading.overt.append(mention)
        elif mention.start in unmatched or not _has_clause(mention, reading.english, words):
            reading.unmatched.append(mention)
            continue
        elif _is_bound(mention, subject, reading.english):
            reading.bound.append(mention)
        else:
            reading.omitted.append(mention)
        if mention.role == SUBJECT:
            subject = mention
    return reading


def predicates_of(words: Sequence[Word]) -> list[Word]:
    """The verbs, adjectives and verbal nouns, less the helpers in 確認する and 見ている."""
    predicates = []
    for before, word in zip([EDGE, *words], words):
        is_helper = word.is_a("動詞-非自立可能") and (
            before.is_a("名詞-普通名詞-サ変", "動詞")
            or (before.is_a("助詞-接続助詞") and before.text in ("て", "で"))
        )
        if word.is_a(*_PREDICATES) and not is_helper:
            predicates.append(word)
    return predicates


def _has_clause(mention: Mention, english: English, words: Sequence[Word]) -> bool:
    """Whether the Japanese has a predicate of which this may be the subject or the object."""
    if mention.role == POSSESSIVE:
        return any(word.is_a("名詞") for word in words)
    if mention.role == SUBJECT and not mention.head:  # "You idiot!", "And you?"
        i = mention.position
        if "'" not in english.at(i) and not english.follows_auxiliary(i):
            return False
    predicates = predicates_of(words)
    if mention.role == OBJECT:
        return any(map(_takes_a_person, predicates))
    if any(word.is_a("動詞", "名詞-普通名詞-サ変") for word in predicates):
        return len(predicates) > 1 or not _has_other_subject(mention, predicates[0], words)
    # An adjective, or a noun (学生です), says how someone is or feels, and not what they do.
    if predicates and mention.head in _STATES:
        return True
    if not predicates and not any(word.is_a("名詞") for word in words):
        return False
    around = " ".join(map(english.at, range(mention.position - 1, mention.position + 2)))
    return bool(_COPULA.search(around))


def _takes_a_person(predicate: Word) -> bool:
    if predicate.is_a("動詞"):
        return predicate.lemma not in ("有る", "居る", "成る")
    return predicate.is_a("名詞-普通名詞-サ変") or predicate.lemma in _FEELINGS


def _has_other_subject(mention: Mention, predicate: Word, words: Sequence[Word]) -> bool:
    """Whether the only predicate is a named person's, or in a request the listener's."""
    if mention.pronoun not in ("I", "we") or not predicate.is_a("動詞"):
        return False
    lemmas = {word.lemma for word in words}
    if "下さる" in lemmas:
        return predicate.lemma != "下さる" and not lemmas & {"せる", "させる"}
    if predicate.lemma in _OBJECT_TAKES_GA:
        return False
    subjects = [noun for noun, particle in _marked_nouns(words) if particle in ("は", "が")]
    return any(_is_name(noun) or noun.text in _PEOPLE for noun in subjects)


def _is_bound(mention: Mention, subject: Mention | None, english: English) -> bool:
    if mention.case == "reflexive":
        return True
    if mention.role == SUBJECT or subject is None or subject.pronoun != mention.pronoun:
        return False
    if mention.role == OBJECT and mention.pronoun not in ("I", "you", "we"):
        return False  # "He hit him" has two people.
    return subject.position in english.sentence_around(mention.position)


def _is_overt(mention: Mention, english: English, japanese: str, words: Sequence[Word]) -> bool:
    starts, ends = {word.start for word in words}, {word.end for word in words}
    for match in _WORDS_FOR.get(mention.pronoun, _THIRD).finditer(japanese):
        # 我慢 and 置かれ hold no pronoun, but 僕ら and 皆様 may be one word.
        is_whole = match.end() in ends or japanese[match.end()] in "らた達等ど共様さ家国社"
        if match.start() in starts and is_whole:
            return True
    if mention.pronoun in ("I", "we"):
        return False
    marked = _marked_nouns(words)
    if mention.pronoun == "you":
        # Japanese says a name or a title where English says "you". Before a comma it only calls.
        return any(_is_name(noun) for noun, _ in marked)
    return _has_antecedent(mention, english) or _names_third_person(mention, marked)


def _marked_nouns(words: Sequence[Word]) -> list[tuple[Word, str]]:
    """Each noun that a particle follows, with that particle."""
    words = [word for word in words if word.text not in ("たち", "達", "ら")]
    return [
        (noun, particle.text)
        for noun, particle in zip(words, words[1:])
        if noun.is_a("名詞", "代名詞", "接尾辞") and particle.is_a("助詞")
    ]


def _is_name(word: Word) -> bool:
    return word.text in _TITLES or word.is_a("名詞-固有名詞-人名")


def _has_antecedent(mention: Mention, english: English) -> bool:
    """Whether an earlier noun of the line may be who a third person is."""
    earlier = [word.split("'")[0] for word in english.words[: mention.position]]
    if mention.pronoun == "they":
        return any(map(lexicon.is_plural, earlier)) or mention.position > 8
    if not earlier:
        return False
    opens_with_name = earlier[0].isalpha() and not lexicon.is_known(earlier[0])
    has_name = opens_with_name or any(map(english.is_name, range(mention.position)))
    opens_with_noun = earlier[0] in ("the", "a", "an", "every", "each")
    return has_name or opens_with_noun or any(word in _ENGLISH_PEOPLE for word in earlier)


def _names_third_person(mention: Mention, marked: Sequence[tuple[Word, str]]) -> bool:
    particles = (*_TOPIC_OR_SUBJECT, *_OTHER_PARTICLES[mention.role])
    nouns = [noun for noun, particle in marked if particle in particles]
    # They may be things, and an owner is most often the sentence's own subject.
    if mention.pronoun == "they" or (mention.role == POSSESSIVE and mention.position):
        return bool(nouns)
    return any(_is_name(noun) or noun.text in _PEOPLE for noun in nouns)
