"""Bounds a loop's Python integer counters, so that arithmetic on them needs no overflow check."""

from typing import Any

from ferrule import dtypes
from ferrule.ops.pointwise import add, subtract
from ferrule.trace import intervals
from ferrule.trace.builder import producer
from ferrule.trace.intervals import LARGEST_COUNT, Interval
from ferrule.trace.operands import spec_of
from ferrule.trace.tracer import Tracer, is_weak

LARGEST_INCREMENT = 2**10
#: A counter that starts within `LARGEST_COUNT` of 0 never exceeds this magnitude.
COUNTER_LIMIT = (LARGEST_INCREMENT + 1) * LARGEST_COUNT


def index_bounds(lower: Any, upper: Any) -> Interval:
    """Returns the bounds of `i` in `range(lower, upper)`."""
    low, last_start = intervals.of(lower)
    high = min(intervals.of(upper)[1] - 1, last_start + LARGEST_COUNT)
    return low, max(low, high)


def first_guess(first: Any) -> Interval | None:
    """Guesses a carry's bounds, assuming that it counts up from `first`. None means no guess."""
    if not is_weak(first) or spec_of(first).dtype != dtypes.INT64:
        return None
    start = intervals.of(first)
    return (
        (start[0], COUNTER_LIMIT)
        if intervals.is_inside(start, (-LARGEST_COUNT, LARGEST_COUNT))
        else None
    )


def next_guess(old: Tracer, new: Any) -> Interval | None:
    """Returns the bounds of `old` if the step's result `new` confirms them, else wider ones."""
    if old.bounds is None or not is_weak(new) or dtypes.is_inexact(spec_of(new).dtype):
        return old.bounds  # the carry changes type, so it stops being a Python integer
    after = intervals.of(new)
    if intervals.is_inside(after, old.bounds):
        return old.bounds
    source = producer(new.value) if isinstance(new, Tracer) else None
    counts = source is not None and (
        (source.primitive == add and old.value in source.operands)
        or (source.primitive == subtract and old.value is source.operands[0])
    )
    increments = after[0] - old.bounds[0], after[1] - old.bounds[1]
    if not (counts and intervals.is_inside(increments, (-LARGEST_INCREMENT, LARGEST_INCREMENT))):
        return None
    return old.bounds if increments[0] >= 0 else (-COUNTER_LIMIT, COUNTER_LIMIT)
