"""Write omitted subjects into Japanese lines, for any translator. The counts go to stderr.

Each line is the context of the next, and a blank line starts a new document.

example:
  echo '明日、資料をお送りします。' | zp-dc restore --resolver resolver
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter, deque
from typing import Iterable, Iterator

from zp_dc_fairseq.cli import arguments
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.lines import checked_chunks, length_refusal
from zp_dc_fairseq.zero_pronoun.resolver.settings import MIN_CONFIDENCE
from zp_dc_fairseq.zero_pronoun.resolver.utterance import Utterance


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_input(parser)
    parser.add_argument(
        "--resolver", required=True, metavar="FOLDER", help="what zp-dc train-resolver wrote"
    )
    parser.add_argument(
        "--min-confidence",
        type=float,
        metavar="P",
        help=f"write no pronoun below this (default: the folder's, at first {MIN_CONFIDENCE})",
    )
    parser.add_argument(
        "--speakers", action="store_true", help="each line is a speaker, a tab and the text"
    )
    parser.add_argument("--cpu", action="store_true", help="do not use a GPU")
    arguments.add_buffer_size(parser)


def run(args: argparse.Namespace) -> int:
    from zp_dc_fairseq.zero_pronoun.resolver.resolver import Resolver

    if args.min_confidence is not None and not 0 <= args.min_confidence <= 1:
        raise UserError(f"--min-confidence is {args.min_confidence}; give a number from 0 to 1.")
    chunks, _ = checked_chunks(args.file, args.encoding, args.buffer_size)
    resolver = Resolver.load(args.resolver, "cpu" if args.cpu else None)
    if args.min_confidence is not None:
        resolver.min_confidence = args.min_confidence
    refusals = arguments.Refusals(args.file)
    earlier: deque[tuple[str, str]] = deque(maxlen=resolver.context_size)
    counts: Counter[str] = Counter()
    number = changed = 0
    for lines, _ in chunks:
        utterances = list(_follow(lines, earlier, args.speakers))
        for line, utterance, restored in zip(lines, utterances, resolver.restore(utterances)):
            number += 1
            refusals.note(length_refusal(line, number))
            if restored.pronouns:
                changed += 1
            counts.update(x.pronoun for x in restored.pronouns)
            print(line[: len(line) - len(utterance.text)] + restored.text)
        sys.stdout.flush()
    by_pronoun = ", ".join(f"{pronoun} {count}" for pronoun, count in counts.most_common())
    print(f"Changed {changed} of {number} lines. Restored: {by_pronoun or 'none'}", file=sys.stderr)
    return refusals.exit_status()


def _follow(
    lines: Iterable[str], earlier: deque[tuple[str, str]], has_speakers: bool
) -> Iterator[Utterance]:
    """`earlier` has the last speakers and texts, and is kept up to date."""
    for line in lines:
        speaker, text = line.split("\t", 1) if has_speakers and "\t" in line else ("", line)
        speakers = [*(name for name, _ in earlier), speaker]
        yield Utterance(text, [said for _, said in earlier], speakers if all(speakers) else ())
        if text.strip():
            earlier.append((speaker, text))
        else:
            earlier.clear()
