"""Contrastive sets on disk: our JSON Lines, ContraPro's layout and Bawden et al.'s."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Iterable, Iterator, NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.atomic import atomic_file
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.text.lines import read_lines, to_json_line

FORMAT = 1
_SHAPE = (
    'An item is {"source": "...", "correct": "...", "incorrect": ["..."]}, '
    'with "context": ["..."] and "pronoun": "..." if you like.'
)


class Item(NamedTuple):
    source: str
    correct: str
    incorrect: Sequence[str]
    context: Sequence[str] = ()
    pronoun: str | None = None
    place: str = ""
    """Where it stands in its file, for messages."""

    @property
    def candidates(self) -> list[str]:
        return [self.correct, *self.incorrect]


def write_set(path: str | Path, items: Iterable[Item]) -> None:
    with atomic_file(path) as temporary, open(temporary, "w", encoding="utf-8") as file:
        for item in items:
            fields = {name: value for name, value in item._asdict().items() if name != "place"}
            print(to_json_line({**fields, "format": FORMAT}), file=file)


def read_set(path: str | Path, encoding: str = "utf-8") -> list[Item]:
    lines = list(read_lines(path, encoding))
    items = [_item(fields, f"{path}, {place}") for place, fields in _entries(path, lines)]
    if not items:
        raise UserError(f"{path} holds no items. {_SHAPE}")
    return items


def _entries(path: str | Path, lines: list[str]) -> Iterator[tuple[str, Any]]:
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    # One JSON value spread over the file begins with a bare bracket, or is all on one line.
    if len(filled) > 1 and filled[0][1].strip() not in ("[", "{", "[{"):
        for number, line in filled:
            yield f"line {number}", _parse(line, path, number)
        return
    whole = _parse("\n".join(lines), path, 1) if filled else []
    if isinstance(whole, list):
        yield from ((f"item {n}", _from_contrapro(entry)) for n, entry in enumerate(whole, 1))
    elif isinstance(whole, dict) and whole and all(isinstance(b, dict) for b in whole.values()):
        for name, block in whole.items():
            yield from ((f"block {name}", fields) for fields in _from_bawden(block))
    else:
        yield f"line {filled[0][0]}", whole


def _parse(text: str, path: str | Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", "too large or too deeply nested")
        raise UserError(f"{path}, line {line}: not valid JSON ({reason}). {_SHAPE}") from None


def _from_contrapro(entry: Any) -> Any:
    try:
        return {
            "source": entry.get("src segment", entry.get("source")),
            "correct": entry.get("ref segment", entry.get("reference")),
            "incorrect": [error["contrastive"] for error in entry["errors"]],
            "pronoun": entry.get("ref pronoun", "").lower() or None,
        }
    except (AttributeError, KeyError, TypeError):
        return entry  # ours, or else `_item` says what is wrong


def _from_bawden(block: dict[str, Any]) -> list[Any]:
    """Only the current sentence is scored: our models write no earlier one."""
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


def _item(fields: Any, place: str) -> Item:
    if not isinstance(fields, dict):
        raise UserError(f"{place}: not a JSON object. {_SHAPE}")
    fields = {name.strip().lower(): value for name, value in fields.items()}
    check_version(place, fields.get("format", FORMAT), FORMAT)

    def texts(name: str, many: bool, required: bool = True) -> list[str]:
        value = fields.get(name)
        values = value if many and isinstance(value, list) else [] if value is None else [value]
        if not all(isinstance(text, str) and _is_text(text) for text in values):
            raise UserError(f'{place}: "{name}" is not text. {_SHAPE}')
        if required and not (values and all(text.strip() for text in values)):
            raise UserError(f'{place}: "{name}" is missing or empty. {_SHAPE}')
        return values

    pronoun = "".join(texts("pronoun", many=False, required=False)).strip()
    return Item(
        texts("source", many=False)[0],
        texts("correct", many=False)[0],
        texts("incorrect", many=True),
        texts("context", many=True, required=False),
        pronoun or None,
        place,
    )


def _is_text(value: str) -> bool:
    """JSON can spell half a surrogate pair, which nothing can encode."""
    return not any("\ud800" <= char <= "\udfff" for char in value)
