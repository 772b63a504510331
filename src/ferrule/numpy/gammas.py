"""The gamma function and related functions, on traced floats of one shape and dtype."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.control.loops import fori_loop
from ferrule.numpy.reductions import detached
from ferrule.ops.elementwise import normal_cdf
from ferrule.trace.tracer import Traced, Tracer

#: From this argument on, Stirling's series is accurate to the last bit.
_LARGE = 12
#: From this shape parameter on, `gammainc` uses an expansion around the normal distribution.
_NEARLY_NORMAL = 1e5
#: The Bernoulli numbers B2, B4 and so on.
_BERNOULLI = 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6


def polynomial(x: Traced, coefficients: Sequence[float]) -> Traced:
    """Evaluates a polynomial by Horner's rule. The constant coefficient comes first."""
    total: Any = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


@functools.cache
def _series_at_two() -> list[float]:
    """Returns the Taylor coefficients of log(gamma(2 + t)) / t, using Euler-Maclaurin for zeta."""

    def tail(k: int, n: int = 100) -> float:
        ends = n / (k - 1), 1 / 2, k / (12 * n), -k * (k + 1) * (k + 2) / (720 * n**3)
        last = math.prod(range(k, k + 5)) / (30240 * n**5)
        return math.fsum([*(1 / m**k for m in range(2, n)), *(x / n**k for x in (*ends, last))])

    return [1 - np.euler_gamma, *((-1) ** k * tail(k) / k for k in range(2, 28))]


def _near_two(x: Traced) -> tuple[Traced, Traced, Traced]:
    """Reduces the argument, for -0.5 <= x < _LARGE.

    With x = n + t and n the nearest integer, returns n, log(gamma(2 + t)), and the product (2 + t)
    ... (n - 1 + t), which is 1 if n <= 2.
    """
    whole = np.rint(x)
    t, factor = x - whole, np.ones_like(x)
    for n in range(2, _LARGE):
        factor = np.where(whole > n, factor * (t + n), factor)
    return (
        whole,
        t * polynomial(t, _series_at_two()[: 27 if x.dtype == dtypes.FLOAT64 else 13]),
        factor,
    )


def _stirling_rest(x: Traced) -> Traced:
    """Returns log(gamma(x)) - (x - 1/2) log(x) + x - log(2 pi) / 2, by Stirling's series."""
    terms = [b / (2 * n * (2 * n - 1)) for n, b in enumerate(_BERNOULLI, 1)]
    return polynomial(1 / (x * x), terms) / x


def _turn(x: Traced) -> Traced:
    """Returns pi * x minus the nearest multiple of pi."""
    return math.pi * (x - np.rint(x))


def gammaln(x: Traced) -> Traced:
    y = np.where(x < -0.5, -x, x)
    whole, series, factor = _near_two(small := np.minimum(y, _LARGE))
    below = np.where(whole == 0, np.log1p(small), 0) + np.log(np.abs(small))
    near = series + np.where(whole < 2, -below, np.log(factor))
    large = np.maximum(y, _LARGE)
    far = (large - 0.5) * (np.log(large) - 1) + (math.log(math.tau) - 1) / 2 + _stirling_rest(large)
    result = np.where(y < _LARGE, near, far)
    reflected = np.log(math.pi / np.abs(x * np.sin(_turn(x)))) - result
    return np.where(np.isinf(x), x, np.where(x < -0.5, reflected, result))


def gamma(x: Traced) -> Traced:
    y = np.where(x < -0.5, -x, x)
    whole, series, factor = _near_two(small := np.minimum(y, _LARGE))
    near = (
        np.exp(series) * factor / np.where(whole < 2, small * np.where(whole == 0, 1 + small, 1), 1)
    )
    # Above the clip the result overflows anyway, and unclipped factors would turn it into NaN.
    large = np.clip(y, _LARGE, 200 if x.dtype == dtypes.FLOAT64 else 45)
    root = large ** (large / 2 - 0.25)
    rest = root * np.exp(-large) * np.exp(_stirling_rest(large)) * math.sqrt(math.tau)
    first, second = np.where(y < _LARGE, near, rest), np.where(y < _LARGE, 1, root)
    sine = np.sin(_turn(x)) * (1 - 2 * (np.rint(x) % 2))
    reflected = np.where(sine == 0, np.nan, -math.pi / (x * sine) / first / second)
    return np.where(x < -0.5, reflected, first * second)


