"""Interval analysis on traced Python numbers, to omit checks for errors that cannot occur."""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Dim

#: The lower and upper bound, inclusive. A float may also be NaN.
Interval: TypeAlias = tuple[Any, Any]

#: The prefix of the message of each run-time check for an error of a Python operator.
CHECK_PREFIX = "Python's "

INT64: Interval = -(2**63), 2**63 - 1
ANY: Interval = -math.inf, math.inf
#: The assumed limit on axis sizes and loop steps: at a nanosecond each, that many take 13 days.
LARGEST_COUNT = 2**50


def of_size(size: Dim) -> Interval:
    low, high = dims.bounds(size)
    return within(
        (-LARGEST_COUNT if math.isinf(low) else low, LARGEST_COUNT if math.isinf(high) else high),
        INT64,
    )


def of(number: Any) -> Interval:
    """Returns the bounds of a real scalar, which may be plain, traced or a `Dim`."""
    if isinstance(number, Dim):
        return of_size(number)
    if not hasattr(number, "bounds"):
        value = np.asarray(number).item()
        return ANY if value != value else (value, value)
    return number.bounds or (
        ANY if dtypes.is_inexact(number.dtype) else dtypes.extremes(number.dtype)
    )


def holds(interval: Interval, value: Any) -> bool:
    return bool(interval[0] <= value <= interval[1])


def is_inside(inner: Interval, outer: Interval) -> bool:
    return holds(outer, inner[0]) and holds(outer, inner[1])


def within(interval: Interval, limits: Interval) -> Interval:
    low, high = (min(max(end, limits[0]), limits[1]) for end in interval)
    return low, high


def _at_corners(function: Callable[..., Any], *operands: Interval) -> Interval:
    """Bounds a function that is monotone in each operand, by evaluating it at the corners."""
    try:
        values = [function(*corner) for corner in product(*operands)]
    except OverflowError:
        return ANY
    return ANY if any(value != value for value in values) else (min(values), max(values))


def _magnitude(x: Interval) -> Interval:
    low, high = _at_corners(abs, x)
    return (0 if holds(x, 0) else low), high


def _quotient(function: Callable[..., Any], x: Interval, y: Interval) -> Interval:
    if not holds(y, 0):
        return _at_corners(function, x, y)
    is_whole = all(isinstance(end, int) for end in y)
    if is_whole and y[0] == 0 < y[1]:  # dividing by 0 raises, so 0 can be excluded
        return _at_corners(function, x, (1, y[1]))
    return _at_corners(function, x, (-1, 1)) if is_whole else ANY


def _power(base: Interval, exponent: Interval) -> Interval:
    def bounded(x: Any, y: Any) -> Any:
        return math.inf if x > 1 and y * math.log2(x) > 1024 else x**y

    size = _magnitude(base)
    if holds(size, 0) and exponent[0] < 0:
        return ANY
    low, high = _at_corners(bounded, size, exponent)
    is_even = exponent[0] == exponent[1] and exponent[0] % 2 == 0
    return (low, high) if base[0] >= 0 or is_even else (-high, high)


def _shifted(function: Callable[..., Any], x: Interval, count: Interval) -> Interval:
    return _at_corners(function, x, within(count, (0, 64)))


def _masked(x: Interval, y: Interval) -> Interval:
    highs = [high for low, high in (x, y) if low >= 0]
    return (0, min(highs)) if highs else INT64


def _merged(x: Interval, y: Interval) -> Interval:
    return (0, 2 ** max(x[1], y[1]).bit_length() - 1) if min(x[0], y[0]) >= 0 else INT64


_RULES: dict[np.ufunc, Callable[..., Interval]] = {
    np.add: lambda x, y: _at_corners(operator.add, x, y),
    np.subtract: lambda x, y: _at_corners(operator.sub, x, y),
    np.multiply: lambda x, y: _at_corners(operator.mul, x, y),
    np.divide: lambda x, y: _quotient(operator.truediv, x, y),
    np.floor_divide: lambda x, y: _quotient(operator.floordiv, x, y),
    np.remainder: lambda x, y: (min(y[0], 0), max(y[1], 0)),
    np.power: _power,
    np.left_shift: lambda x, y: _shifted(operator.lshift, x, y),
    np.right_shift: lambda x, y: _shifted(operator.rshift, x, y),
    np.bitwise_and: _masked,
    np.bitwise_or: _merged,
    np.bitwise_xor: _merged,
    np.positive: lambda x: x,
    np.negative: lambda x: (-x[1], -x[0]),
    np.invert: lambda x: (~x[1], ~x[0]),
    np.absolute: _magnitude,
}


def of_result(ufunc: np.ufunc, *operands: Interval) -> Interval:
    """Returns bounds on the result of Python's operator, whose integers never overflow."""
    return _RULES[ufunc](*operands)
