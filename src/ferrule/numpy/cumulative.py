"""Running sums and products, and the differences that undo them."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.errors import ArgumentError, ShapeError
from ferrule.numpy.promotion import (
    deliver,
    float_dtype,
    normalize_axes,
    normalize_axis,
    stacked,
    traced,
)
from ferrule.numpy.reductions import ON_BOOLEANS, for_totals
from ferrule.numpy.views import at_least
from ferrule.ops.running import Running
from ferrule.trace.dispatch import implements, implements_each
from ferrule.trace.tracer import Traced, Tracer


def accumulated(kind: str, x: Traced, axis: int) -> Traced:
    if x.dtype == dtypes.BOOL:
        return accumulated(ON_BOOLEANS.get(kind, kind), x.astype(np.int32), axis).astype(bool)
    return Tracer(Running(kind, axis)(x.value))


def along(x: Traced, axis: int, start: Any, stop: Any = None) -> Traced:
    """Returns `x` sliced from `start` to `stop` along `axis`."""
    return x[(slice(None),) * axis + (slice(start, stop),)]


def slab(value: Any, like: Traced, axis: int) -> Traced:
    """Broadcasts `value` to the shape of `like`, but with size 1 along `axis`."""
    return np.broadcast_to(traced(value), (*like.shape[:axis], 1, *like.shape[axis + 1 :]))


@implements_each(np.cumsum, np.cumprod, np.nancumsum, np.nancumprod)
def _running(name: str, a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Traced:
    x, kind = traced(a).ravel() if axis is None else at_least(a, 1), name.partition("cum")[2]
    if name.startswith("nan"):
        x = np.where(np.isnan(x), kind == "prod", x)
    axis = normalize_axis(name, axis or 0, x.ndim)
    return deliver(name, accumulated(kind, for_totals(x, dtype, out), axis), out, "unsafe")


@implements_each(np.cumulative_sum, np.cumulative_prod)
def _cumulative(
    name: str,
    x: Any,
    *,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    include_initial: bool = False,
) -> Traced:
    x, kind = for_totals(at_least(x, 1), dtype, out), name.partition("_")[2]
    if axis is None and x.ndim > 1:
        raise ArgumentError(f"{name}: an array with {x.ndim} axes needs axis=")
    axis = normalize_axis(name, axis or 0, x.ndim)
    result = accumulated(kind, x, axis)
    if include_initial:
        result = np.concatenate([slab(x.dtype.type(kind == "prod"), x, axis), result], axis)
    return deliver(name, result, out, "unsafe")


@implements(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Traced:
    x = traced(a)
    if n < 0:
        raise ArgumentError(f"diff: the order {n} is negative")
    if n == 0:
        return x
    axis = normalize_axis("diff", axis, x.ndim)
    parts = [stacked(each) for each in (prepend, x, append) if each is not None]
    x = np.concatenate([each if np.ndim(each) else slab(each, x, axis) for each in parts], axis)
    subtract = np.not_equal if x.dtype == dtypes.BOOL else np.subtract
    for _ in range(n):
        x = subtract(along(x, axis, 1), along(x, axis, 0, -1))
    return x


@implements(np.trapezoid)
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Traced:
    y, x = traced(y), stacked(x)
    axis = normalize_axis("trapezoid", axis, y.ndim)
    if x is not None:
        dx = (
            diff(x).reshape(-1, *[1] * (y.ndim - axis - 1)) if np.ndim(x) == 1 else diff(x, 1, axis)
        )
    return (dx * (along(y, axis, 1) + along(y, axis, 0, -1)) / 2.0).sum(axis)


@implements(np.gradient)
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    y = traced(f)
    y, axes = y.astype(float_dtype(y.dtype)), normalize_axes("gradient", axis, y.ndim)
    varargs = tuple(map(stacked, varargs))
    spacings = varargs if len(varargs) > 1 else (varargs or (1.0,)) * len(axes)
    if len(spacings) != len(axes) or edge_order not in (1, 2):
        raise ArgumentError("gradient: give a spacing for each axis, and an edge_order of 1 or 2")
    results = tuple(
        np.moveaxis(_slopes(np.moveaxis(y, each, -1), spacing, edge_order), -1, each)
        for each, spacing in zip(axes, spacings, strict=True)
    )
    return results[0] if len(results) == 1 else results


def _slopes(y: Traced, spacing: Any, edge_order: int) -> Traced:
    """Differentiates along the last axis, by a parabola through each point and its neighbours."""
    if y.shape[-1] <= edge_order or not dims.among(np.shape(spacing), ((), y.shape[-1:])):
        raise ShapeError(
            f"gradient: an axis of {y.shape[-1]} points must be longer than edge_order, and its "
            "spacing must be a scalar or have one coordinate per point"
        )
    steps = diff(spacing) if np.ndim(spacing) else np.broadcast_to(traced(spacing), y.shape[-1] - 1)
    steps = steps.astype(y.dtype)
    chords, spans = diff(y) / steps, steps[1:] + steps[:-1]
    if np.ndim(spacing):
        inner = (chords[..., :-1] * steps[1:] + chords[..., 1:] * steps[:-1]) / spans
    else:  # skip the centre point: its weight is 0, and it may be infinite
        inner = (y[..., 2:] - y[..., :-2]) / spans
    first, last = chords[..., :1], chords[..., -1:]
    if edge_order == 2:
        first, last = 2 * first - inner[..., :1], 2 * last - inner[..., -1:]
    return np.concatenate([first, inner, last], -1)
