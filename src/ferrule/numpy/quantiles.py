"""Medians and quantiles."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.control.checks import require
from ferrule.errors import ArgumentError, ShapeError
from ferrule.numpy.promotion import common_dtype, deliver, float_dtype, operand, traced
from ferrule.numpy.reductions import Reduction, merge_last
from ferrule.numpy.taking import take_along_axis
from ferrule.trace.dispatch import implements_each
from ferrule.trace.tracer import Traced, is_weak

#: From the count and the quantile, a place among the sorted values.
Place = Callable[[Traced, Traced], Traced]


def _plotting_position(alpha: float, beta: float) -> Place:
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


#: The methods of Hyndman and Fan, and NumPy's own. The first ones give one of the values.
_CHOOSING: dict[str, Place] = {
    "lower": lambda n, q: np.floor((n - 1) * q),
    "higher": lambda n, q: np.ceil((n - 1) * q),
    "nearest": lambda n, q: np.rint((n - 1) * q),
    "inverted_cdf": lambda n, q: np.ceil(n * q) - 1,
    "closest_observation": lambda n, q: np.rint(n * q) - 1,
}
_INTERPOLATING: dict[str, Place] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: (np.floor((n - 1) * q) + np.ceil((n - 1) * q)) / 2,
    "averaged_inverted_cdf": lambda n, q: (np.ceil(n * q) - 1 + np.floor(n * q)) / 2,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(1 / 2, 1 / 2),
    "weibull": _plotting_position(0, 0),
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
}


class _Sample:
    """The values of each result, sorted along the last axis."""

    def __init__(self, reduction: Reduction) -> None:
        self.values = np.sort(merge_last(reduction.x, reduction.axes))
        self.skips_nan = reduction.mask is not None
        self.count = reduction.count(dtypes.INT64)[..., None]

    def at(self, places: Traced) -> Traced:
        """For whole `places`, whose last axis stands for the quantiles."""
        index = np.maximum(np.minimum(places.astype(np.int64), self.count - 1), 0)
        index = np.broadcast_to(index, (*self.values.shape[:-1], index.shape[-1]))
        found = take_along_axis(self.values, index, mode="clip")
        if self.skips_nan or not dtypes.is_float(found.dtype):
            return found
        return np.where(np.isnan(self.values[..., -1:]), np.nan, found)


@implements_each(np.median, np.nanmedian)
def _median(
    name: str,
    a: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Traced:
    reduction = Reduction(name, a, axis, out, keepdims)
    if reduction.size == 0:
        return np.mean(reduction.x, axis, out=out, keepdims=keepdims)
    sample = _Sample(reduction)
    middles = sample.at((sample.count - np.array([1, 0])) >> 1)
    mean, is_odd = middles.mean(-1), sample.count[..., 0] & 1
    return reduction.finish(np.where(is_odd, middles[..., 0].astype(mean.dtype), mean))


@implements_each(np.quantile, np.percentile, np.nanquantile, np.nanpercentile)
def _quantile(
    name: str,
    a: Any,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Traced:
    methods = _CHOOSING | _INTERPOLATING
    if method not in methods:
        raise ArgumentError(f"{name}: the method {method!r} is none of {', '.join(methods)}")
    reduction, q = Reduction(name, a, axis), operand(q)
    if reduction.size == 0:
        raise ShapeError(f"{name}: the axes {reduction.axes} of {reduction.x.shape} are empty")
    whole = 100 if name.endswith("percentile") else 1
    levels = traced(q).astype(np.float64).ravel() / whole
    require(((levels >= 0) & (levels <= 1)).value, ArgumentError, f"{name}: q must be 0 to {whole}")
    sample = _Sample(reduction)
    places = methods[method](sample.count, levels)
    result = sample.at(np.floor(places))
    if method in _INTERPOLATING:
        dtype = float_dtype(result.dtype if is_weak(q) else common_dtype(result, q / whole))
        low, high = result.astype(float_dtype(result.dtype)), sample.at(np.floor(places) + 1)
        # Between integers the gap wraps round, as NumPy's does.
        gap = high - (result if dtypes.is_integer(result.dtype) else low)
        part = (places - np.floor(places)).astype(dtype)
        result = np.where(part < 0.5, low + gap * part, high - gap * (1 - part))
    kept = [1 if each in reduction.axes else n for each, n in enumerate(reduction.x.shape)]
    shape = (*np.shape(q), *(kept if keepdims else result.shape[:-1]))
    return deliver(name, np.moveaxis(result, -1, 0).reshape(shape), out, "unsafe")
