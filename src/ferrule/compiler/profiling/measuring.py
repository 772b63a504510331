"""Times the calls of an instrumented module, and attributes the time to its kernels."""

from __future__ import annotations

import functools
import itertools
import re
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ferrule.compiler.jit import jit
from ferrule.compiler.profiling.calls import TimedCall, timed_call
from ferrule.compiler.profiling.report import Alive, Peaks, Profile, Row, Span
from ferrule.compiler.targets import Target, as_target
from ferrule.compiler.transfer import device_put
from ferrule.dtypes import NumPyArray
from ferrule.errors import UnsupportedError
from ferrule.runtime import host
from ferrule.shapes import sized
from ferrule.source import Location, user_location

#: Timing stops after this many calls or about this many seconds, whichever comes first.
_MOST_CALLS, _MOST_SECONDS = 25, 1.0
#: The kernels' clock is calibrated against Python's over at least this many seconds.
_LEAST_SECONDS = 0.1
_MOST_RECORDS = 2**22


class _Timed(NamedTuple):
    began: float
    seconds: float
    #: One record for each workgroup that ran.
    records: NumPyArray


def profile(
    f: Callable[..., Any], /, *args: Any, target: str | Target = "cpu", **kwargs: Any
) -> Profile:
    """Calls `f(*args, **kwargs)` several times, and returns the median call's time per kernel.

    `f` is a function or a bundle's entry point, and is recompiled with a timer in each kernel.
    `target` must be a cpu target.

    >>> found = fr.profile(lambda x: np.tanh(x @ x), np.ones((64, 64)))
    >>> sum(row.runs for row in found.rows if row.kind != "host")
    1
    """
    call = timed_call(f, args, kwargs, as_target(target))
    calls = _measure(call)
    median = sorted(calls[:-1], key=lambda each: each.seconds)[(len(calls) - 1) // 2]
    records = median.records
    if len(records):
        ticks = [each.records["start"].min() for each in (calls[0], calls[-1]) if len(each.records)]
        tick = (calls[-1].began - calls[0].began) / max(int(ticks[-1] - ticks[0]), 1)
        starts, ends = ((records[key] - records["start"].min()) * tick for key in ("start", "end"))
    else:
        starts = ends = np.zeros(0)
    rows, row_of_site = _rows(call, records, _shares(starts, ends))
    between = max(median.seconds - sum(row.seconds for row in rows), 0)
    order = sorted([*rows, Row("host", "between kernels", 1, between)], key=lambda x: -x.seconds)
    spans = map(Span, map(row_of_site.__getitem__, records["site"].tolist()), starts, ends)
    return Profile(
        tuple(order),
        _peaks(),
        call.given_bytes,
        tuple(_alive(call, records)),
        tuple(spans),
        call.has_source,
    )


def _measure(call: TimedCall) -> list[_Timed]:
    """Times several calls. The last call only serves to calibrate the kernels' clock."""
    from ferrule_lowering.iree.timing import FIELDS, HEADER

    def once(room: int) -> tuple[int, _Timed]:
        log = np.full(HEADER + room * len(FIELDS), 0, np.int64)  # faults the pages in
        log[1], host.log.address = room, log.ctypes.data
        run = call.prepare()
        began = time.perf_counter()
        run()
        seconds, count = time.perf_counter() - began, int(log[0])
        if count > _MOST_RECORDS:
            raise UnsupportedError(
                f"profile: the call runs {count:,} workgroups, and the limit is {_MOST_RECORDS:,}",
                "Profile fewer steps of its loop.",
            )
        records = log[HEADER:].view([(name, np.int64) for name in FIELDS])[:count]
        return count, _Timed(began, seconds, records)

    room, calls = max(once(0)[0], once(0)[0]), list[_Timed]()
    end = time.perf_counter() + _MOST_SECONDS
    while len(calls) < _MOST_CALLS and (len(calls) < 3 or time.perf_counter() < end):
        calls.append(once(room)[1])
    time.sleep(max(calls[0].began + _LEAST_SECONDS - time.perf_counter(), 0))
    once(0)  # wakes the workers, as they were for the first call
    return [*calls, once(room)[1]]


def _shares(starts: NumPyArray, ends: NumPyArray) -> NumPyArray:
    """Returns each workgroup's share of wall time, split evenly among those running at once."""
    times = np.concatenate([starts, ends])
    order = np.argsort(times, kind="stable")
    running = np.cumsum(np.where(order < len(starts), 1, -1))[:-1]
    elapsed = np.zeros(len(times))
    elapsed[order[1:]] = np.cumsum(np.diff(times[order]) / np.maximum(running, 1))
    return elapsed[len(starts) :] - elapsed[: len(starts)]


def _rows(
    call: TimedCall, records: NumPyArray, shares: NumPyArray
) -> tuple[list[Row], dict[int, Row]]:
    """Returns the rows, and the row of each site. Sites with equal code and lines share a row."""
    from ferrule_lowering.schedule import footprint, report

    sites, groups = call.timing.sites, defaultdict[Hashable, list[int]](list)
    seconds = np.bincount(records["site"], shares, len(sites))
    firsts = records[(records["workgroup"] == 0) & (records["step"] == 0)]
    runs = defaultdict[int, list[tuple[Any, ...]]](list)
    kinds, counts = np.unique(firsts[["site", "size0", "size1"]], return_counts=True)
    for (site, *sizes), count in zip(kinds.tolist(), counts.tolist(), strict=True):
        runs[site].append((count, dict(zip(sites[site].sizes, sizes, strict=False))))
    ran, caller = np.unique(records["site"]).tolist(), user_location()
    lines = {n: report.lines(sites[n].equation) for n in ran}
    # Operations that the back end adds, such as saving the state, carry the line that called
    # `profile`. Show that line only if there is no other.
    lines = {n: [x for x in own if x != caller] or own for n, own in lines.items()}
    for n, own in lines.items():
        groups[sites[n].symbol, *(x[:2] for x in own if call.has_source)].append(n)
    rows, row_of_site = list[Row](), dict[int, Row]()
    for members in groups.values():
        equation, flops, traffic = sites[members[0]].equation, 0, 0
        for n in members:
            cost = footprint.cost_of(sites[n].equation)
            for count, bound in runs[n]:
                given = {**call.sizes, **bound}
                flops += count * footprint.evaluated(0 if cost.flops is None else cost.flops, given)
                traffic += count * footprint.evaluated(cost.bytes, given)
        row = Row(
            report.kind(equation),
            report.operations(equation, main_only=True),
            sum(count for n in members for count, _ in runs[n]),
            float(seconds[members].sum()),
            tuple(
                _common_lines([lines[n] for n in members]) if call.has_source else lines[members[0]]
            ),
            None if cost.flops is None else flops,
            traffic,
            ", ".join(str(sized(y.spec, call.sizes)) for y in equation.results),
        )
        rows.append(row)
        row_of_site |= dict.fromkeys(members, row)
    return rows, row_of_site


def _common_lines(each: Sequence[Sequence[Location]]) -> Iterator[Location]:
    """Merges the lines of identical layers, replacing the layer number in a module path by `*`."""
    for first, *others in zip(*each, strict=True):
        is_shared = all(other.scope == first.scope for other in others)
        yield first if is_shared else first._replace(scope=re.sub(r"\b\d+\b", "*", first.scope))


def _alive(call: TimedCall, records: NumPyArray) -> Iterator[Alive]:
    from ferrule_lowering.schedule import footprint

    sizes = dict(call.sizes)
    for site, *values in np.unique(records[["site", "size0", "size1"]]).tolist():
        for name, value in zip(call.timing.sites[site].sizes, values, strict=False):
            sizes[name] = max(value, sizes.get(name, 0))
    buffers = footprint.peak(call.plan, sizes)
    groups = defaultdict(list)
    for each in buffers:
        groups[str(sized(each.spec, sizes)), each.location and each.location[:2]].append(each)
    merged = (
        Alive(kind, len(own), sum(x.bytes for x in own), own[0].location)
        for (kind, _), own in groups.items()
    )
    yield from sorted(merged, key=lambda each: -each.bytes)


@functools.cache
def _peaks() -> Peaks:
    """Measures the peak FLOP/s and bytes/s of this machine, with Ferrule's own matmul and sum."""

    def least_time(function: Callable[..., Any], *shape: int) -> float:
        compiled, x = jit(function), device_put(np.ones(shape, np.float32))
        marks = [(compiled(x), time.perf_counter())[1] for _ in range(8)]
        return min(b - a for a, b in itertools.pairwise(marks))

    with np.errstate(all="ignore"):
        product, total = least_time(lambda x: x @ x, 960, 960), least_time(np.sum, 2**26)
    return Peaks(2 * 960**3 / product, 2**28 / total)
