"""Times each workload in Ferrule and in its peers, in alternation, after checking that they agree.

Usage: run.py [TABLE ...] [--only WORKLOAD ...] [--arch LEVEL]
"""

import argparse
import operator
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from importlib.metadata import version
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

import ferrule as fr
import from_c
import gpus
import growth
import imported
import loops
import memory
import scripted
import serving
import symbolic
from calls import rows as call_rows
from contenders import CONTENDERS, ferrule
from ferrule import nesting
from ferrule.compiler.lowering import lower_for, portable_constants
from ferrule.compiler.toolchain import compile_text
from libraries import ferrule_library
from numerical import FLOAT64, SCALARS
from others import OTHERS
from plot import plot
from scientific import SCIENTIFIC, comparable
from timing import check_agreement, jax_call, median_times
from workloads import SIZES, USUAL, WORKLOADS, Size

HERE, FERRULE = Path(__file__).parent, ferrule_library()
Table = partial(RichTable, box=box.MARKDOWN)
MODELS = serving.MODELS | imported.MODELS
#: It is shown, but is none of the 18 that the means are of.
EXTRA = "newton"


def relative_times(workload, size, names, arch):
    """JAX's seconds, and each contender's time relative to that."""
    ready = {name: CONTENDERS[name](workload, size, arch) for name in names}
    calls = {name: each.call for name, each in ready.items() if each}
    for call in calls.values():
        check_agreement(workload.__name__, call(), calls["jax.jit"]())
    times = dict(zip(calls, median_times(*calls.values()), strict=True))
    return times["jax.jit"], {name: seconds / times["jax.jit"] for name, seconds in times.items()}


def figure(value):
    return "" if value is None else f"{value:.2f}" if value < 10 else f"{value:.0f}"


def mean_row(columns):
    counted = ([x for name, x in column.items() if name != EXTRA] for column in columns)
    return "geometric mean", *(figure(statistics.geometric_mean(x)) if x else "" for x in counted)


def peers(options):
    shown = [name for name in CONTENDERS if name != "jax.jit"]
    table, ratios, best = Table("workload", "jax.jit, ms", *shown, "Ferrule / best peer"), {}, {}
    for name in options.only:
        seconds, row = relative_times(WORKLOADS[name], USUAL, CONTENDERS, options.arch)
        fastest = min(row.get(peer, 1) for peer in ("jax.jit", "PyTorch", "torch.compile"))
        ratios[name], best[name] = row, row["Ferrule"] / fastest
        table.add_row(
            name, f"{1e3 * seconds:.3g}", *map(figure, [*map(row.get, shown), best[name]])
        )
    columns = [{name: row[each] for name, row in ratios.items() if each in row} for each in shown]
    title, *means = mean_row([*columns, best])
    table.add_row(title, "", *means)
    Path("build").mkdir(exist_ok=True)
    plot(ratios, machine(options.arch), "build/performance.svg")
    return table


def against_jax(workloads, sizes, arch):
    table, columns = Table("workload", *sizes), [{} for _ in sizes]
    for name, workload in workloads.items():
        for column, size in zip(columns, sizes, strict=True):
            row = relative_times(workload, SIZES[size], ["Ferrule", "jax.jit"], arch)[1]
            column[name] = row["Ferrule"]
        table.add_row(name, *(figure(column[name]) for column in columns))
    table.add_row(*mean_row(columns))
    return table


def other_sizes(options):
    chosen = {name: WORKLOADS[name] for name in options.only}
    return against_jax(chosen, ["odd", "tenfold", "wider"], options.arch)


def other_programs(options):
    return against_jax(OTHERS, ["usual"], options.arch)


def in_float64(options):
    import jax

    table = Table("program", "jax.jit, ms", "a call", "jax.jit's first call, s", "the first call")
    with jax.enable_x64():
        for name, workload in (FLOAT64 | SCALARS).items():
            ready = [
                CONTENDERS[each](workload, USUAL, options.arch) for each in ("Ferrule", "jax.jit")
            ]
            first = [growth.first_call(each.call) for each in ready]
            check_agreement(name, *(each.call() for each in ready))
            ours, theirs = median_times(*(each.call for each in ready))
            ratios = map(figure, (ours / theirs, first[1], first[0] / first[1]))
            table.add_row(name, f"{1e3 * theirs:.3g}", *ratios)
    return table


