"""Arithmetic, comparisons and logic."""

import functools
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.control.checks import require
from ferrule.errors import ArgumentError
from ferrule.ir import Var
from ferrule.numpy.ufuncs import Compute, composed, in_float32, ufunc
from ferrule.ops import elementwise as ops
from ferrule.ops.pointwise import (
    ELEMENTWISE,
    Bitcast,
    add,
    convert,
    multiply,
    negative,
    select,
    subtract,
)
from ferrule.ops.shape import full, known_value
from ferrule.trace.tracer import Traced

#: Whole exponents up to this are unrolled into products: faster than `power`, and within 4 ULP.
_LARGEST_UNROLLED_POWER = 8


def _by_kind(kinds: str, special: Compute, general: Compute) -> Compute:
    return lambda *values: (special if dtypes.kind(values[0].dtype) in kinds else general)(*values)


def _same(x: Var) -> Var:
    return x


def _all(x: Var, value: bool) -> Var:
    return full(x.shape, value, dtypes.BOOL)


def _size(x: Var) -> Var:
    """Returns abs(x), widened to float32 for low-precision dtypes, which may lack an infinity."""
    return ops.absolute(convert(x, dtypes.FLOAT32) if x.dtype in dtypes.LOW_PRECISION else x)


def _compare(primitive: Compute, x: Var, y: Var) -> Var:
    if x.dtype == y.dtype:
        return primitive(x, y)
    # One operand is int64 and the other uint64. A negative value is less than any unsigned one.
    signed = x if x.dtype == dtypes.INT64 else y
    unsigned = primitive(convert(x, dtypes.UINT64), convert(y, dtypes.UINT64))
    with_zero = primitive(x, 0) if signed is x else primitive(0, y)
    return select(ops.less(signed, 0), with_zero, unsigned)


# Each primitive implements the ufunc of the same name, unless a later registration replaces it.
for _name, _primitive in ELEMENTWISE.items():
    if isinstance(_original := getattr(np, _name, None), np.ufunc):
        ufunc(_original)(_primitive)
for _primitive in (
    ops.equal,
    ops.not_equal,
    ops.less,
    ops.less_equal,
    ops.greater,
    ops.greater_equal,
):
    ufunc(getattr(np, _primitive.name))(functools.partial(_compare, _primitive))

ufunc(np.add)(_by_kind("b", ops.bitwise_or, add))
ufunc(np.multiply)(_by_kind("b", ops.bitwise_and, multiply))
ufunc(np.maximum)(_by_kind("b", ops.bitwise_or, ops.maximum))
ufunc(np.minimum)(_by_kind("b", ops.bitwise_and, ops.minimum))
ufunc(np.absolute)(_by_kind("bu", _same, ops.absolute))
ufunc(np.fabs)(ops.absolute)
ufunc(np.positive)(ufunc(np.conjugate)(_same))
ufunc(np.square)(lambda x: multiply(x, x))
ufunc(np.floor)(_by_kind("biu", _same, ops.floor))
ufunc(np.ceil)(_by_kind("biu", _same, ops.ceil))
ufunc(np.trunc)(_by_kind("biu", _same, lambda x: select(ops.less(x, 0), ops.ceil(x), ops.floor(x))))
ufunc(np.isinf)(_by_kind("biu", lambda x: _all(x, False), lambda x: ops.equal(_size(x), np.inf)))
ufunc(np.isfinite)(_by_kind("biu", lambda x: _all(x, True), lambda x: ops.less(_size(x), np.inf)))
ufunc(np.logical_not)(lambda x: ops.invert(convert(x, dtypes.BOOL)))


def _logical(primitive: Compute) -> Compute:
    return lambda x, y: primitive(convert(x, dtypes.BOOL), convert(y, dtypes.BOOL))


ufunc(np.logical_and)(_logical(ops.bitwise_and))
ufunc(np.logical_or)(_logical(ops.bitwise_or))
ufunc(np.logical_xor)(_logical(ops.bitwise_xor))


