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

from zp_dc_fairseq.cli import arguments, flags
from zp_dc_fairseq.settings import as_flag, declared, resolve
from zp_dc_fairseq.text.lines import checked_chunks, length_refusal
from zp_dc_fairseq.translation.settings import TextSettings
from zp_dc_fairseq.zero_pronoun.resolver.speakers import speaker_key, split_speaker
from zp_dc_fairseq.zero_pronoun.resolver.utterance import Utterance


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_input(parser)
    parser.add_argument(
        "--resolver", required=True, metavar="FOLDER", help="what zp-dc train-resolver wrote"
    )
    flags.add_settings(parser, {"settings": flags.only(declared(TextSettings), "min_confidence")})
    arguments.add_speakers(parser)
    parser.add_argument("--cpu", action="store_true", help="do not use a GPU")
    arguments.add_buffer_size(parser)


def run(args: argparse.Namespace) -> int:
    from zp_dc_fairseq.zero_pronoun.resolver.resolver import Resolver

    settings = resolve(TextSettings, flags.given_settings(args), as_flag)
    chunks, _ = checked_chunks(args.file, args.encoding, args.buffer_size)
    if args.speakers:
        chunks = arguments.with_speakers(chunks, args.file)
    resolver = Resolver.load(args.resolver, "cpu" if args.cpu else None, settings.min_confidence)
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
        name, text = split_speaker(line) if has_speakers else (None, line)
        speaker = speaker_key(name)
        speakers = [*(name for name, _ in earlier), speaker]
        yield Utterance(text, [said for _, said in earlier], speakers if all(speakers) else ())
        if text.strip():
            earlier.append((speaker, text))
        else:
            earlier.clear()
