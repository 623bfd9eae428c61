"""Does dropping help on natural omissions? The tables of docs/zero-pronouns.md, on BSD.

Run it again to resume. Several copies can run at once on one --work folder, and share the runs.
"""

from __future__ import annotations

import argparse
import copy
import functools
import json
from pathlib import Path
from typing import Any, Sequence

import numpy as np
from small_model import print_markdown, save_result, share
from zp_base import COMMON_PRONOUNS, base_model
from zp_systems import SYSTEMS, System

from zp_dc_fairseq.evaluation.contrastive import Accuracy
from zp_dc_fairseq.evaluation.outputs import read_aligned
from zp_dc_fairseq.evaluation.pronoun_f1 import PronounF1
from zp_dc_fairseq.evaluation.quality import Quality
from zp_dc_fairseq.evaluation.significance import RESAMPLES, Bootstrap, Difference, wilson
from zp_dc_fairseq.evaluation.tables import difference, with_interval
from zp_dc_fairseq.zero_pronoun.english import SUBJECT
from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import read_set

COLUMNS = {
    "bleu": "BLEU",
    "accuracy": "Contrastive",
    "macro": "Macro",
    "common_macro": "Macro: I, you, we",
    "control": "Shuffled sources",
    "f1": "Pronoun F1",
    "all_sentences_f1": "F1, all sentences",
}


def measure(work: Path, folder: Path, split: str) -> dict[str, Bootstrap]:
    """One run's scores, by `zp-dc evaluate` and `contrastive_zp`; pronouns are subjects only."""
    text = f"{work}/mixed/text/{'valid' if split == 'dev' else split}"
    log = str(folder / f"{split}.log")
    sources, references, output = read_aligned(f"{text}.ja", f"{text}.en", [log], "utf-8")
    quality = Quality(references, [0] * len(references), japanese=False)
    items = read_set(work / f"{split}.jsonl")
    scores = [item["scores"] for item in contrastive_report(folder, split)["items"]]
    subjects = [pair for pair in zip(items, scores) if pair[0].role == SUBJECT]
    common = [pair for pair in subjects if pair[0].pronoun in COMMON_PRONOUNS]
    accuracy, pronouns = Accuracy(*zip(*subjects)), PronounF1(sources, references, [SUBJECT])
    return {
        "bleu": Bootstrap(quality.statistics("bleu", output), quality.scorer("bleu")),
        "accuracy": accuracy.accuracy(),
        "macro": accuracy.macro(),
        "common_macro": Accuracy(*zip(*common)).macro(),
        **pronouns.resample(pronouns.statistics(output)),
    }


def contrastive_report(folder: Path, split: str) -> dict[str, Any]:
    return json.loads((folder / f"{split}.json").read_bytes())


def over_seeds(runs: Sequence[Bootstrap], system: System) -> Bootstrap:
    """Their mean. Each resample draws the seeds anew too, and apart from any other system's."""
    random = np.random.default_rng(list(system.name.encode()))
    drawn = random.integers(len(runs), size=(len(runs), RESAMPLES))
    mean = copy.copy(runs[0])
    mean.value = float(np.mean([run.value for run in runs]))
    mean.samples = np.take_along_axis(np.array([run.samples for run in runs]), drawn, 0).mean(0)
    return mean


def figures(work: Path, systems: Sequence[System], split: str) -> list[dict[str, Any]]:
    """A system's control comes before it."""
    means: dict[System | None, dict[str, Bootstrap]] = {}
    results = []
    for system in systems:
        folders = [system.folder(work, seed) for seed in system.seeds]
        runs = [measure(work, folder, split) for folder in folders]
        means[system] = {name: over_seeds([run[name] for run in runs], system) for name in runs[0]}
        result: dict[str, Any] = {"name": system.name, "seeds": len(runs)}
        for name, mean in means[system].items():
            result[name] = {**mean.estimate()._asdict(), "runs": [run[name].value for run in runs]}
            if system.control in means:
                result["against"] = system.control.name
                result[name]["difference"] = mean.minus(means[system.control][name])._asdict()
        controls = [contrastive_report(folder, split)["control"] for folder in folders]
        shuffled = [control["by_role"][SUBJECT] for control in controls]
        right = round(np.mean([report["accuracy"] * report["count"] for report in shuffled]))
        results.append({**result, "control": wilson(right, shuffled[0]["count"])._asdict()})
    return results


def print_tables(results: Sequence[dict[str, Any]]) -> None:
    scales = {name: 1 if name == "bleu" else 100 for name in COLUMNS}
    compared = [name for name in COLUMNS if name != "control"]
    values = [["System", "Seeds", *COLUMNS.values()]]
    changes = [["System", "Against", *(COLUMNS[name] for name in compared)]]
    for result in results:
        bounds = ([result[name][key] for key in ("value", "low", "high")] for name in COLUMNS)
        cells = [with_interval(*own, scale) for own, scale in zip(bounds, scales.values())]
        values.append([result["name"], result["seeds"], *cells])
        if "against" in result:
            cells = [
                difference(Difference(**result[name]["difference"]), scales[name])
                for name in compared
            ]
            changes.append([result["name"], result["against"], *(c.split(" p=")[0] for c in cells)])
    print_markdown(values)
    print()
    print_markdown(changes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="holds tanaka/ and bsd/")
    parser.add_argument("--work", type=Path, default=Path("runs/zp"))
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    args = parser.parse_args()
    work = args.work.resolve()
    base_model(args.data_dir, work)
    share(
        {
            system.folder(work, seed): functools.partial(system.score, work, seed, args.split)
            for system in SYSTEMS
            for seed in system.seeds
        }
    )
    results = figures(work, SYSTEMS, args.split)
    save_result(f"zero_pronouns_{args.split}", results)
    print_tables(results)


if __name__ == "__main__":
    main()
