"""What every report has in common."""

from __future__ import annotations

import json
from typing import Dict, Protocol

JsonObject = Dict[str, object]


class Report(Protocol):
    def to_json(self) -> JsonObject:
        """What `--json` holds. Its keys and scales are a stored format."""


def as_json(report: Report) -> str:
    """The text of a report's JSON file."""
    return json.dumps(report.to_json(), ensure_ascii=False, indent=1) + "\n"
