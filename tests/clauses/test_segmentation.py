import contextlib
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.toys import write_lines
from zp_dc_fairseq.clauses import segmentation
from zp_dc_fairseq.clauses.parsers import build_parser
from zp_dc_fairseq.clauses.segmenter import segment_chunks
from zp_dc_fairseq.clauses.settings import SPLITS, Settings
from zp_dc_fairseq.clauses.trees import MAX_DEPTH, read_tree
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.language import check_language
from zp_dc_fairseq.text.lines import Arrival, chunks

THINK = "I think it is good."
THINK_TREE = (
    "(ROOT (S (NP (PRP I)) (VP (VBP think) "
    "(SBAR (S (NP (PRP it)) (VP (VBZ is) (JJ good))))) (. .)))"
)
# The shape of the parse behind the paper's Table 3
ROAD = "Plans for the area, and new jobs were examined, using the time that Route 361 was approved."
ROAD_TREE = (
    "(S (S (X Plans for the area)) (, ,) (CC and) (S (X new jobs were examined ,) (S (VP using "
    "(NP the time (SBAR that (S (X Route 361 was approved))))))) (. .))"
)


def cut(text, clauses, split):
    return segmentation.segments(text, segmentation.cuts(text, clauses, split, 4))


def segment_lines(lines, parser, split, min_words, size):
    arrivals = [Arrival(chunk, len(lines) <= size) for chunk in chunks(lines, size)]
    return sum(segment_chunks(arrivals, parser, Settings(split=split, min_words=min_words)), [])


def segments(lines, parser, split="paper"):
    return [result.segments for result in segment_lines(lines, parser, split, 4, 1000)]


@pytest.mark.parametrize(
    "text, tree, split, expected",
    [
        (THINK, THINK_TREE, "paper", "I think/it is good/."),
        (THINK, THINK_TREE, "merged", THINK),
        (ROAD, ROAD_TREE, "none", ROAD),
        (
            ROAD,
            ROAD_TREE,
            "paper",
            "Plans for the area/, and/new jobs were examined,/using the time that/"
            "Route 361 was approved/.",
        ),
        (
            ROAD,
            ROAD_TREE,
            "merged",
            "Plans for the area,/and new jobs were examined,/"
            "using the time that Route 361 was approved.",
        ),
        (
            'He said "go (now)".',
            "( (S (NP-SBJ He) (VP said (`` ``) (S-OBJ=1 (NP (-NONE- *)) (VP go (-LRB- -LRB-) now "
            "(-RRB- -RRB-))) ('' '')) (. .)) )",
            "paper",
            'He said "/go (now)/".',
        ),
    ],
)
def test_splits(text, tree, split, expected):
    assert cut(text, read_tree(tree).clauses(text), split) == expected.split("/")


def test_linearized_tree():
    expected = "(S (NP I )NP (VP think (SBAR (S (NP it )NP (VP is good )VP )S )SBAR )VP . )S"
    assert read_tree(THINK_TREE).linearize() == expected


WORDS = st.sampled_from(
    'the dog ran , and that . ( ) " it, end. @@@ ||| \t 京都 if he was'.split(" ")
)


@given(st.lists(WORDS, min_size=1, max_size=30).map(" ".join), st.data())
def test_segments_join_back_to_the_source(text, data):
    edges = st.integers(0, len(text))
    drawn = data.draw(st.lists(st.tuples(edges, edges), max_size=8))
    for clauses in (drawn, build_parser("rules").parse([text])[0].clauses or []):
        for split in SPLITS:
            assert "".join("".join(cut(text, clauses, split)).split()) == "".join(text.split())
        merged = cut(text, clauses, "merged")
        assert " ".join(merged).split() == text.split()
        for segment in merged if len(merged) > 1 else []:
            assert {"the", "dog", "ran", "it,", "end.", "京都", "he", "was"} & set(segment.split())


@given(
    st.lists(st.sampled_from(["(", ")", "S", " ", "a", "-NONE-", "="]), max_size=25).map("".join)
)
def test_any_text_gives_a_tree_or_a_reason(text):
    with contextlib.suppress(ValueError):
        tree = read_tree(text)
        assert all(0 <= first < end <= len(tree.words) for _, first, end in tree.phrases)
        assert set(tree.words) <= set(tree.linearize().split())


def test_depth_has_a_limit_and_no_recursion():
    assert len(read_tree("(S " * MAX_DEPTH + "a" + ")" * MAX_DEPTH).phrases) == MAX_DEPTH
    with pytest.raises(ValueError, match="deeper"):
        read_tree("(S " * (MAX_DEPTH + 1))


def test_a_bad_tree_costs_only_its_own_line(tmp_path):
    trees = write_lines(tmp_path / "t", [THINK_TREE, "(S (X a", "", ROAD_TREE, THINK_TREE])
    results = list(segment_lines([THINK] * 5, build_parser("trees", trees=trees), "paper", 4, 2))
    assert [len(result.segments) for result in results] == [3, 1, 1, 1, 3]
    assert "t, line 2: not a bracketed" in results[1].refusal and results[2].refusal is None
    assert "t, line 4: the tree's words" in results[3].refusal
    with pytest.raises(UserError, match="5 lines for 6 source lines"):
        build_parser("trees", trees=trees).expect(6)


def test_trees_serve_other_languages(tmp_path):
    trees = write_lines(tmp_path / "t", ["(S (S (X 雨 だ)) (X と 思う))"])
    assert segments(["雨だと思う"], build_parser("trees", trees=trees)) == [["雨だ", "と思う"]]


@pytest.mark.parametrize("line", ["雨だと思う。", "Это хорошо."])
def test_english_parsers_refuse_other_scripts(line):
    with pytest.raises(UserError, match="not English"):
        segments([line], build_parser("rules"))
    check_language(
        [line, "Abstract", "Mono no aware (もののあわれ、物の哀れ) is a notion."], "en", "x"
    )


@pytest.fixture(params=["rules", "stanza", "spacy"])
def parser(request):
    model = None if request.param == "rules" else request.getfixturevalue(f"{request.param}_model")
    return build_parser(request.param, model and str(model))


def test_each_parser(parser):
    doors = "I opened the front door, and she walked into the room."
    odd = ["", THINK, "\u3000", "a\u2028\u2028b\x00c", "word " * 2500, doors, "|||"]
    found = segments(odd, parser)
    assert found[1] == ["I think", "it is good", "."]
    assert ["".join("".join(parts).split()) for parts in found] == ["".join(x.split()) for x in odd]
    expected = ["I opened the front door,", "and she walked into the room."]
    assert segments([doors], parser, "merged") == [expected]
    assert parser.parse(["word " * 2500])[0].clauses is None


def test_workers_give_the_same_parses(stanza_model):
    lines = [f"He said that it cost {n} yen." for n in range(260)]
    parsers = [build_parser("stanza", str(stanza_model), workers=workers) for workers in (1, 2)]
    assert parsers[0].parse(lines) == parsers[1].parse(lines)
    parsers[1].close()


def test_a_missing_stanza_file_gives_the_command_and_no_download(stanza_model, tmp_path):
    folder = shutil.copytree(
        stanza_model, tmp_path / "m", ignore=shutil.ignore_patterns("pretrain")
    )
    for model in (folder, tmp_path / "nothing"):
        with pytest.raises(UserError, match="stanza.download"):
            build_parser("stanza", str(model))


def test_a_missing_spacy_model_gives_the_command():
    pytest.importorskip("spacy")
    with pytest.raises(UserError, match="spacy download"):
        build_parser("spacy", "no_such_model")
