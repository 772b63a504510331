"""Means, variances and covariances."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.checks import require
from ferrule.errors import ArgumentError, DivisionError, ShapeError
from ferrule.numpy.complexes import by_parts
from ferrule.numpy.promotion import common_dtype, float_dtype, normalize_axes, traced
from ferrule.numpy.reductions import Reduction, detached
from ferrule.numpy.views import at_least
from ferrule.ops.shape import inverse
from ferrule.trace.dispatch import implements, implements_each
from ferrule.trace.tracer import Traced


def root(x: Traced) -> Traced:
    """Returns sqrt(x), with derivatives of every order defined as 0 at x = 0."""
    return np.where(x == 0, 0, np.sqrt(np.where(x == 0, 1, x)))


def squared_size(x: Traced) -> Traced:
    return x.real * x.real + x.imag * x.imag if np.iscomplexobj(x) else x * x


def _result_dtype(x: Traced, dtype: Any) -> dtypes.DType:
    return float_dtype(x.dtype) if dtype is None else dtypes.canonical(dtype)


@implements_each(np.mean, np.nanmean)
def _mean(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Traced:
    reduction = Reduction(name, a, axis, out, keepdims, where)
    dtype = _result_dtype(reduction.x, dtype)
    total = reduction.of("sum", reduction.x.astype(dtypes.widened(dtype)))
    return reduction.finish((total / reduction.count(float_dtype(total.dtype))).astype(dtype))


def mean_and_squares(reduction: Reduction, x: Traced) -> tuple[Traced, Traced]:
    """Returns the mean, and the sum of the squared deviations from it.

    The sum of the deviations corrects for rounding error in the mean, which matters when the mean
    is much larger than the deviations.
    """
    count = reduction.count(dtypes.real_dtype(x.dtype))
    centre = reduction.of("sum", x) / count
    deviation = x - reduction.spread(centre)
    squares = reduction.of("sum", squared_size(deviation))
    excess = squared_size(reduction.of("sum", detached(deviation))) / count
    return centre, squares - np.where(excess < np.inf, np.minimum(excess, detached(squares)), 0)


@implements_each(np.var, np.std, np.nanvar, np.nanstd)
def _spread(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> Traced:
    if ddof and correction is not None:
        raise ArgumentError(f"{name}: give ddof or correction, not both")
    reduction = Reduction(name, a, axis, out, keepdims, where)
    dtype = _result_dtype(reduction.x.real, dtype)
    work = dtypes.real_dtype(dtypes.widened(float_dtype(dtype)))
    x = reduction.x.astype(dtypes.complex_dtype(work) if np.iscomplexobj(reduction.x) else work)
    if mean is None:
        squares = mean_and_squares(reduction, x)[1]
    else:
        squares = reduction.of("sum", squared_size(x - mean).astype(work))
    freedom = np.maximum(reduction.count(work) - work.type(correction or ddof), 0)
    variance = squares / freedom
    if name.startswith("nan") and reduction.mask is not None:
        variance = np.where(freedom > 0, variance, np.nan)
    return reduction.finish((root(variance) if name.endswith("std") else variance).astype(dtype))


@implements(np.average)
def average(
    a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    x = traced(a)
    if weights is None:
        result = np.mean(x, axis, keepdims=keepdims)
        total = Reduction("average", x, axis).count(result.dtype)
    else:
        weights, axes = traced(weights), normalize_axes("average", axis, x.ndim)
        if not dims.among(weights.shape, (x.shape, tuple(x.shape[each] for each in axes))):
            raise ShapeError(
                f"average: weights of shape {weights.shape} do not match {axis=} of the shape "
                f"{x.shape}"
            )
        if not dims.same(weights.shape, x.shape):
            spread = [size if each in axes else 1 for each, size in enumerate(x.shape)]
            weights = weights.transpose(inverse(axes)).reshape(spread)
        dtype = common_dtype(x, weights, *[np.float64()] * (not dtypes.is_inexact(x.dtype)))
        total = weights.astype(dtype).sum(axis, keepdims=keepdims)
        require((total != 0).value, DivisionError, "average: the weights add up to zero")
        result = (x.astype(dtype) * weights).sum(axis, keepdims=keepdims) / total
    return (result, np.broadcast_to(total, result.shape).copy()) if returned else result


@implements(np.cov)
def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Traced:
    parts = [traced(part) for part in (m, y) if part is not None]
    if any(part.ndim > 2 for part in parts):
        raise ShapeError(f"cov: {[part.shape for part in parts]} must have at most 2 axes")
    rows = [at_least(part if rowvar else part.T, 2) for part in parts]
    dtype = common_dtype(*rows, np.float64()) if dtype is None else dtype
    x: Traced = np.concatenate(rows, dtype=dtype, casting="unsafe")
    weights = [
        traced(each).astype(x.real.dtype) for each in (fweights, aweights) if each is not None
    ]
    for each in weights:
        if not dims.same(each.shape, x.shape[1:]):
            raise ShapeError(
                f"cov: weights of shape {each.shape} do not match {x.shape[1]} observations"
            )
        require((each >= 0).value, ArgumentError, "cov: a weight is negative")
    weight = np.stack(weights).prod(0) if weights else None
    centre, total = average(x, 1, weight, returned=True, keepdims=True)
    lost = float(not bias) if ddof is None else float(ddof)
    if aweights is not None:
        lost = lost * np.sum(weight * weights[-1]) / total
    x = x - centre
    products = x @ (x if weight is None else x * weight).T.conj()
    return (products / np.maximum(total.real - lost, 0)).squeeze()


@implements(np.corrcoef)
def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> Traced:
    covariance = cov(x, y, rowvar, dtype=dtype)
    if not covariance.ndim:
        return covariance / covariance
    deviation = np.sqrt(np.diagonal(covariance).real)
    result = covariance / deviation[:, None] / deviation
    return by_parts(lambda part: np.clip(part, -1, 1), result)
