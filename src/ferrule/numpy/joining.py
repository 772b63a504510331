"""Functions that join, split or repeat arrays."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.sizes import of_one_shape
from ferrule.dims import Dim, Size
from ferrule.errors import ArgumentError, DTypeError, IndexingError, ShapeError, TraceError
from ferrule.numpy.creation import known_shape
from ferrule.numpy.promotion import (
    can_cast,
    cast,
    common_dtype,
    deliver,
    dtype_of,
    is_plain_integer,
    normalize_axis,
    operand,
    plain,
    stacked,
    traced,
)
from ferrule.numpy.taking import take
from ferrule.numpy.views import at_least, at_least_3d, expand_dims, moveaxis, ravel
from ferrule.ops import shape as ops, slicing
from ferrule.trace.dispatch import implements, implements_each
from ferrule.trace.tracer import Traced, Tracer


@implements(np.concatenate)
def concatenate(
    arrays: Iterable[Any],
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: Any = None,
    casting: Any = "same_kind",
) -> Traced:
    parts = [ravel(part) if axis is None else operand(part) for part in arrays]
    if not parts:
        raise ArgumentError("concatenate: needs at least one array")
    common = common_dtype(*parts) if dtype is None else dtypes.canonical(dtype)
    for source in set(map(dtype_of, parts)) if dtype is not None else ():
        if not can_cast(source, common, casting):
            raise DTypeError(f"concatenate: cannot cast {source} to {common} with {casting=}")
    values = [cast(part, common) for part in parts]
    axis = normalize_axis("concatenate", axis or 0, values[0].ndim)
    values = of_one_shape("concatenate", values, but=axis)
    return deliver("concatenate", slicing.concatenate(values, axis), out, casting)


@implements(np.stack)
def stack(arrays: Iterable[Any], axis: int = 0, out: Any = None, **options: Any) -> Traced:
    parts = list(map(traced, arrays))
    if len({part.shape for part in parts}) > 1:
        parts = list(map(Tracer, of_one_shape("stack", [part.value for part in parts])))
    if len({part.shape for part in parts}) > 1:
        raise ShapeError(f"stack: the arrays differ in shape: {[part.shape for part in parts]}")
    return concatenate([expand_dims(part, axis) for part in parts], axis, out, **options)


@implements(np.vstack)
def vstack(tup: Iterable[Any], **options: Any) -> Traced:
    return concatenate([at_least(part, 2) for part in tup], **options)


@implements(np.hstack)
def hstack(tup: Iterable[Any], **options: Any) -> Traced:
    parts = [at_least(part, 1) for part in tup]
    return concatenate(parts, int(bool(parts) and parts[0].ndim > 1), **options)


@implements(np.dstack)
def dstack(tup: Iterable[Any]) -> Traced:
    return concatenate(list(map(at_least_3d, tup)), 2)


@implements(np.column_stack)
def column_stack(tup: Iterable[Any]) -> Traced:
    return concatenate([x if x.ndim > 1 else at_least(x, 2).T for x in map(traced, tup)], 1)


@implements(np.block)
def block(arrays: Any) -> Traced:
    def leaves(item: Any, depth: int) -> list[tuple[Any, int]]:
        if not isinstance(item, list):
            return [(item, depth)]
        return [leaf for each in item for leaf in leaves(each, depth + 1)]

    found = leaves(arrays, 0)
    if len(depths := {depth for _, depth in found}) != 1:
        raise ShapeError("block: the lists must be nested equally deep, and not be empty")
    rank = max(*depths, *(np.ndim(operand(leaf)) for leaf, _ in found))

    def join(item: Any, axis: int) -> Traced:
        if not isinstance(item, list):
            return at_least(item, rank).copy()
        return concatenate([join(each, axis + 1) for each in item], axis)

    return join(arrays, -depths.pop())


@implements(np.array_split)
def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Tracer]:
    x = traced(ary)
    axis = normalize_axis("split", axis, x.ndim)
    if is_plain_integer(indices_or_sections):
        if (count := int(indices_or_sections)) < 1:
            raise ArgumentError(f"split: cannot make {count} sections")
        each, extra = x.shape[axis] // count, x.shape[axis] % count
        edges: list[Any] = [i * each + dims.minimum(i, extra) for i in range(count + 1)]
    else:
        edges = [0, *indices_or_sections, None]
    return [x[(slice(None),) * axis + (slice(start, stop),)] for start, stop in pairwise(edges)]


@implements(np.split)
def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Tracer]:
    parts = array_split(ary, indices_or_sections, axis)
    if is_plain_integer(indices_or_sections) and not dims.same(parts[0].shape, parts[-1].shape):
        raise ShapeError(
            f"split: axis {axis} of {traced(ary).value.spec} cannot be divided into {len(parts)} "
            "equal sections"
        )
    return parts


@implements_each(np.vsplit, np.hsplit, np.dsplit)
def _split_by_name(name: str, ary: Any, indices_or_sections: Any) -> list[Tracer]:
    x = traced(ary)
    axis, rank = {"vsplit": (0, 2), "hsplit": (int(x.ndim > 1), 1), "dsplit": (2, 3)}[name]
    if x.ndim < rank:
        raise ShapeError(f"{name}: {x.shape} must have at least {rank} axes")
    return split(x, indices_or_sections, axis)


@implements(np.unstack)
def unstack(x: Any, /, *, axis: int = 0) -> tuple[Tracer, ...]:
    return tuple(moveaxis(traced(x), axis, 0))


@implements(np.tile)
def tile(A: Any, reps: Any) -> Tracer:
    counts = known_shape("tile", reps)
    x = at_least(A, len(counts)).value
    pairs = list(zip((1,) * (x.ndim - len(counts)) + counts, x.shape, strict=True))
    spread = ops.broadcast(x, [n for pair in pairs for n in pair], range(1, 2 * x.ndim, 2))
    return Tracer(ops.reshape(spread, [count * size for count, size in pairs]), as_array=True)


@implements(np.repeat)
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Tracer:
    x = (ravel(a) if axis is None else at_least(a, 1)).value
    axis = normalize_axis("repeat", axis or 0, x.ndim)
    if isinstance(repeats := plain(stacked(repeats)), Tracer):
        raise TraceError(
            "repeat: the shape of the result would depend on data",
            "For n elements, index with np.searchsorted(repeats.cumsum(), np.arange(n), 'right').",
        )
    if np.ndim(repeats):
        return take(Tracer(x), np.repeat(np.arange(int(x.shape[axis])), repeats), axis)
    (count,) = known_shape("repeat", repeats)
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    kept = [each + (each > axis) for each in range(x.ndim)]
    spread = ops.broadcast(x, (*before, size, count, *after), kept)
    return Tracer(ops.reshape(spread, (*before, size * count, *after)))


@implements(np.roll)
def roll(a: Any, shift: Any, axis: Any = None) -> Tracer:
    x = traced(a)
    if axis is None:
        return roll(ravel(x), shift, 0).reshape(x.shape)
    amounts = list(shift) if np.iterable(shift) else [shift]
    for position, each in np.broadcast(range(len(amounts)), axis):
        size, amount = x.shape[normalize_axis("roll", each, x.ndim)], plain(amounts[position])
        if isinstance(amount, Tracer):
            x = take(x, Tracer(ops.Iota(size)()) - amount.astype(np.int64), each, mode="wrap")
        else:
            head, tail = array_split(x, [-int(amount) % size if size else 0], each)
            x = concatenate([tail, head], each)
    return x.copy()


@implements(np.resize)
def resize(a: Any, new_shape: Any) -> Traced:
    x, shape = ravel(a), known_shape("resize", new_shape)
    if dims.same(x.size, 0):
        return np.zeros_like(x, shape=shape)
    size = dims.product(shape)
    return tile(x, (size + x.size - 1) // x.size)[:size].reshape(shape)


@implements(np.append)
def append(arr: Any, values: Any, axis: int | None = None) -> Traced:
    return concatenate([traced(arr), traced(values)], axis)


@implements(np.delete)
def delete(arr: Any, obj: Any, axis: int | None = None) -> Traced:
    x, obj = ravel(arr) if axis is None else traced(arr), _known_places("delete", obj)
    axis = normalize_axis("delete", axis or 0, x.ndim)
    if isinstance(count := x.shape[axis], Dim) and is_plain_integer(obj):
        place = _place("delete", int(obj), count, count - 1)
        return concatenate(array_split(x, [place, place + 1], axis)[::2], axis)
    return take(x, np.delete(np.arange(int(count)), obj), axis)


def _known_places(name: str, places: Any) -> Any:
    if isinstance(places := plain(places), Tracer):
        raise TraceError(
            f"{name}: the indices must be known while tracing, but are a traced "
            f"{places.value.spec}",
            "Make the argument static, or choose with np.where.",
        )
    return places


def _place(name: str, index: int, count: Dim, last: Size) -> Size:
    if not -count <= index <= last:
        raise IndexingError(f"{name}: index {index} is out of bounds for {count} elements")
    return index + count if index < 0 else index


@implements(np.insert)
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Traced:
    x = ravel(arr) if axis is None else traced(arr)
    obj, axis = _known_places("insert", obj), normalize_axis("insert", axis or 0, x.ndim)
    new, count = at_least(values, x.ndim).astype(x.dtype), x.shape[axis]
    new = moveaxis(new, 0, axis) if is_plain_integer(obj) else new
    added = np.arange(int(count))[obj].size if isinstance(obj, slice) else np.size(obj)
    added = new.shape[axis] if added == 1 else added
    new = np.broadcast_to(new, (*x.shape[:axis], added, *x.shape[axis + 1 :]))
    if isinstance(count, Dim) and is_plain_integer(obj):
        before, after = array_split(x, [_place("insert", int(obj), count, count)], axis)
        return concatenate([before, new, after], axis)
    order = np.insert(np.arange(int(count)), obj, int(count) + np.arange(added))
    return take(concatenate([x, new], axis), order, axis)