@ufunc(np.reciprocal)
def reciprocal(x: Var) -> Var:
    """Computes through a float as NumPy does, which affects the integer reciprocal of 0."""
    return convert(
        ops.divide(1, convert(x, x.dtype if dtypes.is_float(x.dtype) else dtypes.FLOAT32)), x.dtype
    )


@ufunc(np.isnan)
def is_nan(x: Var) -> Var:
    return ops.not_equal(x, x) if dtypes.is_inexact(x.dtype) else _all(x, False)


@ufunc(np.signbit)
def sign_bit(x: Var) -> Var:
    if x.dtype in dtypes.LOW_PRECISION:
        x = convert(x, dtypes.FLOAT32)
    return ops.less(Bitcast(np.dtype(f"i{x.dtype.itemsize}"))(x), 0)


@ufunc(np.copysign)
def copy_sign(x: Var, y: Var) -> Var:
    return select(ops.equal(sign_bit(x), sign_bit(y)), x, negative(x))


def _rounds_the_wrong_way(left_over: Var, y: Var) -> Var:
    """Whether truncating division, with the remainder `left_over`, differs from floor division."""
    opposed = ops.not_equal(ops.less(left_over, 0), ops.less(y, 0))
    return ops.bitwise_and(opposed, ops.not_equal(left_over, 0))


@ufunc(np.remainder)
@in_float32
def remainder(x: Var, y: Var) -> Var:
    left_over = ops.fmod(x, y)
    result = select(_rounds_the_wrong_way(left_over, y), add(left_over, y), left_over)
    return copy_sign(result, y) if dtypes.is_float(x.dtype) else result


@ufunc(np.floor_divide)
@in_float32
def floor_divide(x: Var, y: Var) -> Var:
    left_over, quotient = ops.fmod(x, y), ops.divide(x, y)
    too_high = convert(_rounds_the_wrong_way(left_over, y), x.dtype)
    if not dtypes.is_float(x.dtype):
        return subtract(quotient, too_high)
    # floor(x / y) would be off by one where the quotient rounds up to a whole number.
    whole = subtract(ops.divide(subtract(x, left_over), y), too_high)
    return ops.rint(select(ops.equal(y, 0), quotient, copy_sign(whole, quotient)))


ufunc(np.divmod)(lambda x, y: (floor_divide(x, y), remainder(x, y)))


@ufunc(np.float_power)
@ufunc(np.power)
@in_float32
def power(x: Var, y: Var) -> Var:
    known = known_value(y)
    exponent: Any = known.item() if known is not None and known.size == 1 else None
    if exponent == 0.5:
        return ops.sqrt(x)
    if dtypes.is_float(x.dtype):
        if exponent == -1:
            return ops.divide(1, x)
        if exponent in range(_LARGEST_UNROLLED_POWER + 1):
            return repeated_product(x, int(exponent))
        return ops.power(x, y)
    require(ops.greater_equal(y, 0), ArgumentError, "power: an integer's exponent is negative")
    if exponent is not None and exponent >= 0:
        return repeated_product(x, exponent)
    result = full(x.shape, 1, x.dtype)
    for bit in range(8 * x.dtype.itemsize):
        is_set = ops.not_equal(ops.bitwise_and(ops.right_shift(y, bit), 1), 0)
        result, x = select(is_set, multiply(result, x), result), multiply(x, x)
    return result


def repeated_product(x: Var, exponent: int) -> Var:
    if exponent < 2:
        return x if exponent else full(x.shape, 1, x.dtype)
    root = repeated_product(x, exponent // 2)
    return multiply(multiply(root, root), x) if exponent % 2 else multiply(root, root)


def _ignoring_nan(original: np.ufunc, extreme: np.ufunc) -> None:
    @composed(original, widen=False)
    def compute(x: Traced, y: Traced) -> Traced:
        return np.where(np.isnan(x), y, np.where(np.isnan(y), x, extreme(x, y)))


_ignoring_nan(np.fmax, np.maximum)
_ignoring_nan(np.fmin, np.minimum)


@composed(np.heaviside)
def heaviside(x: Traced, at_zero: Traced) -> Traced:
    return np.where(x == 0, at_zero, np.maximum(np.sign(x), 0))
