"""How many workers run a call on cpu."""

import os
import pickle
import time
from pathlib import Path

import numpy as np
import pytest

import ferrule as fr
from ferrule.errors import ArgumentError
from ferrule.runtime import workers
from scenarios import isolated
from support import normal

X = normal(400, 400)


def worker_threads():
    names = (path.read_text() for path in Path("/proc/self/task").glob("*/comm"))
    return sum(name.startswith("iree-worker") for name in names)


@pytest.mark.slow
@pytest.mark.skipif(
    workers.usable_cores() < 2 or not Path("/proc").exists(), reason="needs 2 cores and /proc"
)
@isolated
def test_a_cap_limits_the_threads_and_changes_no_bit(tmp_path):
    os.environ["FERRULE_THREADS"] = "1"
    square = lambda x: x @ x
    fr.export(square, X, path=tmp_path, targets=[fr.Target("cpu").arch], examples=())
    results = [fr.jit(square)(X), fr.load(tmp_path).main(X)]
    del os.environ["FERRULE_THREADS"]
    results.append(pickle.loads(pickle.dumps(fr.load(tmp_path, threads=1))).main(X))
    assert worker_threads() == 0
    results.append((model := fr.load(tmp_path, threads=2)).main(X))
    # A worker names itself when it first runs, which on a busy machine may be after the call.
    deadline = time.monotonic() + 10
    while worker_threads() < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert worker_threads() == 2 and model.target
    assert all(np.array_equal(each, results[0]) for each in results)


@pytest.mark.parametrize(
    ("quota", "variable", "most", "count"),
    [
        ("max 100000", "", None, 8),
        ("250000 100000", "", None, 3),
        ("max 100000", " 4 ", None, 4),
        ("max 100000", "4", 6, 6),
        ("max 100000", "64", None, 8),
    ],
)
def test_the_count_follows_the_cores_that_may_be_used(
    quota, variable, most, count, monkeypatch, tmp_path
):
    (tmp_path / "cpu.max").write_text(quota + "\n")
    monkeypatch.setattr(workers, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setenv("FERRULE_THREADS", variable)
    assert workers.worker_count(most) == count


@pytest.mark.parametrize("bad", [0, -1, 1.5, "many", True])
def test_a_bad_count_is_refused(bad, monkeypatch):
    with pytest.raises(ArgumentError, match="threads must be a positive integer"):
        fr.load("unread", threads=bad)
    monkeypatch.setenv("FERRULE_THREADS", str(bad))
    with pytest.raises(ArgumentError, match="FERRULE_THREADS must be a positive integer"):
        workers.worker_count(None)
