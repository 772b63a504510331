"""Prints how the resident memory grows over many calls and compiles.

Usage: leaks.py [CALLS COMPILES], by default 1000000 and 1000.
"""

import contextlib
import gc
import os
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np

import ferrule as fr

X = np.arange(16, dtype=np.float32)


def resident_megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def growth(work, count):
    """In megabytes, over `count` rounds that follow a tenth as many."""
    for n in range(count // 10):
        work(n)
    before = resident_megabytes()
    for n in range(count // 10, count // 10 + count):
        work(n)
    return resident_megabytes() - before


def calls(folder):
    """Each kind of call, as a function of the round's number."""
    placed, double = fr.device_put(X), fr.jit(lambda x: x * 2)
    pick, donating = fr.jit(lambda x, i: x[i]), fr.jit(lambda x: x + 1, donate_argnums=0)
    calling_back = fr.jit(lambda x: fr.callback(np.sin, fr.Spec(16, "float32"), x))
    halved = lambda i, x: fr.while_loop(lambda y: y > 1, lambda y: y / 2, x + 3)  # noqa: E731
    nested = fr.jit(lambda x: fr.fori_loop(0, 3, halved, x[0]))
    exporter = fr.Exporter(weights=X, state=X)
    rows = fr.Spec((fr.Dim("n"), 16), "float32")
    exporter.add("step", lambda w, state, x: (state + w, x * state), rows)
    exporter.save(folder / "bundle", [fr.Target("cpu").arch])
    model = fr.load(folder / "bundle")

    def failing(n):
        with contextlib.suppress(IndexError):
            pick(placed, 16)

    return {
        "on the device": lambda n: double(placed),
        "from and to NumPy": lambda n: np.asarray(double(X)),
        "donating": lambda n: donating(double(placed)),
        "with a callback": lambda n: calling_back(placed),
        "with nested loops": lambda n: nested(placed),
        "that fail a check": failing,
        "of a bundle with state, at 500 sizes": lambda n: model.step(
            np.ones((n % 500 + 1, 16), "f4")
        ),
    }


def compile_another(n):
    assert fr.jit(lambda x: np.tanh(x) * n + n)(X)[0] == n


def main(call_count=1_000_000, compile_count=1000):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FERRULE_CACHE_DIR"] = folder
        for name, work in calls(Path(folder)).items():
            print(f"{call_count:,} calls {name}: {growth(work, call_count):+.1f} MB", flush=True)
        print(f"{compile_count:,} compiles: {growth(compile_another, compile_count):+.1f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
