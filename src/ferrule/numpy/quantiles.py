"""Medians and quantiles."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.markers import ReducePrecision, edge_case
from ferrule.control.checks import require
from ferrule.errors import ArgumentError, DTypeError, IndexingError
from ferrule.numpy.promotion import common_dtype, deliver, dtype_of, float_dtype, operand, traced
from ferrule.numpy.reductions import Reduction, merge_last
from ferrule.numpy.taking import take_along_axis
from ferrule.trace.dispatch import implements_each
from ferrule.trace.tracer import Traced, Tracer, is_weak

#: Maps the count n, the quantile q and a function that multiplies by q to a sorted position.
Place = Callable[[Traced, Traced, Callable[[Traced], Traced]], Traced]


def _plotting_position(alpha: float, beta: float) -> Place:
    return lambda n, q, share: share(n) + (alpha + q * (1 - alpha - beta)) - 1


#: The methods of Hyndman and Fan, and NumPy's own. Those in `_CHOOSING` return an element as is.
_CHOOSING: dict[str, Place] = {
    "lower": lambda n, q, share: np.floor(share(n - 1)),
    "higher": lambda n, q, share: np.ceil(share(n - 1)),
    "nearest": lambda n, q, share: np.rint(share(n - 1)),
    "inverted_cdf": lambda n, q, share: np.ceil(share(n)) - 1,
    "closest_observation": lambda n, q, share: np.rint(share(n)) - 1,
}
_INTERPOLATING: dict[str, Place] = {
    "linear": lambda n, q, share: share(n - 1),
    "midpoint": lambda n, q, share: (np.floor(share(n - 1)) + np.ceil(share(n - 1))) / 2,
    "averaged_inverted_cdf": lambda n, q, share: (np.ceil(share(n)) - 1 + np.floor(share(n))) / 2,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(1 / 2, 1 / 2),
    "weibull": _plotting_position(0, 0),
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
}


class _Sample:
    """The values that each result is taken from, sorted along the last axis."""

    def __init__(self, reduction: Reduction) -> None:
        self.values = np.sort(merge_last(reduction.x, reduction.axes))
        self.skips_nan = reduction.mask is not None
        self.count = reduction.count(dtypes.INT64)[..., None]

    def at(self, places: Traced) -> Traced:
        """Returns the values at the whole-number `places`, whose last axis is per quantile."""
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
    if dims.same(reduction.size, 0):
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
        raise ArgumentError(f"{name}: method must be one of {', '.join(methods)}, not {method!r}")
    reduction, q = Reduction(name, a, axis), operand(q)
    if dtypes.is_complex(reduction.x.dtype):
        raise DTypeError(f"{name} takes real numbers, not {reduction.x.dtype}")
    whole = 100 if name.endswith("percentile") else 1

    def rounded(x: Traced) -> Traced:
        """Rounds to the dtype of q as NumPy does, since that can change which element is picked."""
        if dtype_of(q) not in (dtypes.FLOAT16, dtypes.FLOAT32):
            return x
        return Tracer(ReducePrecision(q.dtype)(x.astype(np.float64).value))

    levels = rounded(traced(q).astype(np.float64).ravel() / whole)
    require(((levels >= 0) & (levels <= 1)).value, ArgumentError, f"{name}: q must be 0 to {whole}")
    if name.startswith("nan") and dims.same(reduction.x.size, 0):
        return np.nanmean(reduction.x, axis, out=out, keepdims=keepdims)
    if dims.same(reduction.size, 0):
        raise IndexingError(f"{name}: the axes {reduction.axes} of {reduction.x.shape} are empty")
    sample = _Sample(reduction)
    places = methods[method](sample.count, levels, lambda n: rounded(rounded(n) * levels))
    result = sample.at(np.floor(places))
    # An integer q is 0 or 1, and selects the smallest or largest element without interpolation.
    is_end = method == "linear" and whole == 1 and not dtypes.is_inexact(dtype_of(q))
    keeps_dtype = is_weak(q) and dtypes.is_float(result.dtype)
    if method in _INTERPOLATING and (keeps_dtype or not is_end):
        dtype = float_dtype(result.dtype if is_weak(q) else common_dtype(result, q / whole))
        low, high = result.astype(float_dtype(result.dtype)), sample.at(np.floor(places) + 1)
        # For integers the difference wraps around on overflow, as in NumPy.
        gap = high - (result if dtypes.is_integer(result.dtype) else low)
        part = (places - np.floor(places)).astype(dtype)
        if (is_end or method == "averaged_inverted_cdf") and dtypes.is_float(result.dtype):
            # These methods pick an element, which an infinite neighbour must not turn into NaN.
            gap = np.where(edge_case("picks_an_element", part == 0), 0, gap)
        result = np.where(part < 0.5, low + gap * part, high - gap * (1 - part))
    kept = [1 if each in reduction.axes else n for each, n in enumerate(reduction.x.shape)]
    shape = (*np.shape(q), *(kept if keepdims else result.shape[:-1]))
    return deliver(name, np.moveaxis(result, -1, 0).reshape(shape), out, "unsafe")
