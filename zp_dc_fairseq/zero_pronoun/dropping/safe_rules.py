"""When a pronoun and its particle can go and leave a grammatical sentence with the same English.

Each rule gives one reason to keep the pronoun. In doubt it stays: that only costs an example.
"""

from __future__ import annotations

import re
import unicodedata
from typing import Sequence

from zp_dc_fairseq.zero_pronoun.dropping.lexicon import COMMAS
from zp_dc_fairseq.zero_pronoun.dropping.titles import title_offsets
from zp_dc_fairseq.zero_pronoun.morphology import EDGE, Word

_NOMINAL = ("名詞", "代名詞", "接尾辞-名詞的", "記号")
_INFLECTED = ("動詞", "形容詞", "助動詞", "接尾辞-形容詞的", "接尾辞-動詞的")
_QUANTIFIERS = ("みんな", "皆", "みな")
_TIMES = tuple("朝昼晩夜週頃")
_COORDINATORS = set(
    "と や か とか やら なり ・ ＆ & および 及び または 又は 又 また "
    "そして ならびに 並びに あるいは もしくは 対".split()
)

# What follows a particle and makes one postposition or set phrase with it.
_BOUND = {
    "に": "(とっ|取っ|つい|付い|つきまし|対し|たいし|関し|かんし|よっ|代わっ|かわっ"
    "|代っ|替わっ|おい"
    "|向かっ|むかっ|向っ|向け|比べ|くらべ|続い|従っ|したがっ|反し|限っ|かぎっ|加え|宛て|あて|かかっ)て"
    "|(対|たい|関|かん)(する|し)|よ(る|れば|り|ります)|比べ|くらべ|限ら|限る|つき|似ず"
    "|し(ては|ても|てみ|たら|たって)|すれば|(言|い)わせ|(違|ちが)い|相違|(過|す)ぎ|(他|ほか)なら"
    "|な(る|り|っ|れ|ら)|負けず|劣らず",
    "を": "はじめ|始めと|初めと|(除|のぞ)(い|き|く|け)|通じ|通し|介し|めぐ|巡|含め|含む|おいて"
    "|して[^いお]|もって|中心|(抜|ぬ)きに|差し置|さしお|よそに|前に",
    "ら": "(見|み)(れば|ると|たら|て)|す(れば|ると)|し(たら|て)|(言|い)(えば|うと|わせ)",
    "は": "おろか|もちろん|勿論|もとより|ともかく|さておき|別として|と(い|言)(うと|えば)",
    "も": "さることながら|含め",
    # Nouns that mean nothing without a modifier, parts of a group, and set phrases.
    "の": "ため|為|(お|御)?(かげ|陰|蔭)|せい|所為|よう|様|方|ほう|こと|事"
    "|もの|物|もん|ところ|所|とこ"
    "|代わり|かわり|代り|替わり|代理|うち|内|中|なか|前|まえ|後|あと|後ろ|うしろ|背後|そば|側|傍|傍ら"
    "|隣|隣り|となり|横|脇|周り|まわり|回り|周囲|間|あいだ|上|下|左|右|もと|元|許"
    "|近く|向かい|次|先|場合|番"
    "|分|件|ほか|他|くせ|はず|つもり|まま|通り|とおり|わけ|手前|やつ|勝ち|負け|勝手|目の前"
    "|多く|ほとんど|大半|大部分|全員|全て|すべて|皆|みんな|一部|半分|半数|両方|どちら|どっち|いずれ"
    "|誰|だれ|それぞれ|各々|ひとり|ふたり|[0-9０-９一二三四五六七八九十何数幾]+(人|名)"
    "|[^をにはがで、]{1,6}(通り|とおり|限り|かぎり|まま|なり)",
}
_BOUND_PATTERNS = {particle: re.compile(rest) for particle, rest in _BOUND.items()}
_SWEETHEART = re.compile("彼女[がはもを](でき|出来|いな|いる|いま|いた|欲し|ほし|作|つく|募集)")
_AFTER_A_PARTNER = re.compile(
    "(でなく|ではなく|じゃなく|のみならず|ばかりか|どころか|はおろか|をはじめ|を始め"
    "|それに|それと|それから)て?[、，,]?$"
)
# After の as "mine". The tagger takes these particles for adverbs or nouns there.
_AFTER_MINE = set("より ほど 程 くらい ぐらい 位 みたい 以外 以上 以下 同様 そっくり".split())
_WHY = re.compile(
    "どうして(?!も)|なぜ(?!なら|か[^しな？?])|何故(?!なら)|(なん|何)で(?![もす])|なにゆえ"
)
_OF_EAGLES = re.compile("[鳥翼羽巣爪]|獲物|[飛と]んで|飛[ぶびべ]|タカ")
_LAUGHTER = re.compile("[wｗWＷ]+|笑|泣|汗")
# Cn: emoji that are newer than this Python
_PICTURE_CATEGORIES = ("So", "Sk", "Sc", "No", "Mn", "Me", "Cf", "Cn")
_REACH = 12
_SENTENCE_REACH = 40


