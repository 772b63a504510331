"""Constants to many digits, and arithmetic that keeps the digits that rounding would lose."""

import contextlib
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np

from ferrule.dtypes import DType
from ferrule.numpy.floating import bits, fraction_bits
from ferrule.trace.tracer import Traced

_keeps_order = ContextVar("keeps_order", default=False)
_PRECISE = Context(prec=60)
LN2 = Fraction(_PRECISE.ln(Decimal(2)))
LN10 = Fraction(_PRECISE.ln(Decimal(10)))


def _arctan_of_inverse(n: int, one: int) -> int:
    total, term, k = 0, one // n, 1
    while term:
        total += term // k if k % 4 == 1 else -(term // k)
        term, k = term // (n * n), k + 2
    return total


#: By Machin's formula, to more bits than reducing the largest float64 needs.
PI = Fraction(16 * _arctan_of_inverse(5, 2**1400) - 4 * _arctan_of_inverse(239, 2**1400), 2**1400)


def upper_half(x: Traced) -> Traced:
    """Returns the leading bits of `x`, few enough that the product of two such numbers is exact."""
    return (bits(x) & -(1 << (fraction_bits(x.dtype) // 2 + 1))).view(x.dtype)


def in_two_parts(value: Fraction, dtype: DType) -> tuple[float, float]:
    """Splits a constant into an `upper_half` and the rest."""
    high = float(upper_half(np.array(float(value), dtype)))
    return high, float(value - Fraction(high))


def rounded(x: Traced) -> Traced:
    """Returns `x`, hidden from reassociation: Vulkan drivers simplify (1 + x) - 1 to x."""
    return x if _keeps_order.get() else np.copysign(np.abs(x), x)


@contextlib.contextmanager
def keeping_order(is_kept: bool) -> Iterator[None]:
    """Declares whether the target adds in the written order, in which case `rounded` is a no-op."""
    token = _keeps_order.set(is_kept)
    try:
        yield
    finally:
        _keeps_order.reset(token)


def polynomial(x: Traced, coefficients: Sequence[float]) -> Traced:
    """Evaluates a polynomial by Horner's rule. The first coefficient is the constant term."""
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def series_length(x: Traced, single: int, double: int) -> int:
    return double if x.dtype == np.float64 else single
