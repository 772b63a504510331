"""Exponentials, logarithms and powers from arithmetic and bit operations.

IREE has few of them in float64, its float32 `power` is NaN for a negative base, and Vulkan drivers
lose up to 66 ULP. Each function here reduces its argument and then sums a Taylor series.
"""

import math
from fractions import Fraction

import numpy as np

from ferrule.numpy.floating import bias, bits, fraction_bits, integer_type, power_of_two
from ferrule.trace.tracer import Traced
from ferrule_lowering.decompose.elementary.floats import (
    LN2,
    LN10,
    in_two_parts,
    polynomial,
    rounded,
    series_length,
    upper_half,
)


def _limit(x: Traced) -> float:
    """Returns the magnitude beyond which the exponential is infinite or 0."""
    return (bias(x.dtype) + fraction_bits(x.dtype) + 4) * math.log(2)


def _reduce(x: Traced, tail: Traced | None = None) -> tuple[Traced, Traced]:
    """Returns k and p such that exp(x + tail) = 2**k * (1 + p)."""
    limit = _limit(x)
    inside = np.abs(x) < limit
    # Unlike `minimum` and `maximum`, each select is one instruction and replaces a NaN.
    x = np.where(x < limit, x, limit)
    x = np.where(x > -limit, x, -limit)
    k = np.rint(x * float(1 / LN2))
    high, low = in_two_parts(LN2, x.dtype)
    small = k * low if tail is None else k * low - np.where(inside, tail, 0)
    r = rounded(x - k * high) - small
    series = [1 / math.factorial(n) for n in range(2, series_length(x, 9, 15))]
    return k.astype(integer_type(x.dtype)), r + r * r * polynomial(r, series)


def _times_power_of_two(x: Traced, k: Traced) -> Traced:
    """Returns x * 2**k, scaling in two steps because 2**k itself may be out of range."""
    both, width = k + 2 * bias(x.dtype), fraction_bits(x.dtype)
    first = both >> 1
    return rounded(x * (first << width).view(x.dtype)) * ((both - first) << width).view(x.dtype)


def exp(x: Traced, tail: Traced | None = None) -> Traced:
    k, p = _reduce(x, tail)
    # Avoid underflow, which is slow on some CPUs and common in a masked softmax.
    scaled = _times_power_of_two(np.where(x > -_limit(x), 1 + p, 0), k)
    return np.where(np.isnan(x), x, scaled)


def expm1(x: Traced) -> Traced:
    k, p = _reduce(x)
    reach = fraction_bits(x.dtype) + 3
    scale = power_of_two(np.maximum(np.minimum(k, reach), -reach), x.dtype)
    result = np.where(k > reach, _times_power_of_two(1 + p, k), scale * p + rounded(scale - 1))
    return np.where(np.isnan(x) | (x == 0), x, result)


def tanh(x: Traced) -> Traced:
    grown = expm1(2 * np.minimum(np.abs(x), 20))
    return np.where(np.isnan(x), x, np.copysign(grown / (grown + 2), x))


def logistic(x: Traced) -> Traced:
    small = exp(-np.abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


def _log_in_two_parts(x: Traced) -> tuple[Traced, Traced]:
    """The logarithm of a positive, finite `x`, as an `upper_half` and the rest."""
    dtype, width = x.dtype, fraction_bits(x.dtype)
    is_tiny = x < np.finfo(dtype).tiny
    raw = bits(np.where(is_tiny, x * 2.0**width, x))
    # x = 2**k * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
    exponent = (raw - int(bits(np.array(math.sqrt(0.5), dtype)))) >> width
    f = rounded((raw - (exponent << width)).view(dtype) - 1)
    k = np.where(is_tiny, exponent - width, exponent).astype(dtype)
    # log(1 + f) = 2 * artanh(s), with s = f / (2 + f) held in two parts.
    s = f / (2 + f)
    s_high, divisor_high = upper_half(s), upper_half(2 + f)
    divisor_low = f - rounded(divisor_high - 2)
    s_low = (rounded(f - s_high * divisor_high) - s_high * divisor_low) / (2 + f)
    series = [2 / (2 * n + 3) for n in range(series_length(x, 5, 12))]
    ln2_high, ln2_low = in_two_parts(LN2, dtype)
    rest = 2 * s_low + s * (s * s) * polynomial(s * s, series) + k * ln2_low
    high = upper_half(k * ln2_high + 2 * s_high + rest)
    return high, rounded(rounded(k * ln2_high - high) + 2 * s_high) + rounded(rest)


def _with_log_limits(x: Traced, result: Traced) -> Traced:
    special = np.where(x == 0, -np.inf, np.where(x < 0, np.nan, x))
    return np.where((x > 0) & (x < np.inf), result, special)


def log(x: Traced) -> Traced:
    high, low = _log_in_two_parts(x)
    return _with_log_limits(x, high + rounded(low))


def _log_to_base(x: Traced, log_of_base: Fraction) -> Traced:
    """Rescales the logarithm in extended precision, so a power of the base gives a whole number."""
    high, low = _log_in_two_parts(x)
    factor_high, factor_low = in_two_parts(1 / log_of_base, x.dtype)
    small = rounded(high * factor_low + low * float(1 / log_of_base))
    return _with_log_limits(x, high * factor_high + small)


def log2(x: Traced) -> Traced:
    return _log_to_base(x, LN2)


def log10(x: Traced) -> Traced:
    return _log_to_base(x, LN10)


def log1p(x: Traced) -> Traced:
    total = rounded(1 + x)
    high, low = _log_in_two_parts(total)
    lost = np.where(x < 2.0**20, (x - rounded(total - 1)) / total, 0)
    return np.where(total == 1, x, _with_log_limits(total, high + rounded(low + lost)))


def power(x: Traced, y: Traced) -> Traced:
    size = np.abs(x)
    high, low = _log_in_two_parts(size)
    # y * log(x) can be in the hundreds, and its absolute error becomes the result's relative error,
    # so compute it in two parts.
    y_high = upper_half(y)
    exact, rest = y_high * high, rounded(rounded(y - y_high) * high + y * low)
    product = rounded(exact + rest)
    general = exp(product, rounded(exact - product) + rest)
    is_extreme = (size == 0) | (size == np.inf) | (np.abs(y) > 2.0**70)
    limit = np.where((size > 1) == (y > 0), np.full_like(x, np.inf), 0)
    result = np.where(size == 1, 1, np.where(is_extreme, limit, general))
    is_whole = np.floor(y) == y
    is_odd = is_whole & (np.floor(y * 0.5) != y * 0.5)
    result = np.where(is_odd, np.copysign(result, x), result)
    is_invalid = ((x < 0) & (x > -np.inf) & ~is_whole) | np.isnan(x) | np.isnan(y)
    return np.where((y == 0) | (x == 1), 1, np.where(is_invalid, np.nan, result))