class Sentence:
    """An analysed sentence, asked about one match at a time."""

    def __init__(self, text: str, words: Sequence[Word]) -> None:
        self.text, self.words = text, words
        self._starting = {word.start: i for i, word in enumerate(words)}
        self._ending = {word.end: i for i, word in enumerate(words)}
        self._in_title = title_offsets(text, words)

    def droppable_end(self, start: int, pronoun: str, particle: str) -> int | None:
        """Where the deletion that begins at `start` ends, or None if the pronoun must stay."""
        middle, end = start + len(pronoun), start + len(pronoun + particle)
        if start not in self._starting or middle not in self._ending or end not in self._ending:
            return None
        first, last = self._starting[start], self._ending[end]
        if particle not in COMMAS and self._at(last + 1).text in COMMAS:
            last += 1
        if (
            self._is_no_pronoun(first, self._ending[middle] + 1, pronoun, particle)
            or start in self._in_title
            or self._is_focused(first, last, particle)
            or self._is_predicate(first, last, particle)
            or self._is_modified(first)
            or self._is_coordinated(first, last, particle)
            or self._strands(last + 1)
            or self._is_bound(last + 1, particle)
            or (particle[-1] == "の" and self._is_needed_owner(first, last + 1))
            or self._is_contrasted_owner(last + 1, particle)
        ):
            return None
        return self.words[last].end

    def _at(self, index: int) -> Word:
        return self.words[index] if 0 <= index < len(self.words) else EDGE

    def _before_comma(self, index: int) -> int:
        return index - 1 if self._at(index).text in COMMAS else index

    def _sentence_from(self, index: int, step: int = 1) -> list[Word]:
        """The words from `index` to the sentence's end, or back to its start, in text order."""
        words = []
        for i in range(index, index + step * _SENTENCE_REACH, step):
            word = self._at(i)
            if (
                word is EDGE
                or word.is_a("補助記号-句点")
                or word.text == ("」" if step > 0 else "「")
            ):
                break
            words.append(word)
        return words[::step]

    def _is_no_pronoun(self, first: int, after: int, pronoun: str, particle: str) -> bool:
        """山田君, 家族みんな, ウチ as a place, ワシ as an eagle, 彼女 as a girlfriend."""
        word, before = self.words[first], self._at(first - 1)
        if not self._at(after).is_a("助詞", "助動詞", "補助記号", "記号"):
            return True
        is_noun = before.is_a(*_NOMINAL) and not _is_picture(before)
        if before.is_a("接頭辞") or (is_noun and not _is_adverbial(before)):
            return True
        if word.is_a("接尾辞"):  # unidic-lite takes 君 for the name suffix after 明日 too
            return not (
                _is_adverbial(before) or before.is_a("助詞", "副詞", "接続詞", "補助記号-読点")
            )
        if pronoun.startswith(_QUANTIFIERS):
            return before.text.startswith(_QUANTIFIERS)
        if pronoun == "ウチ":
            return particle[0] in "にをか"
        if pronoun == "ワシ" and _OF_EAGLES.search(_joined(self._sentence_from(after))):
            return True
        return not word.is_a("代名詞", "名詞") or bool(_SWEETHEART.match(self.text, word.start))

    def _is_focused(self, first: int, last: int, particle: str) -> bool:
        """私も, どうして俺が, 私が犯人です, 俺がやるんだ: it is stressed, or has a "too"."""
        if particle.endswith("も"):
            return True
        if particle not in ("が", "を", "に"):
            return False
        rest = self._sentence_from(last + 1)
        if _WHY.search(_joined(self._sentence_from(first - 1, -1))) or _WHY.match(_joined(rest)):
            return True
        if particle != "が":
            return False
        phrase = _without_ending(rest, copula=True)
        is_identified = all(
            word.is_a(*_NOMINAL, "接頭辞", "連体詞") or word.text == "の" for word in phrase
        )
        explains = any(word.is_a("助詞-準体助詞") for word in rest[len(phrase) :])
        is_one_clause = not any(word.text in ("は", "が", *COMMAS) for word in phrase)
        return is_identified or (explains and is_one_clause)

    def _is_predicate(self, first: int, last: int, particle: str) -> bool:
        """犯人は私、 and 私は私。"""
        if particle in COMMAS:
            return self._at(first - 1).is_a("助詞-係助詞", "助詞-格助詞", "助詞-副助詞")
        repeated = self._at(last + 1).text == self.words[first].text
        return repeated and self._at(last + 2).text != "の"

    def _is_modified(self, first: int) -> bool:
        """今の私, そんな彼, 疲れた私: the modifier would be left hanging."""
        before = self._at(first - 1)
        return (
            before.is_a("連体詞")
            or (before.text == "の" and before.is_a("助詞"))
            or (before.is_a(*_INFLECTED) and _is_attributive(before))
        )

    def _is_coordinated(self, first: int, last: int, particle: str) -> bool:
        """トムと私は, 私、田中、佐藤が."""
        link = self._before_comma(first - 1)
        start = self.words[first].start
        before = self.text[max(0, start - _REACH) : start]
        partner = self._at(self._before_comma(link - 1))
        word = self._at(link).text
        if word in _COORDINATORS and (
            partner.is_a(*_NOMINAL)
            or partner.text + word == "とか"
            or (partner.is_a("助詞-係助詞", "助詞-格助詞") and self._at(link).is_a("接続詞"))
            or (partner.is_a("補助記号-括弧閉") and word != "と")  # 「…」と quotes
        ):
            return True
        if _AFTER_A_PARTNER.search(before):
            return True
        following = last + 1
        while following - last < _REACH and (
            self._at(following).is_a(*_NOMINAL, "接頭辞") or self._at(following).text == "の"
        ):
            following += 1
        has_noun = following > last + 1 and not _is_adverbial(self._at(following - 1))
        next_text = self.text[self._at(following).start :][:4] if has_noun else ""
        if particle in COMMAS:
            listed = link < first - 1 and self._at(link).is_a(*_NOMINAL)
            introduces = next_text.startswith(("と申", "と言", "といい"))
            return listed or (next_text.startswith((*COMMAS, *_COORDINATORS)) and not introduces)
        return self._at(last + 1).text in _COORDINATORS - {"また"}

    def _strands(self, following: int) -> bool:
        """私のです, 私は😊: what follows cannot begin a phrase, or is no words at all."""
        word = self._at(following)
        if all(map(_is_decoration, self._sentence_from(following))):
            return True
        if _is_picture(word) or word.is_a("補助記号-括弧開", "補助記号-ＡＡ"):
            return False
        return word.is_a("助詞", "助動詞", "接尾辞", "補助記号")

    def _is_bound(self, following: int, particle: str) -> bool:
        """私にとって, あなたのおかげ."""
        pattern = _BOUND_PATTERNS.get(particle[-1])
        if not pattern:
            return False
        start = self.words[following].start
        if particle[-1] != "の":
            return bool(pattern.match(self.text, start))
        # The whole noun must match: 事 is bound, 事務所 is not.
        ends = (word.end for word in self.words[following : following + 5])
        return any(pattern.fullmatch(self.text, start, end) for end in ends)

    def _is_needed_owner(self, first: int, following: int) -> bool:
        """私のより重い, 私の使って: の is "mine". お前の悪い癖: no predicate hints at the owner."""
        rest = self._sentence_from(following)
        if self.words[following].text in _AFTER_MINE:
            return True
        if not any(word.is_a(*_NOMINAL, "助詞-準体助詞") or _is_picture(word) for word in rest):
            return True
        # A copula adds no predicate if the noun phrase is all that comes before it.
        is_alone = not self._sentence_from(first - 1, -1) and not any(
            word.text in ("が", "を", "に") for word in rest
        )
        phrase = _without_ending(rest, copula=is_alone)
        has_topic = any(word.is_a("助詞-係助詞") for word in phrase)
        return not has_topic and (not phrase or phrase[-1].is_a(*_NOMINAL))

    def _is_contrasted_owner(self, following: int, particle: str) -> bool:
        """私の本と彼の本, 私の車は君のより速い: only the owners tell the two apart."""
        if particle != "の":
            return False
        nearby = range(max(0, following - 2 * _REACH), following + 2 * _REACH)
        return any(
            self._at(i - 1).text == "の"
            and i != following
            and (
                self._at(i).text == self.words[following].text
                or (self._at(i).is_a("助詞") and self._at(i - 2).is_a(*_NOMINAL))
            )
            for i in nearby
        )


