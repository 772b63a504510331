"""Reading and writing by index."""

import dataclasses
import functools
import operator
import typing
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.checks import require
from ferrule.control.sizes import may_be_equal, require_equal
from ferrule.dims import Shape, Size
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.numpy import masks
from ferrule.numpy.promotion import cast, operand, require_items_fit, stretched
from ferrule.numpy.selection import Selection, fitted_mask, parse
from ferrule.ops import shape as ops
from ferrule.ops.base import other_axes
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.elementwise import bitwise_and, equal, greater, less
from ferrule.ops.indexing import COMBINERS, Gather, Scatter, in_range
from ferrule.ops.pointwise import convert, select
from ferrule.ops.reduce import Reduce
from ferrule.ops.slicing import Pad, Slice, UpdateSlice, span
from ferrule.trace.dispatch import implements
from ferrule.trace.storage import Lens
from ferrule.trace.tracer import Tracer

#: Up to this many indices are checked for duplicates pairwise, which avoids a table as large as the
#: target array.
_MOST_COMPARED_IN_PAIRS = 128


def _reversed(selection: Selection, x: Var) -> Var:
    return ops.Reverse(tuple(selection.reversed_axes))(x) if selection.reversed_axes else x


def _block_order(selection: Selection) -> tuple[int, ...]:
    axes = selection.indexed_axes
    return (*axes, *other_axes(len(selection.block_shape), axes))


def _corner(selection: Selection) -> tuple[list[Var], Shape]:
    """Returns the starts of a dynamic window around the block, and the block's starts within it.

    If no start is traced, there is no window, and the first list is empty.
    """
    if not any(isinstance(start, Var) for start in selection.starts):
        return [], tuple(typing.cast(list[Size], selection.starts))
    starts = [x if isinstance(x, Var) else ops.size_value(x) for x in selection.starts]
    return starts, (0,) * len(starts)


def _window(selection: Selection, x: Var, corner: list[Var]) -> Var:
    spans = tuple(map(span, selection.sizes, selection.steps))
    return DynamicSlice(spans)(x, *corner) if corner else x


def _read_block(selection: Selection, x: Var) -> Var:
    """Reads the sliced block, with its indexed axes moved to the front."""
    corner, starts = _corner(selection)
    x = _window(selection, x, corner)
    if not dims.same(x.shape, tuple(selection.sizes)):
        x = Slice(starts, tuple(selection.sizes), tuple(selection.steps))(x)
    block = ops.reshape(_reversed(selection, x), selection.block_shape)
    return ops.transpose(block, _block_order(selection))


def _write_block(selection: Selection, x: Var, block: Var) -> Var:
    block = ops.transpose(block, ops.inverse(_block_order(selection)))
    block = _reversed(selection, ops.reshape(block, selection.sizes))
    corner, starts = _corner(selection)
    if set(selection.steps) - {1}:
        old = _window(selection, x, corner)
        spread = Pad(old.shape, starts, tuple(selection.steps))
        block = select(spread(ops.full(block.shape, True, dtypes.BOOL)), spread(block), old)
    if dims.same(block.shape, x.shape):
        return block
    return DynamicUpdateSlice()(x, block, *corner) if corner else UpdateSlice(starts)(x, block)


def _result_order(selection: Selection) -> list[int]:
    """Returns the permutation that moves a gather's leading index axes to where NumPy puts them."""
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
    """Returns `x` with `values` written to, or combined into, the selected elements."""
    shape = result_shape(selection)
    values = _with_rank(values, len(shape)) if values.ndim > len(shape) else values
    if any(map(dims.depends_on_data, shape)) and not selection.indices:
        selection = _at_sizes_of(selection, values.shape)
        shape = result_shape(selection)
    values = stretched("assignment", values, shape)
    values = ops.transpose(values, ops.inverse(_result_order(selection)))
    if indices := selection.indices:
        block = _read_block(selection, x)
        if kind == "set" and not selection.is_unique:
            indices = without_overwritten(indices, block.shape[: len(indices)])
        values = Scatter(kind)(block, values, *indices)
    elif kind != "set":
        values = COMBINERS[kind](_read_block(selection, x), values)
    return _write_block(selection, x, values)


def _at_sizes_of(selection: Selection, shape: Shape) -> Selection:
    """Gives a traced slice the assigned values' size, after a run-time check that they match."""
    sizes, block_shape = list(selection.sizes), list(selection.block_shape)
    for axis, size in zip(reversed(range(len(block_shape))), reversed(shape), strict=False):
        source = selection.sources[axis]
        if source is None or not isinstance(selection.starts[source], Var):
            continue
        is_fixed = not (dims.same(size, 1) or dims.depends_on_data(size))
        if is_fixed and may_be_equal(sizes[source], size):
            require_equal("assignment", sizes[source], size)
            sizes[source] = block_shape[axis] = size
    return dataclasses.replace(selection, sizes=sizes, block_shape=block_shape)


