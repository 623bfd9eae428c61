"""Screen zero-pronoun ideas on BSD dev: short fine-tunes of one base, each against a plain one.

Run it again to resume. Several copies can run at once on one --work folder, and share the runs.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from small_model import FINE_TUNING, FROM_SCRATCH, print_markdown, run, save_result, train

from zp_dc_fairseq.evaluation.comparison import compare
from zp_dc_fairseq.evaluation.contrastive import Accuracy
from zp_dc_fairseq.evaluation.tables import difference
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.zero_pronoun.contrastive_set import read_set

BASE_UPDATES = 4000
UPDATES = {"mixed": 300, "in-domain": 180}
# he, she and they have ten items or fewer, so one item would move a macro mean by points.
MACRO_OVER = ("I", "you", "we")
CANDIDATES = Path(__file__).with_name("zp_candidates").resolve()
SPEAKER_MARK = "「"

ZP = "--task zp_augmented_translation --zp-rules safe --zp-mode append --zp-persons 1,2"
IDEA = f"{ZP} --task zp_candidate --idea"
LOSS = "--criterion zp_candidate --pronoun-loss"
CONTEXT = f"{ZP} --zp-context 1"


class Run(NamedTuple):
    stage: str
    name: str
    flags: str
    speakers: bool = False


# The first of a stage is its control.
RUNS = [
    Run("mixed", "plain", ""),
    Run("mixed", "the paper's preset", "--task zp_augmented_translation --zp-preset paper"),
    Run("mixed", "safe, persons 1,2", ZP),
    Run("mixed", "safe, persons 1,2,3", f"{ZP} --zp-persons 1,2,3"),
    Run("mixed", "subjects only", f"{IDEA} subjects"),
    Run("mixed", "English has the pronoun", f"{IDEA} matched"),
    Run("mixed", "natural rates", f"{IDEA} natural"),
    Run("mixed", "tagged copies", f"{IDEA} tag"),
    Run("mixed", "weighted pronouns, no dropping", f"{LOSS} weight"),
    Run("mixed", "ranked pronouns, no dropping", f"{LOSS} rank"),
    Run("mixed", "plain, another seed", "--seed 2"),
    Run("in-domain", "plain", ""),
    Run("in-domain", "safe, persons 1,2", ZP),
    Run("in-domain", "2to1, no dropping", f"{CONTEXT} --zp-drop-prob 0"),
    Run("in-domain", "2to1, dropping", CONTEXT),
    Run("in-domain", "2to1, dropping in context too", f"{IDEA} context --zp-context 1"),
    Run("in-domain", "2to1, speaker changes, no dropping", f"{CONTEXT} --zp-drop-prob 0", True),
    Run("in-domain", "ranked pronouns, no dropping", f"{LOSS} rank"),
    Run("in-domain", "balanced ranking, no dropping", f"{LOSS} balanced"),
    Run("in-domain", "plain, another seed", "--seed 2"),
]


def mark_speakers(corpus: Path, out: Path) -> Path:
    scenarios = json.loads(corpus.read_bytes())
    for scenario in scenarios:
        turns = scenario["conversation"]
        for before, turn in zip(turns, turns[1:]):
            if turn["no"] == before["no"] + 1 and turn["ja_speaker"] != before["ja_speaker"]:
                turn["ja_sentence"] = SPEAKER_MARK + turn["ja_sentence"]
    out.write_text(json.dumps(scenarios), encoding="utf-8")
    return out


def prepare(corpora: Path, work: Path) -> None:
    bsd = [corpora / f"bsd/{name}.json" for name in ("train_docs", "train_scattered", "dev")]
    marked = [mark_speakers(path, work / f"marked-{path.name}") for path in bsd]
    mixed = work / "mixed"
    reuse = ["--sentencepiece-model", mixed / "sentencepiece.bpe.model"]
    reuse += ["--srcdict", mixed / "dict.ja.txt"]
    for name, (*training, dev), flags in (
        ("mixed", [corpora / "tanaka/all.tsv.gz", *bsd], ["--vocab-size", "5000"]),
        ("in-domain", bsd, reuse),
        ("speakers", marked, reuse),
    ):
        if not (work / name).exists():
            splits = ["--train", *training, "--valid", dev, "--out", work / name]
            run(work, "zp-dc", "prepare", "-s", "ja", "-t", "en", *splits, *flags)
    if not (work / "dev.jsonl").exists():
        run(work, "zp-dc", "contrastive-set", bsd[2], "--out", work / "dev.jsonl")
        # The same items, with the marks
        items = [json.loads(line) for line in read_lines(work / "dev.jsonl")]
        sides = [[*read_lines(work / d / "text/valid.ja")] for d in ("in-domain", "speakers")]
        place = 0
        with open(work / "dev-speakers.jsonl", "w", encoding="utf-8") as file:
            for item in items:
                context = item["context"][-1:]
                wanted = [" ".join(text.split()) for text in (*context, item["source"])]
                while [
                    " ".join(s.split()) for s in sides[0][place - len(context) : place + 1]
                ] != wanted:
                    place += 1
                *context, source = sides[1][place - len(context) : place + 1]
                print(json.dumps({**item, "source": source, "context": context}), file=file)


def folder_of(work: Path, one: Run) -> Path:
    return work / "runs" / "".join(c if c.isalnum() else "-" for c in f"{one.stage} {one.name}")


def fine_tune_and_score(work: Path, one: Run, base: Path) -> None:
    folder, data = folder_of(work, one), work / ("speakers" if one.speakers else one.stage)
    flags = [*FINE_TUNING, "--user-dir", CANDIDATES, "--finetune-from-model", base]
    model = train(data, folder, UPDATES[one.stage], [*flags, *one.flags.split()])
    if not (folder / "contrastive.json").exists():
        items = work / ("dev-speakers.jsonl" if one.speakers else "dev.jsonl")
        report = ["--no-control", "--json", folder / "contrastive.json"]
        run(folder, "contrastive_zp", data, "--path", model, "--test-set", items, *report)
    if not (folder / "dev.log").exists():
        task = ["--user-dir", CANDIDATES, "--task", "zp_augmented_translation"]
        search = (
            "--gen-subset valid --beam 2 --max-len-a 2 --max-len-b 10 --max-tokens 3000".split()
        )
        log = run(folder, "fairseq-generate", data, "--path", model, *task, *search)
        (folder / "dev.log").write_text(log, encoding="utf-8")


def figures(work: Path) -> list[dict[str, Any]]:
    """Each finished run, against its stage's plain run. The in-domain one is against the mixed."""
    from zp_dc_fairseq.evaluation.outputs import read_aligned

    items = read_set(work / "dev.jsonl")
    common = [i for i, item in enumerate(items) if item.pronoun in MACRO_OVER]
    texts = [str(work / f"mixed/text/valid.{lang}") for lang in ("ja", "en")]

    def accuracy(one: Run, rows: Any) -> Accuracy:
        scored = json.loads((folder_of(work, one) / "contrastive.json").read_bytes())["items"]
        return Accuracy([items[i] for i in rows], [scored[i]["scores"] for i in rows])

    results = []
    for one in (one for one in RUNS if (folder_of(work, one) / "dev.log").exists()):
        control = next(other for other in RUNS if other.stage == one.stage)
        control = RUNS[0] if control is one else control
        logs = [str(folder_of(work, either) / "dev.log") for either in (control, one)]
        sources, references, *outputs = read_aligned(texts[0], texts[1], logs, "utf-8")
        own = compare(sources, references, list(zip(logs, outputs))).report["systems"][1]
        result = {"bleu": own["buckets"]["all"]["bleu"], "pronoun_f1": own["pronouns"]["f1"]}
        for name, rows, measure in (
            ("accuracy", range(len(items)), Accuracy.accuracy),
            ("macro", common, Accuracy.macro),
        ):
            ours, theirs = (measure(accuracy(either, rows)) for either in (one, control))
            result[name] = {**ours.estimate()._asdict(), "difference": ours.minus(theirs)._asdict()}
        results.append({"stage": one.stage, "name": one.name, **result})
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="holds tanaka/ and bsd/")
    parser.add_argument("--work", type=Path, default=Path("runs/zp"))
    args = parser.parse_args()
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    with FileLock(work / "base.lock"):
        prepare(args.data_dir, work)
        base = train(work / "mixed", work / "base", BASE_UPDATES, FROM_SCRATCH)
    for wait in (0, -1):
        for one in RUNS:
            try:
                with FileLock(f"{folder_of(work, one)}.lock", timeout=wait):
                    fine_tune_and_score(work, one, base)
            except Timeout:
                continue
    results = figures(work)
    save_result("zp_screening", results)
    columns = {"bleu": 1, "accuracy": 100, "macro": 100, "pronoun_f1": 100}
    rows = [["Stage", "Fine-tune", "BLEU", "Contrastive", "Macro", "Pronoun F1"]]
    for result in results:
        cells = [f"{scale * result[name]['value']:.1f}" for name, scale in columns.items()]
        if result is not results[0]:
            changes = (difference(result[n]["difference"], scale) for n, scale in columns.items())
            cells = [f"{cell} ({change.split(' p=')[0]})" for cell, change in zip(cells, changes)]
        rows.append([result["stage"], result["name"], *cells])
    print_markdown(rows)


if __name__ == "__main__":
    main()
