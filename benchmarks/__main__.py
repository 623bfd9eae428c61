"""Run benchmarks, and save each one's figures as it ends. Run it again to resume.

With no NAME, it only writes the manual's tables and plots from the saved figures.

example:
  python -m benchmarks long-sentences --corpora CORPORA --models MODELS
"""

from __future__ import annotations

import argparse
import logging
import os
import sys
import tempfile
import warnings
from pathlib import Path

from benchmarks import figures, small_models
from benchmarks.comparisons import COMPARISONS
from benchmarks.features import evaluation_memory, feature_timings
from benchmarks.pages import write_pages
from benchmarks.resolver import resolver_changes
from benchmarks.speakers import chat_table
from benchmarks.speed import AVX2, RACES, Stopwatch
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.hooks import mend_host

_WITH_RESOLVER = ["speakers", "speed-resolver"]
_REFERENCE_MODELS = [f"model-{direction}" for direction in small_models.REFERENCE_MODELS]
_FROM_SCRATCH = ["dropping-curve", "zero-pronoun-paper"]


def train_from_scratch(name: str, args: argparse.Namespace) -> None:
    small_models.keep_freed_memory()
    mend_host()
    from benchmarks.from_scratch import dropping_curve, zero_pronoun_paper

    work = args.work / name
    if name in _REFERENCE_MODELS:
        direction = name.split("-", 1)[1]
        out = args.models / direction
        small_models.train_reference_model(direction, args.corpora, work, out, args.updates)
    else:
        benchmark = dropping_curve if name == "dropping-curve" else zero_pronoun_paper
        benchmark(args.corpora, work, args.results, args.updates)


def run(name: str, args: argparse.Namespace) -> None:
    if name in (*_REFERENCE_MODELS, *_FROM_SCRATCH):
        train_from_scratch(name, args)
        return
    if name in ("speed-features", "memory"):
        with tempfile.TemporaryDirectory() as folder:
            if name == "memory":
                figures.save_table(
                    name, evaluation_memory(args.corpora, Path(folder)), args.results
                )
            else:
                timings = feature_timings(args.models, args.corpora, Path(folder))
                figures.save(name, list(timings), args.results)
        return
    benchmark = COMPARISONS.get(name) or RACES.get(name)
    data = args.models / (benchmark.model if benchmark else "ja-en")
    path, work = args.path or data / "model.pt", args.work / name
    if name in RACES:
        timings = Stopwatch(RACES[name], data, path, args.corpora, work).timings(args.resolver)
        figures.save(f"{name}-avx2" if args.avx2 else name, list(timings), args.results)
        return
    if name == "speakers":
        figures.save_table(name, chat_table(data, path, args.resolver), args.results)
        return
    if name == "resolver":
        figures.save(name, list(resolver_changes(data, path, args.corpora, work)), args.results)
        return
    mend_host()
    from zp_dc_fairseq.workflows.experiments.trial.trial import Trial

    trial = Trial(COMPARISONS[name].options(data, path, args.corpora, work))
    print(*trial.outline(), sep="\n", flush=True)
    report = trial.run()
    print(*report.lines(), sep="\n", flush=True)
    figures.save(name, list(figures.changes_of(report)), args.results)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", None, __doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    known = [*_REFERENCE_MODELS, *COMPARISONS, "resolver", "speakers", *_FROM_SCRATCH, *RACES]
    known += ["speed-features", "memory"]
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--corpora", type=Path, help="has bsd, kyoto_wiki and tanaka")
    parser.add_argument("--models", type=Path, help="has the data folders en-ja and ja-en")
    parser.add_argument("--path", type=Path, help="a stock checkpoint (default: model.pt there)")
    parser.add_argument(
        "--resolver", type=Path, help=f"a trained one, for {' and '.join(_WITH_RESOLVER)}"
    )
    parser.add_argument("--avx2", action="store_true", help="time as on a CPU without AVX-512")
    parser.add_argument("--updates", type=int, help="of each model that is trained from scratch")
    parser.add_argument("--work", type=Path, default=Path("runs"), help="default: runs")
    parser.add_argument(
        "--results", type=Path, default=figures.RESULTS, help="default: those of the manual"
    )
    args = parser.parse_args()
    if unknown := set(args.names) - set(known):
        parser.error(f"no benchmark is named {unknown.pop()}")
    if args.names and not args.corpora:
        parser.error("give --corpora")
    if set(args.names) - set(_FROM_SCRATCH) and not args.models:
        parser.error("give --models")
    if set(args.names) & set(_WITH_RESOLVER) and not args.resolver:
        parser.error(f"{' and '.join(_WITH_RESOLVER)} need --resolver")
    if args.avx2:
        os.environ.update(AVX2)  # before any library reads it
    warnings.simplefilter("ignore")  # of fairseq's use of hydra
    logging.basicConfig(format="%(message)s")
    logging.getLogger("zp_dc_fairseq").setLevel(logging.INFO)
    try:
        for name in args.names:
            run(name, args)
    except UserError as error:
        sys.exit(f"error: {error}")
    if not args.names:
        write_pages()


if __name__ == "__main__":
    main()
