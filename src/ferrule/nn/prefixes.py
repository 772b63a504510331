"""`running`: cumulative reductions along an axis, which a later call can continue."""

from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.errors import ArgumentError
from ferrule.nn.activations import floats
from ferrule.numpy.cumulative import accumulated
from ferrule.numpy.grids import count_to
from ferrule.numpy.promotion import cast, items_of, normalize_axis, operand, traced
from ferrule.numpy.reductions import detached, for_totals
from ferrule.ops.reduce import Reduce
from ferrule.ops.running import ACCUMULATORS
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced, Tracer

_KINDS = (*ACCUMULATORS, "argmax", "argmin", "moments")


@staged
def running(x: Any, kind: str, *, axis: int = 0, initial: Any = None) -> Any:
    """Computes a cumulative reduction of `x` along `axis`, and returns (carry, values).

    Pass the carry as `initial` to continue on the next chunk. For the `kind`s "sum", "prod", "max",
    "min" and "logaddexp", the carry is the last value. For "argmax" and "argmin" it is (best,
    index, count). For "moments" it is (count, mean, variance), and the values are (means,
    variances).

    >>> fr.nn.running(np.array([1, 5, 2]), "max")[1]
    array([1, 5, 5])
    """
    if kind not in _KINDS:
        raise ArgumentError(f"running: the kind {kind!r} is not one of {', '.join(_KINDS)}")
    x = floats(x) if kind in ("logaddexp", "moments") else traced(x)
    axis = normalize_axis("running", axis, x.ndim)
    rows = np.moveaxis(x, axis, 0)
    if initial is not None and kind not in ACCUMULATORS:
        initial = items_of("running", f"the carry of {kind!r}", initial, 3)
    if kind == "moments":
        carry, (means, variances) = _moments(rows, *((0, 0, 0) if initial is None else initial))
        return carry, (np.moveaxis(means, 0, axis), np.moveaxis(variances, 0, axis))
    if kind.startswith("arg"):
        start = (_nothing(kind[3:], x.dtype), 0, 0) if initial is None else initial
        carry, values = _places(kind[3:], rows, *start)
    else:
        rows = for_totals(rows, None) if kind in ("sum", "prod") else rows
        values = _from(kind, _nothing(kind, rows.dtype) if initial is None else initial, rows)
        carry, values = values[-1], values[1:]
    return carry, np.moveaxis(values, 0, axis)


def _nothing(kind: str, dtype: dtypes.DType) -> Any:
    return Reduce("max" if kind == "logaddexp" else kind, ()).identity(dtype)


def _row(value: Any, rows: Traced) -> Traced:
    return np.broadcast_to(Tracer(cast(operand(value), rows.dtype)), (1, *rows.shape[1:]))


def _from(kind: str, start: Any, rows: Traced) -> Traced:
    """Returns `start`, followed by the cumulative result after each row."""
    return accumulated(kind, np.concatenate([_row(start, rows), rows]), 0)


def _numbered(rows: Traced, first: Any) -> Traced:
    return count_to(rows.shape[0]).reshape(rows.shape[0], *[1] * (rows.ndim - 1)) + first


def _places(kind: str, rows: Traced, best: Any, place: Any, count: Any) -> tuple[Any, Traced]:
    bests = _from(kind, best, rows)
    is_record = (bests[1:] != bests[:-1]) & ~np.isnan(bests[:-1])
    places = _from("max", place, np.where(is_record, _numbered(rows, count), 0))
    return (bests[-1], places[-1], traced(count).astype(np.int64) + rows.shape[0]), places[1:]


def _moments(rows: Traced, count: Any, mean: Any, variance: Any) -> tuple[Any, tuple[Traced, ...]]:
    """Runs Welford's update, shifted by an early value so that a large mean loses no precision."""
    dtype, rows = rows.dtype, rows.astype(dtypes.widened(rows.dtype))
    count, mean = traced(count).astype(np.int64), _row(mean, rows)
    origin = detached(np.where(count > 0, mean, np.concatenate([rows[:1], mean])[:1]))
    rows, before = rows - origin, count.astype(rows.dtype)
    sums = _from("sum", (mean - origin) * before, rows)
    counts = np.maximum(_numbered(sums, count), 1).astype(rows.dtype)
    means = sums / counts
    squares = _from("sum", _row(variance, rows) * before, (rows - means[:-1]) * (rows - means[1:]))
    means, variances = (means + origin).astype(dtype), (squares / counts).astype(dtype)
    return (count + rows.shape[0], means[-1], variances[-1]), (means[1:], variances[1:])
