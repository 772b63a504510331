"""Compiles many cases as one module, and runs them on a target."""

import functools
import os
import re
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import iree.runtime  # noqa: F401 (imported once, and not by each child process)
import numpy as np

import ferrule as fr
import ferrule_lowering.texts  # noqa: F401
from ferrule.compiler import modules, toolchain
from ferrule.runtime.devices import why_unavailable
from fuzz.c_library import CLibrary
from fuzz.case import quietly
from fuzz.isolation import Died, isolated
from fuzz.oracle import EXACT, VERDICTS, outcome

SECONDS_FOR_A_MODULE, SECONDS_FOR_A_CASE = 120, 5
#: Stands for a C library, where a target is wanted.
THROUGH_C = SimpleNamespace(name="c", kernels=True)
_OVERWRITTEN = "an overwritten argument"


def verdicts_on(target, oracles, first_only=False):
    """For each case a verdict, or what is wrong.

    For cuda with no device, EXACT means that it compiles. With `first_only`, the cases that a
    batch has left after one fault get None.
    """
    verdicts = {}
    _is_only_compiled(target)  # once, before any child is forked
    stateful = [each for each in oracles if each.case.state_count]
    # `jit` takes no symbolic size, and one failed check would end the call for all its cases.
    apart = [each for each in oracles if each.case.symbolic or each.raises or target is THROUGH_C]
    unfit = [each for each in apart if "fr.callback" in each.case.body]  # for a bundle
    groups = {
        _one_by_one: [] if target is THROUGH_C else unfit,
        _with_state: stateful,
        _exported: [each for each in apart if each not in unfit + stateful],
        _jitted: [each for each in oracles if each not in apart + stateful],
    }
    for run, group in groups.items():
        verdicts |= _surviving(run, target, group, first_only)
    return [verdicts.get(each) for each in oracles]


