"""English pronouns that stand for nothing in the Japanese.

They are those of set phrases, generic ones, and those of a clause that only the translation has.
The patterns are for lower-case English.
"""

from __future__ import annotations

import re
from typing import Iterable

from zp_dc_fairseq.zero_pronoun.english import normalise

_END = r"(?= ?[,.?!…~]|$)"
_START = r"(?:^|(?<=[,.!?] )|(?<=[\"…])|(?<=\.\.))"
_ADVERBS = (
    r"(?: (?:\w+ly|so|very|just|also|do|still|don't|do not|didn't|not|pretty|quite|always)){0,3}"
)
_BE = r"(?:'m|'re| am| are| was| were)" + _ADVERBS
_ONES = "(?:my|your|our|his|her|their)"
_ANYONE = "(?:i|you|we)"
_OBJECT = "(?:me|you|us)"

_SET_PHRASES = (
    # Thanks, apologies and greetings
    r"thank(s| you)( to you)?( (so|very) much| all| again)?( for (your|having|letting)( \w+)?)?",
    rf"(i|we){_BE} (terribly )?(sorry|afraid|indebted( to you)?)",
    rf"(i|we){_ADVERBS} apologi[sz]e|{_ONES} (\w+ )?(apologies|condolences|regards)",
    r"i beg (your pardon|you)|(excuse|pardon|forgive) (me|us)|if you('ll| will) excuse me",
    r"sorry (to|for) \w+ you",
    rf"{_START}(i'll |i will )?(see|talk to|catch) you",
    r"(nice|good|glad|pleased|pleasure|great|happy|forward) (to )?(\w+ )?"
    r"(meet|see|hear|work|talk)(ing)?( with| from| to)? you",
    rf"how (are|do|have) you( do| doing| been)?({_END}|(?= today))",
    r"(i )?hope you( have an?|('re| are) (doing )?well)|(i|we) wish you",
    r"(may|can) (i|we) help( you)?|what can (i|we) do for you|(i|we) can help you",
    rf"i'm (home|back|off){_END}",
    r"my (god|goodness|pleasure|bad|dear|lord|lady)|(oh|ah),? my|oh dear",
    r"(bless|mind|damn|screw|fuck|curse|dear) (you|me)|good for you|(kind|nice|good) of you",
    # Replies and fillers
    rf"you{_BE} (\w+ )?(welcome|right|kidding|joking)|are you (kidding|joking|serious)( me)?",
    rf"are you sure{_END}|you never know|you don't say|you can say that|you know what{_END}",
    rf"you (know|see|bet|think){_END}|{_START}you see",
    r"as you( may| might)?( \w+ly| all| already)? (know|can see|be aware|are aware)",
    rf"(here|there) (you|we) (are|go){_END}|(how|what) about you|(and|same to) you{_END}",
    rf"if you('d| would)? (like|will|want|wish|please){_END}|if you (don't mind|ask me)",
    r"if i (were|was) you|if i may|what do you (mean|say)|how dare you|how could you(?=[?!])",
    rf"{_START}(i|you) mean|i (see|know|bet|got it|get it|knew it|understand|understood){_END}",
    r"i see what you|i (must|have to|could|would|should|dare) (say|admit)|i'd say",
    r"i('ll| will)? tell you what|i'm telling you|i assure you|tell me about it|beats me",
    rf"let me (see|think){_END}|(believe|trust) me(?=,)|to tell you the truth|as far as i",
    rf"(don't|do) you think( so)?{_END}|i wonder{_END}|why don't (you|we|i)",
    r"(do|would) you mind|would you (like|care for)(?! to)",
    r"how (do|would|did) you like|give me a break",
    r"(they|people) (say|call|tell me)|do (me|us) a (\w+ )?favou?r|i'll hold you to",
    r"you flatter me|you('ve| have) (got|gotta)( to)? be kidding",
    r"(honest|frank) with you|(that|which) reminds me|(now that|since) you mention",
    r"(don't|can't) blame (you|him|her|them)|saved my life|none of \w+ business",
    r"just so you know|if you think about",
    rf"(better|best) of {_OBJECT}|get {_OBJECT} (any|no)where",
    rf"(find|finding|make|making) {_ONES} way",
    # A possessive that can only be the subject's, or is no one's
    rf"(take|taking|do|doing|try|change|make up|watch|mind|hold|lose|shut|keep) {_ONES} "
    r"(time|best|mind|step|own|tongue|horses|breath|temper|mouth|word|eyes?|guard|chin)",
    rf"(on|in|out of) {_ONES} (way|own|opinion|mind|life|view|case|part|end|side|behalf)",
    rf"(for|to|at) {_ONES} (information|reference|knowledge|surprise|service|sake)",
    rf"at {_ONES} (\w+ )?convenience",
    r"got your back|how('s| is| was) your day|as we speak",
    r"your (majesty|highness|honou?r|excellency)|over my dead body|(help|suit) yourself",
)

