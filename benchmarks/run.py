"""Times each workload in Ferrule and in jax.jit, in alternation, after checking that they agree.

Usage: run.py [--arch LEVEL] [NAME ...]
"""

import argparse
import platform
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import jax
import numpy as np
from rich.console import Console
from rich.table import Table

import ferrule as fr
import memory
from workloads import WORKLOADS, ferrule_library, jax_library

FERRULE, JAX = ferrule_library(), jax_library()
ROUNDS, SECONDS_PER_ROUND = 15, 0.05


def ferrule_call(function, arguments, target):
    compiled, placed = fr.jit(function, target=target), fr.device_put(arguments)
    return lambda: compiled(*placed)


def jax_call(function, arguments):
    compiled, placed = jax.jit(function), jax.device_put(arguments)
    if isinstance(compiled(*placed), jax.Array):  # the method is faster than the function
        return lambda: compiled(*placed).block_until_ready()
    return lambda: jax.block_until_ready(compiled(*placed))


def seconds_per_call(call, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def median_times(*calls):
    for call in calls:
        call()
    repeats = [max(1, int(SECONDS_PER_ROUND / seconds_per_call(call, 3))) for call in calls]
    rounds = [list(map(seconds_per_call, calls, repeats)) for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def check_agreement(name, ours, theirs):
    for a, b in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        tolerance = 1e-3 * float(np.abs(b).max())
        np.testing.assert_allclose(np.asarray(a), b, rtol=0, atol=tolerance, err_msg=name)


def against_jax(names, target):
    table = Table("workload", "Ferrule, ms", "jax.jit, ms", "ratio")
    for name in names:
        ours = ferrule_call(*WORKLOADS[name](FERRULE), target)
        theirs = jax_call(*WORKLOADS[name](JAX))
        check_agreement(name, ours(), theirs())
        a, b = median_times(ours, theirs)
        table.add_row(name, f"{1e3 * a:.4g}", f"{1e3 * b:.4g}", f"{a / b:.2f}")
    return table


def loop_scaling(arch):
    table = Table("scan", "path", "steps", "ms", "ms at ten times the steps", "ratio")
    for name, path, steps in [
        ("ode", "kernel", 100_000),
        ("rnn", "kernel", 256),
        ("ode", "while", 1000),
        ("rnn", "while", 256),
    ]:
        target = fr.Target("cpu", arch=arch, kernels=path == "kernel")
        a, b = median_times(
            *(ferrule_call(*WORKLOADS[name](FERRULE, n), target) for n in (steps, 10 * steps))
        )
        table.add_row(name, path, str(steps), f"{1e3 * a:.4g}", f"{1e3 * b:.4g}", f"{b / a:.1f}")
    return table


def peak_memory(arch):
    table = Table("program", "ms", "peak memory of a call, MB")
    for name in memory.PROGRAMS:
        table.add_row(
            name,
            *subprocess.check_output([sys.executable, memory.__file__, name], text=True).split(),
        )
    return table


def processor():
    info = Path("/proc/cpuinfo")
    fields = re.findall(
        r"^(?:cpu family|model name)\s*: (.*)", info.read_text() if info.exists() else "", re.M
    )
    return f"{fields[1]} (family {fields[0]})" if len(fields) > 1 else platform.processor()


EXTRAS = {"scaling": loop_scaling, "memory": peak_memory}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join([*WORKLOADS, *EXTRAS])}")
    parser.add_argument("--arch", help="a level of CPU for Ferrule, such as x86-64-v3")
    options = parser.parse_args()
    names = options.names or [*WORKLOADS, *EXTRAS]
    if unknown := set(names) - {*WORKLOADS, *EXTRAS}:
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    target, console = fr.Target("cpu", arch=options.arch), Console()
    console.print(f"{processor()}, {target.arch}, JAX {jax.__version__}")
    if chosen := [name for name in names if name in WORKLOADS]:
        console.print(against_jax(chosen, target))
    for name in names:
        if name in EXTRAS:
            console.print(EXTRAS[name](options.arch))


if __name__ == "__main__":
    main()
