"""Turns the arguments of a NumPy function into values of one dtype and shape, as NumPy 2 does."""

import functools
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.checks import require
from ferrule.control.sizes import broadcast_size, of_one_shape, with_sizes
from ferrule.conversion import scalar_as, to_numpy
from ferrule.dims import Dim, Shape, Size
from ferrule.dtypes import DType
from ferrule.errors import AxisError, DTypeError, RangeError, ShapeError, StructureError, TraceError
from ferrule.ir import Var
from ferrule.ops.elementwise import bitwise_and, greater_equal, less_equal
from ferrule.ops.pointwise import convert
from ferrule.ops.shape import broadcast, broadcast_to, reshape
from ferrule.ops.slicing import concatenate
from ferrule.quantized import Quantized
from ferrule.trace import intervals
from ferrule.trace.advice import ways_to_make_arrays
from ferrule.trace.builder import constant
from ferrule.trace.tracer import Traced, Tracer, is_weak


def operand(value: Any) -> Any:
    """Converts to a tracer, a Python scalar or a plain array. A list with tracers is stacked."""
    if isinstance(value, Tracer) or type(value) in dtypes.PYTHON_SCALARS:
        return value
    if isinstance(value, Dim):
        return dims.as_number(value)
    if isinstance(value, Quantized):
        return operand(value.dequantized())
    if isinstance(value, list | tuple) and holds_traced(value):
        items = list(map(operand, value))
        dtype = dtypes.promoted(*set(map(dtype_of, items)))
        rows = of_one_shape("stack", [cast(item, dtype) for item in items])
        if len({row.shape for row in rows}) > 1:
            raise ShapeError(f"cannot stack arrays of different shapes: {[r.spec for r in rows]}")
        return Tracer(concatenate([reshape(row, (1, *row.shape)) for row in rows], 0))
    return to_numpy(value)


def holds_traced(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(holds_traced, value))
    return isinstance(value, Tracer | Dim)


def stacked(value: Any) -> Any:
    """Stacks a list that holds traced values into one array. Returns other values unchanged."""
    return operand(value) if isinstance(value, list | tuple) and holds_traced(value) else value


def dtype_of(value: Any) -> DType:
    return dtypes.PYTHON_SCALARS.get(type(value)) or value.dtype


def plain(value: Any) -> Any:
    """Converts a tracer that depends on no argument to NumPy. Returns other values unchanged."""
    known = value.known() if isinstance(value, Tracer) else None
    return value if known is None else known[()]


def traced(value: Any) -> Traced:
    """Returns `value` as a traced array."""
    value = operand(value)
    if isinstance(value, Tracer):
        return value
    return Tracer(cast(value, dtype_of(value)), read_only="a plain array that a trace copied")


def common_dtype(*values: Any) -> DType:
    """Returns the dtype that these `operand`s promote to."""
    stand_ins = (dtype_of(x).type(0).item() if is_weak(x) else x.dtype for x in values)
    return dtypes.promoted(*stand_ins)


def float_dtype(dtype: DType) -> DType:
    """Returns `dtype` if it is float or complex, and otherwise float64, as `np.mean` does."""
    return dtype if dtypes.is_inexact(dtype) else dtypes.FLOAT64


def can_cast(source: DType, target: DType, casting: Any) -> bool:
    if casting == "same_kind":
        source, target = dtypes.widened(source), dtypes.widened(target)
    return np.can_cast(source, target, casting)


def cast(value: Any, dtype: DType) -> Var:
    """Casts an `operand` to `dtype`. A Python integer that does not fit raises, as in NumPy."""
    if not isinstance(value, Tracer):
        return constant(scalar_as(value, dtype))
    x = value.value
    if value.weak and x.dtype == dtypes.INT64 != dtype and dtypes.is_integer(dtype):
        require(_fits(x, dtype), RangeError, f"a Python integer does not fit {dtype}")
    return convert(x, dtype)


def _fits(x: Var, dtype: DType) -> Var:
    least, greatest = dtypes.extremes(dtype)
    return bitwise_and(greater_equal(x, least), less_equal(x, min(greatest, 2**63 - 1)))


def require_items_fit(value: Any, dtype: DType) -> None:
    """Checks that the Python integers in a list fit the list's target dtype, as NumPy does."""
    if not (isinstance(value, list | tuple) and dtypes.is_integer(dtype)):
        return
    for item in value:
        require_items_fit(item, dtype)
        if type(item) is int:
            scalar_as(item, dtype)
        elif is_weak(item) and dtype_of(operand(item)) == dtypes.INT64:
            _require_fit(operand(item), dtype)


