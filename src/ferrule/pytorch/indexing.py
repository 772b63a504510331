"""Operators whose indices are arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import dtypes, numpy as fnp
from ferrule.autodiff.derivatives import detach
from ferrule.control.checks import require
from ferrule.errors import ShapeError
from ferrule.numpy.updates import at
from ferrule.pytorch.table import along, as_array, aten, wide, with_axis
from ferrule.trace.tracer import Traced


def _not_negative(index: Traced, size: Any) -> Traced:
    """Maps negative indices out of range, as PyTorch rejects them in these operators."""
    return np.where(index < 0, size, index.astype(np.int64))


def _index(indices: Sequence[Traced | None]) -> tuple[Any, ...]:
    return tuple(
        slice(None) if x is None else x.astype(bool) if x.dtype == np.uint8 else x for x in indices
    )


aten("index", "_unsafe_index")(lambda x, indices: x[_index(indices)])
aten("nonzero")(lambda x: np.argwhere(x))


@aten("index_put", "_unsafe_index_put")
def _put(x: Traced, indices: Sequence[Traced | None], values: Traced, accumulate: bool) -> Traced:
    places = at(x)[_index(indices)]
    return (places.add if accumulate else places.set)(values.astype(x.dtype))


@aten("index_select")
def _select(x: Traced, axis: int, index: Traced) -> Traced:
    if not x.ndim:
        return x[None][_not_negative(index, 1)].reshape(())
    return x[along(axis, x.ndim, _not_negative(with_axis(index), x.shape[axis]))]


@aten("embedding")
def _embedding(table: Traced, index: Traced, padding: int, *_: Any) -> Traced:
    """Looks up rows of `table`. The row at `padding` gets no gradient."""
    rows = table[_not_negative(index, table.shape[0])]
    return rows if padding < 0 else np.where((index == padding)[..., None], detach(rows), rows)


def _places(x: Traced, axis: int, index: Traced) -> tuple[Traced, ...]:
    """Returns a full NumPy index. On the other axes, `index` may be shorter than `x`."""
    places = list(fnp.indices(index.shape, sparse=True))
    places[axis] = _not_negative(index, x.shape[axis])
    return tuple(places)


def _like(index: Traced, values: Any, dtype: dtypes.DType) -> Traced:
    values = as_array(values, dtype)
    return values[tuple(map(slice, index.shape))] if values.ndim else values


@aten("gather")
def _gather(x: Traced, axis: int, index: Traced) -> Traced:
    return with_axis(x)[_places(with_axis(x), axis, with_axis(index))].reshape(index.shape)


@aten("scatter.src", "scatter.value")
def _scatter(x: Traced, axis: int, index: Traced, values: Any) -> Traced:
    own, index = with_axis(x), with_axis(index)
    return at(own)[_places(own, axis, index)].set(_like(index, values, x.dtype)).reshape(x.shape)


@aten("scatter_add", "scatter_reduce.two")
def _scatter_reduce(
    x: Traced,
    axis: int,
    index: Traced,
    values: Traced,
    kind: str = "sum",
    *,
    include_self: bool = True,
) -> Traced:
    own, index = wide(with_axis(x)), with_axis(index)
    places, values = _places(own, axis, index), _like(index, values, own.dtype)
    least, greatest = dtypes.extremes(own.dtype)
    first = {"amax": least, "amin": greatest, "prod": 1}.get(kind, 0)
    result = own.copy() if include_self else at(own)[places].set(own.dtype.type(first)).copy()
    ufunc = {"amax": np.maximum, "amin": np.minimum, "prod": np.multiply}.get(kind, np.add)
    ufunc.at(result, places, values)
    if kind == "mean":
        counts = np.maximum(at(np.full_like(own, include_self))[places].add(1), 1)
        result = result / counts if dtypes.is_inexact(own.dtype) else result // counts
    return result.reshape(x.shape)


@aten("masked_scatter")
def _masked_scatter(x: Traced, mask: Traced, values: Traced) -> Traced:
    x, mask = np.broadcast_arrays(x, mask)
    require((mask.sum() <= values.size).value, ShapeError, "masked_scatter: too few values")
    places = np.cumsum(mask.ravel()).reshape(mask.shape) - 1
    return np.where(mask, at(np.append(values, x.dtype.type(0)))[places].get("clip"), x)


@aten("_embedding_bag", "_embedding_bag_forward_only")
def _embedding_bag(
    table: Traced, index: Traced, offsets: Traced, _: bool, mode: int, __: bool,
    weights: Traced | None, has_last_offset: bool, padding: int,
) -> tuple[Traced, None, None, None]:  # fmt: skip
    """`mode` is 0 for sum, 1 for mean, 2 for max. Only PyTorch's backward reads results 1 to 3."""
    count = offsets.shape[0] - has_last_offset
    bags = np.searchsorted(offsets, fnp.arange(index.shape[0]), "right") - 1
    bags = np.where(index == padding, count, bags)
    rows = wide(table[_not_negative(index, table.shape[0])])
    rows = rows if weights is None else rows * weights[:, None]
    sizes = at(fnp.zeros(count, rows.dtype))[bags].add(1, "drop")[:, None]
    start = fnp.full((count, table.shape[1]), -np.inf if mode == 2 else 0, rows.dtype)
    if mode == 2:
        return np.where(sizes > 0, at(start)[bags].max(rows, "drop"), 0), None, None, None
    total = at(start)[bags].add(rows, "drop")
    return total / np.maximum(sizes, 1) if mode else total, None, None, None
