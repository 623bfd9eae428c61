import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper, delete

SAFE, PAPER = Dropper("safe"), Dropper("paper")


def drop(text, dropper=SAFE):
    return delete(text, dropper.find(text))


@pytest.mark.parametrize(
    "marked",
    [
        "[僕たちは]海へ行った。",
        "その本は[彼女に]貸した。",
        "[彼には、]時間がない。",
        "[わたくしのほうで]手配します。",
        "明日[君は]来る？",
        "昨晩[私は]早く寝た。",
        "[奴らは]もう逃げた。",
        "[ウチは]行かへん。",
        "「行こう」と[彼は]言った。",
        "雨が降ると[私は]憂鬱だ。",
        "[君のことが]好きだ。",
        "[彼の]事業は成功した。",
        "[私,]帰ります。",
        "[私、]営業部の田中と申します。",
        "雨が降り、そして[彼は]帰った。",
        "[私 たち は ]駅 で [彼 を ]待っ た 。",
        "[私は]\x00[彼を]見た。",
        "[私は]🍣が好き。",
        "[私は]❤️を送った。",
        "[僕は]👨‍👩‍👧と行く。",
        "[私は]①を選ぶ。",
        "❤[私は]行く。",
        "[ワシは]知らん。",
        "[貴様は]誰だ。",
        "[てめえらは]黙ってろ。",
        "[おいらは]帰るよ。",
        "「[私は]行く」と言った。",
        "「[私は]行きます」",
        "[彼は]「君の名は」を見た。",
        "どうして[君は]泣くの？",
        "[彼女が]手をつかんだ。",
        "[あなたの]意見に賛成です。",
        "[私の]傘はどこ？",
    ],
)
def test_safe_drops(marked):
    text = marked.replace("[", "").replace("]", "")
    assert drop(text) == "".join(part.split("[")[0] for part in marked.split("]"))


@pytest.mark.parametrize(
    "text",
    [
        # coordinated
        "田中さんと私は同期です。",
        "私と彼は兄弟だ。",
        "私も妹も泳げない。",
        "父も私も泳げない。",
        "君か僕が行くべきだ。",
        "私、田中、佐藤が出席します。",
        "母だけでなく私も驚いた。",
        "私の本と彼の本を比べた。",
        # fixed expressions, and nouns that need their modifier
        "私にとって大切な日だ。",
        "彼について話そう。",
        "私に言わせれば、簡単だ。",
        "彼をはじめ全員が来た。",
        "私から見れば同じだ。",
        "あなたの言う通りです。",
        "それは君のせいだ。",
        "彼の代わりに出席した。",
        "私のほうが速い。",
        "彼らの一人が倒れた。",
        "犯人は彼に違いない。",
        "君が代を歌った。",
        # modified, or no pronoun
        "今の私には無理だ。",
        "疲れた彼は眠った。",
        "そんな君が好きだ。",
        "トム君が来た。",
        "諸君は若い。",
        "やっと彼女ができた。",
        "ウチに帰ろう。",
        "ワシは鳥の王だ。",
        # the predicate
        "右が私、左が妹です。",
        "君は君、僕は僕。",
        "俺が俺がと前に出るな。",
        "私は、そして彼も、反対した。",
        "彼をはじめ皆が賛成した。",
        # の as "mine"
        "私のより重い。",
        "君のほど重くない。",
        "私のより大きい家だ。",
        "私の使っていいよ。",
        # "too", and focus
        "私も行きます。",
        "彼にも見せた。",
        "どうして俺が謝るんだ？",
        "なんで私に聞くの？",
        "なぜ彼を選んだ？",
        "私が責任者です。",
        "俺がやるんだ。",
        # titles
        "「君の名は」を見た。",
        "「吾輩は猫である」という小説だ。",
        "『私は海を見た』",
        "映画「君の名は。」見た？",
        "“僕は妹に恋をする”が好きだ。",
        # a bare noun phrase
        "お前の悪い癖",
        "お前の悪い癖だ。",
        "私の大切な人へ",
        "僕の好きな本😊",
        # nothing would be left
        "私は😊",
        "私は❤️",
        "私はｗｗｗ",
        "私は(笑)",
        "あなたは？",
        "私もです。",
        "行くよ、私は。",
    ],
)
def test_safe_keeps(text):
    assert drop(text) == text


@pytest.mark.parametrize(
    "text, expected",
    [
        ("私には分かる。", "は分かる。"),
        ("私の方から送る。", "送る。"),
        ("山田君は来た。", "山田来た。"),
        ("私たちは来た。", "私たちは来た。"),
        ("彼女ら、私，僕,来た。", "来た。"),
    ],
)
def test_paper_is_a_plain_longest_match(text, expected):
    assert drop(text, PAPER) == expected


def test_persons():
    text = "私はあなたに彼を紹介した。"
    assert drop(text, Dropper(persons=[1, 2])) == "彼を紹介した。"
    assert drop(text, pickle.loads(pickle.dumps(Dropper(persons=[3])))) == "私はあなたに紹介した。"


@pytest.mark.parametrize(
    "content", ["拙者\t1\n", "\ufeffMy words\r\nPronoun;Person\r\n\r\n拙者;１\r\n", "# x\n拙者 1"]
)
def test_a_lexicon_replaces_the_pronouns(tmp_path, content):
    (tmp_path / "words").write_bytes(content.encode())
    assert drop("拙者は彼を見た。", Dropper(lexicon_file=tmp_path / "words")) == "彼を見た。"


def test_a_bad_lexicon_names_its_line(tmp_path):
    (tmp_path / "words").write_bytes("拙者\t1\n吾輩\tfirst\n".encode())
    with pytest.raises(UserError, match="words, line 2"):
        Dropper(lexicon_file=tmp_path / "words")


FRAGMENTS = "私 彼 君 たち は の に も 、 こと 方 と 。 行く 本 A EOS".split() + list(
    " \t\u3000\x00"
)


@given(st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=14))
def test_dropping_only_deletes(fragments):
    text = "".join(fragments)
    for dropper in (SAFE, PAPER):
        rest = iter(text)
        assert all(char in rest for char in drop(text, dropper))


def test_the_shared_cases(shared):
    cases = list(map(json.loads, read_lines(shared / "cases/pronoun-drop.jsonl")))
    assert cases and [case for case in cases if drop(case["text"]) not in case["accept"]] == []


@pytest.mark.parametrize("persons", [(1, 2, 3), (1, 2), (1,), (2,), (3,)])
def test_safe_changes_nine_tenths_as_many_as_paper(shared, persons):
    pairs = list(read_corpus(shared / "data/tanaka/all.tsv.gz", "ja", "en"))[::10]
    droppers = Dropper("safe", persons), Dropper("paper", persons)
    safe, paper = (sum(bool(dropper.find(pair.source)) for pair in pairs) for dropper in droppers)
    assert safe >= 0.9 * paper > 0
