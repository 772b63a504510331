"""Functions that depend on how a float is stored, and on its special values."""

from typing import Any

import ml_dtypes
import numpy as np

from ferrule import dims, dtypes
from ferrule.dtypes import DType
from ferrule.numpy.complexes import by_parts
from ferrule.numpy.promotion import deliver, float_dtype, operand, traced
from ferrule.numpy.ufuncs import composed
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Traced


def fraction_bits(dtype: DType) -> int:
    return int(ml_dtypes.finfo(dtype).nmant)


def bias(dtype: DType) -> int:
    return int(ml_dtypes.finfo(dtype).maxexp) - 1


def integer_type(dtype: DType) -> DType:
    return np.dtype(f"i{dtype.itemsize}")


def bits(x: Traced) -> Traced:
    return x.view(integer_type(x.dtype))


def power_of_two(exponent: Traced, dtype: DType) -> Traced:
    """Returns 2**exponent. The exponent must be in the normal range and of the `integer_type`."""
    return ((exponent + bias(dtype)) << fraction_bits(dtype)).view(dtype)


def times_power_of_two(x: Traced, exponent: Traced) -> Traced:
    """Returns x * 2**exponent, in two steps because the power itself may be out of range."""
    half = exponent >> 1
    return x * power_of_two(half, x.dtype) * power_of_two(exponent - half, x.dtype)


def _exponent(x: Traced) -> Traced:
    width, size = fraction_bits(x.dtype), np.abs(x)
    is_tiny = size < np.finfo(x.dtype).tiny
    stored = bits(np.where(is_tiny, size * 2.0**width, size)) >> width
    exponent = np.where(is_tiny, stored - width, stored) - (bias(x.dtype) - 1)
    return np.where((size > 0) & (size < np.inf), exponent, 0)


@composed(np.frexp)
def frexp(x: Traced) -> tuple[Traced, Traced]:
    exponent = _exponent(x)
    return times_power_of_two(x, -exponent), exponent.astype(np.int32)


@composed(np.ldexp)
def ldexp(x: Traced, n: Traced) -> Traced:
    own, reach = _exponent(x), bias(x.dtype) + fraction_bits(x.dtype) + 3
    total = own + np.clip(n, -2 * reach, 2 * reach).astype(own.dtype)
    return times_power_of_two(times_power_of_two(x, -own), np.clip(total, -reach, reach))


@composed(np.modf)
def modf(x: Traced) -> tuple[Traced, Traced]:
    whole = np.trunc(x)
    return np.copysign(np.where(np.isinf(x), 0, x - whole), x), whole


@composed(np.nextafter, widen=False)
def nextafter(x: Traced, y: Traced) -> Traced:
    raw = bits(x)
    stepped = np.where((x < y) == np.signbit(x), raw - 1, raw + 1)
    least = bits(np.copysign(np.zeros_like(x), y)) + 1
    result = np.where(raw << 1 == 0, least, stepped).view(x.dtype)
    # When x and y are zeros of opposite sign, NumPy returns y, except in float16.
    result = np.where(x == y, x if x.dtype == dtypes.FLOAT16 else y, result)
    return np.where(np.isnan(x), x, np.where(np.isnan(y), y, result))


@composed(np.spacing, widen=False)
def spacing(x: Traced) -> Traced:
    # NumPy steps away from zero, except in float16.
    goes_down = (x < 0) & (x.dtype != dtypes.FLOAT16)
    gap = nextafter(x, np.where(goes_down, -np.inf, np.full_like(x, np.inf))) - x
    return np.where(np.isinf(x), np.nan, gap)


@implements(np.round, np.around)
def round(a: Any, decimals: int = 0, out: Any = None) -> Traced:
    x = traced(a)
    if dtypes.is_integer(x.dtype) and decimals >= 0:
        return deliver("round", x, out)
    if dtypes.is_complex(x.dtype):
        return deliver("round", by_parts(lambda part: round(part, decimals), x), out)
    if decimals == 0:
        return deliver("round", np.rint(x), out)
    value, factor = x.astype(float_dtype(x.dtype)), 10.0 ** abs(decimals)
    result = np.rint(value * factor) / factor if decimals > 0 else np.rint(value / factor) * factor
    return deliver("round", result.astype(x.dtype), out)


implements(np.fix)(lambda x, out=None: deliver("fix", np.trunc(traced(x)), out))
implements(np.isposinf)(lambda x, out=None: deliver("isposinf", traced(x) == np.inf, out))
implements(np.isneginf)(lambda x, out=None: deliver("isneginf", traced(x) == -np.inf, out))


@implements(np.nan_to_num)
def nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Traced:
    result = x = traced(x)
    if dtypes.is_complex(x.dtype):
        result = by_parts(lambda part: nan_to_num(part, True, nan, posinf, neginf), x)
    elif dtypes.is_float(x.dtype):
        top = ml_dtypes.finfo(x.dtype).max
        for is_special, value in (
            (np.isnan(x), nan),
            (x == np.inf, top if posinf is None else posinf),
            (x == -np.inf, -top if neginf is None else neginf),
        ):
            result = np.where(is_special, traced(value).astype(x.dtype), result)
    return deliver("nan_to_num", result, None if copy or x.is_scalar else x)


@implements(np.isclose)
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Traced:
    x, y = operand(a), operand(b) * 1.0
    is_near = np.abs(x - y) <= atol + rtol * abs(y)
    result = (is_near & np.isfinite(y)) | (x == y)
    return traced(result | (np.isnan(x) & np.isnan(y)) if equal_nan else result)


implements(np.allclose)(lambda *args, **options: isclose(*args, **options).all())


@implements(np.array_equal)
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Traced:
    x, y = traced(a1), traced(a2)
    if x.ndim != y.ndim or not all(map(dims.equal, x.shape, y.shape)):
        return traced(False)
    return np.all((x == y) | (np.isnan(x) & np.isnan(y)) if equal_nan else x == y)
