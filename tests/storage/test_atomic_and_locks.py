import errno
import fcntl
import multiprocessing
import os
import signal

import pytest

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.atomic import atomic_file, atomic_folder
from zp_dc_fairseq.storage.locks import lock

FORK = multiprocessing.get_context("fork")
both = pytest.mark.parametrize("atomic", [atomic_file, atomic_folder])


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def no_flock(request, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", refuse)


@both
def test_an_unrelated_error_is_not_blamed_on_the_output(tmp_path, atomic):
    with pytest.raises(FileNotFoundError, match="input"), atomic(tmp_path / "out"):
        (tmp_path / "input").read_text()
    with pytest.raises(TimeoutError), atomic(tmp_path / "out"):
        raise TimeoutError
    with pytest.raises(OSError, match="another disk"), atomic(tmp_path / "out"):
        raise OSError(errno.ENOSPC, "another disk is full")
    assert list(tmp_path.iterdir()) == []


def test_a_bad_place_is_named_without_advice_about_space(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=r"Cannot write .*\. Choose"), atomic_file(
        tmp_path / "file/x"
    ):
        pass


def test_a_long_japanese_name_can_be_written(tmp_path):
    with atomic_file(tmp_path / ("鰻" * 85)) as part:
        part.write_text("x")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["x"]


@both
def test_a_part_is_removed_once_its_job_is_dead_and_not_before(tmp_path, atomic):
    writing = FORK.Event()

    def job():
        with atomic(tmp_path / "theirs") as part:
            (part / "half" if part.is_dir() else part).write_text("half")
            writing.set()
            signal.pause()

    process = FORK.Process(target=job, daemon=True)
    process.start()
    assert writing.wait(30)
    live = set(tmp_path.iterdir())
    with atomic(tmp_path / "first"):
        pass
    assert live and set(tmp_path.iterdir()) == {*live, tmp_path / "first"}
    process.kill()
    process.join()
    with atomic(tmp_path / "second"):
        pass
    assert sorted(os.listdir(tmp_path)) == ["first", "second"]


def test_without_flock_no_part_is_taken_for_dead(tmp_path, no_flock):
    with atomic_folder(tmp_path / "a") as part:
        with atomic_folder(tmp_path / "b"):
            pass
        assert part.is_dir()
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]


def test_without_flock_a_lock_still_excludes_and_is_freed(tmp_path, no_flock):
    (tmp_path / "lock").touch()  # as a job on a host with flock leaves it
    for _ in range(2):
        with lock(tmp_path / "lock", "", wait=False):
            second = lock(tmp_path / "lock", "", wait=False)
            with pytest.raises(TimeoutError), second:
                pass
