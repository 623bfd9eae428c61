"""Contrastive sets on disk: our JSON Lines, ContraPro's layout and Bawden et al.'s."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.atomic import atomic_file
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.text.json_values import JsonValue, is_json_lines, parse_json
from zp_dc_fairseq.text.lines import is_text, name_of, read_lines, to_json_line
from zp_dc_fairseq.zero_pronoun.english import SUBJECT

logger = logging.getLogger(__name__)

FORMAT = 1
_SHAPE = (
    'An item is {"source": "...", "correct": "...", "incorrect": ["..."]}, '
    'with "context": ["..."], "pronoun": "..." and "role": "..." if you like.'
)


class Item(NamedTuple):
    source: str
    correct: str
    incorrect: Sequence[str]
    context: Sequence[str] = ()
    pronoun: str | None = None
    place: str = ""
    """Where it stands in its file, for messages."""
    role: str = SUBJECT
    """That of its pronoun. The set builder writes subject, object or possessive."""

    @property
    def candidates(self) -> list[str]:
        return [self.correct, *self.incorrect]


def write_set(path: str | Path, items: Iterable[Item]) -> None:
    """Write JSON Lines, whole or not at all."""
    with atomic_file(path) as temporary, open(temporary, "w", encoding="utf-8") as file:
        for item in items:
            fields = {name: value for name, value in item._asdict().items() if name != "place"}
            print(to_json_line({**fields, "format": FORMAT}), file=file)


def read_set(path: str | Path, encoding: str = "utf-8") -> list[Item]:
    """The items of a file or a pipe in any of the layouts. A malformed one is refused by place."""
    name, lines = name_of(path), list(read_lines(path, encoding))
    items = [
        _item(_from_contrapro(entry), f"{name}, {place}") for place, entry in _entries(name, lines)
    ]
    if not items:
        raise UserError(f"{name} holds no items. {_SHAPE}")
    return items


def _entries(name: str, lines: list[str]) -> Iterator[tuple[str, JsonValue]]:
    """Each item's place and fields."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if is_json_lines(lines):
        for number, line in filled:
            yield f"line {number}", parse_json(line, name, number, _SHAPE)
        return
    whole = parse_json("\n".join(lines), name, 1, _SHAPE) if filled else []
    if _is_blocks(whole):
        yield from _bawden_entries(name, whole)
    elif isinstance(whole, list):
        for number, entry in enumerate(whole, 1):
            if _is_blocks(entry):
                yield from _bawden_entries(name, entry)
            else:
                yield f"item {number}", entry
    else:
        yield f"line {filled[0][0]}", whole


def _is_blocks(value: JsonValue) -> bool:
    """Bawden et al.'s layout is an object of blocks; an item has text among its values."""
    if not isinstance(value, dict) or not any(isinstance(x, dict) for x in value.values()):
        return False
    return all(isinstance(block, dict) or not block for block in value.values())


def _bawden_entries(name: str, blocks: JsonValue) -> Iterator[tuple[str, JsonValue]]:
    empty = 0
    for key, block in blocks.items():
        examples = _from_bawden(block or {})
        if not examples:
            empty += 1
        yield from ((f"block {key}", fields) for fields in examples)
    if empty:
        logger.info("%s: %d block(s) have no examples", name, empty)


def _from_contrapro(entry: JsonValue) -> JsonValue:
    """An entry in ContraPro's layout as one in ours; any other as it is."""
    if not isinstance(entry, dict) or {"correct", "incorrect"} <= entry.keys():
        return entry
    try:
        return {
            "source": entry.get("src segment", entry.get("source")),
            "correct": entry.get("ref segment", entry.get("reference")),
            "incorrect": [error["contrastive"] for error in entry["errors"]],
            "pronoun": entry.get("ref pronoun", "").lower() or None,
        }
    except (AttributeError, KeyError, TypeError):
        return entry  # `_item` says what is wrong


def _from_bawden(block: dict[str, JsonValue]) -> list[JsonValue]:
    """Only the current sentence is scored: our models write no earlier one."""
    if not block.get("examples") and not block.get("trg") and "source" not in block:
        return []
    try:
        examples = block.get("examples") or [{**block, "trg": trg} for trg in block["trg"]]
        return [
            {
                "source": example["src"][-1],
                "context": example["src"][:-1],
                "correct": (example["trg"].get("correct") or example["trg"]["semi-correct"])[-1],
                "incorrect": example["trg"]["incorrect"][-1:],
            }
            for example in examples
        ]
    except (AttributeError, LookupError, TypeError):
        return [block]


def _item(fields: JsonValue, place: str) -> Item:
    if not isinstance(fields, dict):
        raise UserError(f"{place}: not a JSON object. {_SHAPE}")
    fields = {name.strip().lower(): value for name, value in fields.items()}
    check_version(place, fields.get("format", FORMAT), FORMAT)

    def texts(name: str, many: bool, required: bool = True) -> list[str]:
        values = fields.get(name)
        if values is None:
            values = []
        elif not (many and isinstance(values, list)):
            values = [values]
        if not all(isinstance(text, str) and is_text(text) for text in values):
            raise UserError(f'{place}: "{name}" is not text. {_SHAPE}')
        if required and not (values and all(text.strip() for text in values)):
            raise UserError(f'{place}: "{name}" is missing or empty. {_SHAPE}')
        return values

    pronoun = "".join(texts("pronoun", many=False, required=False)).strip()
    role = "".join(texts("role", many=False, required=False)).strip().lower()
    return Item(
        texts("source", many=False)[0],
        texts("correct", many=False)[0],
        texts("incorrect", many=True),
        texts("context", many=True, required=False),
        pronoun or None,
        place,
        role or SUBJECT,
    )