def _require_fit(number: Tracer, dtype: DType) -> None:
    if not intervals.is_inside(intervals.of(number), dtypes.extremes(dtype)):
        message = f"{intervals.CHECK_PREFIX}integer in a list does not fit {dtype}"
        require(_fits(number.value, dtype), RangeError, message)


def promote(*values: Any) -> list[Var]:
    operands = list(map(operand, values))
    dtype = common_dtype(*operands)
    return [cast(value, dtype) for value in operands]


def promote_strongly(*values: Any) -> list[Traced]:
    """Promotes like `promote`, but treats Python scalars as arrays, which are not weakly typed."""
    return list(map(Tracer, promote(*(Tracer(traced(value).value) for value in values))))


def broadcast_shapes(name: str, *shapes: Shape) -> Shape:
    result: list[Size] = []
    for axis in range(-max(map(len, shapes), default=0), 0):
        sizes = {shape[axis] for shape in shapes if len(shape) >= -axis} - {1}
        if len(sizes) > 1 and (traced := sorted(filter(dims.depends_on_data, sizes), key=str)):
            sizes = sizes - set(traced) or {functools.reduce(broadcast_size, traced)}
        if len(sizes) > 1:
            raise ShapeError(
                f"{name}: cannot broadcast the shapes {' and '.join(map(str, shapes))}"
            )
        result.append(sizes.pop() if sizes else 1)
    return tuple(result)


def broadcast_all(name: str, values: Sequence[Var]) -> list[Var]:
    shape = broadcast_shapes(name, *(value.shape for value in values))
    return [stretched(name, value, shape) for value in values]


def stretched(name: str, x: Var, shape: Shape) -> Var:
    """Broadcasts by NumPy's rule. A size that depends on data is checked as the program runs."""
    if dims.same(x.shape, shape):
        return x
    return broadcast_to(with_sizes(name, x, shape, broadcasts=True), shape)


def keep_axes(result: Var, shape: Shape, removed: Sequence[int]) -> Var:
    """Restores the axes that a reduction removed from `shape`, with size 1, as `keepdims` does."""
    kept = [axis for axis in range(len(shape)) if axis not in removed]
    return broadcast(result, [size if a in kept else 1 for a, size in enumerate(shape)], kept)


def is_plain_integer(value: Any) -> bool:
    """Whether `value` is an untraced integer. `isinstance` would also accept a traced one."""
    return issubclass(type(value), Integral)


def integer(name: str, what: str, value: Any) -> Size:
    if not (is_plain_integer(value := plain(value)) or isinstance(value, Dim)):
        raise DTypeError(f"{name}: {what} must be a plain integer, not {value!r}")
    return value if isinstance(value, Dim) else int(value)


def items_of(name: str, what: str, value: Any, count: int | None = None) -> list[Any]:
    """Returns the items of a sequence argument. Raises unless there are `count`, if given."""
    items = list(value) if np.iterable(value) else None
    if items is None or count not in (None, len(items)):
        wanted = "a sequence" if count is None else f"a sequence of {count} items"
        raise StructureError(f"{name}: {what} must be {wanted}, not {value!r}")
    return items


def normalize_axis(name: str, axis: Any, rank: int) -> int:
    if not is_plain_integer(axis := plain(axis)):
        raise DTypeError(f"{name}: an axis must be a plain integer, not {axis!r}")
    if not -rank <= int(axis) < rank:
        raise AxisError(f"{name}: axis {axis} is out of bounds for an array with {rank} axes")
    return int(axis) % rank


def normalize_axes(name: str, axes: Any, rank: int) -> tuple[int, ...]:
    """Returns one axis or several as a tuple of non-negative axes. None means all axes."""
    if axes is None:
        return tuple(range(rank))
    several = axes if np.iterable(axes) else [axes]
    found = tuple(normalize_axis(name, axis, rank) for axis in several)
    if len(set(found)) < len(found):
        raise AxisError(f"{name}: the axes {axes} repeat")
    return found


def deliver(name: str, result: Var | Traced, out: Any, casting: Any = "same_kind") -> Traced:
    """Returns `result` as a new array, or writes it to `out` and returns `out`."""
    result = result.value if isinstance(result, Tracer) else result
    out = out[0] if isinstance(out, tuple) else out
    if out is None:
        return Tracer(result)
    if not isinstance(out, Tracer):
        raise TraceError(
            f"{name}: cannot write a traced value into a plain array",
            f"Write `a = a + x` for `a += x`, or make the array with {ways_to_make_arrays()}.",
        )
    if not can_cast(result.dtype, out.dtype, casting):
        raise DTypeError(f"{name}: cannot cast the result from {result.dtype} to {out.dtype}")
    out.assign(stretched(name, convert(result, out.dtype), out.shape))
    return out
