"""Guided search against plain beam search, by source length, for any stock checkpoint. It resumes.

The length penalty is the plain search's best on dev, and serves every system that names none.
"""

from __future__ import annotations

import argparse
import random
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from by_length import System, measure, print_tables, spread
from small_model import print_markdown, save_result

import zp_dc_fairseq
from zp_dc_fairseq.evaluation.comparison import compare
from zp_dc_fairseq.evaluation.reports import JsonObject
from zp_dc_fairseq.evaluation.significance import wilson
from zp_dc_fairseq.evaluation.tables import with_interval
from zp_dc_fairseq.text.corpus import Pair, read_corpus
from zp_dc_fairseq.text.lines import chunks
from zp_dc_fairseq.text.sentences import join_sentences

zp_dc_fairseq.mend_host()

from zp_dc_fairseq.clauses.coverage import check_coverage  # noqa: E402
from zp_dc_fairseq.clauses.division import Division  # noqa: E402
from zp_dc_fairseq.clauses.merging import guided  # noqa: E402
from zp_dc_fairseq.decoding.engine import Hypothesis, Source  # noqa: E402
from zp_dc_fairseq.decoding.settings import Search  # noqa: E402
from zp_dc_fairseq.translation.result import Result  # noqa: E402

DEV, PARAGRAPHS, WITHHELD = 1000, 200, 1000


class LengthAlone(guided.Merge):
    def steer(self, source: Source, drafts: Sequence[Hypothesis]) -> Source:
        return source._replace(guide=guided.guide(drafts)._replace(drafts=()))


class WholeDraft(guided.Merge):
    """The same sentences are guided, each by a draft of all of it."""

    def drafts(
        self, sources: Sequence[Source], divisions: Sequence[Division], search: Search
    ) -> list[list[Hypothesis]]:
        return [[draft] for draft in self.draft([source.ids for source in sources], search)]


def by_length(
    plain: System, lenpen: float, test: Sequence[Pair], work: Path, controls: bool
) -> JsonObject:
    ours = replace(plain, name="`--merge guided`", settings={"merge": "guided"})
    blocked = {"no_repeat_ngram_size": guided.NO_REPEAT}
    systems = [plain, ours, replace(plain, name="Plain, no 4-gram repeated", settings=blocked)]
    if controls:
        joined = {"merge": "concat", "parser": "rules", "min_length": 21, **blocked}
        systems += [
            replace(ours, name="The length reward alone", merge=LengthAlone),
            replace(ours, name="Guided by a whole-sentence draft", merge=WholeDraft),
            replace(plain, name="Plain, beam 8", settings={"beam": 8}),
            replace(plain, name="Joined drafts, no 4-gram repeated", settings=joined),
        ]
        if lenpen != 1:
            systems.append(
                replace(
                    ours, name="Guided, `--lenpen 1`", settings={"merge": "guided", "lenpen": 1.0}
                )
            )
    return measure([(system, lenpen) for system in systems], test, work)


def paragraphs(plain: System, lenpen: float, test: Sequence[Pair]) -> dict[str, float]:
    """BLEU of four sentences that are on four lines, on one, and on one that stays whole."""
    translator, whole = (
        zp_dc_fairseq.load(plain.folder, path=plain.checkpoint, lenpen=lenpen, whole_lines=flag)
        for flag in (False, True)
    )
    source, target = translator.pipeline.setup.data.languages
    sentences = [pair for pair in test if pair.source.endswith(tuple(".?!。？！"))]
    groups = spread([group for group in chunks(sentences, 4) if len(group) == 4], PARAGRAPHS)
    lines = [join_sentences([pair.source for pair in group], source) for group in groups]
    references = [join_sentences([pair.target for pair in group], target) for group in groups]
    apart = translator.translate(pair.source for group in groups for pair in group)
    outputs = {
        "Four lines": [join_sentences(four, target) for four in chunks(apart, 4)],
        "One line": translator.translate(lines),
        "One line, `--whole-lines`": whole.translate(lines),
    }
    report = compare(lines, references, list(outputs.items())).report
    return {system.name: system.buckets["all"].bleu.value for system in report.systems}


