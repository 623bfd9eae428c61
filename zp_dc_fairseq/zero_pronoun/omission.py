"""Which of an English sentence's pronouns its Japanese source really leaves out."""

from __future__ import annotations

import re

from zp_dc_fairseq.zero_pronoun.english import pronouns_in

_FIRST = (
    "私|わたし|わたくし|あたし|ワタシ|僕|ぼく|ボク|俺|おれ|オレ|わし|我|われわれ|われら|自分|小生|当方"
    "|弊社|弊店|当社|当店|当行|当院|わが|(?<![のなたるい])(うち|ウチ)|こちら(?!こそ)|こっち|お互い|一同"
)
_SECOND = (
    "あなた|アナタ|貴方|貴女|あんた|お前|おまえ|君|きみ|キミ|御社|貴社|そちら|そっち|お宅|自分|自身|お客"
    "|皆|みな|みんな"
)
_THIRD = "彼|かれ|あいつ|奴|やつ|[あそこ]の(人|方|子)|先方|向こう|あちら|本人|皆|みな|みんな"
_THIRD += "|それら|これら"
# Japanese says a name or a title where English says "you" or "he"; before a comma it only calls.
_NAMED = "(さん|様|さま|くん|ちゃん|氏|部長|課長|社長|係長|先生|先輩|主任)"
_NAMED += "(たち|達|方)?[はがもにのをとかっへ]"

_OVERT = {
    pronoun: re.compile(pattern)
    for pronouns, pattern in (
        (("I", "we"), _FIRST),
        (("you",), f"{_SECOND}|{_NAMED}"),
        (("he", "she", "they"), f"{_THIRD}|{_NAMED}"),
    )
    for pronoun in pronouns
}


def is_overt(pronoun: str, japanese: str) -> bool:
    """By string match, which errs towards overt: a doubtful case is not called an omission."""
    return bool(_OVERT[pronoun].search(japanese.replace(" ", "")))


def omitted_pronouns(japanese: str, english: str) -> set[str]:
    return {pronoun for pronoun in pronouns_in(english) if not is_overt(pronoun, japanese)}
