"""Times each workload in Ferrule and in jax.jit, in alternation, after checking that they agree.

Usage: run.py [--arch LEVEL] [NAME ...]
"""

import argparse
import platform
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import jax
from rich.console import Console
from rich.table import Table

import ferrule as fr
import memory
from libraries import ferrule_library, jax_library
from timing import check_agreement, jax_call, median_times
from workloads import WORKLOADS

FERRULE, JAX = ferrule_library(), jax_library()


def ferrule_call(function, arguments, target):
    compiled, placed = fr.jit(function, target=target), fr.device_put(arguments)
    return lambda: compiled(*placed)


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


def symbolic_batch(arch):
    table = Table("workload", "static, ms", "from a bundle with a symbolic batch, ms", "ratio")
    target = fr.Target("cpu", arch=fr.Target("cpu", arch=arch).arch)
    for name in ("mlp_step", "block"):
        function, (weights, *batches) = WORKLOADS[name](FERRULE)
        specs = [fr.Spec((fr.Dim("batch"), *x.shape[1:]), x.dtype) for x in batches]
        with tempfile.TemporaryDirectory() as folder:
            fr.export(function, weights, *specs, path=folder, targets=[target], examples=())
            exported = partial(fr.load(folder).main, *fr.device_put([weights, *batches]))
        static = ferrule_call(function, [weights, *batches], target)
        check_agreement(name, exported(), static())
        a, b = median_times(static, exported)
        table.add_row(name, f"{1e3 * a:.4g}", f"{1e3 * b:.4g}", f"{b / a:.2f}")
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


EXTRAS = {"scaling": loop_scaling, "symbolic": symbolic_batch, "memory": peak_memory}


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
