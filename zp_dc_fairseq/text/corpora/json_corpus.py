"""JSON and JSON Lines: flat records, Hugging Face's `translation`, or BSD's scenarios."""

from __future__ import annotations

import itertools
import json
import math
from typing import Iterable, Iterator

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.corpora.broken_rows import sound_pairs
from zp_dc_fairseq.text.corpora.files import CorpusFile
from zp_dc_fairseq.text.corpora.languages import check_languages
from zp_dc_fairseq.text.corpora.pairs import Pair, Row, Wanted, one_line
from zp_dc_fairseq.text.corpora.sampling import SAMPLE_SIZE, judge
from zp_dc_fairseq.text.corpora.table import Nested, Table, read_table
from zp_dc_fairseq.text.json_values import JsonValue, is_json_lines, parse_json
from zp_dc_fairseq.text.lines import is_text
from zp_dc_fairseq.text.script import language_of

_ADVICE = "Mend it there."


def read_json(file: CorpusFile, wanted: Wanted) -> Iterator[Pair]:
    """The pairs of a file with one record a line, or of one JSON list of records."""
    by_line = is_json_lines(file.lines())
    listed = [] if by_line else _listed_records(file)

    def records() -> Iterator[tuple[int, JsonValue]]:
        if not by_line:
            return enumerate(listed, 1)
        lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
        return ((number, parse_json(line, file.name, number, _ADVICE)) for number, line in lines)

    head = list(itertools.islice(records(), SAMPLE_SIZE))
    if any(isinstance(record, dict) and "conversation" in record for _, record in head):

        def turns() -> Iterator[Pair]:
            return _read_bsd(file.name, (record for _, record in records()), wanted.languages)

        judge(turns, lambda sample: check_languages(file.name, sample, wanted.languages))
        return sound_pairs(file.name, "turn", enumerate(turns(), 1), wanted)

    unit = "line" if by_line else "item"
    place = f"{file.name}, {unit}"
    names = list(dict.fromkeys(name for row in head for name in _fields(place, *row, wanted)))
    if head and len(names) < 2:
        raise UserError(
            f"{place} {head[0][0]}: expected a field for each language, such as "
            f'"{wanted.languages[0]}" and "{wanted.languages[1]}"; or BSD\'s layout, with a '
            '"conversation" in scenario 1.'
        )

    def rows() -> Iterator[Row]:
        for number, record in records():
            fields = _fields(place, number, record, wanted)
            if fields and fields.keys().isdisjoint(names):
                raise UserError(f"{place} {number}: it has none of the fields {', '.join(names)}.")
            yield number, [fields.get(name, "") for name in names]

    return read_table(Table(file.name, rows, names, unit), wanted)


def _listed_records(file: CorpusFile) -> list[JsonValue]:
    text = "\n".join(file.lines())
    whole = parse_json(text, file.name, 1, _ADVICE) if text.strip() else []
    if isinstance(whole, dict) and "conversation" not in whole:
        lists = [value for value in whole.values() if isinstance(value, list)]
        if len(lists) == 1 and all(isinstance(record, dict) for record in lists[0]):
            return lists[0]  # {"data": [...]}
        if len(whole) > 1 and all(isinstance(x, dict) and "0" in x for x in whole.values()):
            raise UserError(
                f"{file.name} has a field for each column, not a record for each pair. "
                'From pandas, save it with to_json(orient="records").'
            )
    return whole if isinstance(whole, list) else [whole]


def _fields(place: str, number: int, record: JsonValue, wanted: Wanted) -> dict[str, str]:
    """A record's values as cells.

    `{"translation": {"en": ...}}` has `translation.en`. `--columns` may ask for a list's `en.1`.
    """
    if isinstance(record, list):
        record = {str(column): value for column, value in enumerate(record, 1)}
    if not isinstance(record, dict):
        raise UserError(f"{place} {number}: not a JSON object with a field for each language.")
    values = {}
    for name, value in record.items():
        if isinstance(value, dict):
            values.update({f"{name}.{inner}": x for inner, x in value.items()})
        else:
            values[name] = value
    for column in wanted.columns:
        name, _, rank = column.rpartition(".")
        if name in values and rank.isdecimal():
            items = values[name] if isinstance(values[name], list) else [values[name]]
            values[column] = dict(enumerate(items, 1)).get(int(rank))
    fields = {name: _cell(value) for name, value in values.items()}
    if not is_text("".join(fields.values())):
        raise UserError(f"{place} {number}: it has half of a surrogate pair. {_ADVICE}")
    return fields


def _cell(value: JsonValue) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, (list, dict)) and value:
        return Nested(_cell(next(iter(value.values() if isinstance(value, dict) else value))))
    if isinstance(value, str):
        return value
    if isinstance(value, float) and math.isnan(value):  # pandas writes it for a missing text
        return ""
    return json.dumps(value) if isinstance(value, (int, float)) else ""


def _read_bsd(
    name: str, scenarios: Iterable[JsonValue], languages: tuple[str, str]
) -> Iterator[Pair]:
    keys = [f"{language_of(code)}_sentence" for code in languages]
    for place, scenario in enumerate(scenarios, 1):
        pairs = _turns(scenario, keys)
        if pairs is None:
            raise UserError(
                f'{name}, scenario {place}: expected BSD\'s layout, an "id" and a "conversation" '
                f'whose turns have "no", "{keys[0]}" and "{keys[1]}".'
            )
        yield from (pair for pair in pairs if pair.source or pair.target)


def _turns(scenario: JsonValue, keys: list[str]) -> list[Pair] | None:
    if not isinstance(scenario, dict):
        return None
    try:
        pairs = [
            Pair(
                one_line(turn[keys[0]]),
                one_line(turn[keys[1]]),
                str(scenario["id"]),
                int(turn["no"]),
                _cell(turn.get("ja_speaker") or turn.get("en_speaker")).strip() or None,
            )
            for turn in scenario["conversation"]
        ]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        return None
    return pairs if all(is_text(pair.source + pair.target) for pair in pairs) else None
