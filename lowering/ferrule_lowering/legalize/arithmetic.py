"""Elementwise operations that IREE lacks, leaves undefined or computes badly."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.ir import Var
from ferrule.numpy.floating import bits
from ferrule.ops import elementwise as ops
from ferrule.ops.pointwise import (
    Bitcast,
    Convert,
    Elementwise,
    add,
    convert,
    multiply,
    negative,
    scale,
    select,
    subtract,
)
from ferrule.ops.shape import broadcast, full, is_all, known_value, unbroadcast
from ferrule.spec import is_static
from ferrule.trace.builder import Rule, producer
from ferrule.trace.tracer import Traced, Tracer
from ferrule_lowering.elementary import exponentials, gaussian, remainder, trigonometry
from ferrule_lowering.elementary.floats import keeping_order
from ferrule_lowering.legalize.rules import barrier, on
from ferrule_lowering.machine import Machine
from ferrule_lowering.stablehlo.decompositions import absorbing_product

OWN_FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(exponentials.exp, exponentials.expm1, exponentials.tanh, exponentials.power),
        *(exponentials.log, exponentials.log1p, exponentials.log2, exponentials.log10),
        *(trigonometry.sin, trigonometry.cos, trigonometry.arctan2, remainder.fmod),
        exponentials.logistic,
    )
}


def is_sound_on_cpu(primitive: Elementwise, dtype: dtypes.DType) -> bool:
    """Whether IREE's own form is as accurate there, and faster."""
    return primitive is ops.tanh and dtype == dtypes.FLOAT32


@on(ops.erf, ops.normal_cdf)
def expand_gaussians(primitive: Elementwise, x: Var) -> Var:
    return getattr(gaussian, primitive.name)(Tracer(x)).value


def own_functions(machine: Machine) -> Rule:
    @on(Elementwise)
    def rule(primitive: Elementwise, *operands: Var) -> Var | None:
        dtype, function = operands[0].dtype, OWN_FUNCTIONS.get(primitive.name)
        is_sound = machine.name == "cpu" and is_sound_on_cpu(primitive, dtype)
        if function is None or is_sound or not dtypes.is_float(dtype):
            return None
        with keeping_order(machine.name == "cpu"):
            return function(*map(Tracer, operands)).value

    return rule


def _is_safe_divisor(y: Var) -> bool:
    """Whether it is known to be neither 0 nor -1, as after the guard below."""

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
    """A division by 0, or of the least integer by -1, is undefined in StableHLO and traps."""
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


@on(ops.divide, ops.fmod)
def divide_as_signed(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """For Vulkan, IREE compiles no unsigned division at some shapes.

    It also makes a signed one unsigned if it can see that no operand is negative, and gives the
    remainder of the least integer the wrong sign.
    """
    if not dtypes.is_integer(x.dtype):
        return None

    def signed(top: Var) -> Var:
        wide = dtypes.INT32 if np.can_cast(x.dtype, dtypes.INT32) else dtypes.INT64
        unseen = broadcast(barrier(full((), 0, wide)), x.shape)
        hidden = ops.bitwise_xor(convert(y, wide), unseen)
        return convert(ops.divide(convert(top, wide), hidden), x.dtype)

    def rest(quotient: Var) -> Var:
        return add(x, multiply(multiply(quotient, y), ~x.dtype.type(0)))

    if x.dtype == dtypes.UINT64:
        # Half of x fits an int64. Twice the quotient of that is at most 1 too small.
        doubled = ops.left_shift(signed(ops.right_shift(x, 1)), 1)
        guess = select(ops.greater_equal(y, 2**63), 0, doubled)
        quotient = select(ops.greater_equal(rest(guess), y), add(guess, 1), guess)
    else:
        quotient = signed(x)
    return rest(quotient) if primitive is ops.fmod else quotient


@on(subtract)
def subtract_by_adding(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """IREE folds an integer `x - x` to a constant, which cannot have a run-time size."""
    if is_static(x.shape) or not dtypes.is_integer(x.dtype):
        return None
    return add(x, multiply(y, ~x.dtype.type(0)))


@on(ops.divide)
def guard_float_division(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """Where Mesa can see that either operand is 0, it takes the quotient for 0."""
    known = known_value(y)
    if not dtypes.is_float(x.dtype) or (known is not None and (np.abs(known) > 0).all()):
        return None
    top, bottom = Tracer(x), Tracer(y)
    # This makes 0 an infinity of its sign, and leaves NaN as it is.
    inverse = (bits(bottom) | int(bits(np.array(np.inf, y.dtype)))).view(y.dtype)
    special: Traced = np.where(top == 0, np.nan, top * inverse)
    return select(ops.greater(ops.absolute(y), 0), primitive(x, y), special.value)


@on(ops.left_shift, ops.right_shift)
def guard_shifts(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """A shift by the width or more is undefined in our kernels, where NumPy shifts all out."""
    width, known = 8 * x.dtype.itemsize, known_value(y)
    if known is not None and ((known >= 0) & (known < width)).all():
        return None
    inside = ops.equal(y, amount := ops.bitwise_and(y, width - 1))
    if primitive is ops.right_shift and x.dtype.kind == "i":
        return primitive(x, select(inside, amount, width - 1))
    return select(inside, primitive(x, amount), 0)


@on(Convert)
def guard_float_to_integer(primitive: Convert, x: Var) -> Var | None:
    """Out of range IREE's result is undefined, even as an index. This gives NumPy's on x86-64."""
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


@on(Convert)
def convert_booleans_by_select(primitive: Convert, x: Var) -> Var | None:
    """IREE takes a converted boolean times NaN for 0, and in a product true for -1."""
    if primitive.dtype == dtypes.BOOL:
        return ops.not_equal(x, 0)
    if x.dtype == dtypes.BOOL:
        return select(x, full(x.shape, 1, primitive.dtype), 0)
    return None


@on(ops.less, ops.less_equal, ops.greater, ops.greater_equal)
def compare_without_signs(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """Mesa 22 misorders a constant and an int64 that it can see was an int32."""
    if x.dtype != dtypes.INT64:
        return None
    return primitive(*(Bitcast(dtypes.UINT64)(ops.bitwise_xor(each, -(2**63))) for each in (x, y)))


@on(scale, ops.sign, ops.invert, negative)
def spell_out(primitive: Elementwise, x: Var, *others: Var) -> Var | None:
    """The primitives that our kernels have no single operation for."""
    if primitive is scale:
        return absorbing_product(x, *others)
    if primitive is ops.invert:
        return ops.bitwise_xor(x, ~x.dtype.type(0))
    if primitive is negative:
        return None if dtypes.is_float(x.dtype) else subtract(0, x)
    if x.dtype.kind == "u":
        return ops.minimum(x, 1)
    return select(ops.greater(x, 0), 1, select(ops.less(x, 0), -1, ops.absolute(x)))
