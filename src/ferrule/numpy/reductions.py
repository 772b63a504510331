"""Sums, products, extremes and the indices of extremes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.checks import require
from ferrule.dtypes import DType
from ferrule.errors import ArgumentError, DTypeError, ShapeError
from ferrule.numpy.complexes import joined
from ferrule.numpy.masks import among
from ferrule.numpy.promotion import (
    deliver,
    keep_axes,
    normalize_axes,
    normalize_axis,
    stretched,
    traced,
)
from ferrule.numpy.ufuncs import as_mask
from ferrule.ops.base import other_axes
from ferrule.ops.pointwise import Detach
from ferrule.ops.reduce import REDUCERS, ArgReduce, Reduce
from ferrule.ops.shape import broadcast, reshape, transpose
from ferrule.trace.dispatch import implements, implements_each
from ferrule.trace.tracer import Traced, Tracer

#: On booleans a sum is "any" and a product is "all".
ON_BOOLEANS = {"sum": "max", "prod": "min"}
#: These reductions reject axis 0 or -1 for a 0-d array. All the others accept it.
_STRICT_ABOUT_SCALARS = frozenset(["mean", "var", "std", "median", "nanmedian"]).union(
    ["quantile", "nanquantile", "percentile", "nanpercentile"]
)


class Reduction:
    """Handles the arguments that all reductions share: `a`, `axis`, `out`, `keepdims`, `where`."""

    def __init__(
        self,
        name: str,
        a: Any,
        axis: Any,
        out: Any = None,
        keepdims: bool = False,
        where: Any = True,
    ) -> None:
        self.name, self.out, self.keepdims = name, out, keepdims
        self.x = x = traced(a)
        is_only_axis = not x.ndim and type(axis) is int and axis in (0, -1)
        is_only_axis &= name not in _STRICT_ABOUT_SCALARS
        self.axes = () if is_only_axis else tuple(sorted(normalize_axes(name, axis, x.ndim)))
        self.size = dims.product(x.shape[each] for each in self.axes)
        self.mask: Traced = None
        if where is not True:
            self.mask = Tracer(stretched(name, as_mask(name, where), x.shape))
        if name.startswith("nan") and dtypes.is_inexact(x.dtype):
            self.mask = ~np.isnan(x) if where is True else self.mask & ~np.isnan(x)

    def of(self, kind: str, x: Traced) -> Traced:
        reduce = Reduce(ON_BOOLEANS.get(kind, kind) if x.dtype == bool else kind, self.axes)
        if self.mask is not None:
            x = np.where(self.mask, x, reduce.identity(x.dtype))
        if dtypes.is_complex(x.dtype) and kind in ("max", "min"):
            return self._by_both_parts(reduce, x)
        return Tracer(reduce(among(x.value, reduce.identity(x.dtype))) if self.axes else x.value)

    def _by_both_parts(self, reduce: Reduce, z: Traced) -> Traced:
        keys: Traced = np.where(np.isnan(z), np.nan, z.real)
        first: Traced = Tracer(reduce(keys.value))
        is_tied = (z.real == self.spread(first)) | np.isnan(z)
        return joined(
            first, Tracer(reduce(np.where(is_tied, z.imag, reduce.identity(first.dtype)).value))
        )

    def starting(self, kind: str, x: Traced, initial: Any) -> Traced:
        if initial is None and kind == "sum" and not dtypes.is_plain_zero(0, x.dtype):
            initial = 0  # NumPy starts from 0, which is NaN in a dtype that has no zero
        if initial is not None:
            return REDUCERS[kind](self.of(kind, x), traced(initial).astype(x.dtype))
        if kind in ("max", "min") and not self.name.startswith("logical"):
            if dims.bounds(self.size)[0] < 1 and dims.depends_on_data(self.size):
                require(
                    (traced(self.size) > 0).value, ShapeError, f"{self.name}: the axis is empty"
                )
            elif dims.bounds(self.size)[0] < 1:
                raise ShapeError(
                    f"{self.name}: the axes {self.axes} of {x.value.spec} may be empty"
                )
            if self.mask is not None and not self.name.startswith("nan"):
                raise ArgumentError(f"{self.name}: where= needs initial=")
        return self.of(kind, x)

    def count(self, dtype: DType) -> Traced:
        """Returns how many elements contribute to each result."""
        if self.mask is None:
            return traced(self.size).astype(dtype)
        return self.of("sum", self.mask.astype(np.int64)).astype(dtype)

    def spread(self, result: Traced) -> Traced:
        """Broadcasts a result back over the reduced axes."""
        return Tracer(broadcast(result.value, self.x.shape, other_axes(self.x.ndim, self.axes)))

    def finish(self, result: Traced) -> Traced:
        kept = keep_axes(result.value, self.x.shape, self.axes) if self.keepdims else result.value
        if isinstance(self.out, Tracer) and not dims.same(self.out.shape, kept.shape):
            raise ShapeError(f"{self.name}: out has the shape {self.out.shape}, not {kept.shape}")
        return deliver(self.name, kept, self.out, "unsafe")


def merge_last(x: Traced, axes: Sequence[int]) -> Traced:
    """Moves `axes` to the end of `x` and merges them into one axis."""
    moved, kept = transpose(x.value, (*other_axes(x.ndim, axes), *axes)), x.ndim - len(axes)
    return Tracer(reshape(moved, (*moved.shape[:kept], dims.product(moved.shape[kept:]))))


def detached(x: Traced) -> Traced:
    return Tracer(Detach()(x.value))


def for_totals(x: Traced, dtype: Any, out: Any = None) -> Traced:
    """Casts `x` to the dtype in which NumPy accumulates its sums and products."""
    out = out[0] if isinstance(out, tuple) else out
    if dtype is None and isinstance(out, Tracer):
        dtype = dtypes.promoted(x.dtype, out.dtype)
    if dtype is None:
        dtype = {"b": np.int64, "i": np.int64, "u": np.uint64}.get(x.dtype.kind, x.dtype)
    return x.astype(dtype)


def log_sum_exp(reduction: Reduction, x: Traced) -> Traced:
    wide = x.astype(dtypes.widened(x.dtype))
    top = reduction.of("max", detached(wide))
    top = np.where(np.isfinite(top), top, 0)
    total = reduction.of("sum", np.exp(wide - reduction.spread(top)))
    return (np.log(total) + top).astype(x.dtype)


@implements_each(np.sum, np.prod, np.nansum, np.nanprod)
def _total(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Traced:
    reduction = Reduction(name, a, axis, out, keepdims, where)
    x = for_totals(reduction.x, dtype, out)
    return reduction.finish(reduction.starting(name.removeprefix("nan"), x, initial))


@implements_each(np.max, np.min, np.amax, np.amin, np.nanmax, np.nanmin)
def _extreme(
    name: str,
    a: Any,
    axis: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Traced:
    reduction = Reduction(name, a, axis, out, keepdims, where)
    result = reduction.starting(name[-3:], reduction.x, initial)
    if initial is None and reduction.mask is not None and dtypes.is_inexact(result.dtype):
        result = np.where(reduction.of("max", reduction.mask), result, result.dtype.type(np.nan))
    return reduction.finish(result)


@implements_each(np.all, np.any)
def _truth(
    name: str,
    a: Any,
    axis: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Traced:
    reduction = Reduction(name, a, axis, out, keepdims, where)
    kind = "min" if name == "all" else "max"
    return reduction.finish(reduction.of(kind, reduction.x.astype(bool)))


@implements_each(np.argmax, np.argmin, np.nanargmax, np.nanargmin)
def _place(
    name: str, a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False
) -> Traced:
    if np.iterable(axis):
        if name.startswith("nan"):
            # NumPy checks for all-NaN slices first, so the axes are validated first.
            Reduction(name, a, axis, out, keepdims)
        raise DTypeError(f"{name}: takes one axis, not {axis}")
    reduction, kind = Reduction(name, a, axis, out, keepdims), name[-3:]
    x = reduction.x
    if isinstance(size := reduction.size, dims.Dim) and dims.bounds(size)[0] < 1:
        require((traced(size) > 0).value, ShapeError, f"{name}: the axis is empty")
    if reduction.mask is not None:
        require(reduction.of("max", reduction.mask).value, ArgumentError, f"{name}: all are NaN")
        x = np.where(reduction.mask, x, Reduce(kind, ()).identity(x.dtype))
    if dtypes.is_complex(x.dtype):
        x, kind = (x == reduction.spread(reduction.of(kind, x))) | np.isnan(x), "max"
    x = x.ravel() if axis is None or not x.ndim else x
    place = ArgReduce(kind, normalize_axis(name, axis or 0, x.ndim))(x.value)
    return reduction.finish(Tracer(place))


@implements(np.ptp)
def ptp(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Traced:
    reduction = Reduction("ptp", a, axis, out, keepdims)
    high, low = (reduction.starting(kind, reduction.x, None) for kind in ("max", "min"))
    return reduction.finish(high - low)


@implements(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Traced:
    return np.sum(traced(a).astype(bool), axis, keepdims=keepdims)
