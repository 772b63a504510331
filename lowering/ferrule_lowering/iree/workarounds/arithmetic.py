"""Elementwise operations that IREE lacks, leaves undefined or computes badly."""

import numpy as np

from ferrule import dims, dtypes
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
    select,
    subtract,
)
from ferrule.ops.shape import Broadcast, Reverse, Transpose, broadcast, full, known_value, reshape
from ferrule.spec import is_static
from ferrule.trace.tracer import Traced, Tracer
from ferrule_lowering.barriers import barrier
from ferrule_lowering.rules import on


@on(ops.divide, ops.fmod)
def divide_as_signed(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """Computes integer quotients and remainders by a signed division with an opaque divisor.

    For Vulkan, IREE fails to compile unsigned division at some shapes. It also makes a signed
    division unsigned if no operand can be negative, and gets the sign of the least integer's
    remainder wrong.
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
    """Writes `x - y` as `x + y * -1`. IREE folds `x - x` to a constant, which cannot be dynamic."""
    if is_static(x.shape) or not dtypes.is_integer(x.dtype):
        return None
    return add(x, multiply(y, ~x.dtype.type(0)))


@on(ops.divide)
def guard_float_division(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """Handles a zero divisor explicitly. Mesa folds a quotient to 0 if it sees a zero operand."""
    known = known_value(y)
    if not dtypes.is_float(x.dtype) or (known is not None and (np.abs(known) > 0).all()):
        return None
    top, bottom = Tracer(x), Tracer(y)
    # This makes 0 an infinity of its sign, and leaves NaN as it is.
    inverse = (bits(bottom) | int(bits(np.array(np.inf, y.dtype)))).view(y.dtype)
    special: Traced = np.where(top == 0, np.nan, top * inverse)
    return select(ops.greater(ops.absolute(y), 0), primitive(x, y), special.value)


@on(Convert)
def convert_booleans_by_select(primitive: Convert, x: Var) -> Var | None:
    """Converts booleans by select or comparison.

    IREE folds a converted boolean times NaN to 0, and reads true as -1 in a matrix product.
    """
    if primitive.dtype == dtypes.BOOL:
        return ops.not_equal(x, 0)
    if x.dtype == dtypes.BOOL:
        return select(x, full(x.shape, 1, primitive.dtype), 0)
    return None


@on(ops.less, ops.less_equal, ops.greater, ops.greater_equal)
def compare_without_signs(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """Compares int64s as biased uint64s. Mesa 22 misorders a constant and a widened int32."""
    if x.dtype != dtypes.INT64:
        return None
    return primitive(*(Bitcast(dtypes.UINT64)(ops.bitwise_xor(each, -(2**63))) for each in (x, y)))


@on(Reverse)
def reverse_as_signed(primitive: Reverse, x: Var) -> Var | None:
    """Reverses an unsigned array as a signed one, since IREE cannot reverse unsigned arrays."""
    if x.dtype.kind != "u":
        return None
    return Bitcast(x.dtype)(primitive(Bitcast(np.dtype(f"i{x.dtype.itemsize}"))(x)))


@on(Broadcast, Transpose)
def reshape_unit_axes(primitive: Broadcast | Transpose, x: Var) -> Var | None:
    """Rewrites a broadcast or a transpose that only moves unit axes as a reshape.

    Equal conversions of the result are then merged here. If IREE merges them, it mistypes the
    reshape.
    """
    result = primitive.infer(x.spec)
    order = primitive.axes if isinstance(primitive, Broadcast) else primitive.permutation
    shape = result.shape if isinstance(primitive, Broadcast) else x.shape
    moved = [axis for axis in order if not dims.same(shape[axis], 1)]
    keeps_size = is_static(result.shape) and dims.same(result.size, x.spec.size)
    is_reshape = keeps_size and moved == sorted(moved)
    return reshape(x, result.shape) if is_reshape else None
