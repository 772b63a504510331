"""Python's operators on traced Python numbers, which raise where NumPy's wrap or give NaN.

Each error becomes a check, unless the bounds of the operands rule it out.
"""

import math
from dataclasses import astuple
from numbers import Number
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.checks import require
from ferrule.dims import Dim
from ferrule.errors import ArgumentError, DivisionError, FerruleError, RangeError
from ferrule.ir import Var
from ferrule.numpy import formulas
from ferrule.numpy.promotion import plain
from ferrule.ops.shape import size_value
from ferrule.polynomials import Symbol
from ferrule.trace import intervals
from ferrule.trace.dispatch import dispatch, implements
from ferrule.trace.intervals import ANY, CHECK_PREFIX, INT64, Interval
from ferrule.trace.operands import spec_of
from ferrule.trace.tracer import Traced, Tracer

_BITWISE = np.bitwise_and, np.bitwise_or, np.bitwise_xor
_DIVISIONS = np.divide, np.floor_divide, np.remainder
_SYMBOLS: dict[np.ufunc, str] = {
    **{np.add: "+", np.subtract: "-", np.multiply: "*", np.power: "**", np.left_shift: "<<"},
    **{np.divide: "/", np.floor_divide: "//", np.remainder: "%", np.right_shift: ">>"},
    **{np.negative: "-", np.absolute: "abs"},
}
#: float64 represents every integer up to this exactly.
_EXACT_IN_FLOATS = 2**53


def check(holds: Any, error: type[FerruleError], name: str, problem: str) -> None:
    message = f"{CHECK_PREFIX}{name} {problem}"
    if isinstance(holds, Tracer):
        require(holds.value, error, message)
    elif not holds:
        raise error(message)


def as_python_number(x: Traced, bounds: Interval | None = None) -> Traced:
    number = Tracer(x.value, weak=True)
    number.bounds = bounds
    return number


def _bounds(x: Any) -> Interval:
    return ANY if dtypes.is_complex(spec_of(x).dtype) else formulas.interval(x)


@implements(Number)
def operate(ufunc: np.ufunc, *operands: Any) -> Traced:
    """Applies the Python operator that matches `ufunc`, and returns a traced Python number."""
    operands = tuple(map(dims.as_number, operands))
    if ufunc not in _BITWISE:  # True counts as 1
        operands = tuple(
            as_python_number(x.astype(int), (0, 1)) if getattr(x, "dtype", None) == np.bool_ else x
            for x in operands
        )
    if ufunc is np.power and _has_negative_integer_exponent(*operands):
        operands = operands[0], operands[1] * 1.0
    result = dispatch(ufunc, operands, {})
    if result.dtype == dtypes.BOOL:
        return as_python_number(result)
    name, ranges = _SYMBOLS.get(ufunc, ""), list(map(_bounds, operands))
    if ufunc in _DIVISIONS and intervals.holds(ranges[1], 0):
        check(np.not_equal(operands[1], 0), DivisionError, name, "divides by zero")
    if ufunc in (np.left_shift, np.right_shift) and ranges[1][0] < 0:
        check(np.greater_equal(operands[1], 0), ArgumentError, name, "has a negative count")
    if dtypes.is_complex(result.dtype):
        if ufunc is np.power:
            _check_complex_power(result, *operands)
        return as_python_number(result)
    if ufunc is np.power and result.dtype == dtypes.INT64:  # a negative exponent fails a check
        ranges[1] = intervals.within(ranges[1], (0, math.inf))
    bounds = intervals.of_result(ufunc, *ranges)
    if result.dtype != dtypes.INT64:
        if ufunc is np.power:
            _check_float_power(result, bounds, *operands)
        return as_python_number(result, (float(bounds[0]), float(bounds[1])))
    if ufunc is np.remainder and ranges[1][0] > 0 and formulas.has_ranges():
        bounds = 0, ranges[1][1] - 1
    bounds = intervals.within(bounds, formulas.bounds(result.value))
    if not intervals.is_inside(bounds, INT64):
        check(_is_exact(ufunc, result, *operands), RangeError, name, "overflows int64")
    return as_python_number(result, intervals.within(bounds, INT64))


def _has_negative_integer_exponent(base: Any, exponent: Any) -> bool:
    are_integers = all(spec_of(x).dtype == dtypes.INT64 for x in (base, exponent))
    return are_integers and intervals.of(exponent)[1] < 0


