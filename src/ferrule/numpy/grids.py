"""Ranges, grids, triangles and diagonals."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Dim, Size
from ferrule.errors import ArgumentError, AxisError, ShapeError, TraceError
from ferrule.ir import Var
from ferrule.numpy.creation import known_shape
from ferrule.numpy.promotion import (
    common_dtype,
    float_dtype,
    normalize_axes,
    operand,
    plain,
    traced,
)
from ferrule.numpy.updates import at
from ferrule.ops.base import other_axes
from ferrule.ops.indexing import Gather
from ferrule.ops.shape import Iota, iota, move_axis, transpose
from ferrule.trace.dispatch import implements
from ferrule.trace.storage import Lens
from ferrule.trace.tracer import Traced, Tracer


def count_to(size: Size) -> Traced:
    return Tracer(Iota(size)())


def _new(value: Any) -> Traced:
    """Returns a writable traced copy of a plain array."""
    return traced(value).copy()


@implements(np.arange)
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Traced:
    start, stop, step = map(plain, (0, start, step) if stop is None else (start, stop, step))
    if any(isinstance(each, Tracer) for each in (start, stop, step)):
        raise TraceError(
            "arange: the length would depend on data", "Write start + step * np.arange(n)."
        )
    if not isinstance(start, Dim) and not isinstance(stop, Dim):
        return _new(np.arange(start, stop, step, dtype=dtype))
    length = dims.maximum(-((start - stop) // step if step > 0 else (stop - start) // -step), 0)
    return (count_to(length) * step + start).astype(int if dtype is None else dtype)


@implements(np.linspace)
def linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    (num,), ends = known_shape("linspace", num), (operand(start), operand(stop))
    if not any(isinstance(each, Tracer | Dim) for each in (*ends, num)):
        found = np.linspace(*ends, int(num), endpoint, retstep=True, dtype=dtype, axis=axis)
        return (_new(found[0]), found[1]) if retstep else _new(found[0])
    work = float_dtype(common_dtype(*ends, 1.0))
    first, last = (traced(each).astype(work) for each in ends)
    place = count_to(num).reshape(num, *[1] * max(first.ndim, last.ndim))
    intervals = traced(num - endpoint)
    step = (last - first) / np.maximum(intervals, 1).astype(work)
    values = np.where((place == intervals) & (place > 0), last, place.astype(work) * step + first)
    if dtype is not None:
        values = (np.floor(values) if dtypes.is_integer(np.dtype(dtype)) else values).astype(dtype)
    values = np.moveaxis(values, 0, axis)
    return (values, np.where(intervals > 0, step, np.nan)[()]) if retstep else values


@implements(np.logspace)
def logspace(
    start: Any, stop: Any, num: Any = 50, endpoint: bool = True, base: Any = 10.0, dtype: Any = None
) -> Traced:
    if np.ndim(operand(base)):
        raise ShapeError("logspace: the base must be a single number")
    values = np.power(base, linspace(start, stop, num, endpoint))
    return values if dtype is None else values.astype(dtype)


@implements(np.meshgrid)
def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Any:
    if indexing not in ("xy", "ij"):
        raise ArgumentError(f'meshgrid: indexing must be "xy" or "ij", not {indexing!r}')
    axes = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    grids: Any = [
        x.reshape([x.size if each == axis else 1 for each in range(len(xi))])
        for x, axis in zip(map(traced, xi), axes, strict=True)
    ]
    grids = grids if sparse or not grids else np.broadcast_arrays(*grids)
    return tuple(grid.copy() if copy else grid for grid in grids)


@implements(np.indices)
def indices(dimensions: Any, dtype: Any = int, sparse: bool = False) -> Any:
    ranges = (count_to(size).astype(dtype) for size in known_shape("indices", dimensions))
    grids = meshgrid(*ranges, sparse=sparse, indexing="ij")
    return grids if sparse else np.stack(grids) if grids else _new(np.zeros(0, dtype))


@implements(np.fromfunction)
def fromfunction(function: Any, shape: Any, *, dtype: Any = float, **options: Any) -> Any:
    return function(*indices(shape, dtype), **options)


def _diagonal_numbers(name: str, rows: Any, columns: Any) -> Traced:
    """Returns column minus row for each element of a matrix, which is its diagonal's offset."""
    shape = known_shape(name, (rows, rows if columns is None else columns))
    return Tracer(iota(shape, 1)) - Tracer(iota(shape, 0))


@implements(np.eye)
def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Traced:
    is_on = _diagonal_numbers("eye", N, M) == k
    kind = dtypes.canonical(float if dtype is None else dtype)
    zero = np.zeros((), kind)  # for a dtype that has no zero, this is its least value
    return np.where(is_on, np.ones((), kind), zero) if zero else is_on.astype(kind)


@implements(np.tri)
def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Traced:
    return (_diagonal_numbers("tri", N, M) <= k).astype(float if dtype is None else dtype)


implements(np.identity)(lambda n, dtype=None: eye(n, dtype=dtype))


def _triangle(m: Any, k: Any, is_inside: np.ufunc) -> Traced:
    x = traced(m)
    if not x.ndim:
        raise ShapeError("tril and triu need an array with at least one axis")
    rows, columns = (x.shape * 2)[-2:]
    return np.where(
        is_inside(_diagonal_numbers("tril", rows, columns), k), x, np.zeros((), x.dtype)
    )


implements(np.tril)(lambda m, k=0: _triangle(m, k, np.less_equal))
implements(np.triu)(lambda m, k=0: _triangle(m, k, np.greater_equal))


@implements(np.diagonal)
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Traced:
    x = traced(a)
    if x.ndim < 2:
        raise AxisError(f"diagonal: {x.shape} has fewer than 2 axes")
    pair = normalize_axes("diagonal", (axis1, axis2), x.ndim)
    rest, starts = other_axes(x.ndim, pair), (max(-offset, 0), max(offset, 0))
    rows, columns = (x.shape[axis] - start for axis, start in zip(pair, starts, strict=True))
    length = dims.maximum(dims.minimum(rows, columns), 0)

    def read(value: Var) -> Var:
        places = ((count_to(length) + start).value for start in starts)
        return move_axis(Gather()(transpose(value, (*pair, *rest)), *places), 0, len(rest))

    strides = x.element_strides
    along = strides[pair[0]] + strides[pair[1]]
    return x.viewed(Lens(read, None, (*(strides[axis] for axis in rest), along)))


@implements(np.diagflat)
def diagflat(v: Any, k: int = 0) -> Traced:
    x = traced(v).ravel()
    rows = np.pad(x, (max(k, 0), max(-k, 0)))
    return np.where(eye(rows.size, k=k, dtype=bool), rows, np.zeros((), x.dtype))


@implements(np.diag)
def diag(v: Any, k: int = 0) -> Traced:
    x = traced(v)
    if x.ndim not in (1, 2):
        raise ShapeError(f"diag: {x.shape} must have 1 or 2 axes")
    return diagflat(x, k) if x.ndim == 1 else diagonal(x, k)


@implements(np.trace)
def trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Traced:
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype, out)


@implements(np.fill_diagonal)
def fill_diagonal(a: Any, val: Any) -> None:
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ShapeError(
            "fill_diagonal: needs a matrix, or more axes that all have the same size, not the "
            f"shape {a.shape}"
        )
    place = count_to(dims.minimum(*a.shape[:2]))
    if not dims.same((values := traced(val)).size, 0):
        values = np.resize(values, place.shape)
        a[...] = at(a)[(place,) * a.ndim].set(values, "clip", unique_indices=True)