def _surviving(run, target, oracles, first_only):
    """Splits a batch that dies, until it has the cases that cause that."""
    if not oracles:
        return {}
    cases = [each.case for each in oracles]
    try:
        seconds = SECONDS_FOR_A_MODULE + SECONDS_FOR_A_CASE * len(cases)
        results = isolated(lambda: _on_one_thread(run, target, cases), seconds)
    except Died as error:
        if len(oracles) == 1:
            return {oracles[0]: str(error)}
        named = [
            each for each in oracles if each.case.file in re.findall(r"seed_\d+.py", str(error))
        ]
        first = named if 0 < len(named) < len(oracles) else oracles[: len(oracles) // 2]
        verdicts = _surviving(run, target, first, first_only)
        if not (first_only and _has_fault(verdicts)):
            verdicts |= _surviving(run, target, [x for x in oracles if x not in first], first_only)
        if not _has_fault(verdicts):
            seeds = " ".join(str(case.seed) for case in cases)
            verdicts[oracles[0]] = f"only together: {error}\n  with the seeds {seeds}"
        return verdicts
    if _is_only_compiled(target):
        return dict.fromkeys(oracles, EXACT)
    return {
        oracle: oracle.judge(found, folds_zeros=target.name == "vulkan" and not target.kernels)
        for oracle, found in zip(oracles, results, strict=True)
    }


@functools.cache
def _has_cuda():
    """Asks in another process, as one that has opened the driver cannot fork."""
    return isolated(lambda: why_unavailable("cuda") is None, SECONDS_FOR_A_MODULE)


def _is_only_compiled(target):
    return target.name == "cuda" and not _has_cuda()


def _has_fault(verdicts):
    return any(verdict not in VERDICTS for verdict in verdicts.values())


def _on_one_thread(run, target, cases):
    """The compiler's threads add a third to its work, and change nothing in its output."""
    flags = toolchain.flags
    with mock.patch.object(toolchain, "flags", lambda x: [*flags(x), "--mlir-disable-threading"]):
        return run(target, cases)


def _jitted(target, cases):
    functions = [case.function() for case in cases]

    def together(kept, donated):
        return [f(*(a or b)) for f, a, b in zip(functions, kept, donated, strict=True)]

    kept = [[] if case.donates else case.values for case in cases]
    donated = [case.values if case.donates else [] for case in cases]
    jitted = fr.jit(together, target=target, donate_argnums=1)
    with quietly():
        if _is_only_compiled(target):
            return jitted.compile(kept, donated)
        placed = [[_placed(target, args) for args in each] for each in (kept, donated)]
        results = jitted(*placed)
    return [
        [_unless_overwritten(list(map(np.array, found)), before, after)]
        for found, before, after in zip(results, kept, placed[0], strict=True)
    ]


def _one_by_one(target, cases):
    jitted = [(fr.jit(case.function(), target=target), case.calls) for case in cases]
    if _is_only_compiled(target):
        with quietly():
            for f, calls in jitted:
                f.compile(*calls[0])
        return None
    return [[outcome(f, _placed(target, args)) for args in calls] for f, calls in jitted]


def _loaded(target, exporter):
    """The exporter's bundle on `target`, or None if it can only be compiled."""
    path = Path(tempfile.mkdtemp(), "cases.ferrule")
    if target is THROUGH_C:
        # Only the bundle's text is used, so its module is not compiled.
        with quietly(), mock.patch.object(modules, "compile_text", lambda *_: b""):
            exporter.save(path, fr.Target("cpu"))
        return CLibrary(path, path.parent / "c")
    own = {"arch": target.arch} if target.name == "cpu" else {}
    with quietly():
        exporter.save(path, fr.Target(target.name, kernels=target.kernels, **own))
    if _is_only_compiled(target):
        return None
    _open(target)
    return fr.load(path, target.name)


def _exported(target, cases):
    exporter = fr.Exporter()
    with quietly():
        for number, case in enumerate(cases):
            exporter.add(f"case{number}", case.function(), *case.specs, examples=())
    if (bundle := _loaded(target, exporter)) is None:
        return None

    def call(number, args):
        placed = _placed(target, args)
        return _unless_overwritten(outcome(getattr(bundle, f"case{number}"), placed), args, placed)

    return [[call(number, args) for args in case.calls] for number, case in enumerate(cases)]


def _with_state(target, cases):
    """Each case is an entry point that updates its own part of one bundle's state."""

    def entry(number, function, count):
        def step(state, *args):
            results = function(*state[number], *args)
            return [*state[:number], results[:count], *state[number + 1 :]], results[count:]

        return step

    exporter = fr.Exporter(state=[case.values[: case.state_count] for case in cases])
    for number, case in enumerate(cases):
        step = entry(number, case.function(), case.state_count)
        exporter.add(f"case{number}", step, *case.specs[case.state_count :], examples=())
    if (bundle := _loaded(target, exporter)) is None:
        return None

    def call(number, turn, before, args):
        # An array that someone still holds must be copied, where any other is updated in place.
        held = list(bundle.state[number]) if (number + turn) % 3 == 0 else before
        found = outcome(getattr(bundle, f"case{number}"), args)
        after = list(map(np.array, bundle.state[number]))
        if isinstance(found, str):
            return _unless_overwritten(found, before, after)
        return _unless_overwritten([*after, *found], before, held)

    return [
        [
            call(number, turn, args[: case.state_count], args[case.state_count :])
            for turn, args in enumerate(case.calls)
        ]
        for number, case in enumerate(cases)
    ]


def _placed(target, args):
    if target is THROUGH_C:
        return args
    _open(target)
    return [fr.device_put(x, target) if isinstance(x, np.ndarray) else x for x in args]


def _unless_overwritten(found, before, after):
    pairs = zip(before, after, strict=True)
    is_intact = all(np.asarray(a).tobytes() == np.asarray(b).tobytes() for a, b in pairs)
    return found if is_intact else _OVERWRITTEN


_opened = set()


def _open(target):
    """Software Vulkan waits by spinning two threads, which must yield to all other work."""
    if target.name != "vulkan" or target.name in _opened:
        return
    _opened.add(target.name)
    threads = Path("/proc/self/task")
    before = set(threads.glob("*"))
    fr.device_put(np.zeros(1), target)
    time.sleep(0.1)
    for thread in set(threads.glob("*")) - before:
        if "State:\tR" in (thread / "status").read_text():
            os.setpriority(os.PRIO_PROCESS, int(thread.name), 19)