_THINKING = "思|おも[いうっわえ]|考え|気が|感じ|信じ|存じ|確信|判断"
_KNOWING = "知|分か|わか|判|解|存じ|存知|覚え"
_SAYING = "教え|おしえ|言|いっ[てた]|話|伝え|聞かせ|知らせ|連絡|説明|告げ|おっしゃ|申|報告|答え"
_FAVOUR = "くれ|くださ|下さ|もら|貰|いただ|頂|あげ|上げ|てや[るっろり]|ほし|欲し|ちょうだい|お願い"
_WANTING = "た[いくか]|ほし|欲し|望|願|要|いる|いら|いり|好"

# English, and what the Japanese must hold for that clause to be there too
_CLAUSES = (
    (
        rf"{_ANYONE}('d|'m| would| was| am)?{_ADVERBS} "
        r"(think|thinking|thought|believe|guess|suppose|figured?|assumed?|reckon|bet|fancy|imagine)",
        _THINKING,
    ),
    (
        rf"{_ANYONE}{_ADVERBS} (feel|felt|find|found) (that|like(?! \w+ing)|it|as|i|we|you)\b",
        _THINKING + "|気|見つ",
    ),
    (rf"{_ANYONE}({_BE}|{_ADVERBS}) wonder(ed|ing)?", "思|考え|気にな|疑問"),
    (rf"{_ANYONE}({_BE}|{_ADVERBS}) (hope|hoping|wish|trust)", "思|願|望|祈|期待|信|たい"),
    (rf"{_ANYONE}{_BE} (sure|certain|positive)", "思|確信|自信|信じ|分か|わか|確か"),
    (
        rf"{_ANYONE}{_BE} (glad|happy|relieved)",
        "嬉|うれし|喜|よろこ|幸|しあわ|満足|安心|光栄|ほっと",
    ),
    (rf"{_ANYONE}('ve| have)?{_ADVERBS} (hear|heard)", "聞|聴|きい|きこ|伺|うかが|耳|便り|連絡"),
    (
        rf"{_ANYONE}{_ADVERBS}( happen to)? (know|knew|understand|realize)",
        _KNOWING + "|理解|気[づ付]",
    ),
    (
        rf"{_ANYONE}{_ADVERBS} see (that|you|i|it's|the|what|why|how|so)\b",
        "見|み[えたるてま]|会|" + _KNOWING,
    ),
    (rf"{_ANYONE}( can't| cannot| couldn't) believe", "信じ"),
    (rf"{_ANYONE}{_ADVERBS} (mean|meant)", "意味|つもり|言"),
    (
        rf"{_ANYONE}('d| would)?{_ADVERBS} (suggest|recommend|promise|swear)",
        "勧|薦|すすめ|提案|約束|誓",
    ),
    (rf"(i|we)('d| would)?{_ADVERBS} appreciate", "感謝"),
    (rf"{_ANYONE}({_BE}|{_ADVERBS}) (say|saying|said|told|telling)", _SAYING + "|いう"),
    (r"(can|could|would|will) you( please)? (tell|let) (me|us)|(tell|told) (me|us)", _SAYING),
    (
        r"(can|could|may|might) (i|we)( please| just)? (have|get|ask)( you to)?",
        "伺|うかが|聞|質問|尋ね|願い|ても",
    ),
    (
        rf"(i|we)('d| would| will)?{_ADVERBS} (like|need|want) (you|a|an|some)\b",
        "たい|たく|ほし|欲し|必要|好|いる",
    ),
    (rf"(get|ask|need|want|like) {_OBJECT} to", _FAVOUR),
    (r"(do|would) you (want|like) (me|us) to", "ほし|欲し"),
    (rf"{_ANYONE}{_ADVERBS} (want|wanted|need)(?! to)", _WANTING),
    (
        r"(let|allow) (me|us)(?! know)",
        "[させ]せ|[かがたなばまらわ]せ|[かがたなばまらわ]し[てな]|許",
    ),
    (rf"for {_OBJECT}", _FAVOUR + "|ため|為"),
    (
        rf"{_ANYONE}{_ADVERBS} (look|seem|sound)(s|ed)?(?! (for|at|up|forward|into|after))",
        "見え|そう|よう|みたい|顔|らし",
    ),
    (r"my name", "名"),
    (rf"{_ONES} (opinions?|thoughts?|advice|input)", "意見|考え|感想|助言|忠告|アドバイス|見解"),
    (rf"{_ONES} (help|support|cooperation)", "助|手伝|協力|支援|サポート|援"),
    (r"((can|could|may) (i|we) )?(talk|speak) (to|with) you", "話|相談|しゃべ|喋"),
    (rf"(inform|reach|contact) {_OBJECT}", _SAYING + "|電話|メール|返|問|通知"),
    (rf"(follow|join) {_OBJECT}", "つい|付い|つけ|追|従|一緒|いっしょ|参加|加わ|合流|続"),
    (rf"(with|from|of) {_OBJECT}", _FAVOUR + "|一緒|いっしょ|同|話|相談|会|連絡|聞|借|合"),
    (
        r"(can|could|would|will) you",
        _FAVOUR + r"|[?？]|[かのてで][なねよ]?[、。！!…]|[かのてで]$|なさい",
    ),
)

