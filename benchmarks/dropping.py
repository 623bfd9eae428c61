"""Does fine-tuning with dropping help a stock checkpoint on BSD test, or add to a resolver?

Each fine-tune has a control with the same data, seed and updates. Run it again to resume.
"""

from __future__ import annotations

import argparse
import functools
from dataclasses import asdict
from pathlib import Path

from resolver import COLUMNS, SEEDS, Figure, Fixed, Output, TestCorpus, over_seeds
from small_model import (
    FAST_KERNELS,
    decaying,
    kept,
    prepare,
    print_markdown,
    run,
    same_vocabulary,
    save_result,
    train,
)

from zp_dc_fairseq.evaluation.significance import Bootstrap
from zp_dc_fairseq.evaluation.tables import difference, with_interval
from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.zero_pronoun.resolver.resolver import Resolver

UPDATES, RATE = 200, 0.0005
TASKS = {"Control": "translation", "Dropping": "zp_augmented_translation"}


def fine_tuned(model: Path, data: Path, task: str, seed: int) -> Path:
    """An export, beside `data`."""
    folder = data.with_name(f"{task}-{seed}")
    flags = [*decaying(RATE, UPDATES), "--task", task, "--seed", str(seed), "--dropout", "0"]
    flags += ["--disable-validation", "--finetune-from-model", str(model / "model.pt")]
    checkpoint = train(data, folder, UPDATES, flags, PYTHONPATH=FAST_KERNELS)
    if not (folder / "export").exists():
        run(folder, "zp-dc", "export", data, "--path", checkpoint, "--out", folder / "export")
    return folder / "export"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a Ja-En data folder that holds model.pt")
    parser.add_argument("--train", nargs="+", required=True, help="what it was trained on")
    parser.add_argument("--test", required=True, metavar="CORPUS")
    parser.add_argument("--resolver", type=Path, required=True)
    parser.add_argument("--name", required=True, help="of the figures in benchmarks/results")
    parser.add_argument("--work", type=Path, default=Path("runs/dropping"))
    args = parser.parse_args()
    model, data = args.model.resolve(), args.work.resolve() / args.name / "data"
    prepare(data, "--train", *args.train, *same_vocabulary(model))
    exports = {
        name: [fine_tuned(model, data, task, seed) for seed in SEEDS]
        for name, task in TASKS.items()
    }
    corpus = TestCorpus(list(read_corpus(args.test, "ja", "en")))
    resolver = Resolver.load(args.resolver, "cpu")
    # Every model reads the same restored text.
    resolver.restore = functools.partial(
        lambda restored, _: restored, resolver.restore(corpus.lines)
    )
    results, table = {}, [["System", *COLUMNS.values()]]
    for suffix, restoring in (("", Resolver(Fixed(None))), (", with the resolver", resolver)):
        control: dict[str, Bootstrap] = {}
        for name, folders in exports.items():
            runs = []
            for export in folders:
                folder = export.with_name("restored" if suffix else "plain")
                folder.mkdir(exist_ok=True)
                translate = functools.partial(
                    corpus.translate, lambda r=restoring: r, export, folder
                )
                runs.append(corpus.measure(Output(*kept(folder / "output.json", translate))))
            figures, cells = {}, []
            for column in COLUMNS:
                mean, scale = (
                    over_seeds([one[column] for one in runs]),
                    1 if column == "bleu" else 100,
                )
                change = mean.minus(control.setdefault(column, mean))
                values = [one[column].value for one in runs]
                figures[column] = asdict(Figure(mean.estimate(), change, values))
                if name == "Control":
                    cells.append(with_interval(*mean.estimate(), scale))
                else:
                    cells.append(difference(change, scale).split(" p=")[0])
            results[name + suffix] = figures
            table.append([name + suffix, *cells])
    save_result(f"dropping_{args.name}", results)
    print_markdown(table)


if __name__ == "__main__":
    main()
