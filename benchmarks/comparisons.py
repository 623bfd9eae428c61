"""The comparisons of quality. Each is one trial."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from benchmarks.corpora import BSD, BSD_TRAIN, KYOTO, KYOTO_TRAIN, TANAKA, write_corpus
from zp_dc_fairseq.text.corpus import Pair, read_corpus
from zp_dc_fairseq.text.lines import chunks
from zp_dc_fairseq.workflows.experiments.trial.options import Options


@dataclass(frozen=True)
class Comparison:
    model: str
    """Its folder in `--models`, which is also its direction."""
    methods: Sequence[str]
    held_out: tuple[str, str]
    """The dev and the test corpus, in `--corpora`."""
    train: Sequence[str] = ()
    updates: int = 0
    seeds: int = 1
    remake: Callable[[list[Pair], bool], list[Pair]] | None = None
    """What to make of each, given whether it is the test corpus."""

    def options(self, data: Path, path: Path, corpora: Path, work: Path) -> Options:
        valid, test = (corpora / name for name in self.held_out)
        if self.remake:
            languages = self.model.split("-")
            for corpus, name in ((valid, "dev"), (test, "test")):
                pairs = self.remake(
                    list(read_corpus(corpus, languages[0], languages[1])), name == "test"
                )
                write_corpus(work / f"{name}.jsonl", pairs, languages)
            valid, test = work / "dev.jsonl", work / "test.jsonl"
        return Options(
            str(data),
            str(path),
            [str(valid)],
            [str(test)],
            work / "trial",
            [str(corpora / name) for name in self.train],
            self.updates,
            self.methods,
            seeds=self.seeds,
        )


def _paragraphs(pairs: list[Pair], is_test: bool) -> list[Pair]:
    """Four English sentences to a line. A heading, which has no full stop, is left out."""
    groups = list(chunks((pair for pair in pairs if pair.source.endswith(tuple(".?!"))), 4))
    return [
        Pair(" ".join(pair.source for pair in group), "".join(pair.target for pair in group))
        for group in groups[:: 2 if is_test else 4]
    ]


COMPARISONS = {
    "long-sentences": Comparison("en-ja", ["no-repeats", "guided", "joined"], KYOTO),
    "paragraphs": Comparison("en-ja", ["sentences"], KYOTO, remake=_paragraphs),
    "model2": Comparison("en-ja", ["fine-tuning", "model2"], KYOTO, [KYOTO_TRAIN], updates=500),
    "dialogue": Comparison("ja-en", ["no-repeats", "guided"], BSD),
    "dropping": Comparison(
        "ja-en",
        ["fine-tuning", "dropping"],
        BSD,
        [TANAKA, *BSD_TRAIN],
        updates=250,
        seeds=3,
    ),
}
