"""Constants and elementwise operations, of StableHLO and of CHLO."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.errors import UnsupportedError
from ferrule.ir import Var
from ferrule.numpy.floating import bias, fraction_bits, integer_type
from ferrule.numpy.ufuncs import ON_COMPLEX
from ferrule.ops import elementwise as ops
from ferrule.ops.complexes import from_parts
from ferrule.ops.pointwise import (
    ELEMENTWISE,
    Bitcast,
    Detach,
    Elementwise,
    add,
    convert,
    multiply,
    select,
    subtract,
)
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import broadcast, broadcast_to, full, iota, size_value
from ferrule.trace.builder import constant
from ferrule.trace.tracer import Tracer
from ferrule_lowering.spellings import SPELLINGS
from ferrule_lowering.stablehlo.read.operations import Operation
from ferrule_lowering.stablehlo.read.reader import READERS, Reader, reads
from ferrule_lowering.stablehlo.write.sizes import folded_size

_PRIMITIVES = {spelling.stablehlo: ELEMENTWISE[name] for name, spelling in SPELLINGS.items()}
_ON_BOOLEANS = {
    **dict.fromkeys(["add", "maximum"], ops.bitwise_or),
    **dict.fromkeys(["multiply", "minimum"], ops.bitwise_and),
}


@reads("constant", "chlo.constant", "arith.constant")
def _constant(reader: Reader, operation: Operation) -> Var:
    value = operation.get("value")
    if not isinstance(value, np.ndarray):
        raise UnsupportedError("its value is not an array, or was left out of the text")
    if value.size and not any(value.strides):
        return broadcast(constant(value.flat[0]), value.shape)
    return constant(value)


@reads(*(name for name in _PRIMITIVES if not name.startswith("compare")))
def _elementwise(reader: Reader, operation: Operation, *operands: Var) -> Var:
    name = operation.name.removeprefix("stablehlo.")
    if operands[0].dtype == dtypes.BOOL and name in _ON_BOOLEANS:
        return _ON_BOOLEANS[name](*operands)
    return folded_size(_PRIMITIVES[name], operands) or _applied(_PRIMITIVES[name], *operands)


def _applied(primitive: Elementwise, *operands: Var) -> Var:
    """Applies `primitive`, or its NumPy-level composition if it does not take complex operands."""
    is_composed = dtypes.is_complex(operands[0].dtype) and "c" not in primitive.kinds
    if is_composed and getattr(np, primitive.name, None) in ON_COMPLEX:
        return _in_numpy(getattr(np, primitive.name), *operands)
    return primitive(*operands)


def total_order(x: Var) -> Var:
    """Maps floats to integers in total order, with -0 before 0 and NaN placed by its sign."""
    if not dtypes.is_float(x.dtype):
        return x
    bits = Bitcast(integer_type(x.dtype))(x)
    return select(ops.less(bits, 0), ops.bitwise_xor(bits, np.iinfo(bits.dtype).max), bits)


@reads("compare")
def _compare(reader: Reader, operation: Operation, x: Var, y: Var) -> Var:
    if operation.get("compare_type") == "TOTALORDER":
        x, y = total_order(x), total_order(y)
    return _applied(_PRIMITIVES[f"compare {operation.get('comparison_direction')},"], x, y)


@reads("convert")
def _convert(reader: Reader, operation: Operation, x: Var) -> Var:
    dtype, source = operation.results[0].type.dtype, operation.operands[0].owner
    if dtype == dtypes.INT64 and source and source.name == "stablehlo.get_dimension_size":
        return size_value(reader.operand(source.operands[0]).shape[source.get("dimension")])
    return convert(x, dtype)


def _as(x: Var, dtype: DType) -> Var:
    return x if x.dtype == dtype else Bitcast(dtype)(x)


def _as_kind(x: Var, kind: str) -> Var:
    return _as(x, np.dtype(f"{kind}{x.dtype.itemsize}"))


@reads("bitcast_convert")
def _bitcast(reader: Reader, operation: Operation, x: Var) -> Var:
    """Reads a bitcast. If the widths differ, a last axis holds the parts, lowest first."""
    dtype = operation.results[0].type.dtype
    before, after = x.dtype.itemsize, dtype.itemsize
    if before == after:
        return _as(x, dtype)
    if dtypes.BOOL in (x.dtype, dtype):
        raise UnsupportedError("Ferrule lacks a bitcast of single bits")
    wide, x = np.dtype(f"u{max(before, after)}"), _as_kind(x, "u")
    if before > after:
        x = broadcast(x, (*x.shape, before // after), range(x.ndim))
    shifts = multiply(convert(iota(x.shape, x.ndim - 1), wide), 8 * min(before, after))
    if before > after:
        return _as(convert(ops.right_shift(x, shifts), np.dtype(f"u{after}")), dtype)
    return _as(Reduce("sum", (x.ndim - 1,))(ops.left_shift(convert(x, wide), shifts)), dtype)


@reads("shift_right_arithmetic", "shift_right_logical")
def _shift_right(reader: Reader, operation: Operation, x: Var, y: Var) -> Var:
    kind = "u" if operation.name.endswith("logical") else "i"
    return _as(ops.right_shift(_as_kind(x, kind), _as_kind(y, kind)), x.dtype)


@reads("reduce_precision")
def _reduce_precision(reader: Reader, operation: Operation, x: Var) -> Var:
    bits, fraction = _as_kind(x, "u"), fraction_bits(x.dtype)
    if (dropped := fraction - operation.get("mantissa_bits")) > 0:  # round to nearest, ties to even
        is_odd = ops.bitwise_and(ops.right_shift(bits, dropped), 1)
        bits = add(add(bits, 2 ** (dropped - 1) - 1), is_odd)
        bits = ops.left_shift(ops.right_shift(bits, dropped), dropped)
    result, reach = _as(bits, x.dtype), 2 ** (operation.get("exponent_bits") - 1) - 1
    if reach < bias(x.dtype):
        size, sign = ops.absolute(result), ops.sign(result)
        result = select(ops.less(size, 2.0 ** (1 - reach)), multiply(x, 0), result)
        result = select(ops.less(size, 2.0 ** (reach + 1)), result, multiply(sign, np.inf))
    # A straight-through estimator: `nothing` is 0, but gives the derivative of the identity.
    nothing = select(ops.less(ops.absolute(x), np.inf), subtract(Detach()(x), x), 0)
    return select(ops.equal(x, x), subtract(Detach()(result), nothing), x)


def _power(x: Var, y: Var) -> Var:
    if dtypes.is_inexact(x.dtype):
        return ops.power(x, y)
    result, base = full(x.shape, 1, x.dtype), x
    for bit in range(8 * x.dtype.itemsize):
        is_set = ops.not_equal(ops.bitwise_and(ops.right_shift(y, bit), 1), 0)
        result, base = select(is_set, multiply(result, base), result), multiply(base, base)
    is_fraction = ops.bitwise_and(ops.less(y, 0), ops.not_equal(ops.absolute(x), 1))
    return select(is_fraction, 0, result)


def _sign(x: Var) -> Var:
    """Computes StableHLO's `sign`, which gives -0 for -0 where NumPy's gives 0."""
    sign = _applied(ops.sign, x)
    return select(ops.equal(x, 0), Detach()(x), sign) if dtypes.is_float(x.dtype) else sign


@reads("sign")
def _read_sign(reader: Reader, operation: Operation, x: Var) -> Var:
    """Reads `sign`. In Ferrule's unversioned text, it meant NumPy's `sign`."""
    return ops.sign(x) if reader.is_own and not reader.module.version else _sign(x)


def _round_away(x: Var) -> Var:
    size = ops.absolute(x)
    whole = ops.floor(size)
    is_up = ops.greater_equal(subtract(size, whole), 0.5)
    return multiply(_sign(x), select(is_up, add(whole, 1), whole))


def _count_ones(x: Var) -> Var:
    return convert(_in_numpy(np.bitwise_count, _as_kind(x, "u")), x.dtype)


def _leading_zeros(x: Var) -> Var:
    bits, width = _as_kind(x, "u"), 8 * x.dtype.itemsize
    for power in range(width.bit_length() - 1):
        bits = ops.bitwise_or(bits, ops.right_shift(bits, 2**power))
    return convert(_count_ones(ops.invert(bits)), x.dtype)


def _clamp(least: Var, x: Var, greatest: Var) -> Var:
    is_bool = x.dtype == dtypes.BOOL
    above, below = (ops.bitwise_or, ops.bitwise_and) if is_bool else (ops.maximum, ops.minimum)
    return below(above(x, broadcast_to(least, x.shape)), broadcast_to(greatest, x.shape))


def _in_numpy(function: Callable[..., Any], *operands: Var) -> Var:
    result: Var = function(*map(Tracer, operands)).value
    return result


_UFUNCS: dict[str, Callable[..., Any]] = {
    **{"stablehlo.cbrt": np.cbrt, "stablehlo.is_finite": np.isfinite, "stablehlo.tan": np.tan},
    **{f"chlo.{name}": getattr(np, name) for name in ("tan", "sinh", "cosh", "square")},
    **{f"chlo.a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    **{f"chlo.a{name}h": getattr(np, f"arc{name}h") for name in ("sin", "cos", "tan")},
    "chlo.next_after": np.nextafter,
    **{"stablehlo.real": np.real, "stablehlo.imag": np.imag, "chlo.conj": np.conj},
}
_FUNCTIONS: dict[str, Callable[..., Var]] = {
    **{name: functools.partial(_in_numpy, ufunc) for name, ufunc in _UFUNCS.items()},
    "stablehlo.select": lambda where, x, y: select(broadcast_to(where, x.shape), x, y),
    "stablehlo.clamp": _clamp,
    "stablehlo.complex": from_parts,
    "stablehlo.power": _power,
    "stablehlo.rsqrt": lambda x: ops.divide(1, ops.sqrt(x)),
    "stablehlo.round_nearest_afz": _round_away,
    "stablehlo.popcnt": _count_ones,
    "stablehlo.count_leading_zeros": _leading_zeros,
    "chlo.erf": ops.erf,
}
READERS.update(
    dict.fromkeys(_FUNCTIONS, lambda _, operation, *operands: _FUNCTIONS[operation.name](*operands))
)