def without_overwritten(indices: list[Var], shape: Shape) -> list[Var]:
    """Moves all but the last of duplicate indices out of range, so that a scatter drops them."""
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
    if _is_traced_mask(index):
        return Tracer(masks.selected(x.value, fitted_mask(index, x.shape, 0).value))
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


def _is_traced_mask(item: Any) -> bool:
    return isinstance(item, Tracer) and item.dtype == dtypes.BOOL and item.known() is None


def _write_through_mask(x: Var, items: list[Any], place: int, values: Var, kind: str) -> Var | None:
    """Writes through the mask `items[place]` with a select, so that no shape depends on data.

    Returns None if the other index items do not allow that.
    """
    mask, before, after = items[place].value, items[:place], items[place + 1 :]
    if any(
        np.ndim(operand(item)) or _is_traced_mask(item)
        for item in before + after
        if _is_index(item)
    ):
        return None
    selection = parse((*before, *[slice(None)] * mask.ndim, *after), x.shape)
    if not selection.is_view:
        return None
    block = read(selection, x)
    keeps = [item is None or isinstance(item, slice) for item in items]
    first = sum(keeps[:place])
    if any(item is ... for item in before):
        first += block.ndim - mask.ndim - sum(keeps)
    axes = range(first, first + mask.ndim)
    mask = fitted_mask(items[place], block.shape, first).value
    order = (*axes, *other_axes(block.ndim, axes))
    block = ops.transpose(block, order)
    advanced = [n for n, item in enumerate(items) if not keeps[n] and item is not ...]
    is_adjacent = advanced[-1] - advanced[0] < len(advanced)
    values = _spread_over(mask, _with_rank(values, block.ndim - mask.ndim + 1), first * is_adjacent)
    values = ops.broadcast_to(values, block.shape)
    values = values if kind == "set" else COMBINERS[kind](block, values)
    block = select(ops.broadcast(mask, block.shape, range(mask.ndim)), values, block)
    return write(selection, x, ops.transpose(block, ops.inverse(order)))


def _is_index(item: Any) -> bool:
    return not (item is None or item is ... or isinstance(item, slice))


def _with_rank(values: Var, rank: int) -> Var:
    """Adds or drops leading axes of size 1 to bring `values` to `rank` axes."""
    while values.ndim > rank and dims.same(values.shape[0], 1):
        values = ops.reshape(values, values.shape[1:])
    return ops.reshape(values, (1,) * (rank - values.ndim) + values.shape)


def _spread_over(mask: Var, values: Var, axis: int) -> Var:
    """Spreads the slices of `values` along `axis` over the mask's true elements, or repeats one."""
    values = ops.move_axis(values, axis, 0)
    count, *rest = values.shape
    if dims.same(count, 1):
        return ops.reshape(values, (*[1] * mask.ndim, *rest))
    if whole := masks.in_place(values, mask):
        return whole
    flags, is_fixed = Tracer(mask).ravel(), not dims.depends_on_data(count)
    fits = flags.sum() == count
    given = f"{count} values" if is_fixed else "values"
    message = f"a mask does not have as many true elements as the {given} to assign"
    require((fits if is_fixed else fits | (dims.as_number(count) == 1)).value, ShapeError, message)
    return Gather()(values, (flags.cumsum() - 1).reshape(mask.shape).value)


def updated(x: Var, index: Any, values: Any, kind: str, mode: str | None, unique: bool) -> Var:
    require_items_fit(values, x.dtype)
    new = cast(operand(values), x.dtype)
    if kind != "set" and x.dtype == dtypes.BOOL:
        counts = convert(x, dtypes.INT32), index, Tracer(new), kind, mode, unique
        return convert(updated(*counts), dtypes.BOOL)
    items = list(index) if isinstance(index, tuple) else [index]
    for place, item in enumerate(items):
        if _is_traced_mask(item) and (found := _write_through_mask(x, items, place, new, kind)):
            return found
    selection = parse(index, x.shape, mode)
    selection.is_unique |= unique
    return write(selection, x, new, kind)


@implements(operator.setitem)
def set_item(x: Tracer, index: Any, values: Any) -> None:
    x.assign(updated(x.value, index, values, "set", None, unique=False))


def default_fill(x: Var) -> Var:
    return ops.full((), np.nan if dtypes.is_inexact(x.dtype) else 0, x.dtype)
