"""Remove every droppable pronoun from Japanese lines. The counts go to stderr.

example:
  echo '私はうなぎが食べたいな。' | zp-dc drop
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from dataclasses import replace

from zp_dc_fairseq.cli import flags
from zp_dc_fairseq.cli.arguments import BUFFER_SIZE, Refusals, add_input
from zp_dc_fairseq.settings import as_flag, declared, resolve
from zp_dc_fairseq.text.lines import checked_chunks, length_refusal
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper, delete
from zp_dc_fairseq.zero_pronoun.dropping.lexicon import parse_persons
from zp_dc_fairseq.zero_pronoun.settings import PAPER, Settings

_PERSONS = "1,2,3"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    settings = flags.only(declared(Settings), "preset rules persons lexicon")
    settings = [replace(x, default=_PERSONS) if x.name == "persons" else x for x in settings]
    flags.add_settings(parser, {"settings": settings})


def run(args: argparse.Namespace) -> int:
    given = flags.given_settings(args)
    preset = PAPER if "preset" in given else {}
    settings = resolve(Settings, given, as_flag, preset, {"persons": _PERSONS})
    dropper = Dropper(settings.rules, parse_persons(settings.persons), settings.lexicon)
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
