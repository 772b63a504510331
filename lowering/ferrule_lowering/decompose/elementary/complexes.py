"""Complex arithmetic on pairs of real arrays. Each function is named after its primitive."""

import math

import numpy as np

from ferrule.trace.tracer import Traced

Pair = tuple[Traced, Traced]


def equal(x: Pair, y: Pair) -> Traced:
    return (x[0] == y[0]) & (x[1] == y[1])


def not_equal(x: Pair, y: Pair) -> Traced:
    return ~equal(x, y)


def _is_zero(z: Pair) -> Traced:
    return (z[0] == 0) & (z[1] == 0)


def _where(condition: Traced, x: Pair, y: Pair) -> Pair:
    return np.where(condition, x[0], y[0]), np.where(condition, x[1], y[1])


def multiply(x: Pair, y: Pair) -> Pair:
    """Multiplies in full even by a real factor: a zero's sign picks the side of a branch cut."""
    (a, b), (c, d) = x, y
    return a * c - b * d, a * d + b * c


def scale(x: Pair, y: Pair) -> Pair:
    return _where(_is_zero(x) | _is_zero(y), (0, 0), multiply(x, y))


def divide(x: Pair, y: Pair) -> Pair:
    """Divides by Smith's method, since the divisor's squared magnitude may be out of range."""
    is_wide = np.abs(y[0]) >= np.abs(y[1])
    (a, b), (c, d) = (_where(is_wide, z, (z[1], -z[0])) for z in (x, y))
    ratio = d / c
    size = np.where(_is_zero(y), 0, c + d * ratio)  # NumPy drops the sign of a zero divisor
    real, imaginary = _where(_is_zero(y), x, (a + b * ratio, b - a * ratio))
    return real / size, imaginary / size


def sqrt(z: Pair) -> Pair:
    x, y = z
    is_huge = np.maximum(np.abs(x), np.abs(y)) > 1
    a, b = _where(is_huge, (x / 4, y / 4), (4 * x, 4 * y))
    major = np.sqrt((np.abs(a) + np.hypot(a, b)) / 2) * np.where(is_huge, 2, np.full_like(x, 0.5))
    major = np.where(np.isinf(y), np.inf, major)
    minor = np.where(np.isinf(y) | (major == 0), major, np.abs(y) / (2 * major))
    real, imaginary = _where(x < 0, (minor, major), (major, minor))
    return real, np.copysign(imaginary, y)


def _grown(factor: Traced, x: Traced) -> Traced:
    """Returns factor * exp(x), even where exp(x) alone is out of range."""
    half = np.exp(x / 2)
    return np.where((factor == 0) | (x == -np.inf), np.copysign(0, factor), factor * half * half)


def _unless_lost(value: Traced, size: Traced, angle: Traced) -> Traced:
    """Returns `value`, but infinity where `size` is infinite and `angle` is not finite."""
    return np.where((size == np.inf) & ~np.isfinite(angle), np.inf, value)


def exp(z: Pair) -> Pair:
    x, y = z
    return _unless_lost(_grown(np.cos(y), x), x, y), _grown(np.sin(y), x)


def expm1(z: Pair) -> Pair:
    x, y = z
    near, (far, imaginary) = np.expm1(x) * np.cos(y) - 2 * np.sin(y / 2) ** 2, exp(z)
    finite = np.where(x < 1, near, far - 1), imaginary
    # NumPy's expm1 has none of the special cases of its exp.
    return _where(np.isfinite(x), finite, (near, np.exp(x) * np.sin(y)))


def log(z: Pair) -> Pair:
    x, y = z
    high, low = np.fmax(np.abs(x), np.abs(y)), np.minimum(np.abs(x), np.abs(y))
    near = np.log1p((high - 1) * (high + 1) + low * low) / 2
    far = (
        np.log(high) + np.where((high == 0) | (high == np.inf), 0, np.log1p((low / high) ** 2)) / 2
    )
    size = np.where((high > 0.6) & (high < 2), near, far)
    return np.where(np.isnan(low) & (high < np.inf), low, size), np.arctan2(y, x)


def log1p(z: Pair) -> Pair:
    x, y = z
    far, turn = log((1 + x, y))
    return np.where(np.abs(x) + np.abs(y) < 0.5, np.log1p(x * (2 + x) + y * y) / 2, far), turn


def _log_to(base: int, z: Pair) -> Pair:
    size, turn = log(z)
    return size / math.log(base), turn / math.log(base)


def log2(z: Pair) -> Pair:
    return _log_to(2, z)


def log10(z: Pair) -> Pair:
    return _log_to(10, z)


def power(x: Pair, y: Pair) -> Pair:
    of_zero = np.where(y[0] > 0, np.zeros_like(y[0]), np.nan)
    result = _where(_is_zero(x), (of_zero, of_zero), exp(multiply(y, log(x))))
    return _where(_is_zero(y), (1, 0), result)


def _times(factor: Traced, other: Traced) -> Traced:
    """Returns the product, where a zero factor outweighs an infinite or NaN `other`."""
    return factor * np.where(factor == 0, np.copysign(1, other), other)


def sin(z: Pair) -> Pair:
    x, y = z
    imaginary = np.where((y == 0) & ~np.isfinite(x), y, np.cos(x) * np.sinh(y))
    return _times(np.sin(x), np.cosh(y)), _unless_lost(imaginary, np.abs(y), x)


def cos(z: Pair) -> Pair:
    x, y = z
    imaginary = np.where((y == 0) & ~np.isfinite(x), y, -_times(np.sin(x), np.sinh(y)))
    return _unless_lost(np.cos(x) * np.cosh(y), np.abs(y), x), imaginary


def tanh(z: Pair) -> Pair:
    x, y = z
    rise, cosine, sine = np.sinh(x), np.cos(y), np.sin(y)
    below = rise * rise + cosine * cosine
    is_saturated = np.isinf(x) | ((np.abs(x) > 20) & np.isfinite(y))
    real = np.where(is_saturated, np.sign(x), np.where(x == 0, x, rise * np.cosh(x) / below))
    is_real = (y == 0) | (np.isinf(x) & ~np.isfinite(y))
    return real, np.where(is_real, np.copysign(0, y), sine * cosine / below)
