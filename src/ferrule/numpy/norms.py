"""Norms and condition numbers."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.errors import ArgumentError, MatrixShapeError
from ferrule.numpy.decompositions import matrices, singular_values
from ferrule.numpy.promotion import float_dtype, normalize_axes, traced
from ferrule.numpy.reductions import Reduction
from ferrule.numpy.solving import inverse
from ferrule.numpy.statistics import root, squared_size
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Traced


@implements(np.linalg.vector_norm)
def vector_norm(x: Any, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Traced:
    if isinstance(ord, str):
        raise ArgumentError(f"norm: ord={ord!r} is not valid for a vector")
    reduction = Reduction("norm", x, axis, keepdims=keepdims)
    dtype = float_dtype(reduction.x.dtype)
    x = reduction.x.astype(dtypes.widened(dtype))
    dtype = dtypes.real_dtype(dtype)
    if ord in (None, 2):
        result = root(reduction.of("sum", squared_size(x)))
    elif ord in (np.inf, -np.inf):
        least = 0 if ord > 0 and dims.same(reduction.size, 0) else None
        result = reduction.starting("max" if ord > 0 else "min", np.abs(x), least)
    elif ord == 0:
        result = reduction.of("sum", (x != 0).astype(x.real.dtype))
    else:
        result = reduction.of("sum", np.abs(x) ** float(ord)) ** (1 / float(ord))
    return reduction.finish(result.astype(dtype))


@implements(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Traced:
    x = traced(x)
    axes = normalize_axes("norm", axis, x.ndim)
    if len(axes) == 1 or (axis is None and ord is None):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2:
        raise ArgumentError(f"norm: takes 1 or 2 axes, not {len(axes)}")
    if ord in (None, "fro", "f"):
        return vector_norm(x, axis=axes, keepdims=keepdims)
    if ord in (2, -2, "nuc"):
        values = singular_values("norm", np.moveaxis(x, axes, (-2, -1)))
        result = vector_norm(values, axis=-1, ord=1 if ord == "nuc" else ord * np.inf)
        return np.expand_dims(result, axes) if keepdims else result
    if ord not in (1, -1, np.inf, -np.inf):
        raise ArgumentError(f"norm: ord={ord!r} is not valid for a matrix")
    sums = vector_norm(x, axis=axes[abs(ord) != 1], keepdims=True, ord=1)
    return vector_norm(sums, axis=axes, keepdims=keepdims, ord=np.sign(ord) * np.inf)


@implements(np.linalg.matrix_norm)
def matrix_norm(x: Any, *, keepdims: bool = False, ord: Any = "fro") -> Traced:
    return norm(x, ord, (-2, -1), keepdims)


@implements(np.linalg.cond)
def cond(x: Any, p: Any = None) -> Traced:
    x = matrices("cond", x)
    if dims.among(0, x.shape[-2:]):
        raise MatrixShapeError(f"cond: an empty matrix of shape {x.shape} has no condition number")
    if p in (None, 2, -2):
        values = singular_values("cond", x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        ratio = matrix_norm(x, ord=p) * matrix_norm(inverse("cond", x, checked=False), ord=p)
    return np.where(np.isnan(ratio) & ~np.isnan(x).any((-2, -1)), np.inf, ratio)[()]
