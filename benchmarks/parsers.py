"""Each parser's clause-boundary F1 and speed, against CRAFT's gold trees.

The cut before a sentence's final punctuation is left out: it is too easy to find.
"""

from __future__ import annotations

import argparse
import re
import time
from pathlib import Path

import numpy as np
from small_model import print_markdown, save_result

from zp_dc_fairseq.clauses.parsers import build_parser
from zp_dc_fairseq.clauses.segmentation import cuts
from zp_dc_fairseq.clauses.trees import Clauses, read_tree
from zp_dc_fairseq.evaluation.significance import Bootstrap
from zp_dc_fairseq.evaluation.tables import with_interval
from zp_dc_fairseq.text.lines import read_lines

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def detokenise(words: list[str]) -> str:
    text = " ".join(_BRACKETS.get(word, word) for word in words)
    return re.sub(r" (?=[,.;:%)\]]|'s\b)|(?<=[(\[]) ", "", text).replace(" - ", "-")


def boundaries(text: str, clauses: Clauses | None) -> set[int]:
    found = cuts(text, clauses or [], "paper", 1)
    return {cut for cut in found if any(char.isalnum() for char in text[cut:])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="holds craft/")
    parser.add_argument("--stanza-model", help="default: Stanza's own folder")
    parser.add_argument("--spacy-model", help="default: en_core_web_sm")
    args = parser.parse_args()
    files = sorted((args.data_dir / "craft").glob("*.tree"))
    trees = [read_tree(line) for file in files for line in read_lines(file) if line.strip()]
    texts = [detokenise(tree.words) for tree in trees]
    gold = [boundaries(text, tree.clauses(text)) for text, tree in zip(texts, trees)]

    results = {}
    rows = [["Parser", "Precision", "Recall", "F1 [95%]", "Failed", "Sentences/s"]]
    for name, model in (
        ("stanza", args.stanza_model),
        ("spacy", args.spacy_model),
        ("rules", None),
    ):
        clause_parser = build_parser(name, model)
        clause_parser.parse(texts[:1])
        start = time.process_time()
        parses = clause_parser.parse(texts)
        speed = len(texts) / (time.process_time() - start)
        found = [boundaries(text, parse.clauses) for text, parse in zip(texts, parses)]
        counts = np.array([[len(a & b), len(a), len(b)] for a, b in zip(found, gold)])
        f1 = Bootstrap(counts, lambda sums: 2 * sums[0] / (sums[1] + sums[2])).estimate()
        precision, recall = counts[:, 0].sum() / counts[:, 1:].sum(axis=0)
        failed = sum(parse.clauses is None for parse in parses)
        results[name] = {"precision": precision, "recall": recall, "f1": f1._asdict()}
        results[name].update(failed=failed, sentences_per_cpu_second=speed)
        shares = [f"{100 * share:.1f}" for share in (precision, recall)]
        rows.append([name, *shares, with_interval(*f1, 100), str(failed), f"{speed:,.0f}"])
    save_result("parsers", {"sentences": len(texts), "boundaries": sum(map(len, gold)), **results})
    print_markdown(rows)


if __name__ == "__main__":
    main()