def python_loops(options):
    table = Table(
        "kernel",
        "NumPy, ms",
        "Numba, ms",
        "Ferrule / Numba",
        "Ferrule / NumPy",
        "first call, s",
        "Numba's, s",
        "gradient / function",
    )
    ratios = []
    for name in options.kernels:
        numpy, numba, ours, their_first, first = scripted.row(name)
        forward, backward = (
            scripted.gradient_row(name) if name in scripted.DIFFERENTIATED else (0, 0)
        )
        ratios.append(ours / numba)
        times = (
            f"{1e3 * numpy:.0f}",
            f"{1e3 * numba:.3g}",
            figure(ratios[-1]),
            f"{ours / numpy:.3f}",
        )
        table.add_row(
            name,
            *times,
            f"{first:.1f}",
            f"{their_first:.1f}",
            f"{backward / forward:.1f}" if forward else "",
        )
    table.add_row("geometric mean", "", "", figure(statistics.geometric_mean(ratios)))
    return table


def from_text(options):
    """Each workload as `from_stablehlo` reads it back, relative to the function itself."""
    table, target = Table("workload", "from its text"), fr.Target("cpu", arch=options.arch)
    for name in options.only:
        function, arguments = WORKLOADS[name](FERRULE)
        traced = fr.program(function, *arguments)
        values = [x.value for x in portable_constants(traced)]
        read = fr.from_stablehlo(fr.lower(traced), values)
        placed = fr.device_put(arguments)
        calls = [
            partial(fr.jit(read, target=target), *nesting.flatten(placed)[0]),
            partial(fr.jit(function, target=target), *placed),
        ]
        check_agreement(name, *(call() for call in calls))
        table.add_row(name, figure(operator.truediv(*median_times(*calls))))
    return table


def repeats(options):
    table = Table("figure", "the smaller", "ratio")
    growth.deep(1)  # imports the back end
    for name, first_call, few, many in [
        ("first call of 60 layers, relative to 6", growth.deep, 6, 60),
        ("first call with 1,000 arrays in and out, relative to 100", growth.many_arrays, 100, 1000),
    ]:
        seconds = first_call(few)
        table.add_row(name, f"{seconds:.2f} s", figure(first_call(many) / seconds))
    for width in (256, 1024):
        calls = growth.stacked_and_unrolled(width)
        check_agreement("layers", *(call() for call in calls))
        scanned, unrolled = median_times(*calls)
        name = f"twelve layers of {width:,} under scan, relative to unrolled"
        table.add_row(name, f"{1e3 * unrolled:.3g} ms", figure(scanned / unrolled))
    return table


def linear_algebra(options):
    table = Table("workload", "jax.jit, ms", "Ferrule")
    for name, workload in SCIENTIFIC.items():
        function, in_jax, arguments = workload()
        compiled = fr.jit(function, target=fr.Target("cpu", arch=options.arch))
        calls = partial(compiled, *fr.device_put(arguments)), jax_call(in_jax, arguments)
        check_agreement(name, *(comparable(function, call()) for call in calls))
        ours, theirs = median_times(*calls)
        table.add_row(name, f"{1e3 * theirs:.3g}", figure(ours / theirs))
    return table


def small_calls(options):
    table = Table("call", "Ferrule, µs", "jax.jit returns, µs", "its result is ready, µs")
    for name, *times in call_rows():
        table.add_row(name, *(f"{1e6 * seconds:.1f}" for seconds in times))
    return table


def first_calls(options):
    """Each cell: seconds to the first result from a cold cache and a warm one, and peak MB."""

    def cell(contender, name):
        with tempfile.TemporaryDirectory() as folder:
            caches = dict.fromkeys(["FERRULE_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"], folder)
            command, runs = [sys.executable, HERE / "start.py", contender, name], []
            for _ in range(1 if contender in ("jax.jit", "PyTorch", "NumPy") else 2):
                output = subprocess.check_output(command, env={**os.environ, **caches}, text=True)
                runs.append(list(map(float, output.split())))
        seconds = " / ".join(f"{run[0]:.2f}" for run in runs if run)
        totals[contender] += runs[0][0] if runs[0] and name != EXTRA else 0
        return seconds and f"{seconds} s, {runs[-1][1]:.0f} MB"

    table, totals = Table("workload", *options.contenders), Counter()
    for name in options.only:
        table.add_row(name, *(cell(contender, name) for contender in options.contenders))
    table.add_row("sum, cold", *(f"{totals[each]:.2f} s" for each in options.contenders))
    return table


def dispatches(options):
    """How many kernels a module for cuda starts, counting one in a loop once."""
    table = Table("workload", "with our kernels", "with IREE's")

    def count(program, target):
        module = lower_for(program, target).module
        text = compile_text(module.text, target, [*module.flags, "--compile-to=flow"]).decode()
        return str(text.count("flow.dispatch @"))

    for name in options.only:
        function, arguments = WORKLOADS[name](FERRULE)
        targets = fr.Target("cuda", kernels=True), fr.Target("cuda")
        table.add_row(name, *(count(fr.program(function, *arguments), each) for each in targets))
    return table


