"""Declare a setting once. fairseq's flags, `zp-dc`'s and the keywords of `load` all come from that.

A group of settings is a frozen dataclass whose fields are made by `setting`.
"""

from __future__ import annotations

import dataclasses
import math
from typing import Callable, Mapping, Optional, Sequence, TypeVar, Union, cast

from zp_dc_fairseq.errors import UserError, check_choice

Value = Optional[Union[str, int, float, bool, Sequence[str]]]
Values = Mapping[str, Value]
Spelling = Callable[["Setting"], str]
"""How the caller writes a setting, for messages: `--dc-merge`, `--merge` or `merge=`."""

_T = TypeVar("_T")
_TYPES: dict[str, type] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": bool,
    "Sequence[str]": list,
}


@dataclasses.dataclass(frozen=True)
class Setting:
    field: str
    """Its name in its group, in a checkpoint's record, and after a task's prefix."""
    name: str
    """Its name in `zp-dc` and in Python."""
    type: type
    """`list` for strings that a repeated flag gives."""
    default: Value
    meaning: str
    choices: Mapping[str, str]
    minimum: float | None
    maximum: float | None
    recorded: bool
    metavar: str | None

    @property
    def help(self) -> str:
        choices = "; ".join(f"{name}: {meaning}" for name, meaning in self.choices.items())
        text = f"{self.meaning}. {choices}" if choices else self.meaning
        if self.default is None or self.type in (bool, list):
            return text
        return f"{text} (default: {self.default})"

    @property
    def placeholder(self) -> str:
        """What stands for its value in a list of flags."""
        if self.type is bool:
            return ""
        return self.metavar or ("NAME" if self.choices else "N")

    def check(self, value: Value, spelling: str) -> None:
        """Raise a UserError unless the setting can take `value`."""
        if self.type is list:
            if not isinstance(value, (list, tuple)) or not all(isinstance(x, str) for x in value):
                raise UserError(f"{spelling} is {value!r}; give a list of strings.")
            return
        if not isinstance(value, (int, float) if self.type is float else self.type):
            raise UserError(f"{spelling} is {value!r}; give a value of type {self.type.__name__}.")
        if self.choices:
            check_choice(spelling, str(value), list(self.choices))
        if isinstance(value, float) and not (math.isfinite(value) or value == self.maximum):
            raise UserError(f"{spelling} is {value}; give a finite number.")
        if self.minimum is not None and cast(float, value) < self.minimum:
            raise UserError(f"{spelling} is {value}; give {self.minimum} or more.")
        if self.maximum is not None and cast(float, value) > self.maximum:
            raise UserError(f"{spelling} is {value}; give {self.maximum} or less.")


def setting(
    default: _T,
    meaning: str,
    *,
    choices: Mapping[str, str] | None = None,
    minimum: float | None = None,
    maximum: float | None = None,
    name: str | None = None,
    metavar: str | None = None,
    recorded: bool = True,
) -> _T:
    """A field of a group. `choices` has their meanings; a checkpoint keeps what is `recorded`."""
    details = {"meaning": meaning, "choices": choices or {}, "minimum": minimum, "maximum": maximum}
    metadata = {**details, "name": name, "metavar": metavar, "recorded": recorded}
    return dataclasses.field(default=default, metadata=metadata)


def declared(*groups: type) -> list[Setting]:
    """The groups' settings, in order. Other fields are not the user's to set."""
    return [
        Setting(
            **{**field.metadata, "name": field.metadata["name"] or field.name},
            field=field.name,
            type=_TYPES[str(field.type).split(" | ")[0]],
            default=cast(Value, field.default),
        )
        for group in groups
        for field in dataclasses.fields(group)
        if field.metadata
    ]


def resolve(group: type[_T], given: Values, spelling: Spelling, *fallbacks: Values) -> _T:
    """The group, with each setting from `given`, else the first of `fallbacks`, else its default.

    `given` goes by the settings' names, and the fallbacks by their fields. None is not a value.
    """
    fields = {field.name for field in dataclasses.fields(cast(type, group))}
    values = {
        field: value
        for fallback in reversed(fallbacks)
        for field, value in fallback.items()
        if field in fields and value is not None
    }
    for one in declared(group):
        if given.get(one.name) is not None:
            values[one.field] = cast(str, given[one.name])
        if one.field in values:
            one.check(values[one.field], spelling(one))
    return group(**values)


def recorded(*groups: object) -> dict[str, Value]:
    """What a checkpoint keeps of these settings."""
    return {
        field.name: getattr(group, field.name)
        for group in groups
        for field in dataclasses.fields(cast(type, group))
        if field.metadata.get("recorded", True)
    }


def as_flag(one: Setting) -> str:
    """A flag that is repeated gives one item, so its name is in the singular."""
    name = one.name.rstrip("s") if one.type is list else one.name
    return "--" + name.replace("_", "-")


def as_keyword(one: Setting) -> str:
    return one.name


def as_task_flag(prefix: str, one: Setting) -> str:
    return f"--{prefix}-{one.field.replace('_', '-')}"
