"""Run a real command in a process of its own.

The processes are forked from one that has imported torch and fairseq, which saves seconds each.
It has not imported the plugin, so `--user-dir` is really what loads it.
"""

import contextlib
import importlib
import io
import multiprocessing
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
USER_DIR = ROOT / "zp_dc_fairseq"

_ENTRY_POINTS = {
    "zp-dc": ("zp_dc_fairseq.cli.main", "main"),
    "contrastive_zp": ("zp_dc_fairseq.cli.main", "contrastive_zp"),
    **{
        f"fairseq-{name}": (f"fairseq_cli.{name}", "cli_main")
        for name in ("preprocess", "train", "generate", "interactive", "validate")
    },
}
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["fairseq", "torch._dynamo", "stanza"])


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def log(self):
        return self.out + self.err

    @property
    def lines(self):
        return self.out.split("\n")[:-1]

    def column(self, kind="D", field=2):
        """One field of the S-, H- or D- lines of fairseq's output, in the order of their ids."""
        rows = [line.split("\t") for line in self.lines if re.match(rf"{kind}-\d+\t", line)]
        rows.sort(key=lambda row: int(row[0][2:]))
        assert [int(row[0][2:]) for row in rows] == list(range(len(rows)))
        return [row[field] for row in rows]


def _child(argv, folder, environment):
    os.environ.clear()
    os.environ.update(environment)
    multiprocessing.set_start_method("fork", force=True)
    for number, name in enumerate(("in", "out", "err")):
        os.dup2(os.open(f"{folder}/{name}", os.O_RDWR), number)
    sys.stdin, sys.argv = io.TextIOWrapper(os.fdopen(0, "rb"), "utf-8"), argv
    module, function = _ENTRY_POINTS[argv[0]]
    try:
        status = getattr(importlib.import_module(module), function)()
    except Exception:
        sys.excepthook(*sys.exc_info())
        status = 1
    sys.exit(status or 0)


@contextlib.contextmanager
def started(*command, stdin=b"", env=()):
    """Yield the process, and a function that waits for its result.

    A string is split at spaces; a list, a path or a number is not.
    """
    argv = []
    for part in command:
        argv += (
            part.split() if isinstance(part, str) else part if isinstance(part, list) else [part]
        )
    with tempfile.TemporaryDirectory() as folder:
        data = stdin.encode("utf-8") if isinstance(stdin, str) else stdin
        for name, content in (("in", data), ("out", b""), ("err", b"")):
            Path(folder, name).write_bytes(content)
        environment = {**os.environ, **{name: str(value) for name, value in dict(env).items()}}
        process = _context.Process(target=_child, args=(list(map(str, argv)), folder, environment))

        def wait():
            process.join(300)
            assert process.exitcode is not None, f"{argv} hangs"
            texts = (Path(folder, name).read_bytes().decode("utf-8") for name in ("out", "err"))
            return Done(process.exitcode, *texts)

        process.start()
        try:
            yield process, wait
        finally:
            process.kill()


def attempt(*command, **how):
    with started(*command, **how) as (_, wait):
        return wait()


def run(*command, **how):
    done = attempt(*command, **how)
    assert done.status == 0, done.out[-1500:] + done.err[-3000:]
    return done


def refused(*command, **how):
    """The one message with which a user's mistake must end."""
    done = attempt(*command, **how)
    assert done.status != 0, done.log[-2000:]
    assert "Traceback" not in done.err and done.err.count("error: ") == 1, done.err[-3000:]
    return done.err.split("error: ")[1]


def run_printed(lines):
    """The lines of `--print-commands`, as a shell would run them, but sooner."""
    for words in map(shlex.split, lines):
        end = next(i for i in range(5, len(words)) if words[i] in (">", ">>"))
        done = run([word for word in words[5:end] if word != "CUDA_VISIBLE_DEVICES="])
        Path(words[end + 1]).write_bytes(done.out.encode("utf-8"))
        Path(words[-1]).touch()
