"""Looks inside a compiled function: `plan` shows its kernels, and `profile` times them."""

import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from ferrule import tree
from ferrule.compiler import lowering
from ferrule.compiler.compiled import device_for, loaded_call
from ferrule.compiler.remembered import Built
from ferrule.compiler.targets import Target, as_target
from ferrule.compiler.toolchain import compile_text
from ferrule.errors import UnsupportedError
from ferrule.inspection import closed_program
from ferrule.ir import Program
from ferrule.runtime import host
from ferrule.runtime.array import on_device
from ferrule.source import Location
from ferrule.transforms.simplify import simplify

#: A function is timed this often, or for about this many seconds if that ends sooner.
_MOST_CALLS, _MOST_SECONDS = 25, 1.0
_MOST_LINES_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Plan:
    """It prints as the calls that the host makes."""

    text: str
    #: The code of each kernel, from kernel 1 on.
    kernels: tuple[str, ...]

    def __repr__(self) -> str:
        return self.text


class Row(NamedTuple):
    #: Its number in the plan. 0 stands for the time outside kernels.
    kernel: int
    kind: str
    #: How often it runs in a call of the function, and how long all those runs take.
    runs: int
    seconds: float
    lines: tuple[Location, ...]


@dataclass(frozen=True, repr=False)
class Profile:
    """It prints as a table, from the slowest kernel down."""

    rows: tuple[Row, ...]

    def __repr__(self) -> str:
        total = sum(row.seconds for row in self.rows)
        table = [f"{'ms':>9} {'share':>5} {'runs':>6}  {'kernel':<11} lines"]
        for kernel, kind, runs, seconds, lines in self.rows:
            name = f"{kernel} {kind}" if kernel else kind
            figures = f"{1e3 * seconds:9.3f} {seconds / total:5.0%} {runs:6}  {name:<11} "
            shown = list(map(str, lines[:_MOST_LINES_SHOWN]))
            shown += [f"and {len(lines) - len(shown)} more"] * (len(lines) > len(shown))
            table.append((figures + f"\n{' ' * len(figures)}".join(shown)).rstrip())
        return "\n".join(table)


def _as_jit_traces(f: Callable[..., Any], args: Any, kwargs: Any) -> Program:
    return simplify(closed_program("jit", f, args, kwargs, keeps_bools=True))


def plan(f: Callable[..., Any], /, *args: Any, target: str | Target = "cpu", **kwargs: Any) -> Plan:
    """The kernels that `jit` would run, each with its lines and why its results are stored."""
    text, kernels = lowering.plan_for(_as_jit_traces(f, args, kwargs), as_target(target))
    return Plan(text, tuple(kernels))


def profile(
    f: Callable[..., Any], /, *args: Any, target: str | Target = "cpu", **kwargs: Any
) -> Profile:
    """Calls `f` several times, and gives the median time of each of its kernels."""
    if (target := as_target(target)).name != "cpu" or not target.kernels:
        raise UnsupportedError(
            "profile times Ferrule's own kernels, which only cpu has for every operation",
            'Use target="cpu".',
        )
    program, device = _as_jit_traces(f, args, kwargs), device_for(target)
    (module, failures, threads, reuse), kernels = lowering.lower_timed(program, target)
    binary = compile_text(module.text, target, module.flags)
    built = Built(binary, module.constants, failures, threads, reuse, module.host_calls)
    call = loaded_call(program, built, device, ())
    arguments = [on_device(x, device, "an argument") for x in tree.flatten((args, kwargs))[0]]
    call(arguments)
    timings: list[dict[int, float]] = []
    runs, end = Counter[int](), time.perf_counter() + _MOST_SECONDS
    while len(timings) < _MOST_CALLS and not (timings and time.perf_counter() > end):
        with host.recording_marks() as marks:
            call(arguments)
        seconds, runs = dict.fromkeys(range(len(kernels) + 1), 0.0), Counter(n for n, _ in marks)
        for (_, before), (number, after) in pairwise(marks):
            seconds[number] += after - before
        timings.append(seconds)
    runs[0] = 1
    rows = (
        Row(n, kind, runs[n], statistics.median(each[n] for each in timings), tuple(lines))
        for n, (kind, lines) in enumerate([("host", []), *kernels])
    )
    return Profile(tuple(sorted(rows, key=lambda row: -row.seconds)))
