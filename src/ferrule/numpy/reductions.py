"""Sums, means, extremes and their places."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import DType
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.numpy.promotion import deliver, keep_axes, normalize_axes, normalize_axis, traced
from ferrule.ops.base import other_axes
from ferrule.ops.elementwise import divide, equal, sqrt
from ferrule.ops.pointwise import convert, multiply, select, subtract
from ferrule.ops.reduce import ArgReduce, Reduce
from ferrule.ops.shape import broadcast, reshape, size_value
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Tracer


class _Reduction:
    """What every reduction does with `a`, `axis`, `keepdims` and `out`."""

    def __init__(self, name: str, a: Any, axis: Any, out: Any, keepdims: bool) -> None:
        self.name, self.out, self.keepdims = name, out, keepdims
        self.x = traced(a).value
        self.axes = tuple(sorted(normalize_axes(name, axis, self.x.ndim)))
        self.count = dims.product(self.x.shape[each] for each in self.axes)

    def of(self, kind: str, x: Var) -> Var:
        if kind == "sum" and x.dtype == dtypes.BOOL:
            kind = "max"
        return Reduce(kind, self.axes)(x) if self.axes else x

    def average(self, x: Var, count: Size) -> Var:
        total = self.of("sum", x)
        return divide(total, broadcast(convert(size_value(count), x.dtype), total.shape))

    def float_dtypes(self, dtype: Any) -> tuple[DType, DType]:
        """The dtypes that an average is computed in and given in."""
        own = self.x.dtype if dtypes.is_float(self.x.dtype) else dtypes.FLOAT64
        result = own if dtype is None else dtypes.canonical(dtype)
        return dtypes.FLOAT32 if result == dtypes.FLOAT16 else result, result

    def finish(self, result: Var) -> Tracer:
        kept = keep_axes(result, self.x.shape, self.axes) if self.keepdims else result
        if isinstance(self.out, Tracer) and self.out.shape != kept.shape:
            raise ShapeError(f"{self.name}: out has the shape {self.out.shape}, not {kept.shape}")
        return deliver(self.name, kept, self.out)


@implements(np.sum)
def sum(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Tracer:
    reduction = _Reduction("sum", a, axis, out, keepdims)
    if dtype is None:
        dtype = {"b": np.int64, "i": np.int64, "u": np.uint64}.get(reduction.x.dtype.kind)
    x = reduction.x if dtype is None else convert(reduction.x, dtypes.canonical(dtype))
    return reduction.finish(reduction.of("sum", x))


@implements(np.mean)
def mean(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Tracer:
    reduction = _Reduction("mean", a, axis, out, keepdims)
    wide, narrow = reduction.float_dtypes(dtype)
    average = reduction.average(convert(reduction.x, wide), reduction.count)
    return reduction.finish(convert(average, narrow))


def _root(x: Var) -> Var:
    """A square root whose derivatives at 0 are 0, at every order."""
    is_zero = equal(x, 0)
    return select(is_zero, 0, sqrt(select(is_zero, 1, x)))


def _spread(original: Any) -> None:
    @implements(original)
    def spread(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: int = 0,
        keepdims: bool = False,
    ) -> Tracer:
        reduction = _Reduction(original.__name__, a, axis, out, keepdims)
        wide, narrow = reduction.float_dtypes(dtype)
        x = convert(reduction.x, wide)
        centre = reduction.average(x, reduction.count)
        deviation = subtract(x, broadcast(centre, x.shape, other_axes(x.ndim, reduction.axes)))
        freedom = dims.maximum(reduction.count - ddof, 0)
        variance = reduction.average(multiply(deviation, deviation), freedom)
        return reduction.finish(
            convert(_root(variance) if original is np.std else variance, narrow)
        )


def _extreme(kind: str, truth: Any, place: Any, *originals: Any) -> None:
    @implements(*originals)
    def extreme(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Tracer:
        reduction = _Reduction(kind, a, axis, out, keepdims)
        if dims.bounds(reduction.count)[0] < 1:
            raise ShapeError(
                f"{kind}: the axes {reduction.axes} of {reduction.x.spec} may be empty"
            )
        return reduction.finish(reduction.of(kind, reduction.x))

    @implements(truth)
    def holds(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Tracer:
        reduction = _Reduction(truth.__name__, a, axis, out, keepdims)
        return reduction.finish(reduction.of(kind, convert(reduction.x, dtypes.BOOL)))

    @implements(place)
    def first(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Tracer:
        reduction = _Reduction(place.__name__, a, axis, out, keepdims)
        x = reshape(reduction.x, [reduction.count]) if axis is None else reduction.x
        return reduction.finish(
            ArgReduce(kind, normalize_axis(place.__name__, axis or 0, x.ndim))(x)
        )


_spread(np.var)
_spread(np.std)
_extreme("max", np.any, np.argmax, np.max, np.amax)
_extreme("min", np.all, np.argmin, np.min, np.amin)