_QUESTION = r"[?？]|[かの][なねしらい]*[。！!…\s」]*$"
_ADDRESS = (
    "なさい|くださ|下さ|ませ[。！]|どうぞ|ましょう|ほしい|欲しい|いただ|頂|もら|くれ(?!る。)|お願い|ごらん|ていい|ても[いよ良結構]"
    "|なさ[いっるり]|いらっしゃ|おっしゃ|[おご御][一-龥]"
)
# A rule or a fact, in plain style and the present tense
_STATES_A_RULE = re.compile(
    "(は|[るいく]と|ば|ても|とき|時).*(?<![まで])([うくすつぬぶむる]|ない|[^んのた]だ|[^た]い)。?$"
)
_ADVISES = re.compile("べき|[方ほ]う?が|いけない|ならない")
_INTENDS = re.compile("(よう|[おこごそとぼもろ]う|たい|つもりだ|予定だ)。?$")
_WE_PLAN = re.compile(r"\bwe('ll| will|('re| are) \w+ing)\b")
_ASKS_OR_REQUESTS = re.compile(f"{_QUESTION}|{_ADDRESS}")
_MAXIM = re.compile(
    "[るいう]も[のん](だ|です|では|じゃ)(?!っ|から)|人は|人間|人生|誰でも|だれでも|一般|普通|がち"
)
_ANYONE_CAN = re.compile(
    rf"\b(you{_ADVERBS} (can|cannot|get|never|normally|usually|often)\b"
    r"|(if|when|once|unless|whenever|however \w+|the \w+(er|re)) you)\b"
)
_HOW_ONE_DOES = re.compile(
    r"\b(how|what) do you (say|spell|call|pronounce|make|use|get to|write|read)\b"
)
_PEOPLE_DO = re.compile(
    rf"\b(they{_ADVERBS} (have|had|sell|speak|serve|grow|make|use)"
    rf"|we{_ADVERBS} (can (find|see)|call|say|cannot live|learn|speak|tend|are apt))\b"
)
_WEATHER = re.compile(
    r"\bwe('ve|'ll| will| shall| are going to)? (have|had|have had)( \w+){0,4} "
    r"(rain|snow|weather|showers?|winter|summer|storm|earthquakes?|frost)\b"
)
_YOU = re.compile(r"\byou(r|rs|rself)?\b")
_WE = re.compile(r"\b(we|us|our|ourselves)\b")

