"""Sorting, and searching what is sorted."""

import operator
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.checks import require
from ferrule.control.loops import scan
from ferrule.errors import ArgumentError, ShapeError
from ferrule.numpy.promotion import (
    broadcast_all,
    normalize_axis,
    promote_strongly,
    traced,
)
from ferrule.numpy.reductions import detached
from ferrule.numpy.taking import take_along_axis
from ferrule.numpy.updates import at
from ferrule.ops.sorting import Argsort, Sort, sorts_before
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Traced, Tracer

#: A table of up to this many values is searched by comparing with all of them, without a loop.
_MOST_COMPARED = 32


def _with_axis(name: str, a: Any, axis: int | None) -> tuple[Traced, int]:
    x = traced(a).ravel() if axis is None else traced(a)
    return x, normalize_axis(name, axis or 0, x.ndim)


def _check_kind(original: Any, kind: Any, *others: Any) -> None:
    """Refuses a `kind` that NumPy refuses. Every valid one gets the same algorithm here."""
    try:
        original([0], *others, kind=kind)
    except ValueError as error:
        raise ArgumentError(f"{original.__name__}: {error}") from None


def in_reverse_order(x: Traced) -> Traced:
    """Reverses the sort order of values, but keeps NaN last. It is its own inverse."""
    return -x if dtypes.is_inexact(x.dtype) else ~x


@implements(np.sort)
def sort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Traced:
    _check_kind(np.sort, kind)
    x, axis = _with_axis("sort", a, axis)
    if descending:
        return in_reverse_order(sort(in_reverse_order(x), axis))
    if dtypes.is_complex(x.dtype):
        return take_along_axis(x, argsort(x, axis), axis, mode="clip")
    return Tracer(Sort(axis)(x.value))


@implements(np.argsort)
def argsort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Traced:
    _check_kind(np.argsort, kind)
    x = traced(a)
    x, axis = _with_axis("argsort", x, axis if x.ndim else None)
    x = in_reverse_order(x) if descending else x
    if dtypes.is_complex(x.dtype):
        return lexsort([x.imag, x.real, 2 * np.isnan(x.real) + np.isnan(x.imag)], axis)
    return Tracer(Argsort(axis)(x.value))


def _partition(original: Any, whole: Any) -> None:
    @implements(original)
    def partition(a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect") -> Traced:
        _check_kind(original, kind, 0)
        x, axis = _with_axis(original.__name__, a, axis)
        for each in () if dims.same(x.size, 0) else np.ravel(kth):
            if not -(size := x.shape[axis]) <= operator.index(each) < size:
                raise ArgumentError(
                    f"{original.__name__}: kth {each} is out of bounds for an axis of size {size}"
                )
        return whole(x, axis)


_partition(np.partition, sort)
_partition(np.argpartition, argsort)


@implements(np.lexsort)
def lexsort(keys: Any, axis: int = -1) -> Traced:
    first, *others = map(traced, keys)
    order = argsort(first, axis)
    for key in others:
        by_key = argsort(take_along_axis(key, order, axis, mode="clip"), axis)
        order = take_along_axis(order, by_key, axis, mode="clip")
    return order


def _before(x: Traced, y: Traced) -> Traced:
    return Tracer(sorts_before(*broadcast_all("searchsorted", [x.value, y.value])))


@implements(np.searchsorted)
def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Traced:
    table, values = map(detached, promote_strongly(a, v))
    if table.ndim != 1:
        raise ShapeError(f"searchsorted: the sorted array must have one axis, not {table.shape}")
    if side not in ("left", "right"):
        raise ArgumentError(f'searchsorted: side must be "left" or "right", not {side!r}')
    table = table if sorter is None else table[sorter]

    def is_passed(entry: Traced, value: Traced) -> Traced:
        return _before(entry, value) if side == "left" else ~_before(value, entry)

    most = int(min(dims.bounds(table.size)[1], 2**40))
    if most <= _MOST_COMPARED:
        return is_passed(table, values[..., None]).sum(-1)

    def halve(count: Traced, stride: Traced) -> tuple[Traced, None]:
        further = count + stride
        moves = is_passed(at(table)[further - 1].get("clip"), values) & (further <= table.size)
        return np.where(moves, further, count), None

    strides = 2 ** np.arange(most.bit_length())[::-1]
    return scan(halve, np.zeros_like(values, np.int64), strides)[0]


@implements(np.digitize)
def digitize(x: Any, bins: Any, right: bool = False) -> Traced:
    edges, side = traced(bins), "left" if right else "right"
    if edges.ndim != 1:
        raise ShapeError(f"digitize: the bins must have one axis, not the shape {edges.shape}")
    rises, falls = np.all(edges[:-1] <= edges[1:]), np.all(edges[:-1] >= edges[1:])
    require(traced(rises | falls).value, ArgumentError, "digitize: the bins are not monotonic")
    place = searchsorted(np.where(rises, edges, edges[::-1]), x, side)
    return np.where(rises, place, edges.size - place)[()]


@implements(np.isin)
def isin(
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Traced:
    _check_kind(np.isin, kind, 0)
    values, table = promote_strongly(element, test_elements)
    if dims.bounds(table.size)[1] <= _MOST_COMPARED:
        found = np.any(values[..., None] == table.ravel(), -1)
    else:
        table = sort(table, None)
        found = at(table)[searchsorted(table, values)].get("clip") == values
    return ~found if invert else found
