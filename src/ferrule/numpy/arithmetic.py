"""Arithmetic, comparisons and logic."""

import functools
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.control.checks import require
from ferrule.errors import ArgumentError
from ferrule.ir import Var
from ferrule.numpy.promotion import broadcast_all, cast, deliver, dtype_of, operand, promote
from ferrule.numpy.ufuncs import Compute, ufunc
from ferrule.ops import elementwise as ops
from ferrule.ops.pointwise import Bitcast, add, convert, multiply, negative, select, subtract
from ferrule.ops.shape import full, known_value
from ferrule.trace.dispatch import implements, unsupported
from ferrule.trace.tracer import Tracer

#: Powers up to this are products: faster than a general power, and within 4 ULP.
_LARGEST_UNROLLED_POWER = 8


def _by_kind(kinds: str, special: Compute, general: Compute) -> Compute:
    return lambda *values: (special if values[0].dtype.kind in kinds else general)(*values)


def _same(x: Var) -> Var:
    return x


def _all(x: Var, value: bool) -> Var:
    return full(x.shape, value, dtypes.BOOL)


def _compare(primitive: Compute, x: Var, y: Var) -> Var:
    if x.dtype == y.dtype:
        return primitive(x, y)
    # One is int64 and the other uint64. A negative value is below every unsigned one.
    signed = x if x.dtype == dtypes.INT64 else y
    unsigned = primitive(convert(x, np.dtype(np.uint64)), convert(y, np.dtype(np.uint64)))
    with_zero = primitive(x, 0) if signed is x else primitive(0, y)
    return select(ops.less(signed, 0), with_zero, unsigned)


for _primitive in (subtract, negative, ops.divide, ops.fmod, ops.sign, ops.rint, ops.invert):
    ufunc(getattr(np, _primitive.name))(_primitive)
for _primitive in (
    ops.bitwise_and,
    ops.bitwise_or,
    ops.bitwise_xor,
    ops.left_shift,
    ops.right_shift,
):
    ufunc(getattr(np, _primitive.name))(_primitive)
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
ufunc(np.positive)(_same)
ufunc(np.square)(lambda x: multiply(x, x))
ufunc(np.reciprocal)(lambda x: ops.divide(1, x))
ufunc(np.floor)(_by_kind("biu", _same, ops.floor))
ufunc(np.ceil)(_by_kind("biu", _same, ops.ceil))
ufunc(np.trunc)(_by_kind("biu", _same, lambda x: select(ops.less(x, 0), ops.ceil(x), ops.floor(x))))
ufunc(np.isinf)(
    _by_kind("biu", lambda x: _all(x, False), lambda x: ops.equal(ops.absolute(x), np.inf))
)
ufunc(np.isfinite)(
    _by_kind("biu", lambda x: _all(x, True), lambda x: ops.less(ops.absolute(x), np.inf))
)
ufunc(np.logical_not)(lambda x: ops.invert(convert(x, dtypes.BOOL)))


def _logical(primitive: Compute) -> Compute:
    return lambda x, y: primitive(convert(x, dtypes.BOOL), convert(y, dtypes.BOOL))


ufunc(np.logical_and)(_logical(ops.bitwise_and))
ufunc(np.logical_or)(_logical(ops.bitwise_or))
ufunc(np.logical_xor)(_logical(ops.bitwise_xor))


@ufunc(np.isnan)
def is_nan(x: Var) -> Var:
    return ops.not_equal(x, x) if dtypes.is_float(x.dtype) else _all(x, False)


@ufunc(np.signbit)
def sign_bit(x: Var) -> Var:
    return ops.less(Bitcast(np.dtype(f"i{x.dtype.itemsize}"))(x), 0)


@ufunc(np.copysign)
def copy_sign(x: Var, y: Var) -> Var:
    return select(ops.equal(sign_bit(x), sign_bit(y)), x, negative(x))


def _rounds_the_wrong_way(left_over: Var, y: Var) -> Var:
    """Whether dividing toward zero, which left this over, differs from dividing downward."""
    opposed = ops.not_equal(ops.less(left_over, 0), ops.less(y, 0))
    return ops.bitwise_and(opposed, ops.not_equal(left_over, 0))


@ufunc(np.remainder)
def remainder(x: Var, y: Var) -> Var:
    left_over = ops.fmod(x, y)
    result = select(_rounds_the_wrong_way(left_over, y), add(left_over, y), left_over)
    return copy_sign(result, y) if dtypes.is_float(x.dtype) else result


@ufunc(np.floor_divide)
def floor_divide(x: Var, y: Var) -> Var:
    left_over, quotient = ops.fmod(x, y), ops.divide(x, y)
    too_high = convert(_rounds_the_wrong_way(left_over, y), x.dtype)
    if not dtypes.is_float(x.dtype):
        return subtract(quotient, too_high)
    # floor(x / y) would be off by one where the quotient rounds up to a whole number.
    whole = subtract(ops.divide(subtract(x, left_over), y), too_high)
    return ops.rint(select(ops.equal(y, 0), quotient, copy_sign(whole, quotient)))


@ufunc(np.power)
def power(x: Var, y: Var) -> Var:
    known = known_value(y)
    exponent: Any = known.item() if known is not None and known.size == 1 else None
    if exponent == 0.5:
        return ops.sqrt(x)
    if dtypes.is_float(x.dtype):
        if exponent == -1:
            return ops.divide(1, x)
        if exponent in range(_LARGEST_UNROLLED_POWER + 1):
            return _repeated_product(x, int(exponent))
        return ops.power(x, y)
    require(ops.greater_equal(y, 0), ArgumentError, "power: an integer's exponent is negative")
    if exponent is not None and exponent >= 0:
        return _repeated_product(x, exponent)
    result = full(x.shape, 1, x.dtype)
    for bit in range(8 * x.dtype.itemsize):
        is_set = ops.not_equal(ops.bitwise_and(ops.right_shift(y, bit), 1), 0)
        result, x = select(is_set, multiply(result, x), result), multiply(x, x)
    return result


def _repeated_product(x: Var, exponent: int) -> Var:
    if exponent < 2:
        return x if exponent else full(x.shape, 1, x.dtype)
    root = _repeated_product(x, exponent // 2)
    return multiply(multiply(root, root), x) if exponent % 2 else multiply(root, root)


@implements(np.where)
def where(condition: Any, *choices: Any) -> Tracer:
    if len(choices) != 2:
        raise unsupported("numpy.where without both choices, whose shape depends on data,")
    values = [cast(operand(condition), dtypes.BOOL), *promote(*choices)]
    return Tracer(select(*broadcast_all("where", values)), as_array=True)


@implements(np.clip)
def clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Tracer:
    """Selects, where a maximum would halve the gradient at a bound."""
    a = operand(a)
    low, high = a_min if min is None else min, a_max if max is None else max
    least, greatest = dtypes.extremes(dtype_of(a))
    limits = {
        is_beyond: bound
        for is_beyond, bound in ((ops.less, low), (ops.greater, high))
        if bound is not None
        # NumPy ignores a Python integer that no element could pass.
        and not (
            type(bound) is int and (bound < least if is_beyond is ops.less else bound > greatest)
        )
    }
    x, *bounds = broadcast_all("clip", promote(a, *limits.values()))
    for is_beyond, bound in zip(limits, bounds, strict=True):
        x = select(ops.bitwise_or(is_beyond(x, bound), is_nan(bound)), bound, x)
    return deliver("clip", x, out)
