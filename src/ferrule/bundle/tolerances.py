"""Compares a result with the interpreter's, element by element. It needs no compiler."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ferrule import dtypes
from ferrule.dtypes import NumPyArray

#: The default `rtol` and least `atol` where no error bound applies, by the narrowest float used.
_TOLERANCES = {
    "float64": (1e-9, 1e-12),
    "float32": (1e-4, 1e-6),
    "float16": (1e-2, 1e-3),
    "bfloat16": (5e-2, 1e-2),
}
#: A value counts as a mask, like -1e9, if it is this large and this many times the next smaller.
_LEAST_MASK, _MASK_GAP = 4096, 100


class Agreement(NamedTuple):
    agrees: bool
    #: The largest difference, absolute and relative to the array's largest magnitude.
    absolute: float
    relative: float


def distance(found: NumPyArray, expected: NumPyArray) -> NumPyArray:
    """Returns |found - expected|: 0 between NaNs, infinite between finite and non-finite values."""
    kinds = {dtypes.kind(x.dtype) for x in (found, expected)}
    with np.errstate(invalid="ignore", over="ignore"):
        if kinds.isdisjoint("fc"):  # float64 cannot tell large integers apart
            errors, unequal = np.zeros(found.shape), np.asarray(found != expected)
            errors[unequal] = abs(found[unequal].astype(object) - expected[unequal].astype(object))
            return errors
        a, b = (x.astype(dtypes.widened(x.dtype), copy=False) for x in (found, expected))
        errors = np.asarray(np.abs(a - b))
        if np.isfinite(errors).all():
            return errors
        same = (a == b) | (np.isnan(a) & np.isnan(b))
        if "c" in kinds:  # NumPy leaves open which parts are infinite and which NaN
            same |= (np.isnan(a) | np.isnan(b)) & ~np.isfinite(a) & ~np.isfinite(b)
        return np.where(same, 0, np.where(np.isnan(errors), np.inf, errors))


def changed(found: NumPyArray, expected: NumPyArray) -> NumPyArray:
    """Returns the flat indices at which two arrays of one type differ bitwise."""
    words = max(found.itemsize // 8, 1)
    a, b = (x.ravel().view(f"u{x.itemsize // words}") for x in (found, expected))
    places = np.flatnonzero(a != b)
    return places if words == 1 else np.unique(places // words)


def compare(
    found: Any,
    expected: NumPyArray,
    bound: NumPyArray | float | None,
    precision: str = "float64",
    rtol: float | None = None,
    atol: float | None = None,
) -> Agreement:
    """Compares `found` with `expected`.

    `bound` is each element's possible rounding error, if known. `precision` is the narrowest float
    that the program rounds to.
    """
    found = np.asarray(found)
    if found.shape != expected.shape:
        return Agreement(False, np.inf, np.inf)
    errors = distance(found, expected)
    is_within = np.all(errors <= allowed(expected, bound, precision, rtol, atol))
    scale, worst = float(_magnitudes(expected).max(initial=0)), float(errors.max(initial=0))
    return Agreement(bool(is_within), worst, worst / scale if scale else worst)


def _magnitudes(x: NumPyArray) -> NumPyArray:
    sizes = np.abs(x.astype(complex if dtypes.is_complex(x.dtype) else float))
    return np.where(np.isfinite(sizes), sizes, 0)


def allowed(
    expected: NumPyArray,
    bound: NumPyArray | float | None,
    precision: str,
    rtol: float | None = None,
    atol: float | None = None,
) -> Any:
    """Returns the error that each element of `expected` may have."""
    if dtypes.is_inexact(expected.dtype):
        return _allowed(_magnitudes(expected), expected.dtype, bound, precision, rtol, atol)
    return 0 if bound is None or atol is not None else bound


def _allowed(
    sizes: NumPyArray,
    dtype: dtypes.DType,
    bound: NumPyArray | float | None,
    precision: str,
    rtol: float | None,
    atol: float | None,
) -> Any:
    info = ml_dtypes.finfo(dtype)
    if bound is not None and rtol is None and atol is None:
        if dtype.itemsize == 1:
            return bound
        # The last bit may differ, and compiled code may flush a denormal.
        denormal = max(float(info.smallest_subnormal), float(np.finfo(dtypes.widened(dtype)).tiny))
        return np.maximum(bound, float(info.eps) * sizes + denormal)
    # A low-precision result may round the other way, which is one ulp of its own dtype.
    own = _TOLERANCES.get(dtypes.real_dtype(dtype).name) or (float(info.eps), 0)
    relative, least = max(_TOLERANCES[precision], own)
    relative = relative if rtol is None else rtol
    if atol is not None:
        return atol + relative * sizes
    guess = relative * _scales(sizes) + least
    return relative * sizes + (guess if bound is None else np.minimum(guess, bound))


def _scales(sizes: NumPyArray) -> Any:
    """Returns for each element the array's largest magnitude, ignoring masks far above it."""
    levels = np.unique(np.append(sizes, 0))
    is_below_mask = (levels[1:] >= _LEAST_MASK) & (levels[1:] / _MASK_GAP >= levels[:-1])
    tops = levels[np.append(is_below_mask, True)]
    return tops[np.searchsorted(tops, sizes)]


def pack(bound: NumPyArray) -> NumPyArray:
    """Rounds bounds up to powers of two, and returns the exponents, as a scalar if all are equal.

    The least value of the dtype stands for 0, and the greatest for infinity.
    """
    with np.errstate(divide="ignore"):
        exponents = np.ceil(np.log2(bound.astype(float)))
    fits = bool(np.all(np.isinf(exponents) | (np.abs(exponents) < 127)))
    # An error of a float32 denormal is allowed anyway, so clip to keep the exponents in one byte.
    if not fits and bound.dtype == dtypes.FLOAT32:
        exponents, fits = np.where(np.isinf(exponents), exponents, exponents.clip(-126, 126)), True
    limits = np.iinfo(np.int8 if fits else np.int16)
    codes = np.asarray(np.clip(exponents, limits.min, limits.max)).astype(limits.dtype)
    return np.asarray(codes.flat[0]) if codes.size and np.all(codes == codes.flat[0]) else codes


def unpack(codes: NumPyArray) -> NumPyArray:
    limits = np.iinfo(codes.dtype)
    with np.errstate(over="ignore"):
        powers = np.exp2(codes.astype(float))
    return np.where(codes == limits.min, 0, np.where(codes == limits.max, np.inf, powers))
