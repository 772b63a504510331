"""Gives NumPy's result where StableHLO and LLVM leave it undefined."""

from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.ir import Var
from ferrule.ops import elementwise as ops
from ferrule.ops.pointwise import (
    Convert,
    Elementwise,
    convert,
    negative,
    select,
    subtract,
)
from ferrule.ops.shape import is_all, known_value, unbroadcast
from ferrule.trace.builder import producer
from ferrule_lowering.rules import on


def _is_safe_divisor(y: Var) -> bool:
    """Whether `y` is known to be neither 0 nor -1, as it is after `guard_integer_division`."""

    def form(var: Var) -> tuple[Any, ...]:
        source = producer(unbroadcast(var)[0])
        return (source.primitive.name, *source.operands) if source else ()

    def tests(var: Var, value: Var, number: int) -> bool:
        match form(var):
            case ("equal", left, right):
                return unbroadcast(left)[0] is unbroadcast(value)[0] and is_all(right, number)
        return False

    if (known := known_value(y)) is not None:
        return bool(((known > 0) | (known < -1)).all())
    match form(y):
        case ("maximum", _, least):
            return is_all(least, 1)
        case ("select", is_special, one, value) if is_all(one, 1):
            match form(is_special):
                case ("bitwise_or", first, second):
                    return tests(first, value, 0) and tests(second, value, -1)
    return False


@on(ops.divide, ops.fmod)
def guard_integer_division(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """Guards division by 0, and of the least integer by -1: both are undefined and trap."""
    if dtypes.is_float(x.dtype) or _is_safe_divisor(y):
        return None
    is_zero = ops.equal(y, 0)
    if x.dtype.kind == "u":
        return select(is_zero, 0, primitive(x, ops.maximum(y, 1)))
    is_special = ops.bitwise_or(is_zero, ops.equal(y, -1))
    result = primitive(x, select(is_special, 1, y))
    if primitive is ops.fmod:
        return result
    return select(is_special, select(is_zero, 0, negative(x)), result)


@on(ops.left_shift, ops.right_shift)
def guard_shifts(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """Guards shifts by the width or more: undefined in kernels, while NumPy shifts all bits out."""
    width, known = 8 * x.dtype.itemsize, known_value(y)
    if known is not None and ((known >= 0) & (known < width)).all():
        return None
    inside = ops.equal(y, amount := ops.bitwise_and(y, width - 1))
    if primitive is ops.right_shift and x.dtype.kind == "i":
        return primitive(x, select(inside, amount, width - 1))
    return select(inside, primitive(x, amount), 0)


@on(Convert)
def guard_float_to_integer(primitive: Convert, x: Var) -> Var | None:
    """Gives an out-of-range conversion NumPy's result on x86-64. In IREE it is undefined."""
    target = primitive.dtype
    if not (dtypes.is_float(x.dtype) and dtypes.is_integer(target)):
        return None
    x = convert(x, dtypes.widened(x.dtype))
    wide = dtypes.INT32 if np.can_cast(target, dtypes.INT32) else dtypes.INT64
    least = dtypes.extremes(wide)[0]
    if target == np.uint64:
        x = select(ops.greater_equal(x, 2.0**63), subtract(x, 2.0**64), x)
    inside = ops.less(ops.absolute(x), -float(least))
    return convert(select(inside, convert(select(inside, x, 0), wide), least), target)
