"""What every report has in common."""

from __future__ import annotations

from typing import Dict, Protocol

JsonObject = Dict[str, object]


class Report(Protocol):
    def to_json(self) -> JsonObject:
        """What `--json` holds. Its keys and scales are a stored format."""
