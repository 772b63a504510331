"""Works out which elements of an axis a Python slice selects. Its ends may be traced."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.sizes import bound_size
from ferrule.dims import Dim, Size
from ferrule.errors import ArgumentError, DTypeError, TraceError
from ferrule.ir import Var
from ferrule.numpy import formulas
from ferrule.numpy.promotion import plain
from ferrule.ops.shape import size_value
from ferrule.ops.slicing import span
from ferrule.trace import intervals
from ferrule.trace.tracer import Traced, Tracer


class Run(NamedTuple):
    """Evenly spaced elements of an axis."""

    #: The least index, which is the last one taken if the step is negative.
    least: Size | Var
    size: Size
    step: int


def run_of(item: slice, size: Size) -> Run:
    start, stop, step = (_part(each) for each in (item.start, item.stop, item.step))
    if isinstance(step, Tracer):
        raise TraceError(
            "a slice's step cannot be traced", "Index with start + step * np.arange(n)."
        )
    if (step := 1 if step is None else operator.index(step)) == 0:
        raise ArgumentError("a slice's step cannot be zero")
    if isinstance(start, Tracer) or isinstance(stop, Tracer):
        return _traced_run(start, stop, step, size)
    low, high = _limits(step, size)
    start = _clamped(start, size, step, low if step > 0 else high)
    stop = _clamped(stop, size, step, high if step > 0 else low)
    count = _count(stop - start if step > 0 else start - stop, step)
    return Run(start if step > 0 else start + (count - 1) * step, count, step)


def is_traced(item: slice) -> bool:
    return any(isinstance(plain(end), Tracer) for end in (item.start, item.stop))


def _part(value: Any) -> Any:
    if isinstance(value, Dim) and dims.depends_on_data(value) and dims.bounds(value)[0] < 0:
        return dims.as_number(value)
    if isinstance(value := plain(value), Tracer) and not (
        value.shape == ()
        and (dtypes.is_integer(value.dtype) or (value.weak and value.dtype == bool))
    ):
        raise DTypeError(f"a slice takes integers, not a traced {value.value.spec}")
    return value


def _limits(step: int, size: Size) -> tuple[int, Size]:
    """Returns the range that Python clamps both ends of a slice to."""
    return (0, size) if step > 0 else (-1, size - 1)


def _clamped(value: Any, size: Size, step: int, default: Size) -> Size:
    if value is None:
        return default
    value, (low, high) = (
        value if isinstance(value, Dim) else operator.index(value),
        _limits(step, size),
    )
    return dims.maximum(value + size, low) if value < 0 else dims.minimum(value, high)


def _count(distance: Size, step: int) -> Size:
    return dims.maximum((distance + abs(step) - 1) // abs(step), 0)


class _End(NamedTuple):
    """An end of a slice, counted from the start of the axis and clamped."""

    value: Traced
    #: The value as a polynomial, in which traced values are symbols.
    formula: Size
    bounds: tuple[float, float]
    #: The value as a size, if the end is not traced.
    size: Size | None = None
    #: Whether the dtype is so narrow that an overflowing sum can land inside the axis.
    may_wrap: bool = False
    #: Whether the bounds rely on a Python integer's checks. Code keeps running after a check fails,
    #: so such bounds cannot be trusted for memory safety.
    rests_on_checks: bool = False


def _traced_run(start: Any, stop: Any, step: int, size: Size) -> Run:
    """Resolves a slice with a traced end. Its size is static if bounds prove no end is clamped."""
    low, high = _limits(step, size)
    near, far = (start, stop) if step > 0 else (stop, start)
    first, last = _end(near, size, step, low), _end(far, size, step, high)
    count = _count(last.formula - first.formula, step)
    if formulas.has_unknowns(count):
        count = _traced_count(first, last, _width(near, far), step, size)
    if step < 0:
        return Run((last.value + 1 - Tracer(size_value(span(count, -step)))).value, count, step)
    return Run(first.value.value if first.size is None else first.size, count, step)


def _traced_count(first: _End, last: _End, width: Size | None, step: int, size: Size) -> Size:
    low, high = _limits(step, size)
    room = (high if last.size is None else last.size) - (low if first.size is None else first.size)
    longest = min(last.bounds[1] - first.bounds[0], dims.bounds(room)[1])
    if width is not None and not first.may_wrap:
        longest = min(longest, dims.bounds(width)[1])
    least, greatest = (
        distance if distance == math.inf else max(-(-int(max(distance, 0)) // abs(step)), 0)
        for distance in (last.bounds[0] - first.bounds[1], longest)
    )
    if least == greatest:
        return int(least)

    def value() -> Var:
        count = last.value if dims.same(first.size, 0) else last.value - first.value
        count = count if abs(step) == 1 else (count + (abs(step) - 1)) // abs(step)
        if first.rests_on_checks or last.rests_on_checks:
            most = _count(room, step)
            most = most if greatest == math.inf else dims.minimum(most, int(greatest))
            return np.clip(count, least, Tracer(size_value(most))).value
        return (count if last.bounds[0] >= first.bounds[1] else np.maximum(count, 0)).value

    usual = None if width is None or dims.depends_on_data(width) else _count(width, step)
    key = str(last.formula - first.formula), abs(step), least, greatest
    return bound_size(key, value, (least, greatest), usual)


def _end(given: Any, size: Size, step: int, default: Size) -> _End:
    if not isinstance(given, Tracer):
        place = _clamped(given, size, step, default)
        return _End(Tracer(size_value(place)), place, dims.bounds(place), place)
    (low, high), (shortest, longest) = _limits(step, size), dims.bounds(size)
    least, greatest = intervals.of(given)
    x: Traced = Tracer(given.value)
    x = (np.minimum(x, 2**62) if x.dtype == dtypes.UINT64 else x).astype(np.int64)
    formula, length = formulas.of(given.value), Tracer(size_value(size))
    if given.dtype == dtypes.INT64 and least >= 0 and greatest <= shortest + low:
        return _End(x, formula, (least, greatest), rests_on_checks=True)
    if formulas.lies_within(given, 0, size + low):
        return _End(x, formula, (max(least, 0), min(greatest, longest + low)), rests_on_checks=True)
    if given.dtype == dtypes.INT64 and greatest < 0 and least + shortest >= low:
        bounds = least + shortest, greatest + longest
        return _End(x + length, formula + size, bounds, rests_on_checks=True)
    bounds = low, longest + low
    if least >= 0:
        bounds = min(least, shortest + low), min(greatest, longest + low)
    else:
        x = np.where(x < 0, np.maximum(x + length, low), x)[()]
    clamped = formulas.unknown(f"clamp({given.dtype}, {formula}, {size}, {low})")
    may_wrap = given.dtype != dtypes.INT64 and longest > dtypes.extremes(given.dtype)[1]
    x = np.minimum(x, Tracer(size_value(high)))
    return _End(x, clamped, bounds, None, may_wrap, least >= 0 and given.bounds is not None)


def _width(near: Any, far: Any) -> Size | None:
    """Returns the distance between two traced ends, if known. Clamping can only shorten it."""
    if not (isinstance(near, Tracer) and isinstance(far, Tracer) and near.dtype == far.dtype):
        return None
    width = formulas.of(far.value) - formulas.of(near.value)
    if formulas.has_unknowns(width) or dims.bounds(width)[0] < 0:
        return None
    return width
