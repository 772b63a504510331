"""Reading and writing by index."""

import functools
import operator
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dims import Shape
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.numpy.promotion import cast, deliver, normalize_axis, operand, traced
from ferrule.numpy.selection import Selection, parse
from ferrule.ops import shape as ops
from ferrule.ops.base import other_axes
from ferrule.ops.elementwise import bitwise_and, equal, greater, less
from ferrule.ops.indexing import COMBINERS, Gather, Scatter, in_range
from ferrule.ops.pointwise import convert, select
from ferrule.ops.reduce import Reduce
from ferrule.ops.slicing import Pad, Slice, UpdateSlice
from ferrule.trace.dispatch import implements
from ferrule.trace.storage import Lens
from ferrule.trace.tracer import Tracer

#: Up to this many updates are compared in pairs, which needs no table as large as the target.
_MOST_COMPARED_IN_PAIRS = 128


def _reversed(selection: Selection, x: Var) -> Var:
    return ops.Reverse(tuple(selection.reversed_axes))(x) if selection.reversed_axes else x


def _block_order(selection: Selection) -> tuple[int, ...]:
    axes = selection.indexed_axes
    return (*axes, *other_axes(len(selection.block_shape), axes))


def _read_block(selection: Selection, x: Var) -> Var:
    """The block, with its indexed axes first."""
    if x.shape != tuple(selection.sizes):
        x = Slice(tuple(selection.starts), tuple(selection.sizes), tuple(selection.steps))(x)
    block = ops.reshape(_reversed(selection, x), selection.block_shape)
    return ops.transpose(block, _block_order(selection))


def _write_block(selection: Selection, x: Var, block: Var) -> Var:
    block = ops.transpose(block, ops.inverse(_block_order(selection)))
    block = _reversed(selection, ops.reshape(block, selection.sizes))
    if set(selection.steps) <= {1}:
        return block if block.shape == x.shape else UpdateSlice(tuple(selection.starts))(x, block)
    spread = Pad(x.shape, tuple(selection.starts), tuple(selection.steps))
    return select(spread(ops.full(block.shape, True, dtypes.BOOL)), spread(block), x)


def _result_order(selection: Selection) -> list[int]:
    """Moves the indices' own axes from the front of a gather to where NumPy puts them."""
    own = selection.indices[0].ndim if selection.indices else 0
    rest = range(own, own + len(selection.block_shape) - len(selection.indices))
    return [*rest[: selection.position], *range(own), *rest[selection.position :]]


def result_shape(selection: Selection) -> Shape:
    sizes = [selection.block_shape[axis] for axis in _block_order(selection)]
    if selection.indices:
        sizes[: len(selection.indices)] = selection.indices[0].shape
    return tuple(sizes[axis] for axis in _result_order(selection))


def read(selection: Selection, x: Var, fill: Var | None = None) -> Var:
    result = block = _read_block(selection, x)
    if indices := selection.indices:
        result = Gather()(block, *indices)
        if fill is not None:
            inside = ops.broadcast(
                in_range(indices, block.shape), result.shape, range(indices[0].ndim)
            )
            result = select(inside, result, ops.broadcast_to(fill, result.shape))
    return ops.transpose(result, _result_order(selection))


def write(selection: Selection, x: Var, values: Var, kind: str = "set") -> Var:
    """`x` with `values` set at, or combined into, the selected places."""
    shape = result_shape(selection)
    while values.ndim > len(shape) and values.shape[0] == 1:
        values = ops.reshape(values, values.shape[1:])
    values = ops.transpose(ops.broadcast_to(values, shape), ops.inverse(_result_order(selection)))
    if indices := selection.indices:
        block = _read_block(selection, x)
        if kind == "set" and not selection.is_unique:
            indices = _without_overwritten(indices, block.shape[: len(indices)])
        values = Scatter(kind)(block, values, *indices)
    elif kind != "set":
        values = COMBINERS[kind](_read_block(selection, x), values)
    return _write_block(selection, x, values)


