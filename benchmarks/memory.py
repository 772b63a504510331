"""Prints the time and the peak memory of one call, which takes a process of its own to measure.

Usage: memory.py NAME
"""

import functools
import re
import sys
import timeit
from pathlib import Path

import numpy as np

import ferrule as fr
from workloads import normal


def deep_scan(wrap):
    def step(h):
        for _ in range(8):
            h = np.tanh(h * 1.1)
        return h

    def loss(h):
        return fr.scan(lambda h, _: (wrap(step)(h), None), h, length=500)[0].sum()

    return fr.grad(loss), normal(64, 256)


def ten_steps(max_steps):
    def loss(h):
        def step(carry):
            return carry[0] + 1, np.tanh(carry[1] * 1.1)

        return fr.iterate(step, (0, h), until=lambda c: c[0] == 10, max_steps=max_steps)[1].sum()

    return fr.grad(loss), normal(512, 256)


PROGRAMS = {
    "gradient of a scan": functools.partial(deep_scan, lambda step: step),
    "the same with remat of its step": functools.partial(deep_scan, fr.remat),
    "gradient of iterate, 10 steps of at most 100": functools.partial(ten_steps, 100),
    "the same of at most 1,000,000": functools.partial(ten_steps, 1_000_000),
}


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def main():
    function, argument = PROGRAMS[sys.argv[1]]()
    compiled, placed = fr.jit(function), fr.device_put(argument)
    compiled.compile(placed)
    before = peak_megabytes()
    compiled(placed)
    grown = peak_megabytes() - before
    print(
        f"{1e3 * min(timeit.repeat(lambda: compiled(placed), number=1, repeat=15)):.3g} {grown:.0f}"
    )


if __name__ == "__main__":
    main()
