"""Each parser's clause-boundary F1 and speed, against CRAFT's gold trees.

The cut before a sentence's final punctuation is left out: it is too easy to find.
"""

from __future__ import annotations

import argparse
import json
import re
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from small_model import RESULTS, print_markdown, save_result

from zp_dc_fairseq.clauses.parsers import build_parser
from zp_dc_fairseq.clauses.parsers.base import Parser
from zp_dc_fairseq.clauses.segmentation import cuts
from zp_dc_fairseq.clauses.trees import Clauses, read_tree
from zp_dc_fairseq.evaluation.significance import Bootstrap, Estimate
from zp_dc_fairseq.evaluation.tables import with_interval
from zp_dc_fairseq.text.lines import read_lines

PARSERS = ("stanza", "spacy", "rules")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


class Score(NamedTuple):
    precision: float
    recall: float
    f1: Estimate
    failed: int
    sentences_per_cpu_second: float


def detokenise(words: list[str]) -> str:
    text = " ".join(_BRACKETS.get(word, word) for word in words)
    return re.sub(r" (?=[,.;:%)\]]|'s\b)|(?<=[(\[]) ", "", text).replace(" - ", "-")


def boundaries(text: str, clauses: Clauses | None) -> set[int]:
    """The paper's cuts, without the one before the final punctuation."""
    offsets = cuts(text, clauses or [], "paper", 1)
    return {cut for cut in offsets if any(char.isalnum() for char in text[cut:])}


def measure(parser: Parser, texts: list[str], gold: list[set[int]]) -> Score:
    """Compare the parser's boundaries with the `gold` ones, and time it once it is loaded."""
    parser.parse(texts[:1])
    start = time.process_time()
    parses = parser.parse(texts)
    speed = len(texts) / (time.process_time() - start)
    predicted = [boundaries(text, parse.clauses) for text, parse in zip(texts, parses)]
    counts = np.array([[len(a & b), len(a), len(b)] for a, b in zip(predicted, gold)])
    f1 = Bootstrap(counts, lambda sums: 2 * sums[0] / (sums[1] + sums[2])).estimate()
    precision, recall = counts[:, 0].sum() / counts[:, 1:].sum(axis=0)
    return Score(precision, recall, f1, sum(parse.clauses is None for parse in parses), speed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="holds craft/")
    parser.add_argument("--stanza-model", help="default: Stanza's own folder")
    parser.add_argument("--spacy-model", help="default: en_core_web_sm")
    parser.add_argument("--only", choices=PARSERS, help="keep the other parsers' saved results")
    args = parser.parse_args()
    files = sorted((args.data_dir / "craft").glob("*.tree"))
    trees = [read_tree(line) for file in files for line in read_lines(file) if line.strip()]
    texts = [detokenise(tree.words) for tree in trees]
    gold = [boundaries(text, tree.clauses(text)) for text, tree in zip(texts, trees)]

    results = json.loads((RESULTS / "parsers.json").read_bytes()) if args.only else {}
    results.update(sentences=len(texts), boundaries=sum(map(len, gold)))
    models = {"stanza": args.stanza_model, "spacy": args.spacy_model}
    rows = [["Parser", "Precision", "Recall", "F1 [95%]", "Failed", "Sentences/s"]]
    for name in [args.only] if args.only else PARSERS:
        score = measure(build_parser(name, models.get(name)), texts, gold)
        results[name] = {**score._asdict(), "f1": score.f1._asdict()}
        shares = [f"{100 * share:.1f}" for share in (score.precision, score.recall)]
        speed = f"{score.sentences_per_cpu_second:,.0f}"
        rows.append([name, *shares, with_interval(*score.f1, 100), str(score.failed), speed])
    save_result("parsers", results)
    print_markdown(rows)


if __name__ == "__main__":
    main()
