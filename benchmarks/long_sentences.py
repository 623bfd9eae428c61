"""Does divide and conquer beat a stock Transformer? The tables of docs/divide-and-conquer.md.

Run it again to resume. With --split dev, several copies can run at once on one --work folder, and
share the runs. With --split test the decoding is timed, so keep the machine idle.
"""

from __future__ import annotations

import argparse
import functools
import logging
import os
import time
import warnings
from pathlib import Path
from typing import Any

import torch
from dc_experiment import Experiment, spread
from dc_screening import TABLE, Screening, report
from dc_sizes import SIZES
from dc_systems import MODEL1, System
from dc_tables import print_dev, print_test
from small_model import kept, save_result

from zp_dc_fairseq.workflows.commands import run_command


def translate(experiment: Experiment, system: System, penalty: float, source: Path) -> Any:
    """The whole command is timed: loading, parsing and drafts too."""
    flags = [flag.replace("--dc-", "--", 1) for flag in system.inference(experiment)]
    flags += [f"--path={system.checkpoint(experiment)}", "--beam=4", f"--lenpen={penalty}"]
    command = ["zp-dc", "translate", experiment.data, source, *flags]
    start = time.perf_counter()
    text = run_command(command, source.with_suffix(".log"), OMP_NUM_THREADS=str(os.cpu_count()))
    seconds = time.perf_counter() - start
    return {"length_penalty": penalty, "seconds": seconds, "lines": text.split("\n")[:-1]}


def figures_on_test(experiment: Experiment, screening: Screening) -> dict[str, Any]:
    pairs, folder = spread(experiment.pairs("test"), experiment.size.test), experiment.work / "test"
    folder.mkdir(exist_ok=True)
    source = folder / "source.en"
    source.write_text("".join(f"{english}\n" for english, _ in pairs), encoding="utf-8")
    runs = {}
    for system in (screening.control, MODEL1, *TABLE):
        penalty = screening.length_penalty(system)
        decode = functools.partial(translate, experiment, system, penalty, source)
        runs[system.name] = kept(folder / f"{system.folder}.json", decode)
        runs[system.name]["sentences_per_update"] = system.sentences_per_update(experiment)
    found = report(experiment, pairs, [(name, run.pop("lines")) for name, run in runs.items()])
    return {**found, "systems": [{**own, **runs[own["name"]]} for own in found["systems"]]}


def main() -> None:
    corpora = list(SIZES["small"])
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--data-dir", type=Path, required=True, help="holds kyoto_wiki/ and tanaka/")
    add("--size", choices=SIZES, default="small", help="default: small. toy only tries the command")
    add("--corpus", choices=corpora, nargs="+", default=corpora, help="default: both")
    add("--split", choices=("dev", "test"), default="test", help="dev stops before the test data")
    add("--work", type=Path, default=Path("runs/long-sentences"), help="default: %(default)s")
    add("--parser", choices=("spacy", "stanza", "rules"), default="spacy", help="default: spacy")
    add("--parser-model", help="spaCy's model, or Stanza's resources folder")
    args = parser.parse_args()
    torch.set_num_threads(1)
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore", UserWarning)  # fairseq's own use of hydra
    for corpus in args.corpus:
        work, size = args.work.resolve() / args.size / corpus, SIZES[args.size][corpus]
        experiment = Experiment(args.data_dir / corpus, work, size, args.parser, args.parser_model)
        experiment.set_up()
        screening = Screening(experiment)
        screening.run()
        results = {"dev": screening.figures()}
        print_dev(corpus, results["dev"])
        if args.split == "test":
            results["test"] = figures_on_test(experiment, screening)
            print_test(corpus, results["test"])
        if args.size != "toy":
            for split, figures in results.items():
                save_result(f"long_sentences_{args.size}_{args.parser}_{corpus}_{split}", figures)


if __name__ == "__main__":
    main()