def on_gpus(options):
    found = dict(gpus.rows(options.only, options.size, options.seconds))
    columns = list(dict.fromkeys(name for times in found.values() for name in times or ()))
    table = Table("workload", *(f"{name}, ms" for name in columns))
    for name, times in found.items():
        cells = (
            (f"{1e3 * times[x]:.4g}" if x in times else "" for x in columns)
            if times
            else ["not reached"]
        )
        table.add_row(name, *cells)
    return table


def loop_scaling(options):
    table = Table("scan", "path", "steps", "ms", "ms at ten times the steps")
    for name, path, factor, steps in [
        ("ode", "kernel", 10, 100_000),
        ("rnn", "kernel", 1, 256),
        ("ode", "while", 0.1, 1000),
        ("rnn", "while", 1, 256),
    ]:
        ready = partial(ferrule, WORKLOADS[name], arch=options.arch, kernels=path == "kernel")
        a, b = median_times(*(ready(Size(factor=factor * n)).call for n in (1, 10)))
        table.add_row(name, path, f"{steps:,}", f"{1e3 * a:.3g}", f"{1e3 * b:.3g}")
    return table


def symbolic_sizes(options):
    table, ratios = Table("workload", "Dims", "static, ms", "from a bundle"), {}
    for name in options.only:
        count, exported = symbolic.exported_call(WORKLOADS[name], options.arch)
        static = ferrule(WORKLOADS[name], USUAL, options.arch).call
        check_agreement(name, exported(), static())
        a, b = median_times(static, exported)
        ratios[name] = b / a
        table.add_row(name, str(count), f"{1e3 * a:.3g}", figure(b / a))
    title, mean = mean_row([ratios])
    table.add_row(title, "", "", mean)
    return table


def served(options):
    table = Table("work", "the fastest peer", "its ms", "Ferrule")
    for name in options.models:
        for work, peer, ours, theirs in MODELS[name](options.arch):
            table.add_row(work, peer, f"{1e3 * theirs:.4g}", figure(ours / theirs))
    return table


def in_c(options):
    table = Table("work", "from C, µs", "from Python, µs", "ratio")
    for work, ours, theirs in from_c.rows(options.arch):
        table.add_row(work, f"{1e6 * ours:,.2f}", f"{1e6 * theirs:,.2f}", figure(ours / theirs))
    return table


def peak_memory(options):
    table = Table("program", "ms", "peak memory of a call, MB")
    for name in memory.PROGRAMS:
        table.add_row(
            name,
            *subprocess.check_output([sys.executable, memory.__file__, name], text=True).split(),
        )
    return table


def machine(arch):
    info = Path("/proc/cpuinfo")
    models = re.findall(r"^model name\s*: (.*)", info.read_text() if info.exists() else "", re.M)
    libraries = f"JAX {version('jax')}, PyTorch {version('torch')}"
    processor = models[0] if models else platform.processor()
    return f"{processor}, {os.cpu_count()} cores, {fr.Target('cpu', arch=arch).arch}, {libraries}"


TABLES = {
    **{"peers": peers, "sizes": other_sizes, "others": other_programs, "start": first_calls},
    **{"scaling": loop_scaling, "symbolic": symbolic_sizes, "memory": peak_memory},
    **{"linalg": linear_algebra, "dispatches": dispatches, "calls": small_calls},
    **{"float64": in_float64, "text": from_text, "repeats": repeats, "serving": served},
    **{"loops": python_loops, "gpu": on_gpus, "c": in_c},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument(
        "--contenders",
        nargs="+",
        choices=CONTENDERS,
        default=list(CONTENDERS),
        help="for the table start",
    )
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--kernels", nargs="+", choices=loops.KERNELS, default=list(loops.KERNELS))
    parser.add_argument("--arch", help="a level of CPU for Ferrule, such as x86-64-v3")
    parser.add_argument("--size", choices=SIZES, default="tenfold", help="for the table gpu")
    parser.add_argument(
        "--seconds", type=float, default=600, help="gpu starts no row after so long"
    )
    options, console = parser.parse_args(), Console(width=200)
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    console.print(machine(options.arch))
    # Serving needs models from the hub, and peers that take minutes to build.
    for name in options.tables or [name for name in TABLES if name not in ("serving", "gpu", "c")]:
        console.print(name, TABLES[name](options))


if __name__ == "__main__":
    main()