def _is_exact(ufunc: np.ufunc, result: Traced, *operands: Any) -> Any:
    """Whether an int64 operation did not overflow."""
    if ufunc is np.left_shift:
        return np.right_shift(result, operands[1]) == operands[0]
    if ufunc is np.floor_divide:
        return np.not_equal(operands[0], INT64[0]) | np.not_equal(operands[1], -1)
    if ufunc in (np.add, np.subtract) and formulas.has_ranges():
        # A cheaper test, for use inside loops.
        x, y = operands
        return np.less(result, x) == (np.less if ufunc is np.add else np.greater)(y, 0)
    # An overflow changes the result by 2**64 or more, which is far above float32's rounding error.
    rough = (x.astype(np.float32) if isinstance(x, Tracer) else np.float32(x) for x in operands)
    return np.abs(ufunc(*rough) - result.astype(np.float32)) < 2.0**62


def _check_float_power(result: Traced, bounds: Interval, base: Any, exponent: Any) -> None:
    bases, exponents = intervals.of(base), intervals.of(exponent)
    if intervals.holds(bases, 0) and exponents[0] < 0:
        is_pole = np.equal(base, 0) & np.less(exponent, 0) & np.isfinite(exponent)
        check(~is_pole, DivisionError, "**", "raises zero to a negative power")
    is_whole = spec_of(exponent).dtype == dtypes.INT64 or (
        exponents[0] == exponents[1] and float(exponents[0]).is_integer()
    )
    if bases[0] < 0 and not is_whole:
        is_complex = np.less(base, 0) & np.less(np.floor(exponent), exponent)
        check(~is_complex, ArgumentError, "**", "of a negative number would be complex")
    if not (all(map(math.isfinite, bounds)) or intervals.is_inside(exponents, (0, 1))):
        _check_overflow(result, base, exponent)


def _check_complex_power(result: Traced, base: Any, exponent: Any) -> None:
    is_pole = np.equal(base, 0) & (np.less(exponent.real, 0) | np.not_equal(exponent.imag, 0))
    check(~is_pole, DivisionError, "**", "raises zero to a negative or complex power")
    _check_overflow(result, base, exponent)


def _check_overflow(result: Traced, base: Any, exponent: Any) -> None:
    overflows = ~np.isfinite(result) & np.isfinite(base) & np.isfinite(exponent)
    check(~overflows, RangeError, "**", f"overflows {result.dtype}")


@implements(Dim)
def _value_of(size: Dim) -> Var:
    """Returns the value of a size. It is assumed to fit int64, unless it has a cubed `Dim`."""
    for monomial, scale in dims.terms(size):
        symbols = [x for x in monomial if isinstance(x, Symbol) and x.name.isidentifier()]
        if any(symbols.count(each) >= 3 for each in symbols):
            # The product is traced only for its overflow checks.
            math.prod((dims.as_number(Dim(*astuple(each))) for each in symbols), start=scale)
    return size_value(size)


@implements(round)
def _round(x: Traced, digits: int | None) -> Traced:
    """Implements `round`. Without digits it returns a Python integer, even for a NumPy scalar."""
    if digits is not None:
        if not x.weak:
            return x.round(digits)
        if dtypes.is_inexact(x.dtype):
            return as_python_number(x.round(digits))
        if digits < 0 and not intervals.is_inside(
            intervals.of(x), (-_EXACT_IN_FLOATS, _EXACT_IN_FLOATS)
        ):
            fits = (x >= -_EXACT_IN_FLOATS) & (x <= _EXACT_IN_FLOATS)
            check(fits, RangeError, "round", "takes a traced integer only up to 2**53")
        return as_python_number(x.round(digits).astype(int))
    whole, (low, high) = x.round(), _bounds(x)
    if dtypes.is_float(x.dtype) and not intervals.is_inside((low, high), (-(2**62), 2**62)):
        wide = whole.astype(dtypes.widened(x.dtype))
        check(plain(~np.isnan(wide)), ArgumentError, "round", "cannot make an integer of NaN")
        fits = (wide >= -(2.0**63)) & (wide < 2.0**63)
        check(plain(fits), RangeError, "round", "overflows int64")
    elif x.dtype == dtypes.UINT64:
        check(plain(x <= INT64[1]), RangeError, "round", "overflows int64")
    low, high = intervals.within((low, high), INT64)
    return as_python_number(whole.astype(int), (math.floor(low), math.ceil(high)))
