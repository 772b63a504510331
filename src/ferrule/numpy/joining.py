"""Functions that join, split or repeat arrays."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from numbers import Integral
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.errors import ArgumentError, ShapeError
from ferrule.numpy.creation import known_shape
from ferrule.numpy.indexing import take
from ferrule.numpy.promotion import cast, common_dtype, deliver, normalize_axis, operand, traced
from ferrule.numpy.views import at_least, expand_dims, moveaxis, ravel
from ferrule.ops import shape as ops, slicing
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Tracer


@implements(np.concatenate)
def concatenate(
    arrays: Iterable[Any], axis: int | None = 0, out: Any = None, *, dtype: Any = None
) -> Tracer:
    parts = [ravel(part) if axis is None else operand(part) for part in arrays]
    if not parts:
        raise ArgumentError("concatenate: needs at least one array")
    common = common_dtype(*parts) if dtype is None else dtypes.canonical(dtype)
    values = [cast(part, common) for part in parts]
    axis = normalize_axis("concatenate", axis or 0, values[0].ndim)
    return deliver("concatenate", slicing.concatenate(values, axis), out)


@implements(np.stack)
def stack(arrays: Iterable[Any], axis: int = 0, out: Any = None, *, dtype: Any = None) -> Tracer:
    parts = list(map(traced, arrays))
    if len({part.shape for part in parts}) > 1:
        raise ShapeError(f"stack: the arrays differ in shape: {[part.shape for part in parts]}")
    return concatenate([expand_dims(part, axis) for part in parts], axis, out, dtype=dtype)


@implements(np.vstack)
def vstack(tup: Iterable[Any], *, dtype: Any = None) -> Tracer:
    return concatenate([at_least(part, 2) for part in tup], dtype=dtype)


@implements(np.hstack)
def hstack(tup: Iterable[Any], *, dtype: Any = None) -> Tracer:
    parts = [at_least(part, 1) for part in tup]
    return concatenate(parts, int(bool(parts) and parts[0].ndim > 1), dtype=dtype)


@implements(np.array_split)
def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Tracer]:
    x = traced(ary)
    axis = normalize_axis("split", axis, x.ndim)
    if isinstance(indices_or_sections, Integral):
        if (count := int(indices_or_sections)) < 1:
            raise ArgumentError(f"split: cannot make {count} sections")
        each, extra = x.shape[axis] // count, x.shape[axis] % count
        edges: list[Any] = list(accumulate((each + (i < extra) for i in range(count)), initial=0))
    else:
        edges = [0, *indices_or_sections, None]
    return [x[(slice(None),) * axis + (slice(start, stop),)] for start, stop in pairwise(edges)]


@implements(np.split)
def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Tracer]:
    parts = array_split(ary, indices_or_sections, axis)
    if isinstance(indices_or_sections, Integral) and parts[0].shape != parts[-1].shape:
        raise ShapeError(
            f"split: axis {axis} of {traced(ary).value.spec} has no {len(parts)} equal sections"
        )
    return parts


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
    if np.ndim(repeats):
        return take(Tracer(x), np.repeat(np.arange(int(x.shape[axis])), np.asarray(repeats)), axis)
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
    for amount, each in np.broadcast(shift, axis):
        size = x.shape[normalize_axis("roll", each, x.ndim)]
        head, tail = array_split(x, [-int(amount) % size if size else 0], each)
        x = concatenate([tail, head], each)
    return x
