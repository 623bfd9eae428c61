"""Remove every droppable pronoun from Japanese lines. The counts go to stderr.

example:
  echo '私はうなぎが食べたいな。' | zp-dc drop
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter

from zp_dc_fairseq.cli.arguments import BUFFER_SIZE, Refusals, add_input
from zp_dc_fairseq.text.lines import checked_chunks, length_refusal
from zp_dc_fairseq.zero_pronoun.dropping.dropper import RULES, Dropper, delete
from zp_dc_fairseq.zero_pronoun.dropping.lexicon import parse_persons


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument("--rules", choices=RULES, help="default: safe")
    parser.add_argument("--preset", choices=["paper"], help="the same as --rules paper")
    parser.add_argument("--persons", default="1,2,3", help="default: 1,2,3")
    parser.add_argument(
        "--lexicon", metavar="FILE", help="pronouns, each with a tab and its person"
    )


def run(args: argparse.Namespace) -> int:
    dropper = Dropper(
        args.rules or args.preset or "safe", parse_persons(args.persons), args.lexicon
    )
    refusals = Refusals(args.file)
    counts: Counter[str] = Counter()
    number = changed = 0
    for arrival in checked_chunks(args.file, args.encoding, BUFFER_SIZE)[0]:
        for line in arrival.lines:
            number += 1
            refusals.note(length_refusal(line, number))
            drops = dropper.find(line)
            if drops:
                changed += 1
            counts.update(drop.pronoun for drop in drops)
            print(delete(line, drops))
        sys.stdout.flush()
    by_pronoun = ", ".join(f"{pronoun} {count}" for pronoun, count in counts.most_common())
    print(f"Changed {changed} of {number} lines. Dropped: {by_pronoun or 'none'}", file=sys.stderr)
    return refusals.exit_status()
