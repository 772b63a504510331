"""A ufunc's `reduce`, `accumulate`, `reduceat`, `outer` and `at`."""

from itertools import pairwise
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.loops import scan
from ferrule.dtypes import DType
from ferrule.errors import ArgumentError, DTypeError, IndexingError, ShapeError
from ferrule.numpy.cumulative import accumulated
from ferrule.numpy.promotion import (
    common_dtype,
    deliver,
    normalize_axis,
    operand,
    traced,
)
from ferrule.numpy.reductions import Reduction, log_sum_exp, merge_last
from ferrule.numpy.taking import writable
from ferrule.numpy.updates import at
from ferrule.ops.reduce import REDUCERS
from ferrule.ops.running import ACCUMULATORS
from ferrule.ops.shape import Iota
from ferrule.trace.dispatch import dispatch, implements
from ferrule.trace.tracer import Traced, Tracer

_LOGICAL = {np.logical_or: "max", np.logical_and: "min"}
_REDUCTIONS = {ufunc: kind for kind, ufunc in REDUCERS.items()} | _LOGICAL
_ACCUMULATIONS = {ufunc: kind for kind, ufunc in ACCUMULATORS.items()} | _LOGICAL
_SCATTERS = {np.add: "add", np.maximum: "max", np.minimum: "min"}


def _prepared(ufunc: np.ufunc, array: Any, dtype: Any) -> Traced:
    """Casts `array` to the dtype in which NumPy would reduce it with `ufunc`."""
    x = traced(array)
    (own, wanted), meanings = dtypes.for_loop_choice([x.dtype], dtype)
    try:
        found: DType = ufunc.resolve_dtypes(
            (None, own, None), signature=(wanted, None, None), casting="unsafe", reduction=True
        )[0]
    except (TypeError, ValueError) as error:
        raise DTypeError(f"{ufunc.__name__} cannot reduce {x.dtype}: {error}") from None
    return x.astype(meanings.get(found, found))


def _axis(name: str, axis: int, x: Traced) -> int:
    if not x.ndim:
        raise DTypeError(f"{name} needs an array with at least one axis")
    return normalize_axis(name, axis, x.ndim)


@implements(np.ufunc.reduce)
def reduce(
    ufunc: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Traced:
    x, name = _prepared(ufunc, array, dtype), f"{ufunc.__name__}.reduce"
    reduction = Reduction(name, x, axis, out, keepdims, where)
    if ufunc in _REDUCTIONS:
        return reduction.finish(reduction.starting(_REDUCTIONS[ufunc], x, initial))
    if ufunc is np.logaddexp:
        result = log_sum_exp(reduction, x)
        return reduction.finish(result if initial is None else ufunc(result, x.dtype.type(initial)))
    if len(reduction.axes) > 1:
        ufunc.reduce(np.ones((1, 1), x.dtype), None)  # raises if the ufunc is not reorderable
    rows = np.moveaxis(merge_last(x, reduction.axes), -1, 0)
    is_partial = reduction.mask is not None or dims.same(rows.shape[0], 0)
    if initial is None and is_partial and (initial := ufunc.identity) is None:
        raise ShapeError(f"{name} has no identity, so an empty axis or where= needs initial=")
    if initial is None:
        start, rows = rows[0], rows[1:]
    else:
        start = np.broadcast_to(traced(initial).astype(x.dtype), rows.shape[1:])
    if reduction.mask is None:
        return reduction.finish(scan(lambda total, row: (ufunc(total, row), None), start, rows)[0])

    def step(total: Traced, row: tuple[Traced, Traced]) -> tuple[Traced, None]:
        return np.where(row[1], ufunc(total, row[0]), total), None

    mask = np.moveaxis(merge_last(reduction.mask, reduction.axes), -1, 0)
    return reduction.finish(scan(step, start, (rows, mask))[0])


@implements(np.ufunc.accumulate)
def accumulate(
    ufunc: np.ufunc, array: Any, axis: int = 0, dtype: Any = None, out: Any = None
) -> Traced:
    x, name = _prepared(ufunc, array, dtype), f"{ufunc.__name__}.accumulate"
    axis = _axis(name, axis, x)
    if ufunc in _ACCUMULATIONS:
        return deliver(name, accumulated(_ACCUMULATIONS[ufunc], x, axis), out, "unsafe")
    if not dims.same(x.shape[axis], 0):
        rows = np.moveaxis(x, axis, 0)
        later = scan(lambda total, row: (ufunc(total, row),) * 2, rows[0], rows[1:])[1]
        x = np.moveaxis(np.concatenate([rows[:1], later]), 0, axis)
    return deliver(name, x, out, "unsafe")


@implements(np.ufunc.reduceat)
def reduceat(
    ufunc: np.ufunc, array: Any, indices: Any, axis: int = 0, dtype: Any = None, out: Any = None
) -> Traced:
    x, name = _prepared(ufunc, array, dtype), f"{ufunc.__name__}.reduceat"
    axis = _axis(name, axis, x)
    rows, starts = np.moveaxis(x, axis, 0), list(map(int, indices))
    if not all(0 <= start < rows.shape[0] for start in starts):
        raise IndexingError(
            f"{name}: the indices {starts} are not all in bounds for an axis of size "
            f"{rows.shape[0]}"
        )
    parts = [
        reduce(ufunc, rows[start : np.maximum(stop, start + 1)], 0, x.dtype, keepdims=True)
        for start, stop in pairwise([*starts, rows.shape[0]])
    ]
    return deliver(name, np.moveaxis(np.concatenate([rows[:0], *parts]), 0, axis), out)


@implements(np.ufunc.outer)
def outer(ufunc: np.ufunc, a: Any, b: Any, **options: Any) -> Traced:
    x, y = (Tracer(traced(each).value) for each in (a, b))
    return dispatch(ufunc, (x.reshape(*x.shape, *[1] * y.ndim), y) if y.ndim else (x, y), options)


@implements(np.ufunc.at)
def apply_at(ufunc: np.ufunc, a: Any, indices: Any, *others: Any) -> None:
    name = f"{ufunc.__name__}.at"
    a = writable(name, a)
    if len(others) != ufunc.nin - 1:
        raise ArgumentError(f"{name} takes {ufunc.nin - 1} arrays after the indices")
    values = list(map(operand, others))
    common = common_dtype(a, *values)
    # An integer that overflows in the cast to `a.dtype` would compare differently afterwards.
    may_wrap = ufunc in (np.maximum, np.minimum) and dtypes.is_integer(common) and common != a.dtype
    if dtypes.kind(common) == dtypes.kind(a.dtype) and not may_wrap:
        if ufunc is np.subtract:
            ufunc, values = np.add, [-traced(values[0]).astype(a.dtype)]
        if ufunc in _SCATTERS:
            a[...] = getattr(at(a)[indices], _SCATTERS[ufunc])(*values)
            return

    def step(flat: Traced, row: list[Traced]) -> tuple[Traced, None]:
        new = ufunc(at(flat)[row[0]].get("clip"), *row[1:])
        return at(flat)[row[0]].set(new, "clip"), None

    places = Tracer(Iota(a.size)()).reshape(a.shape)[indices]
    rows = [np.broadcast_to(traced(each), places.shape).ravel() for each in (places, *values)]
    a[...] = scan(step, a.ravel(), rows)[0].reshape(a.shape)