_ALWAYS = [re.compile(rf"(?<![a-z])(?:{phrase})\b") for phrase in _SET_PHRASES]
_UNLESS = [(re.compile(rf"\b(?:{clause})\b"), re.compile(cue)) for clause, cue in _CLAUSES]
# Formulas that English renders freely, with whatever pronouns suit it
_FORMULA = re.compile(
    "(よろしく|宜しく)(お願|おねが|[ね頼たな。！!]|$)|お世話|お疲れ|おつかれ|ご苦労|失礼(し|いた|致)|おめでと|ありがと|有難"
    "|恐れ入|お邪魔し|^いただきます|ごちそうさま|ご馳走様|おかえり|お帰りなさい"
    "|ただいま[。！!ー]|[い行]ってきます|[い行]ってらっしゃい|お待たせ|かしこまり|承知(し|いた|致)|了解|[わ分]かりました|仕方[がな]|しょうがな"
)
_FORMULA_SLACK = 12


def fixed_offsets(japanese: str, english: str) -> set[int]:
    """The offsets of the characters of `english` that are in a set phrase."""
    if _is_formula(japanese):
        return set(range(len(english)))
    return _offsets(_ALWAYS, _lower(english))


def unmatched_offsets(japanese: str, english: str) -> set[int]:
    """The offsets in `english` of generic pronouns, and of clauses that the Japanese lacks."""
    english = _lower(english)
    added = [clause for clause, cue in _UNLESS if not cue.search(japanese)]
    return _offsets([*_generic(japanese, english), *added], english)


def _lower(english: str) -> str:
    """Of the same length, which `str.lower` is not for every letter."""
    return "".join(normalise(char)[0] for char in english)


def _offsets(patterns: Iterable[re.Pattern[str]], english: str) -> set[int]:
    matches = (match for pattern in patterns for match in pattern.finditer(english))
    return {offset for match in matches for offset in range(*match.span())}


def _is_formula(japanese: str) -> bool:
    """Whether it has a formula, and beside that no more than a name or a reply."""
    parts = re.findall("[^、。！？!?]+[、。！？!?]*", japanese)
    others = "".join(part for part in parts if not _FORMULA.search(part))
    return (
        others != japanese
        and len(others) < _FORMULA_SLACK
        and not re.search("ます|ました|くださ|[?？]", others)
    )


def _generic(japanese: str, english: str) -> list[re.Pattern[str]]:
    """The patterns of the pronouns that mean anyone at all in this pair."""
    patterns = [_HOW_ONE_DOES, _PEOPLE_DO, _WEATHER]
    if _MAXIM.search(japanese):
        patterns += [_YOU, _WE]
    elif not _ASKS_OR_REQUESTS.search(japanese) and not re.search(r"\b(i|me)\b", english):
        is_rule = bool(_STATES_A_RULE.search(japanese))
        if _ANYONE_CAN.search(english) or (is_rule and not _ADVISES.search(japanese)):
            patterns.append(_YOU)
        if is_rule and not _INTENDS.search(japanese) and not _WE_PLAN.search(english):
            patterns.append(_WE)
    return patterns
