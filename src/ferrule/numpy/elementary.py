"""Exponentials, logarithms and trigonometry."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.composites.markers import edge_case
from ferrule.numpy.floating import bias
from ferrule.numpy.promotion import float_dtype, traced
from ferrule.numpy.ufuncs import composed
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Traced

#: Beyond this, x * x + 1 rounds to x * x, even in float64.
_LARGE = 2.0**28


def _other_leg(x: Traced) -> Traced:
    return np.sqrt((1 - x) * (1 + x))


composed(np.exp2)(lambda x: np.power(2, x))
composed(np.tan)(lambda x: np.sin(x) / np.cos(x))
composed(np.arctan)(lambda x: np.arctan2(x, 1))
composed(np.arcsin)(lambda x: np.arctan2(x, _other_leg(x)))
composed(np.arccos)(lambda x: np.arctan2(_other_leg(x), x))
composed(np.radians)(composed(np.deg2rad)(lambda x: x * (math.pi / 180)))
# As in NumPy, pi is rounded to the dtype first.
composed(np.degrees)(composed(np.rad2deg)(lambda x: x * (180 / x.dtype.type(math.pi))))


def _size(x: Traced) -> Traced:
    """Returns abs(x), but with a nonzero slope at 0, where the functions below are smooth."""
    return np.where(np.signbit(x), -x, x)


def _odd(original: np.ufunc) -> Callable[[Callable[[Traced], Traced]], None]:
    """Registers an odd function, given its definition for x >= 0."""

    def register(right_half: Callable[[Traced], Traced]) -> None:
        @composed(original)
        def whole(x: Traced) -> Traced:
            y = right_half(_size(x))
            return np.where(np.signbit(x), -y, y)

    return register


def _half_exp(x: Traced) -> Traced:
    """Returns exp(x) / 2, even where exp(x) itself would overflow."""
    return np.exp(x - 1) * (math.e / 2)


@composed(np.cosh)
def cosh(x: Traced) -> Traced:
    grown = np.exp(size := _size(x))
    return np.where(grown < np.inf, 0.5 * grown + 0.5 / grown, _half_exp(size))


@_odd(np.sinh)
def sinh(x: Traced) -> Traced:
    grown = np.expm1(x)
    return np.where(grown < np.inf, 0.5 * (grown + grown / (grown + 1)), _half_exp(x))


@_odd(np.arcsinh)
def arcsinh(x: Traced) -> Traced:
    square = x * x
    near = np.log1p(x + square / (1 + np.sqrt(1 + square)))
    return np.where(x < _LARGE, near, np.log(x) + math.log(2))


@composed(np.arccosh)
def arccosh(x: Traced) -> Traced:
    excess = np.where(x < 1, np.nan, x - 1)
    near = np.log1p(excess + np.sqrt(excess * (x + 1)))
    return np.where(x < _LARGE, near, np.log(x) + math.log(2))


@_odd(np.arctanh)
def arctanh(x: Traced) -> Traced:
    return 0.5 * np.log1p(2 * (x / (1 - x)))


@_odd(np.cbrt)
def cbrt(x: Traced) -> Traced:
    """Refines x ** (1 / 3) by one Newton step, because 1/3 is not exact as a float."""
    guess = x ** (1 / 3)
    return np.where((x > 0) & (x < np.inf), guess - (guess - x / (guess * guess)) / 3, guess)


@composed(np.hypot)
def hypot(x: Traced, y: Traced) -> Traced:
    largest, reach = np.fmax(np.abs(x), np.abs(y)), bias(x.dtype) // 3
    up, down = (np.full_like(x, 2.0**power) for power in (2 * reach + 8, -2 * reach - 8))
    factor = np.where(largest > 2.0**reach, down, np.where(largest < 2.0**-reach, up, 1))
    length = np.sqrt(np.square(x * factor) + np.square(y * factor)) / factor
    return np.where(largest == np.inf, largest, length)


def _log_of_sum(x: Traced, y: Traced, correction: Callable[[Traced], Traced]) -> Traced:
    # Uses selects: at a tie, `abs` and `maximum` would make the second derivative 0.
    high: Traced = np.where(x > y, x, y)
    low = np.where(x > y, y, x)
    return high + correction(np.where((x == y) & np.isinf(x), 0, low - high))


@composed(np.logaddexp)
def logaddexp(x: Traced, y: Traced) -> Traced:
    return _log_of_sum(x, y, lambda gap: np.log1p(np.exp(gap)))


@composed(np.logaddexp2)
def logaddexp2(x: Traced, y: Traced) -> Traced:
    return _log_of_sum(x, y, lambda gap: np.log1p(np.exp2(gap)) * math.log2(math.e))


@implements(np.sinc)
def sinc(x: Any) -> Traced:
    x = traced(x)
    dtype = float_dtype(x.dtype)
    angle = math.pi * x.astype(dtypes.widened(dtype))
    square = angle * angle
    series = 1 - square / 6 * (1 - square / 20 * (1 - square / 42))
    result = np.where(np.abs(square) < 1e-3, series, np.sin(angle) / angle)
    if dtype == dtypes.FLOAT16:  # NumPy computes the angle in float16, where it can overflow
        result = np.where(edge_case("overflow", np.isinf(math.pi * x)), np.nan, result)
    return result.astype(dtype)[()]
