"""The one place where a user's file becomes lines of text."""

from __future__ import annotations

import codecs
import contextlib
import io
import itertools
import json
import re
import select
import sys
import time
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple, Sequence, TypeVar, cast

from zp_dc_fairseq.errors import UserError, require

MAX_LINE_CHARS = 50_000
_BLOCK_BYTES = 1 << 18
_PATIENCE = 0.02
"""Seconds that a chunk waits for more lines, in all: time for a writer to refill its pipe."""

Item = TypeVar("Item")


class Arrival(NamedTuple):
    lines: list[str]
    last: bool
    """Whether the end of the input is already known to follow."""


def name_of(path: str | Path | None) -> str:
    """What messages call an input."""
    return "standard input" if _is_stdin(path) else str(path)


def is_regular_file(path: str | Path | None) -> bool:
    """Whether an input can be read twice, as a pipe or a terminal cannot."""
    return not _is_stdin(path) and Path(str(path)).is_file()


def read_lines(path: str | Path | None, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a file, a pipe or standard input (`-`), without BOM or line end.

    It may be compressed. Only LF ends a line. CR, U+0085 and U+2028 do not, or a corpus would slip
    out of line; a file whose lines all end in CR is refused. No line waits for the next.
    `encoding` is the value of `--encoding`, for the files that it applies to; the others are UTF-8.
    """
    return read_named_lines(path, encoding, name_of(path))


def read_named_lines(path: str | Path | None, encoding: str | None, name: str) -> Iterator[str]:
    """`read_lines` for a copy of an input, which messages call `name`."""
    with open_bytes(path, name) as raw, decompressed(raw, name) as stream:
        for lines in _decode(stream, encoding, name):
            yield from lines


def arriving_chunks(path: str | Path | None, encoding: str | None, size: int) -> Iterator[Arrival]:
    """The lines of `read_lines`, in chunks of 1 to `size`.

    A chunk is short only at the end, or when the writer of a pipe has paused. The lines before an
    undecodable one are yielded before its error is raised.
    """
    name = name_of(path)
    with open_bytes(path, name) as raw, decompressed(raw, name) as stream:
        blocks = _decode(stream, encoding, name)
        held: list[str] = []
        ended, failure = False, None
        while held or not ended:
            deadline = time.monotonic() + _PATIENCE
            # One line past the chunk shows that it is not the last.
            while not ended and len(held) <= size:
                if held and not _has_input(raw, deadline):
                    break
                try:
                    held += next(blocks)
                except StopIteration:
                    ended = True
                except UserError as error:
                    ended, failure = True, error
            lines = held[:size]
            del held[:size]
            if lines:
                yield Arrival(lines, last=ended and not held)
    if failure:
        raise failure


def count_lines(path: str | Path | None, encoding: str | None = None) -> int | None:
    """Read a file through, so that a bad one fails before any output. None for a pipe."""
    if not is_regular_file(path):
        return None
    return sum(1 for _ in read_lines(path, encoding))


def checked_chunks(
    path: str | Path | None, encoding: str | None, size: int, counted: bool = False
) -> tuple[Iterable[Arrival], int | None]:
    """The chunks and the number of lines. A file that cannot be read fails before any output.

    A pipe is read as it comes, with no number, unless it must be `counted`.
    """
    count, arrivals = count_lines(path, encoding), arriving_chunks(path, encoding, size)
    if count is None and counted:
        whole = list(arrivals)
        return whole, sum(len(arrival.lines) for arrival in whole)
    return arrivals, count


def check_line_ends(path: str | Path, lines: Sequence[str]) -> None:
    """For a file that should have several `lines`.

    `read_lines` lets `a<CR>b<LF>` pass, as one line of an LF file. Here it is two.
    """
    if len(lines) == 1 and "\r" in lines[0]:
        raise _ends_in_cr(name_of(path))


def chunks(lines: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size` items; the last may be shorter."""
    iterator = iter(lines)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk


def length_refusal(line: str, number: int) -> str | None:
    """The message for a line that is past the limit; None for any other."""
    if len(line) <= MAX_LINE_CHARS:
        return None
    return (
        f"line {number}: {len(line):,} characters, over the limit of {MAX_LINE_CHARS:,}. Split it."
    )


def to_json_line(value: object) -> str:
    """Readable Japanese, and one line to any reader: some break at U+0085 and U+2028."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


@contextlib.contextmanager
def open_bytes(path: str | Path | None, name: str) -> Iterator[io.BufferedIOBase]:
    """An input as it is stored. Standard input stays open afterwards."""
    with contextlib.ExitStack() as stack:
        with reading(name):
            source = sys.stdin.buffer if _is_stdin(path) else open(str(path), "rb")  # noqa: SIM115
        if not _is_stdin(path):
            stack.enter_context(source)
        yield cast(io.BufferedIOBase, source)


@contextlib.contextmanager
def decompressed(raw: io.BufferedIOBase, name: str) -> Iterator[io.BufferedIOBase]:
    """The content of gzip, bzip2, xz or Zstandard bytes; any others as they are."""
    xopen = require("xopen", "Reading a file").xopen
    with reading(name):
        stream = xopen(raw, "rb", threads=0)
    try:
        yield stream
    finally:
        if stream is not raw:
            stream.close()


@contextlib.contextmanager
def reading(name: str) -> Iterator[None]:
    """Around a library's reading of an input: each has error classes of its own."""
    try:
        yield
    except Exception as error:
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read {name}: {reason}. Check the path and the file.") from None


def _is_stdin(path: str | Path | None) -> bool:
    return path is None or str(path) == "-"


def _has_input(raw: io.BufferedIOBase, deadline: float) -> bool:
    try:
        descriptor = raw.fileno()
    except io.UnsupportedOperation:  # it is in memory
        return True
    return bool(select.select([descriptor], [], [], max(deadline - time.monotonic(), 0))[0])


def _decode(stream: io.BufferedIOBase, encoding: str | None, name: str) -> Iterator[list[str]]:
    """Yield the lines that each read of `stream` completes, which may be none."""
    try:
        "".encode(encoding or "utf-8")  # refuses codecs that are not for text, such as hex
    except LookupError:
        raise UserError(f"--encoding {encoding} is not an encoding that Python knows.") from None
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")("surrogateescape")
    unfinished: list[str] = []
    count, first, ended = 0, "", False
    while not ended:
        with reading(name):
            block = stream.read1(_BLOCK_BYTES)
        ended = not block
        try:
            text = decoder.decode(block, ended)
        except UnicodeError:
            raise _wrong_encoding(name, count + 1, encoding) from None
        *lines, rest = text.split("\n")
        if lines:
            lines[0], unfinished = "".join([*unfinished, lines[0]]), []
        unfinished.append(rest)
        if ended and any(unfinished):
            lines.append("".join(unfinished))
        # Files joined with `cat` have a BOM on later lines too.
        lines = [line.rstrip("\r").lstrip("\ufeff") for line in lines]
        if not is_text("".join(lines)):
            bad = next(i for i, line in enumerate(lines) if not is_text(line))
            yield lines[:bad]
            raise _wrong_encoding(name, count + bad + 1, encoding)
        if lines and not count:
            first = lines[0]
        count += len(lines)
        if ended and count == 1 and _has_cr_line_ends(first, ends_in_lf=not lines):
            raise _ends_in_cr(name)
        if lines or not ended:
            yield lines


def is_text(text: str) -> bool:
    """Whether it has no lone surrogate: the decoder leaves one for a bad byte, and JSON may."""
    try:
        text.encode("utf-16-le")
    except UnicodeError:
        return False
    return True


def _has_cr_line_ends(only_line: str, ends_in_lf: bool) -> bool:
    """An editor adds an LF to a CR file; but one CR before an LF may be a stray in an LF file."""
    if ends_in_lf:
        return only_line.count("\r") > 1
    return "\r" in only_line


def _ends_in_cr(name: str) -> UserError:
    return UserError(f"{name}, line 1: its lines end in CR alone. Save it with LF or CRLF.")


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
