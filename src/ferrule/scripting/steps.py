"""What a `for` runs over, as a count and an item for each number."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Dim
from ferrule.errors import ArgumentError, DTypeError
from ferrule.numpy import formulas
from ferrule.numpy.promotion import plain
from ferrule.numpy.python_numbers import as_python_number, check
from ferrule.scripting import access, effects
from ferrule.trace import intervals
from ferrule.trace.tracer import Tracer


@dataclass(frozen=True)
class Steps:
    #: An integer, a `Dim` or a traced Python integer. It may be negative, which means 0.
    count: Any
    item: Callable[[Any], Any]

    def plain(self) -> Iterator[Any]:
        return effects.fresh(map(self.item, range(self.count)))


def as_steps(iterable: Any) -> Steps | None:
    kind = type(iterable)
    if kind is range:
        return _range(iterable.start, iterable.stop, iterable.step)
    if kind in (Tracer, np.ndarray) and iterable.ndim and iterable.dtype.kind not in "OSUMm":
        return Steps(iterable.shape[0], access.items(iterable, False).__getitem__)
    return iterable if kind is Steps else None


def made_by(function: Any, args: Sequence[Any], options: dict[str, Any]) -> Steps | None:
    """Returns the `Steps` of a call of `range`, `zip` or the like, or None if it has none."""
    if function is range and not options and 1 <= len(args) <= 3:
        return _range(*((0, *args) if len(args) == 1 else args))
    if function is itertools.count and not options and all(type(x) is int for x in args):
        start, step = [*args, *(0, 1)[len(args) :]][:2]
        return Steps(intervals.LARGEST_COUNT, lambda n: start + n * step)
    if function is np.ndindex and not options:
        sizes = args[0] if len(args) == 1 and type(args[0]) is tuple else args
        return _product([_range(0, size) for size in sizes])
    if function is enumerate and args and (steps := as_steps(args[0])):
        start = _start_of_enumerate(*args[1:], **options)
        return Steps(steps.count, lambda n: (n + start if start is not None else n, steps.item(n)))
    parts = list(filter(None, map(as_steps, args)))
    if not parts or len(parts) < len(args):
        return None
    if function is reversed and len(parts) == 1 and not options:
        return Steps(parts[0].count, lambda n: parts[0].item(parts[0].count - 1 - n))
    if function is zip and options.keys() <= {"strict"}:
        return _zipped(parts, **options)
    return _product(parts) if function is itertools.product and not options else None


def _start_of_enumerate(start: Any = None) -> Any:
    return start if start is None else _integer(start)


def _integer(value: Any) -> Any:
    value = plain(value)
    if type(value) is Dim:
        return dims.as_number(value) if dims.depends_on_data(value) else value
    if type(value) is not Tracer:
        return operator.index(value)
    if value.ndim or dtypes.is_inexact(value.dtype):
        raise DTypeError(f"range takes integers, not a traced {value.value.spec}")
    if value.weak and value.dtype == dtypes.INT64:
        return with_bounds(value, formulas.interval(value))
    return as_python_number(
        value.astype(np.int64), intervals.within(intervals.of(value), intervals.INT64)
    )


def with_bounds(number: Tracer, bounds: intervals.Interval) -> Tracer:
    """Returns `number` with new bounds.

    It shares the view, or it would be captured a second time.
    """
    narrowed = object.__new__(Tracer)
    for name in ("_view", "is_scalar", "is_0d_array", "weak"):
        setattr(narrowed, name, getattr(number, name))
    narrowed.bounds = bounds
    return narrowed


def _range(start: Any, stop: Any, step: Any = 1) -> Steps:
    start, stop, step = map(_integer, (start, stop, step))
    if type(step) is not int:
        step = dims.as_number(step)
        check(step != 0, ArgumentError, "range", "has a step of zero")
        sign = 1 if intervals.of(step)[0] >= 0 else as_python_number(np.sign(step), (-1, 1))
        count = ((stop - start) * sign - 1) // abs(step) + 1
    elif not step:
        raise ArgumentError("range() arg 3 must not be zero")
    else:
        distance = _unchecked(np.subtract, *((stop, start) if step > 0 else (start, stop)))
        count = distance if abs(step) == 1 else (distance - 1) // abs(step) + 1
    # Whether the step may be positive, and whether it may be negative.
    rises, falls = intervals.of(step)[1] > 0, intervals.of(step)[0] < 0

    def item(number: Any) -> Any:
        index = _unchecked(np.add, start, _unchecked(np.multiply, number, step))
        if type(index) is Tracer and type(number) is Tracer:
            (first_low, first_high), (low, high) = intervals.of(start), intervals.of(stop)
            least = min([first_low] * rises + [low + 1] * falls, default=0)
            greatest = max([high - 1] * rises + [first_high] * falls, default=0)
            index = with_bounds(
                index, intervals.within(intervals.of(index), (least, max(least, greatest)))
            )
        return index

    return Steps(count, item)


def _unchecked(ufunc: np.ufunc, x: Any, y: Any) -> Any:
    """Applies `ufunc` without an overflow check, for arithmetic within a range."""
    if Tracer not in (type(x), type(y)):
        return getattr(operator, ufunc.__name__[:3])(x, y)
    if type(y) is int and y == (ufunc is np.multiply):
        return x
    if type(x) is int and x == 0 and ufunc is np.add:
        return y
    result = ufunc(x, y)
    bounds = intervals.of_result(ufunc, intervals.of(x), intervals.of(y))
    bounds = intervals.within(bounds, formulas.bounds(result.value))
    return as_python_number(result, intervals.within(bounds, intervals.INT64))


def _zipped(parts: list[Steps], strict: bool = False) -> Steps | None:
    count = parts[0].count
    for part in parts[1:]:
        if Tracer in (type(count), type(part.count)):
            both = [dims.as_number(each) for each in (count, part.count)]
            bounds = tuple(map(min, *map(intervals.of, both)))
            if strict:
                check(
                    np.equal(*(np.maximum(x, 0) for x in both)),
                    ArgumentError,
                    "zip",
                    "has unequal lengths",
                )
            count = as_python_number(np.minimum(*both), bounds)
        elif strict and not dims.same(count, part.count):
            return None
        else:
            count = dims.minimum(count, part.count)
    return Steps(count, lambda n: tuple(part.item(n) for part in parts))


def _product(parts: list[Steps]) -> Steps | None:
    if not all(type(part.count) is int for part in parts):
        return None

    def item(number: Any) -> tuple[Any, ...]:
        digits = []
        for part in reversed(parts):
            number, digit = divmod(number, part.count)
            digits.append(part.item(digit))
        return tuple(reversed(digits))

    return Steps(dims.product(max(part.count, 0) for part in parts), item)
