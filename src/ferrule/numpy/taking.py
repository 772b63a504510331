"""The functions that read and write by index."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.errors import ArgumentError, DTypeError, IndexingError, ShapeError, TraceError
from ferrule.numpy.indexing import default_fill, read
from ferrule.numpy.promotion import (
    can_cast,
    deliver,
    normalize_axis,
    operand,
    plain,
    require_items_fit,
    traced,
)
from ferrule.numpy.selection import parse
from ferrule.numpy.updates import at
from ferrule.ops.shape import iota
from ferrule.trace.advice import ways_to_make_arrays
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Traced, Tracer, is_weak


def _in_mode(indices: Any, size: Any, mode: str) -> tuple[Any, str]:
    """Converts indices and a NumPy `mode` to the equivalent indices and mode for `at`."""
    index = operand(indices)
    if getattr(index, "dtype", None) == dtypes.BOOL or dims.same(np.size(index), 0):
        index = index.astype(np.int64)
    if mode == "wrap":
        return traced(index).astype(np.int64, casting="same_kind") % size, "clip"
    # NumPy clips a negative index to 0, where `at` would count it from the end.
    return np.maximum(index, 0) if mode == "clip" else index, mode


@implements(np.take)
def take(
    a: Any, indices: Any, axis: int | None = None, out: Any = None, mode: str = "raise"
) -> Traced:
    x = traced(a) if axis is not None else traced(a).ravel()
    axis = normalize_axis("take", axis or 0, x.ndim)
    index, mode = _in_mode(indices, x.shape[axis], mode)
    selection = parse((slice(None),) * axis + (index,), x.shape, mode)
    fill = default_fill(x.value) if mode in ("fill", "drop") else None
    return deliver("take", read(selection, x.value, fill), out)


def _along(name: str, x: Traced, indices: Any, axis: int | None) -> tuple[Any, ...]:
    index, axis = operand(indices), normalize_axis(name, axis or 0, x.ndim)
    if np.ndim(index) != x.ndim:
        raise ShapeError(
            f"{name}: the indices {np.shape(index)} and the array {x.shape} differ in rank"
        )
    if not dtypes.is_integer(index.dtype):
        raise IndexingError(f"{name}: the indices must be integers, not {index.dtype}")
    grids = [
        Tracer(iota([size if each == own else 1 for each, size in enumerate(x.shape)], own))
        for own in range(x.ndim)
    ]
    return (*grids[:axis], index, *grids[axis + 1 :])


@implements(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1, mode: str = "raise") -> Traced:
    x = traced(arr) if axis is not None else traced(arr).ravel()
    return at(x)[_along("take_along_axis", x, indices, axis)].get(mode)


def writable(name: str, a: Any) -> Traced:
    if not isinstance(a, Tracer):
        raise TraceError(
            f"{name}: cannot write a traced value into a plain array",
            f"Make the array with {ways_to_make_arrays()}.",
        )
    return a


@implements(np.put_along_axis)
def put_along_axis(arr: Any, indices: Any, values: Any, axis: int | None) -> None:
    x = writable("put_along_axis", arr)
    whole = x if axis is not None else x.ravel()
    x[...] = at(whole)[_along("put_along_axis", whole, indices, axis)].set(values).reshape(x.shape)


@implements(np.put)
def put(a: Any, ind: Any, v: Any, mode: str = "raise") -> None:
    x = writable("put", a)
    require_items_fit(v if isinstance(v, list | tuple) else [v], x.dtype)
    index, mode = _in_mode(np.ravel(operand(ind)), x.size, mode)
    if not dims.same(np.size(v := traced(v)), 0):
        x[...] = at(x.ravel())[index].set(np.resize(v, index.shape), mode).reshape(x.shape)


@implements(np.copyto)
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    x, new = writable("copyto", dst), operand(src)
    source = np.result_type(x, new) if is_weak(new) else new.dtype
    if not can_cast(source, x.dtype, casting):
        raise DTypeError(f"copyto: cannot cast {source} to {x.dtype} with {casting=}")
    x[...] = np.where(where, at(x)[...].set(new), x)


@implements(np.putmask)
def putmask(a: Any, mask: Any, values: Any) -> None:
    x, mask, values = writable("putmask", a), traced(mask), traced(values)
    if not dims.same(np.size(mask), x.size):
        raise ArgumentError(
            f"putmask: the mask {np.shape(mask)} and the array {x.shape} differ in size"
        )
    if not dims.same(values.size, 0):
        x[...] = np.where(mask.reshape(x.shape), np.resize(values.astype(x.dtype), x.shape), x)


@implements(np.compress)
def compress(condition: Any, a: Any, axis: int | None = None, out: Any = None) -> Traced:
    if np.ndim(known := plain(traced(condition))) != 1:
        raise ShapeError(f"compress: the condition must have one axis, not {np.shape(known)}")
    return take(a, np.flatnonzero(known), axis, out)


implements(np.extract)(lambda condition, arr: compress(traced(condition).ravel(), arr))


@implements(np.ndarray.flat)
class Flat:
    """The result of `x.flat`, which reads and writes the elements by their flat index."""

    def __init__(self, array: Tracer) -> None:
        self.base = array

    def __len__(self) -> int:
        return int(self.base.size)

    def __iter__(self) -> Any:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Traced:
        return self.base.flatten()[index]

    def __setitem__(self, index: Any, values: Any) -> None:
        require_items_fit(values, self.base.dtype)
        flat, values = self.base.flatten(), operand(values)
        if dims.same(np.size(values), 0):
            return
        flat[index] = np.resize(traced(values), flat[index].shape) if np.ndim(values) else values
        self.base[...] = flat.reshape(self.base.shape)
