"""The error function and the normal distribution function, which StableHLO lacks."""

import functools
import math
from collections.abc import Callable
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np

from ferrule.trace.tracer import Traced
from ferrule_lowering.decompose.elementary.floats import (
    PI,
    polynomial,
    rounded,
    series_length,
    upper_half,
)

#: t = (x - _CENTRE) / (x + _CENTRE) maps the whole tail into [-1, 1].
_CENTRE = 4
#: Beyond this the tail is 0, even in float64.
_FARTHEST = 40


def _scaled_tail(x: Fraction) -> Fraction:
    """(1 + x) * exp(x**2 / 2) * P(X > x). It stays between 0.39 and 0.53."""
    with localcontext(prec=420):  # the difference below cancels 350 digits at the far end
        pi, z = (Decimal(each.numerator) / each.denominator for each in (PI, x))
        total, term, n = Decimal(0), z, 1
        while total + term != total:
            total, term, n = total + term, term * z * z / (n + 2), n + 2
        tail = (z * z / 2).exp() / 2 - total / (2 * pi).sqrt()
    return (1 + x) * Fraction(tail).limit_denominator(2**100)


@functools.cache
def _tail_series(count: int) -> list[float]:
    """Returns the polynomial in t that interpolates `_scaled_tail` near the Chebyshev points."""
    top = (_FARTHEST - _CENTRE) / (_FARTHEST + _CENTRE)
    angles = (math.pi * (n + 0.5) / count for n in range(count))
    # Round the nodes to short fractions, so the result does not depend on the machine's cosine.
    nodes: list[Fraction] = [
        Fraction(round(2048 * (top + 1) * (math.cos(a) + 1)), 4096) - 1 for a in angles
    ]
    differences = [_scaled_tail(_CENTRE * (1 + t) / (1 - t)) for t in nodes]
    for order in range(1, count):
        for n in reversed(range(order, count)):
            differences[n] = (differences[n] - differences[n - 1]) / (nodes[n] - nodes[n - order])
    series: list[Fraction] = []
    for node, difference in zip(nodes[::-1], differences[::-1], strict=True):
        pairs = zip([difference, *series], [*series, Fraction(0)], strict=True)
        series = [a - node * b for a, b in pairs]
    return list(map(float, series))


def _bell(x: Traced) -> Traced:
    """Returns exp(-x**2 / 2). The square is split in two, as rounding it costs hundreds of ULP."""
    head = upper_half(x)
    large = np.exp(-0.5 * (head * head))
    return large + large * np.expm1(-0.5 * (rounded(x - head) * (x + head)))


def quick_bell(x: Traced) -> Traced:
    """Like `_bell`, but with a short series for expm1, whose argument is small where it matters."""
    head = upper_half(x)
    large, rest = np.exp(-0.5 * (head * head)), -0.5 * (rounded(x - head) * (x + head))
    return large + large * (rest * polynomial(rest, [1 / math.factorial(n) for n in range(1, 6)]))


def _tail(x: Traced, bell: Callable[[Traced], Traced]) -> Traced:
    """P(X > x), for x that is not negative."""
    x = np.minimum(x, _FARTHEST)
    t = (x - _CENTRE) / (x + _CENTRE)
    return polynomial(t, _tail_series(series_length(x, 11, 24))) / (1 + x) * bell(x)


def normal_cdf(x: Traced, bell: Callable[[Traced], Traced] = _bell) -> Traced:
    tail = _tail(np.abs(x), bell)
    return np.where(x > 0, 1 - tail, tail)


def erf(x: Traced) -> Traced:
    terms = range(series_length(x, 11, 19))
    series = [2 / math.sqrt(math.pi) * (-1) ** n / math.factorial(n) / (2 * n + 1) for n in terms]
    near = x + x * polynomial(x * x, [series[0] - 1, *series[1:]])
    far = 1 - 2 * _tail(np.abs(x) * math.sqrt(2), lambda _: np.exp(-(x * x)))
    return np.where(np.abs(x) < 1, near, np.copysign(far, x))
