import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.translation.turns import Turns


def test_waiting_calls_share_a_batch_but_no_settings_and_no_errors():
    batches, go = [], threading.Event()

    def translate(lines, search):
        go.wait()
        batches.append(sorted(lines))
        if "bad" in lines:
            raise ValueError("bad")
        return [f"{line} {search.beam}" for line in lines]

    turns = Turns(translate)
    calls = [(["a", "b"], 1), (["c"], 1), (["d"], 2), (["bad"], 2), (["e"], 2)]
    with ThreadPoolExecutor(len(calls)) as pool:
        with turns.lock:
            futures = [pool.submit(turns.translate, lines, Search(beam)) for lines, beam in calls]
            while len(turns._waiting) < len(calls):
                time.sleep(0.001)
        go.set()
    with pytest.raises(ValueError, match="bad"):
        futures.pop(3).result()
    assert [future.result() for future in futures] == [["a 1", "b 1"], ["c 1"], ["d 2"], ["e 2"]]
    assert ["a", "b", "c"] in batches and not turns._waiting
