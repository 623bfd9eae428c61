"""What we keep in a checkpoint, so that it runs as it was trained."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Mapping, Sequence

from zp_dc_fairseq.host.types import FairseqState
from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.storage.versions import check_version

FORMAT = 3
KEY = "zp_dc_fairseq"


@dataclass(frozen=True)
class Record:
    """Empty for a checkpoint that was trained without the plugin."""

    task: str | None = None
    """None for fairseq's own task, which records only the languages and the symbols."""
    settings: Values = field(default_factory=dict)
    languages: Sequence[str] = ()
    max_source: int | None = None
    symbols: Sequence[list[str]] = ()
    """The source's dictionary and the target's."""
    subwords: Sequence[dict[str, str]] = ()
    tokenizer: Values | None = None
    model1: Sequence[str] = ()
    """Paths: absolute in a training run, and relative to the folder in an export."""
    model1_digests: Sequence[str] = ()
    """Of their weights. Format 1 has none."""
    marks: Sequence[object] = ()
    """The fields of its `Marks`, if it has language tokens. Format 3 brought them."""

    def pack(self) -> FairseqState:
        """As JSON, so that it needs no pickled type and stock fairseq passes it over."""
        fields = {"format": FORMAT, **vars(self)}
        if not self.marks:
            del fields["marks"]
            fields["format"] = 2
        return {KEY: json.dumps(fields)}

    @classmethod
    def unpack(cls, task_state: Mapping[str, str] | None) -> Record:
        if not task_state or KEY not in task_state:
            return cls()
        fields = json.loads(task_state[KEY])
        check_version("The checkpoint", fields.pop("format", None), FORMAT)
        return cls(**fields)
