"""Checks generated control flow under `script` against plain Python."""

import contextlib
import linecache
import math
from collections import Counter, defaultdict
from functools import partial
from unittest import mock

import numpy as np

import ferrule as fr
from ferrule.compiler.lowering import machine_of
from ferrule.trace.interpreter import interpret
from ferrule_lowering.kernels.inspection import with_interpreted_kernels
from ferrule_lowering.pipeline import legalize
from fuzz.case import quietly
from fuzz.control import generate_control
from fuzz.isolation import Died, described, isolated
from fuzz.schedules import kinds_in

#: So that small loops take the paths of large ones.
_THRESHOLDS = {
    "schedule.nested_updates._SMALLEST_ROW": 1,
    "schedule.nested_updates._SMALLEST_GAIN": 1,
    "optimize.independence._LEAST_WORK": 2000,
    "optimize.residuals._FEWEST_ELEMENTS": 2,
    "kernels.loop._FEWEST_IN_PLACE": 2,
}
_TABLE = np.arange(8) / 4 - 1
#: What a check may raise where Python would not, as the manual says.
_REFUSALS = fr.errors.RangeError, UnboundLocalError


def function_of(seed, numpy):
    source, path = generate_control(seed), f"<control {seed}>"
    linecache.cache[path] = len(source), None, source.splitlines(True), path
    scope = {"np": numpy, "math": math, "TABLE": _TABLE, "__name__": "generated"}
    exec(compile(source, path, "exec"), scope)
    return scope["f"]


def arguments(seed, call):
    rng = np.random.default_rng([seed, call])
    floats = (rng.integers(-8, 9, shape) / 4 for shape in (8, 8, (8, 8), (8, 8), (8, 8)))
    return [
        *floats,
        rng.integers(-8, 8, 8),
        np.int64(rng.integers(7)),
        np.float64(rng.integers(-4, 5) / 4),
    ]


def _outcome(function, args):
    try:
        with quietly():
            return [np.array(y) for y in function(*args)]
    except (fr.errors.CompileError, fr.errors.ExecutionError, fr.errors.InternalError):
        raise
    except (ArithmeticError, AssertionError, LookupError, ValueError, NameError) as error:
        return error


def _difference(found, expected):
    """Python's numbers are compared by value, as a variable has one dtype on all paths."""
    if isinstance(found, Exception) or isinstance(expected, Exception):
        are_errors = isinstance(found, Exception) and isinstance(expected, Exception)
        return None if are_errors else f"wrong error: {found!r:.200} for {expected!r:.200}"
    for number, (x, y) in enumerate(zip(found, expected, strict=True)):
        if x.shape != y.shape or (x.ndim and x.dtype != y.dtype):
            return f"wrong type of result {number}"
        if not np.allclose(
            x, y, rtol=0, atol=1e-12 * np.abs(y.astype(float)).max(), equal_nan=True
        ):
            return f"wrong value of result {number}: {x.tolist()} for {y.tolist()}"
    return None


class Checker:
    def __init__(self, targets, interpreted):
        self.targets, self.counts, self.faults = targets, defaultdict(Counter), []
        self.interpreted = interpreted or ["cpu"] * bool(targets)

    def _judge(self, seed, stage, work):
        try:
            complaint = work()
        except Exception as error:
            complaint = described(error)
        self.counts[stage]["FAULT" if complaint else "agrees"] += 1
        if complaint:
            self.faults.append([seed, stage])
            print(f"# seed {seed}, {stage}: {complaint}\n{generate_control(seed)}", flush=True)
        return not complaint

    def _traced(self, seed):
        """The program and its side effects, or None if it is refused with a clear error."""
        log = []
        try:
            with quietly():
                function = partial(fr.script(function_of(seed, fr.numpy)), log)
                return fr.program(function, *arguments(seed, 0)), log
        except fr.errors.InternalError:
            raise
        except (fr.FerruleError, LookupError, AssertionError) as error:
            self.counts["refused"][getattr(error, "message", "it always raises")[:28]] += 1
            return None

    def _against_python(self, seed, programs):
        if not (traced := self._traced(seed)):
            return None
        programs[seed] = traced[0]
        for call in range(3):
            args, log = arguments(seed, call), []
            expected = _outcome(partial(function_of(seed, np), log), args)
            if isinstance(found := _outcome(traced[0], args), _REFUSALS):
                self.counts["refused"]["at run time"] += 1
            elif complaint := _difference(found, expected):
                return complaint
            elif log != traced[1] and not isinstance(expected, Exception):
                return f"wrong count of side effects: {len(traced[1])} for {len(log)}"
        return None

    def _against_kernels(self, target, program, args, expected):
        legal = legalize(program, machine_of(fr.Target(target, kernels=True)))[0]
        self.counts[f"reached on {target}"].update(kinds_in(legal))
        runnable = with_interpreted_kernels(legal)
        return _difference(
            _outcome(lambda *x: interpret(runnable, list(map(np.asarray, x))), args), expected
        )

    def check(self, seeds):
        programs, calls = {}, {}
        for seed in seeds:
            agrees = self._judge(seed, "python", partial(self._against_python, seed, programs))
            self.counts["tracing"]["traced" if seed in programs else "refused"] += 1
            if not (agrees and self.interpreted and (program := programs.get(seed))):
                continue
            args, kinds = arguments(seed, 0), {"": program}
            if seed % 3 == 0:
                kinds[" of the gradient"] = fr.program(_gradient(program), *args)
            for label, own in kinds.items():
                call = own, args, _outcome(own, args)
                agrees = all(
                    self._judge(
                        seed,
                        f"{target}'s kernels{label}, interpreted",
                        partial(self._against_kernels, target, *call),
                    )
                    for target in self.interpreted
                )
                if agrees and not isinstance(call[2], Exception):
                    calls[seed, label] = call
        for target in self.targets:
            self._compiled(target, list(calls.items()))

    def _compiled(self, target, calls):
        """As one module. If that fails, in halves."""

        def work():
            together = lambda given: [f(*x) for (_, (f, _, _)), x in zip(calls, given, strict=True)]  # noqa: E731
            found = fr.jit(together, target=target)([args for _, (_, args, _) in calls])
            return [list(map(np.array, each)) for each in found]

        try:
            results = isolated(work, 60 + 10 * len(calls)) if calls else []
        except Died as error:
            if len(calls) == 1:
                self._judge(calls[0][0][0], target, partial(str, error))
            for half in (calls[: len(calls) // 2], calls[len(calls) // 2 :]) * (len(calls) > 1):
                self._compiled(target, half)
            return
        for ((seed, label), (_, _, expected)), found in zip(calls, results, strict=True):
            self._judge(seed, f"{target}{label}", partial(_difference, found, expected))


def _gradient(program):
    def loss(*args):
        s, _, _, *arrays = program(*args)
        return s + sum(np.sum(x * x) for x in arrays)

    return fr.grad(loss, (0, 2, 4, 7))


def check_control(seeds, targets, interpreted=()):
    """The record of one batch."""
    with contextlib.ExitStack() as stack:
        for constant, value in _THRESHOLDS.items():
            stack.enter_context(mock.patch(f"ferrule_lowering.{constant}", value))
        (checker := Checker(targets, interpreted)).check(seeds)
    return {"counts": checker.counts, "faults": checker.faults}