def _joined(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words)


def _without_ending(words: Sequence[Word], copula: bool) -> Sequence[Word]:
    """Less the particles and signs at their end, and on request the copula."""
    end = len(words)
    while end and (
        words[end - 1].is_a("助詞")
        or _is_decoration(words[end - 1])
        or (copula and words[end - 1].is_a("助動詞") and words[end - 1].lemma in ("だ", "です"))
    ):
        end -= 1
    return words[:end]


def _is_picture(word: Word) -> bool:
    """An emoji or a like sign (♪, ①, ＄), with the marks that join and colour it."""
    return word is not EDGE and all(
        unicodedata.category(char) in _PICTURE_CATEGORIES or char in "#＃@＠" for char in word.text
    )


def _is_decoration(word: Word) -> bool:
    """Punctuation, an emoji, an emoticon or ｗｗｗ."""
    has_letters = any(char.isalnum() for char in word.text)
    return word.is_a("補助記号") or not has_letters or bool(_LAUGHTER.fullmatch(word.text))


def _is_adverbial(word: Word) -> bool:
    """昨日, 三年間: a noun that ends its phrase without a particle."""
    return "副詞可能" in word.pos or "助数詞" in word.pos or word.text.endswith(_TIMES)


def _is_attributive(word: Word) -> bool:
    # The two forms are spelt alike, and the tagger often confuses them.
    return word.form.startswith(("連体形", "終止形")) and word.text not in ("ず", "と")