def digamma(x: Traced) -> Traced:
    y = np.where(x < -0.5, 1 - x, x)
    steps = sum(1 / (y + n) for n in range(_LARGE - 1, 0, -1)) + 1 / y
    large = np.where(y < _LARGE, y + _LARGE, y)
    inverse = 1 / (large * large)
    series = inverse * polynomial(inverse, [b / (2 * n) for n, b in enumerate(_BERNOULLI, 1)])
    result = np.log(large) - 0.5 / large - series - np.where(y < _LARGE, steps, 0)
    reflected = np.where(_turn(x) == 0, np.nan, result - math.pi / np.tan(_turn(x)))
    return np.where(x < -0.5, reflected, result)


def betaln(a: Traced, b: Traced) -> Traced:
    low: Traced = np.where(a < b, a, b)
    high: Traced = np.where(a < b, b, a)
    # gammaln(high) and gammaln(a + b) nearly cancel, so take their difference from Stirling's
    # series.
    rests = _stirling_rest(high) - _stirling_rest(a + b)
    difference = rests + low * (1 - np.log(a + b)) - (high - 0.5) * np.log1p(low / high)
    is_large = (high >= _LARGE) & (a + b >= _LARGE)
    result = gammaln(low) + np.where(is_large, difference, gammaln(high) - gammaln(a + b))
    return np.where((high == np.inf) & (low > 0) & (low < np.inf), -np.inf, result)


def _density(a: Traced, x: Traced) -> Traced:
    """Returns x**a * exp(-x) / gamma(a)."""
    excess = (x - a) / a
    ratio = np.where(np.abs(excess) < 0.5, np.log1p(excess), np.log(x / a))
    far = a * (ratio - excess) - _stirling_rest(a) + np.log(a / math.tau) / 2
    return np.exp(np.where(a < _LARGE, a * np.log(x) - x - gammaln(a), far))


def _nearly_normal(a: Traced, x: Traced) -> Traced:
    """Computes `gammainc` by Temme's uniform expansion. Beyond the clip, the result is 0 or 1."""
    excess = np.clip((x - a) / a, -0.15, 0.15)
    eta = excess * np.sqrt(polynomial(-excess, [2 / n for n in range(2, 20)]))
    first = polynomial(eta, [-1 / 3, 1 / 12, -2 / 135, 1 / 864, 1 / 2835, -139 / 777600])
    rest = (first + polynomial(eta, [-1 / 540, -1 / 288, 1 / 378]) / a) / np.sqrt(math.tau * a)
    z = eta * np.sqrt(a)
    return Tracer(normal_cdf(z.value)) - np.exp(-z * z / 2) * rest


def gammainc(a: Traced, x: Traced) -> Traced:
    """Uses a series below the mean, and a continued fraction for the complement above it."""
    density, is_below = _density(a, x), x < np.maximum(a + 1, 5)
    # The loop cannot stop when the values converge, because the derivatives need more terms.
    hardest = detached(np.where((density > 0) & (a < _NEARLY_NORMAL), a, 0)).max(initial=0)
    count = 50 + (9 * np.sqrt(hardest)).astype(np.int64)

    def step(done: Any, tail: Traced) -> Traced:
        n = (count - done).astype(x.dtype)
        above = np.where(is_below, (1 + tail) * x, n * (a - n))
        return above / np.where(is_below, a + n, x - a + (2 * n + 1) + tail)

    tail = fori_loop(0, count, step, np.zeros_like(x))
    result = np.where(is_below, density * (1 + tail) / a, 1 - density / (x - a + 1 + tail))
    result = np.where(a < _NEARLY_NORMAL, result, _nearly_normal(a, x))
    result = np.where((x == np.inf) | (a == 0), 1, np.where((x == 0) | (a == np.inf), 0, result))
    is_open = ((a == 0) & (x == 0)) | ((a == np.inf) & (x == np.inf))
    return np.where((a >= 0) & (x >= 0) & ~is_open, result, np.nan)
