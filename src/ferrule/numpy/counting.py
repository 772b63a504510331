"""Histograms, and results whose size would depend on data unless it is given."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.markers import accumulator_cast
from ferrule.control.checks import require
from ferrule.errors import ArgumentError, DTypeError, ShapeError, TraceError
from ferrule.numpy.creation import full, known_shape
from ferrule.numpy.grids import linspace
from ferrule.numpy.masks import true_places
from ferrule.numpy.ordering import argsort, searchsorted
from ferrule.numpy.promotion import common_dtype, float_dtype, operand, plain, stacked, traced
from ferrule.numpy.reductions import detached
from ferrule.numpy.updates import at
from ferrule.ops.shape import Iota
from ferrule.trace.dispatch import implements, implements_each, unsupported
from ferrule.trace.tracer import Traced, Tracer


def _true_places(a: Any, size: Any) -> Traced:
    """Returns the flat indices of nonzero elements, cut or padded with -1 to `size` if given."""
    is_true = traced(a).astype(bool)
    if size is None:
        known = is_true.known()
        return (
            Tracer(true_places(is_true.value)) if known is None else traced(np.flatnonzero(known))
        )
    result, is_true = full(size, -1), is_true.ravel()
    rank = np.where(is_true, is_true.cumsum() - 1, result.size)
    return at(result)[rank].set(Tracer(Iota(is_true.size)()), "drop", unique_indices=True)


@implements(np.flatnonzero)
def flatnonzero(a: Any, *, size: Any = None, fill_value: int = 0) -> Traced:
    places = _true_places(a, size)
    return np.where(places < 0, fill_value, places)


@implements(np.nonzero)
def nonzero(a: Any, *, size: Any = None, fill_value: int = 0) -> tuple[Traced, ...]:
    if not np.ndim(a := traced(a)):
        raise ShapeError("nonzero needs an array with at least one axis")
    places = _true_places(a, size)
    return tuple(np.where(places < 0, fill_value, i) for i in _unravelled(places, np.shape(a)))


@implements(np.argwhere)
def argwhere(a: Any, *, size: Any = None, fill_value: int = 0) -> Traced:
    if not np.ndim(a := traced(a)):
        return argwhere(a[None], size=size)[:, :0]
    return np.stack(nonzero(a, size=size, fill_value=fill_value), 1)


def _unravelled(places: Traced, shape: Any) -> tuple[Traced, ...]:
    indices = []
    for size in reversed(shape[1:]):
        places, index = divmod(places, size)
        indices.append(index)
    return places, *reversed(indices)


@implements(np.unravel_index)
def unravel_index(indices: Any, shape: Any, order: str | None = "C") -> tuple[Traced, ...]:
    places = traced(indices).astype(np.int64, casting="same_kind")
    if order not in ("C", "F", None):
        raise ArgumentError(f"unravel_index: order must be 'C' or 'F', not {order!r}")
    direction, sizes = -1 if order == "F" else 1, known_shape("unravel_index", shape)
    inside = (places >= 0) & (places < dims.product(sizes))
    require(inside.value, ArgumentError, f"unravel_index: an index is outside {sizes}")
    return _unravelled(places, sizes[::direction])[::direction]


@implements(np.unique)
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
    size: Any = None,
    fill_value: Any = 0,
) -> Any:
    """With `size`, pads the values with `fill_value`, and the indices and counts with 0."""
    x = traced(ar)
    order = argsort(x, None)
    values = at(x.ravel())[order].get("clip")
    differs = values[1:] != values[:-1]
    differs = differs & ~np.isnan(values[:-1]) if equal_nan else differs
    is_first = np.concatenate([np.ones_like(values[:1], bool), differs])
    starts, group = _true_places(is_first, size), is_first.cumsum() - 1
    starts = np.where(starts < 0, x.size, starts)
    results = [at(values)[starts].get("fill", fill_value)]
    if return_index:
        results.append(at(order)[starts].get("fill"))
    if return_inverse:
        results.append(at(group)[order].set(group, "clip", unique_indices=True).reshape(x.shape))
    if return_counts:
        results.append(at(np.zeros_like(starts))[group].add(1, "drop"))
    return tuple(results) if len(results) > 1 else results[0]


@implements_each(np.unique_values, np.unique_counts, np.unique_inverse, np.unique_all)
def _unique_parts(name: str, x: Any, *, size: Any = None, fill_value: Any = 0) -> Any:
    wanted = (name.endswith((part, "all")) for part in ("index", "inverse", "counts"))
    results = unique(x, *wanted, equal_nan=False, size=size, fill_value=fill_value)
    return results if name == "unique_values" else type(getattr(np, name)([]))(*results)


@implements(np.bincount)
def bincount(x: Any, weights: Any = None, minlength: int = 0, *, length: Any = None) -> Traced:
    """Counts values. Those too large for `length` are dropped; with only `minlength` they raise."""
    index, weights = traced(x), None if weights is None else operand(weights)
    if dtypes.is_float(index.dtype):
        raise DTypeError(f"bincount takes integers, not {index.dtype}")
    if index.ndim != 1 or (weights is not None and not dims.same(np.shape(weights), index.shape)):
        raise ShapeError(
            "bincount: x must have one axis, and any weights the same shape; x has shape "
            f"{index.shape}"
        )
    index = index.astype(np.int64)
    require((index >= 0).value, ArgumentError, "bincount: a value is negative")
    if length is None and (known := index.known()) is not None:
        length = max(known.max(initial=-1) + 1, minlength)
    if length is None:
        if minlength == 0:
            raise TraceError(
                "the shape of bincount's result would depend on data",
                "Set the length with ferrule.numpy.bincount(..., length=n).",
            )
        message = f"bincount: a value is not below minlength={minlength}, which fixed the shape"
        require((index < (length := minlength)).value, ArgumentError, message)
    counts = full(length, 0 if weights is None else 0.0)
    return at(counts)[index].add(1 if weights is None else weights, "drop")


@implements(np.histogram_bin_edges)
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Traced:
    x, bins = detached(traced(a)), plain(stacked(bins))
    if isinstance(bins, str):
        raise unsupported(f"histogram with bins={bins!r}, whose count would depend on data,")
    if np.ndim(bins):
        edges = traced(bins).copy()
        require((edges[:-1] <= edges[1:]).value, ArgumentError, "histogram: the bins must rise")
        return edges
    (count,) = known_shape("histogram", bins)
    if dims.same(count, 0):
        raise ArgumentError("histogram: needs at least one bin")
    if range is None:
        range = (x.min(), x.max()) if not dims.same(x.size, 0) else (0, 1)
    dtype = float_dtype(common_dtype(x, *map(operand, range)))
    low, high = (traced(each) + 0.0 for each in range)
    is_range = (low <= high) & np.isfinite(low) & np.isfinite(high)
    require(is_range.value, ArgumentError, "histogram: the range must be finite, and rise")
    margin = (low == high).astype(low.dtype) / 2
    return linspace(low - margin, high + margin, count + 1, dtype=dtype)


@implements(np.histogram)
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Traced, Traced]:
    x, edges = traced(a), histogram_bin_edges(a, bins, range)
    weights = None if weights is None else traced(weights)
    if weights is not None and not dims.same(np.shape(weights), x.shape):
        raise ShapeError(
            f"histogram: the weights have shape {np.shape(weights)}, but the data has shape "
            f"{x.shape}"
        )
    count, weights = edges.size - 1, traced(1 if weights is None else weights)
    place = np.where(x == edges[-1], count, searchsorted(edges, x, "right")) - 1
    # Weights are added one at a time, so use 64 bits: a narrow float's error grows with the count.
    dtype = weights.dtype
    wide = {"f": dtypes.FLOAT64, "c": dtypes.COMPLEX128}.get(dtypes.kind(dtype), dtype)
    bins = at(full(count, 0, wide))[np.where(place < 0, count, place)]
    totals = bins.add(Tracer(accumulator_cast(weights.value, wide)), "drop")
    totals = Tracer(accumulator_cast(totals.value, dtype))
    return totals / np.diff(edges).astype(float) / totals.sum() if density else totals, edges
