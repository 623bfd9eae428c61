"""Run a `zp-dc` command with a clock on each stage, and write the seconds as JSON.

Usage: speed_profile.py OUT.json COMMAND [its arguments]
"""

from __future__ import annotations

import functools
import json
import pkgutil
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

STAGES = {
    "parsing": "clauses.divider:Divider.parse",
    "model 1": "clauses.model1:Model1.draft",
    "model 2": "clauses.generator:SegmentAndReorder.translate",
}
seconds: Counter[str] = Counter()


def clock(stage: str, place: str) -> None:
    """A stage's time leaves out that of the stages within it."""
    owner, _, name = f"zp_dc_fairseq.{place}".rpartition(".")
    kind = pkgutil.resolve_name(owner)
    method = getattr(kind, name)

    @functools.wraps(method)
    def clocked(*args: Any) -> Any:
        start, inner = time.perf_counter(), sum(seconds.values())
        result = method(*args)
        seconds[stage] += time.perf_counter() - start - (sum(seconds.values()) - inner)
        return result

    setattr(kind, name, clocked)


def main() -> int:
    start = time.perf_counter()
    from zp_dc_fairseq.cli.main import main as zp_dc

    for stage, place in STAGES.items():
        clock(stage, place)
    seconds["imports"] = time.perf_counter() - start
    status = zp_dc(sys.argv[2:])
    Path(sys.argv[1]).write_text(json.dumps(seconds))
    return status


if __name__ == "__main__":
    sys.exit(main())
