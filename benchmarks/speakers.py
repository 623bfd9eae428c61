"""How many subjects of a support chat are mended and broken. The chat is model-labelled."""

from __future__ import annotations

import csv
from pathlib import Path

import zp_dc_fairseq
from zp_dc_fairseq.evaluation.tables import Rows
from zp_dc_fairseq.zero_pronoun.resolver.deferring import omitted_subject

_SIDES = {"agent": "we", "customer": "I"}


def chat_table(data: Path, path: Path, resolver: Path) -> Rows:
    with open(Path(__file__).with_name("chat.tsv"), encoding="utf-8") as file:
        turns = list(csv.DictReader(file, delimiter="\t"))

    def right(resolver: Path | None, sides: dict[str, str]) -> list[bool]:
        translator = zp_dc_fairseq.load(data, path=path, resolver=resolver, speaker_pronouns=sides)
        results = translator.results(
            [x["ja"] for x in turns], speakers=[x["speaker"] for x in turns]
        )
        subjects = (omitted_subject(result.source, result.text) or "" for result in results)
        return [subject == turn["subject"] for subject, turn in zip(subjects, turns)]

    plain = right(None, {})
    rows = [["System", f"Right of {len(turns)}", "Mended", "Broken"]]
    for title, own in (
        ("The checkpoint", plain),
        ("Resolver", right(resolver, {})),
        ("Speakers", right(None, _SIDES)),
        ("Both", right(resolver, _SIDES)),
    ):
        counts = sum(own), sum(map(bool.__gt__, own, plain)), sum(map(bool.__lt__, own, plain))
        rows.append([title, *map(str, counts)])
    return rows
