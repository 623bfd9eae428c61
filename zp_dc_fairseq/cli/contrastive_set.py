"""Build a contrastive set from the pronouns that a Japanese-English corpus really omits.

Each item has the reference, and five variants with another subject pronoun.

example:
  zp-dc contrastive-set test.json --out set.jsonl
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter

from zp_dc_fairseq.cli.arguments import add_encoding, check_not_an_input
from zp_dc_fairseq.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="FILE", help="TSV, BSD JSON, or the prefix of .ja and .en"
    )
    parser.add_argument("--out", required=True, metavar="SET.jsonl")
    parser.add_argument(
        "--context", type=int, default=3, help="earlier sentences kept with an item (default: 3)"
    )
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.text.corpus import read_corpus
    from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import write_set
    from zp_dc_fairseq.zero_pronoun.test_sets.set_building import build_items

    check_not_an_input(args.out, args.corpus, f"{args.corpus}.ja", f"{args.corpus}.en")
    pairs = read_corpus(args.corpus, "ja", "en", args.encoding)
    items = list(build_items(pairs, max(args.context, 0)))
    if not items:
        raise UserError(
            f"{args.corpus} has no English subject pronoun that its Japanese omits. "
            "Use dialogue or other conversational text."
        )
    write_set(args.out, items)
    counts = ", ".join(f"{p} {n}" for p, n in Counter(i.pronoun for i in items).most_common())
    with_context = sum(bool(item.context) for item in items)
    print(f"Wrote {len(items)} items, {with_context} with context: {counts}", file=sys.stderr)