def _without_overwritten(indices: list[Var], shape: Shape) -> list[Var]:
    """Sends all but the last of equal indices out of range, where a scatter drops them."""
    count = indices[0].spec.size
    flat = [ops.reshape(index, [count]) for index in indices]
    if isinstance(count, int) and count <= _MOST_COMPARED_IN_PAIRS:
        square = (count, count)
        same = [equal(ops.broadcast(i, square, [0]), ops.broadcast(i, square, [1])) for i in flat]
        is_later = less(ops.iota(square, 0), ops.iota(square, 1))
        overwritten = Reduce("max", (1,))(functools.reduce(bitwise_and, same, is_later))
    else:
        order = ops.Iota(count)()
        last = Scatter("max")(ops.full(shape, 0, dtypes.INT64), order, *flat)
        overwritten = greater(Gather()(last, *flat), order)
    return [select(ops.reshape(overwritten, indices[0].shape), -1, indices[0]), *indices[1:]]


@implements(operator.getitem)
def get_item(x: Tracer, index: Any) -> Tracer:
    selection = parse(index, x.shape)
    is_element = not (result_shape(selection) or selection.has_ellipsis)
    if is_element or x.is_scalar or not selection.is_view:
        return Tracer(read(selection, x.value), as_array=selection.has_ellipsis)
    signs = [-1 if axis in selection.reversed_axes else 1 for axis in range(x.ndim)]
    strides = tuple(
        0 if source is None else x.element_strides[source] * selection.steps[source] * signs[source]
        for axis, source in enumerate(selection.sources)
        if axis not in selection.indexed_axes
    )
    return x.viewed(
        Lens(functools.partial(read, selection), functools.partial(write, selection), strides)
    )


def leading_mask(index: Any, x: Var) -> Var | None:
    """`index` spread over all of `x`, if it is one traced mask of the leading axes."""
    if not (isinstance(index, Tracer) and index.dtype == dtypes.BOOL):
        return None
    if index.shape != x.shape[: index.ndim]:
        raise ShapeError(f"a mask of shape {index.shape} does not fit {x.spec}")
    return ops.broadcast(index.value, x.shape, range(index.ndim))


def updated(x: Var, index: Any, values: Any, kind: str, mode: str | None, unique: bool) -> Var:
    new = cast(operand(values), x.dtype)
    if kind != "set" and x.dtype == dtypes.BOOL:
        counts = convert(x, dtypes.INT32), index, Tracer(new), kind, mode, unique
        return convert(updated(*counts), dtypes.BOOL)
    if (mask := leading_mask(index, x)) and new.ndim <= x.ndim - index.ndim:
        new = ops.broadcast_to(new, x.shape)
        return select(mask, new if kind == "set" else COMBINERS[kind](x, new), x)
    selection = parse(index, x.shape, mode)
    selection.is_unique |= unique
    return write(selection, x, new, kind)


@implements(operator.setitem)
def set_item(x: Tracer, index: Any, values: Any) -> None:
    x.assign(updated(x.value, index, values, "set", None, unique=False))


@implements(np.take)
def take(
    a: Any, indices: Any, axis: int | None = None, out: Any = None, mode: str = "raise"
) -> Tracer:
    x = traced(a) if axis is not None else traced(a).ravel()
    axis = normalize_axis("take", axis or 0, x.ndim)
    index = operand(indices)
    if getattr(index, "dtype", None) == dtypes.BOOL:
        index = index.astype(np.int64)
    if mode in ("wrap", "clip"):  # NumPy's clip does not count from the end
        index = index % np.int64(x.shape[axis]) if mode == "wrap" else np.maximum(index, 0)
    selection = parse((slice(None),) * axis + (index,), x.shape, "clip" if mode == "wrap" else mode)
    fill = default_fill(x.value) if mode in ("fill", "drop") else None
    return deliver("take", read(selection, x.value, fill), out)


def default_fill(x: Var) -> Var:
    return ops.full((), np.nan if dtypes.is_float(x.dtype) else 0, x.dtype)


@implements(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Tracer:
    x, index = traced(arr) if axis is not None else traced(arr).ravel(), operand(indices)
    axis = normalize_axis("take_along_axis", axis or 0, x.ndim)
    if np.ndim(index) != x.ndim:
        raise ShapeError(f"take_along_axis: {np.shape(index)} and {x.shape} differ in rank")
    grids = [
        Tracer(ops.iota([size if each == own else 1 for each, size in enumerate(x.shape)], own))
        for own in range(x.ndim)
    ]
    return x[(*grids[:axis], index, *grids[axis + 1 :])]
