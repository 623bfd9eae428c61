"""Run fairseq's commands and ours as a user would, each in its own process."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.hooks import PACKAGE_FOLDER

_ENTRY_POINTS = {
    "fairseq-train": "from fairseq_cli.train import cli_main as main",
    "fairseq-generate": "from fairseq_cli.generate import cli_main as main",
    "zp-dc": "from zp_dc_fairseq.cli.main import main",
    "contrastive_zp": "from zp_dc_fairseq.cli.main import contrastive_zp as main",
}


def run_command(
    command: Sequence[str | Path], log: Path, cwd: Path | None = None, **environment: str
) -> str:
    """Return its standard output. Both its streams are added to `log`."""
    name, *arguments = map(str, command)
    # By entry point, not by PATH: this Python's scripts need not be on it.
    code = f"import sys; sys.path.append({str(PACKAGE_FOLDER.parent)!r}); {_ENTRY_POINTS[name]}"
    with open(log, "a+", encoding="utf-8") as file:
        print("$", shlex.join([name, *arguments]), file=file, flush=True)
        # Training's output goes straight to the log, to be read while it runs.
        stdout = file if name == "fairseq-train" else subprocess.PIPE
        done = subprocess.run(
            [sys.executable, "-c", f"{code}; sys.exit(main())", *arguments],
            cwd=cwd,
            env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=file,
            encoding="utf-8",
        )
        file.write(done.stdout or "")
    if done.returncode:
        last = log.read_text(encoding="utf-8", errors="replace").strip().split("\n")[-1]
        raise UserError(f"{name} failed: {last}\nIts whole output is in {log}.")
    return done.stdout or ""
