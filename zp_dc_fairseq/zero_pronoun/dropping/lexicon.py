"""The pronouns and particles that may be dropped (the paper's Tables 4 and 5)."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path
from typing import Iterable, NamedTuple

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import read_lines

COMMAS = ("、", "，", ",")


class Lexicon(NamedTuple):
    """A pronoun is dropped only together with one of the particles."""

    pronouns: dict[str, int]
    """Each pronoun's person."""
    particles: tuple[str, ...]

    def only(self, persons: Iterable[int]) -> Lexicon:
        """The same, without the pronouns of other persons."""
        kept = {word: person for word, person in self.pronouns.items() if person in persons}
        return Lexicon(kept, self.particles)


def _by_person(first: str, second: str, third: str) -> dict[str, int]:
    return {w: person for person, ws in enumerate((first, second, third), 1) for w in ws.split()}


PAPER = Lexicon(
    _by_person(
        "私 わたし 僕 ぼく 俺 おれ わたくし オレ ウチ 我々 僕ら われわれ 僕達 僕たち 私達",
        "貴方 貴女 あなた お前 おまえ 君 あんた 君たち みなさま",
        "彼 彼女 あいつ 彼ら 彼女ら みんな 皆 皆んな みなさん 奴ら",
    ),
    (
        *("は が を に の も から のこと の事").split(),
        *("の方から のほうから の方に のほうに の方で のほうで").split(),
        *COMMAS,
    ),
)

_STEMS = _by_person(
    "私 わたし ワタシ わたくし あたし アタシ 僕 ぼく ボク 俺 おれ オレ"
    " わし ワシ 儂 あたい アタイ おいら オイラ オラ あっし 拙者 吾輩 我輩 我が輩 小生",
    "あなた アナタ 貴方 貴女 あんた アンタ お前 おまえ オマエ 君 きみ キミ"
    " 貴様 きさま キサマ てめえ てめぇ てめー テメエ テメェ テメー おめえ おめぇ オメエ"
    " お主 おぬし そなた 汝 貴殿",
    "彼 かれ 彼女 あいつ アイツ",
)

SAFE = Lexicon(
    {
        **PAPER.pronouns,
        **{
            stem + plural: person
            for stem, person in _STEMS.items()
            for plural in ("", "たち", "達", "ら", "等")
        },
        **_by_person(
            "私ども わたくしども 私共 我ら われら",
            "あなた方 あなたがた 皆様 皆さま",
            "皆さん やつら",
        ),
    },
    # A particle that the paper's match would strand goes with the one before it.
    (
        *PAPER.particles,
        *(p + q for p in PAPER.particles if p[-1] in "にらで" for q in "はも"),
        *(p + q for p in ("のこと", "の事") for q in "はがをも"),
        "からの",
    ),
)

_PARTICLE = "particle"
_HEADERS = {"person", "人称", "type", "kind"}


def read_lexicon(path: str | Path, default: Lexicon) -> Lexicon:
    """Read rows of a word and its person (1, 2 or 3) or `particle`.

    The file's pronouns replace the default's, and so do its particles if it has any.
    """
    pronouns: dict[str, int] = {}
    particles: list[str] = []
    problem = None
    for number, line in enumerate(read_lines(path), 1):
        cells = [cell.strip('"') for cell in re.split(r"[\s,;|，]+", line) if cell]
        if not cells or cells[0].startswith("#"):
            continue
        kind = unicodedata.normalize("NFKC", cells[1]).lower() if len(cells) == 2 else ""
        if kind in _HEADERS and not pronouns:
            problem = None  # it was a title
        elif kind in ("1", "2", "3") and cells[0]:
            pronouns[cells[0]] = int(kind)
        elif kind == _PARTICLE and cells[0]:
            particles.append(cells[0])
        else:
            problem = problem or number
    if problem or not pronouns:
        raise UserError(
            f"{path}, line {problem or 1}: expected a pronoun and its person, such as "
            f"'拙者<TAB>1', or a particle and the word '{_PARTICLE}'."
        )
    return Lexicon(pronouns, tuple(particles) or default.particles)


def parse_persons(text: str) -> tuple[int, ...]:
    """`2,1` as `(1, 2)`."""
    parts = str(text).replace(",", " ").split()
    if not parts or not set(parts) <= {"1", "2", "3"}:
        raise UserError(f"The persons are {text!r}; give some of 1, 2 and 3, such as 1,2.")
    return tuple(sorted({int(part) for part in parts}))
