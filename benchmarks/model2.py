"""Does a model 2 beat its model 1, trained on for as many updates? It resumes.

Every model starts from the same stock checkpoint, and has as many sentences in an update.
"""

from __future__ import annotations

import argparse
import random
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from by_length import System, measure, print_tables, spread
from small_model import FAST_KERNELS, MODEL, decaying, run, save_result, train

from zp_dc_fairseq.hooks import mend_host

mend_host()

from zp_dc_fairseq.clauses.division import Division  # noqa: E402
from zp_dc_fairseq.clauses.merging import guided, model2  # noqa: E402
from zp_dc_fairseq.clauses.merging.base import Merged  # noqa: E402
from zp_dc_fairseq.decoding.engine import Hypothesis, Source  # noqa: E402
from zp_dc_fairseq.decoding.settings import Search  # noqa: E402
from zp_dc_fairseq.text.corpus import read_corpus  # noqa: E402

PAIRS, DEV, UPDATES, RATE = 24_000, 1000, 600, 0.0007


class OtherDrafts(model2.Merge):
    """Each segment gets the draft of another of about its length: well formed, but no help."""

    def translate(
        self, sources: Sequence[Source], divisions: Sequence[Division], search: Search
    ) -> list[list[Merged]]:
        self.drafter.draft([division for division in divisions if division.segments], 1)
        places = [(d, i) for d in divisions if d.drafts for i in range(len(d.segments))]
        random.Random(1).shuffle(places)
        places.sort(key=lambda place: len(place[0].segments[place[1]]))
        drafts = [division.drafts[0][i] for division, i in places]
        for (division, i), draft in zip(places, [*drafts[-1:], *drafts[:-1]]):
            division.drafts[0][i] = draft
        return super().translate(sources, divisions, search)


class GuidedModel2(model2.Merge):
    """Model 2 with guided search's rewards, on the sentences that guided search takes."""

    def translate(
        self, sources: Sequence[Source], divisions: Sequence[Division], search: Search
    ) -> list[list[Merged]]:
        lines = [
            i
            for i, d in enumerate(divisions)
            if guided.is_guided(sources[i], d) and len(sources[i].ids) > 20
        ]
        drafter = guided.Merge(self.drafter.model1.decoder, self.drafter)
        drafted = iter(drafter.draft([s for i in lines for s in divisions[i].segments], search))
        steered: dict[int, Source] = {}
        for i in lines:
            drafts: list[Hypothesis] = [next(drafted) for _ in divisions[i].segments]
            steered[i] = drafter.steer(sources[i], drafts)
        rest = [i for i in range(len(sources)) if i not in steered]
        results: dict[int, list[Merged]] = {}
        for chosen, how in ((lines, guided.without_repeats(search)), (rest, search)):
            inputs = [steered.get(i, sources[i]) for i in chosen]
            results.update(
                zip(chosen, super().translate(inputs, [divisions[i] for i in chosen], how))
            )
        return [results[i] for i in range(len(sources))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="a data folder with model.pt")
    parser.add_argument("--corpus", type=Path, required=True, help="has train, dev and test.tsv.gz")
    parser.add_argument("--work", type=Path, default=Path("runs/model2"))
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    args = parser.parse_args()
    work, folder, model1 = (
        args.work.resolve(),
        args.model.resolve(),
        args.model.resolve() / "model.pt",
    )
    corpus = {
        name: list(read_corpus(args.corpus / f"{name}.tsv.gz", "en", "ja"))
        for name in ("train", "dev", "test")
    }
    data, dev = work / "data", spread(corpus["dev"], DEV)
    if not data.exists():
        work.mkdir(parents=True, exist_ok=True)
        for name, pairs in (("train", spread(corpus["train"], PAIRS)), ("valid", dev[::10])):
            text = "".join(f"{pair.source}\t{pair.target}\n" for pair in pairs)
            (work / f"{name}.tsv").write_text(f"en\tja\n{text}", encoding="utf-8")
        splits = ["--train", work / "train.tsv", "--valid", work / "valid.tsv", "--out", data]
        reuse = ["--sentencepiece-model", folder / "sentencepiece.bpe.model"]
        run(
            work,
            "zp-dc",
            "prepare",
            "-s",
            "en",
            "-t",
            "ja",
            *splits,
            *reuse,
            "--srcdict",
            folder / "dict.en.txt",
        )

    def trained(name: str, rate: float, *flags: str | Path) -> System:
        batches = "--dropout 0 --batch-size 48 --max-tokens 30000 --save-interval 100".split()
        own = [*decaying(rate, UPDATES), *batches, *flags]
        short = "".join(filter(str.isalnum, name))
        path = train(data, work / short, UPDATES, own, MODEL, PYTHONPATH=FAST_KERNELS)
        return System(name, folder, path)

    task = ["--task=clause_reorder", f"--dc-model1={model1}", "--dc-parser=rules", "--dc-nbest=2"]
    task += ["--dc-init=model1", f"--dc-cache-dir={work / 'cache'}"]
    plain = trained("Model 2", RATE, *task, "--dc-hide=0")
    hiding = trained("Model 2, 30% of segments hidden", RATE, *task, "--dc-hide=0.3")
    start = ["--finetune-from-model", model1]
    controls = [trained(f"Control, rate {rate}", rate, *start) for rate in (RATE, RATE / 7)]
    # A rate that model 2 needs may undo model 1's last, slow updates, so dev chooses the control.
    tuned = [(system, system.length_penalty(dev, work, True)) for system in controls]
    scores = [
        entry["buckets"]["all"]["bleu"]["value"] for entry in measure(tuned, dev, work)["systems"]
    ]
    control, lenpen = tuned[scores.index(max(scores))]
    systems = [
        (replace(control, name="Control: model 1, trained on"), lenpen),
        (replace(control, name="The control, guided", settings={"merge": "guided"}), lenpen),
    ]
    for system in (plain, hiding):
        lenpen = system.length_penalty(dev, work, True)
        variants = [
            replace(system, name="The same, guided", merge=GuidedModel2),
            replace(system, name="The same, from 21 subwords", settings={"min_length": 21}),
            replace(system, name="The same, from 41 subwords", settings={"min_length": 41}),
            replace(system, name="The same, with other segments' drafts", merge=OtherDrafts),
        ]
        if system is hiding:
            variants = [variants[0], variants[-1]]
        systems += [(one, lenpen) for one in (system, *variants)]
    report = measure(systems, dev if args.split == "dev" else spread(corpus["test"], 2 * DEV), work)
    save_result(f"model2_{args.split}", report)
    print_tables(f"Kyoto {args.split}", report)


if __name__ == "__main__":
    main()
