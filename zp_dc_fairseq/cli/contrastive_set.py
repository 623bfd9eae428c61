"""Build a contrastive set from the pronouns that a Japanese-English corpus really omits.

Each item has the reference, and three to five variants with another pronoun for one omitted
subject, object or possessive.

example:
  zp-dc contrastive-set test.json --out set.jsonl
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter

from zp_dc_fairseq.cli.arguments import add_corpora, check_not_an_input
from zp_dc_fairseq.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpora(parser)
    parser.add_argument("--out", required=True, metavar="SET.jsonl", help="the file to write")
    parser.add_argument(
        "--context",
        type=int,
        default=3,
        metavar="N",
        help="earlier sentences kept with an item (default: 3)",
    )


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.text.corpus import corpus_files, read_corpora
    from zp_dc_fairseq.zero_pronoun.test_sets.contrastive_set import write_set
    from zp_dc_fairseq.zero_pronoun.test_sets.set_building import build_items

    check_not_an_input(args.out, *corpus_files(args.corpora, "ja", "en"))
    pairs = read_corpora(
        args.corpora, "ja", "en", args.encoding, args.columns, skip_broken_rows=True
    )
    items = list(build_items(pairs, max(args.context, 0)))
    if not items:
        raise UserError(
            f"{', '.join(args.corpora)} has no English pronoun that its Japanese omits. "
            "Use dialogue or other conversational text."
        )
    write_set(args.out, items)
    by_pronoun = Counter(item.pronoun for item in items)
    counts = ", ".join(f"{pronoun} {count}" for pronoun, count in by_pronoun.most_common())
    with_context = sum(bool(item.context) for item in items)
    print(f"Wrote {len(items)} items, {with_context} with context: {counts}", file=sys.stderr)
    by_role = Counter(item.role for item in items)
    counts = ", ".join(f"{role} {count}" for role, count in by_role.most_common())
    print(f"By role: {counts}", file=sys.stderr)
