"""The one place where a user's file becomes lines of text."""

from __future__ import annotations

import contextlib
import gzip
import io
import itertools
import json
import re
import sys
import zlib
from pathlib import Path
from typing import IO, Any, Iterable, Iterator, NamedTuple, Sequence

from zp_dc_fairseq.errors import UserError

MAX_LINE_CHARS = 50_000
_UNDECODED = re.compile("[\udc80-\udcff]")


def name_of(path: str | Path | None) -> str:
    return "standard input" if path in (None, "-") else str(path)


def read_lines(path: str | Path | None, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a file (`.gz` too), or of standard input, without BOM or line end.

    Only LF ends a line. CR, U+0085 and U+2028 do not, or a corpus would slip out of line.
    `encoding` is the value of `--encoding`, for the files that it applies to; the others are UTF-8.
    """
    name, number = name_of(path), 0
    try:
        with _open(path) as raw:
            text = io.TextIOWrapper(raw, encoding or "utf-8", "surrogateescape", newline="\n")
            try:
                for number, line in enumerate(text, 1):
                    if _UNDECODED.search(line):
                        raise _wrong_encoding(name, number, encoding)
                    # Files joined with `cat` have a BOM on later lines too.
                    yield line.rstrip("\r\n").lstrip("\ufeff")
            finally:
                text.detach()
    except UnicodeError:
        raise _wrong_encoding(name, number + 1, encoding) from None
    except LookupError:
        raise UserError(f"--encoding {encoding} is not an encoding that Python knows.") from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read {name}: {reason}. Check the path and the file.") from None


def checked_lines(
    path: str | Path | None, encoding: str = "utf-8", counted: bool = False
) -> tuple[Iterable[str], int | None]:
    """The lines and their number. A file that cannot be read fails before any output is written.

    A pipe is read as it comes, with no number, unless it must be `counted`.
    """
    if path not in (None, "-") and Path(str(path)).is_file():
        return read_lines(path, encoding), sum(1 for _ in read_lines(path, encoding))
    if counted:
        lines = list(read_lines(path, encoding))
        return lines, len(lines)
    return read_lines(path, encoding), None


def check_line_ends(path: str | Path, lines: Sequence[str]) -> None:
    """For a file that should have several `lines`."""
    if len(lines) == 1 and "\r" in lines[0]:
        raise UserError(f"{path}, line 1: its lines end in CR alone. Save it with LF or CRLF.")


def chunks(lines: Iterable[str], size: int) -> Iterator[list[str]]:
    iterator = iter(lines)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk


class Chunk(NamedTuple):
    first: int
    """The place of its first line in the file, counted from 0."""
    lines: list[str]
    usable: list[str]
    """The same lines, with each refused one empty."""
    refusals: list[str | None]


def screened_chunks(lines: Iterable[str], size: int) -> Iterator[Chunk]:
    for first, chunk in zip(itertools.count(0, size), chunks(lines, size)):
        refusals = [length_refusal(line, n) for n, line in enumerate(chunk, first + 1)]
        usable = ["" if refusal else line for line, refusal in zip(chunk, refusals)]
        yield Chunk(first, chunk, usable, refusals)


def length_refusal(line: str, number: int) -> str | None:
    if len(line) <= MAX_LINE_CHARS:
        return None
    return (
        f"line {number}: {len(line):,} characters, over the limit of {MAX_LINE_CHARS:,}. Split it."
    )


def to_json_line(value: object) -> str:
    """Readable Japanese, and one line to any reader: some break at U+0085 and U+2028."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _open(path: str | Path | None) -> contextlib.AbstractContextManager[IO[bytes]]:
    if path is None or path == "-":
        return contextlib.nullcontext(sys.stdin.buffer)
    opener: Any = gzip.open if str(path).lower().endswith(".gz") else open
    return opener(path, "rb")


def _wrong_encoding(name: str, number: int, encoding: str | None) -> UserError:
    if encoding is None:
        return UserError(
            f"{name}, line {number}: not utf-8 text. Save the file as UTF-8: --encoding does not "
            "apply to it."
        )
    return UserError(
        f"{name}, line {number}: not {encoding} text. Save the file as UTF-8, or name its "
        "encoding with --encoding (such as cp932, euc-jp or utf-16)."
    )
