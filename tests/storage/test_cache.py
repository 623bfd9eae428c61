import io
import multiprocessing
import os
import pickle
import resource
import signal
import sys

import pytest

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage import table
from zp_dc_fairseq.storage.atomic import atomic_file, atomic_folder
from zp_dc_fairseq.storage.cache import Cache

ROWS = [list(range(n % 4)) for n in range(95)]


def cache(folder, depends_on="a", die_at=None):
    def compute(start, stop):
        if start == die_at:
            os.kill(os.getpid(), signal.SIGKILL)
        with open(folder / "computed", "a") as file:
            print(start, file=file)
        return ROWS[start:stop]

    return Cache(folder, "rows", depends_on, len(ROWS), compute, 10)


def computed(folder):
    return sorted(map(int, (folder / "computed").read_text().split()))


def rows(found):
    return [found[i] for i in range(len(found))]


def in_processes(*jobs):
    processes = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def test_jobs_on_one_cache_compute_each_block_once(tmp_path):
    assert in_processes(*[lambda: cache(tmp_path).table()] * 4) == [0] * 4
    assert rows(cache(tmp_path).table()) == ROWS
    assert computed(tmp_path) == list(range(0, 95, 10))


def test_a_killed_job_resumes(tmp_path):
    assert in_processes(lambda: cache(tmp_path, die_at=50).table()) == [-signal.SIGKILL]
    assert rows(pickle.loads(pickle.dumps(cache(tmp_path).table()))) == ROWS
    assert computed(tmp_path) == list(range(0, 95, 10))


def test_shards_divide_the_work(tmp_path):
    cache(tmp_path).fill(2, 1)
    assert computed(tmp_path) == [10, 30, 50, 70, 90] and not cache(tmp_path).is_computed()
    cache(tmp_path).fill(2, 0)
    assert cache(tmp_path).is_computed()


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b"", lambda b: b"\x07" + b[1:]])
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    path = cache(tmp_path).table().path
    path.write_bytes(damage(path.read_bytes()))
    assert rows(cache(tmp_path).table()) == ROWS


def test_other_inputs_have_another_cache(tmp_path):
    assert cache(tmp_path, "a").table().path != cache(tmp_path, "b").table().path


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(table, "FORMAT", table.FORMAT + 1)
        cache(tmp_path).table()
    with pytest.raises(UserError, match="upgrade"):
        cache(tmp_path).table()


def test_an_interrupted_write_leaves_what_was_there(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "file") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "folder"):
        raise KeyboardInterrupt
    with pytest.raises(UserError, match="already exists"), atomic_folder(tmp_path):
        pass
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("file", "mine")]


def test_a_full_disk_leaves_nothing_to_trust(tmp_path):
    def job():
        sys.stderr = io.StringIO()  # pytest's is a file, and would be full too
        resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400))
        with pytest.raises(UserError, match="Cannot write"):
            cache(tmp_path).table()

    assert in_processes(job) == [0]
    assert not list(tmp_path.glob("*.rows")) + list(tmp_path.glob(".*"))
    assert rows(cache(tmp_path).table()) == ROWS