def omissions(
    plain: System, lenpen: float, dev: Sequence[Pair], test: Sequence[Pair]
) -> JsonObject:
    """Withhold one clause from the model, and see which is named.

    The control names the clause whose draft is nearest in length to what is missing, if the length
    ratio is lower than that of nine in ten of dev's references.
    """
    translator = zp_dc_fairseq.load(
        plain.folder, path=plain.checkpoint, lenpen=lenpen, merge="guided", whole_lines=True
    )

    def divided(pairs: Sequence[Pair]) -> list[tuple[Result, str]]:
        results = translator.results(pair.source for pair in pairs)
        return [(r, pair.target) for r, pair in zip(results, pairs) if len(r.clauses) > 1]

    def ratio(result: Result, text: str) -> float:
        return len(text) / sum(len(clause.draft) for clause in result.clauses)

    ratios = sorted(ratio(*case) for case in divided(dev))
    threshold = ratios[len(ratios) // 10]

    def by_content(result: Result, text: str) -> list[int]:
        coverages = check_coverage([clause.draft for clause in result.clauses], text)
        return [i for i, coverage in enumerate(coverages) if coverage.omitted]

    def by_ratio(result: Result, text: str) -> list[int]:
        lengths = [len(clause.draft) for clause in result.clauses]
        nearest = min(range(len(lengths)), key=lambda i: abs(sum(lengths) - len(text) - lengths[i]))
        return [nearest] if ratio(result, text) < threshold else []

    cases, chance = divided(spread(test, 2 * WITHHELD)), random.Random(1)
    held = [chance.randrange(len(result.clauses)) for result, _ in cases]
    source = translator.pipeline.setup.data.languages[0]
    shortened = translator.translate(
        ("" if source == "ja" else " ").join(c.text for i, c in enumerate(result.clauses) if i != k)
        for (result, _), k in zip(cases, held)
    )
    report: JsonObject = {"sentences": len(cases)}
    for name, detect in (("By content", by_content), ("By length ratio", by_ratio)):
        named = [detect(result, text) for (result, _), text in zip(cases, shortened)]
        right = sum(k in clauses for k, clauses in zip(held, named))
        alarms = sum(bool(detect(*case)) for case in cases)
        report[name] = {
            "recall": wilson(right, len(cases)),
            "precision": wilson(right, max(1, sum(map(len, named)))),
            "false_alarms": wilson(alarms, len(cases)),
        }
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data folder")
    parser.add_argument("--path", type=Path, required=True, help="a stock checkpoint")
    parser.add_argument("--valid", required=True, metavar="CORPUS")
    parser.add_argument("--test", required=True, metavar="CORPUS")
    parser.add_argument("--name", required=True, help="of the figures in benchmarks/results")
    parser.add_argument("--at-most", type=int, default=10_000, help="test sentences")
    parser.add_argument("--controls", action="store_true", help="all of them, in thrice the time")
    parser.add_argument("--work", type=Path, default=Path("runs/long-sentences"))
    args = parser.parse_args()
    languages = zp_dc_fairseq.load(args.data, path=args.path).pipeline.setup.data.languages
    dev = spread(list(read_corpus(args.valid, *languages)), DEV)
    whole_test = list(read_corpus(args.test, *languages))
    test, plain = (
        spread(whole_test, args.at_most),
        System("Plain beam search", args.data, args.path),
    )
    lenpen = plain.length_penalty(dev, args.work, languages[1] == "ja")
    report = by_length(plain, lenpen, test, args.work, args.controls)
    report["paragraphs"] = paragraphs(plain, lenpen, whole_test)
    report["omissions"] = found = omissions(plain, lenpen, dev, test)
    save_result(f"long_sentences_{args.name}", report)
    print_tables(args.name, report)
    print_markdown(
        [["Four sentences", "BLEU"], *([k, f"{v:.1f}"] for k, v in report["paragraphs"].items())]
    )
    rows = [[f"{found.pop('sentences')} withheld clauses", "Recall", "Precision", "False alarms"]]
    for name, figures in found.items():
        rows.append([name, *(with_interval(*share, scale=100) for share in figures.values())])
    print()
    print_markdown(rows)


if __name__ == "__main__":
    main()
