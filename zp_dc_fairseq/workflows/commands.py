"""Run fairseq's commands and ours as a user would, each in its own process."""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.hooks import PACKAGE_FOLDER

_ENTRY_POINTS = {
    "fairseq-train": "from fairseq_cli.train import cli_main as main",
    "fairseq-generate": "from fairseq_cli.generate import cli_main as main",
    "zp-dc": "from zp_dc_fairseq.cli.main import main",
    "contrastive_zp": "from zp_dc_fairseq.cli.main import contrastive_zp as main",
}
# By entry point, not by PATH: this Python's scripts need not be on it. The pipe closes however its
# parent ends, so no training lives on to meet the one that resumes it.
_PROGRAM = """
import os, sys, threading
threading.Thread(target=lambda: (os.read({pipe}, 1), os._exit(1)), daemon=True).start()
sys.path.append({folder!r})
{entry_point}
sys.exit(main())
"""


@contextlib.contextmanager
def started(
    command: Sequence[str | Path],
    log: Path,
    output: Path | None = None,
    cwd: Path | None = None,
    **environment: str,
) -> Iterator[subprocess.Popen[bytes]]:
    """Yield its process, which ends with the block.

    Its standard output replaces `output`, and all else is added to `log`.
    """
    name, *arguments = map(str, command)
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(open(log, "a", encoding="utf-8"))
        print("$", shlex.join([name, *arguments]), file=file, flush=True)
        pipe = os.pipe()
        for end in pipe:
            stack.callback(os.close, end)
        program = _PROGRAM.format(
            pipe=pipe[0], folder=str(PACKAGE_FOLDER.parent), entry_point=_ENTRY_POINTS[name]
        )
        process = subprocess.Popen(
            [sys.executable, "-c", program, *arguments],
            cwd=cwd,
            env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
            stdin=subprocess.DEVNULL,
            stdout=stack.enter_context(open(output, "wb")) if output else file,
            stderr=file,
            pass_fds=pipe[:1],
        )
        stack.enter_context(process)
        stack.callback(process.terminate)
        yield process


def failure(name: str, log: Path) -> UserError:
    """For a command that has failed: the last thing that it said."""
    last = log.read_text(encoding="utf-8", errors="replace").strip().split("\n")[-1]
    return UserError(f"{name} failed: {last}\nIts whole output is in {log}.")


def run_command(
    command: Sequence[str | Path], log: Path, cwd: Path | None = None, **environment: str
) -> str:
    """Return its standard output. Training's goes to `log` with all else, to be read as it runs."""
    with tempfile.NamedTemporaryFile() as file:
        output = None if command[0] == "fairseq-train" else Path(file.name)
        with started(command, log, output, cwd, **environment) as process:
            if process.wait():
                raise failure(str(command[0]), log)
        return file.read().decode("utf-8")
