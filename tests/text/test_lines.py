import os
import subprocess

import pytest

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.text.documents import read_predecessors
from zp_dc_fairseq.text.lines import Arrival, arriving_chunks, read_lines


@pytest.fixture
def pipe():
    """A pipe's name, and its writing end."""
    reader, writer = os.pipe()
    with open(writer, "wb", buffering=0) as file:
        yield f"/dev/fd/{reader}", file
    os.close(reader)


@pytest.mark.parametrize("content", [b"a\rb", b"a\rb\r", b"a\rb\rc\n", b"a\rb\rc\r\n"])
def test_cr_only_line_ends_are_refused(tmp_path, content):
    path = tmp_path / "old"
    path.write_bytes(content)
    for read in (read_lines, lambda path: arriving_chunks(path, None, 9)):
        with pytest.raises(UserError, match="old, line 1: its lines end in CR alone"):
            list(read(path))


@pytest.mark.parametrize(
    "content, lines",
    [
        (b"a\r", ["a"]),
        (b"a\rb\n", ["a\rb"]),
        (b"a\rb\rc\nd", ["a\rb\rc", "d"]),
        (b"a\nb\rc\rd", ["a", "b\rc\rd"]),
    ],
)
def test_a_cr_in_an_lf_file_ends_no_line(tmp_path, content, lines):
    (tmp_path / "f").write_bytes(content)
    assert list(read_lines(tmp_path / "f")) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
def test_lines_and_characters_that_straddle_a_read(tmp_path, encoding):
    lines = ["x", "あ" * 400_000, *(f"{n}行目" for n in range(60_000))]
    (tmp_path / "f").write_bytes("\r\n".join(lines).encode(encoding))
    assert list(read_lines(tmp_path / "f", encoding)) == lines


@pytest.mark.parametrize("count, sizes", [(0, []), (3, [3]), (6, [3, 3]), (7, [3, 3, 1])])
def test_a_file_arrives_in_full_chunks(tmp_path, count, sizes):
    (tmp_path / "f").write_text("x\n" * count)
    expected = [Arrival(["x"] * size, n == len(sizes)) for n, size in enumerate(sizes, 1)]
    assert list(arriving_chunks(tmp_path / "f", None, 3)) == expected


def test_a_pipe_gives_what_has_arrived(pipe):
    name, writer = pipe
    arrivals = arriving_chunks(name, "utf-8", 100)
    writer.write("一\n二\n三".encode()[:-1])
    assert next(arrivals) == Arrival(["一", "二"], last=False)
    writer.write("三\n".encode()[-2:])
    assert next(arrivals) == Arrival(["三"], last=False)
    writer.write(b"end")
    writer.close()
    assert list(arrivals) == [Arrival(["end"], last=True)]


def test_read_lines_does_not_wait_for_a_second_line(pipe):
    name, writer = pipe
    writer.write(b"a\n")
    assert next(read_lines(name)) == "a"


def test_a_fast_writer_gives_large_chunks(tmp_path):
    lines = [f"{n} {'x' * 500}" for n in range(10_000)]  # a pipe holds about 130 of them
    (tmp_path / "f").write_text("\n".join(lines))
    with subprocess.Popen(["cat", tmp_path / "f"], stdout=subprocess.PIPE) as cat:
        arrivals = list(arriving_chunks(f"/dev/fd/{cat.stdout.fileno()}", None, 1000))
    assert [line for arrival in arrivals for line in arrival.lines] == lines
    assert max(len(arrival.lines) for arrival in arrivals) == 1000 and len(arrivals) < 40


def test_lines_before_a_bad_one_still_arrive(pipe):
    name, writer = pipe
    writer.write(b"a\nb\n\xff\nc\n")
    arrivals = arriving_chunks(name, "utf-8", 100)
    assert next(arrivals).lines == ["a", "b"]
    with pytest.raises(UserError, match="line 3: not utf-8"):
        next(arrivals)


def test_document_ids_through_a_pipe(pipe):
    name, writer = pipe
    writer.write(b"a\t1.0\na\t2.0\nb\t3.0\n")
    writer.close()
    assert list(read_predecessors(name, 3)) == [0, 1, 0]
