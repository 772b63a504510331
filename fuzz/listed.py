"""NumPy, changed in just the ways that docs/numpy.md lists for narrow dtypes and for uint64."""

import functools

import numpy

from ferrule import dtypes

#: For the dtypes of ml_dtypes these pick a wider type, leave NaN unsorted, or wrap round in int4.
_WITHOUT_LOOPS = {
    *("sort", "argsort", "lexsort", "median", "nanmedian", "quantile", "clip", "round", "sinc"),
    *("mean", "nanmean", "average", "var", "nanvar", "std", "cov", "corrcoef", "gradient"),
    *("max", "min", "ptp", "norm", "fft", "ifft", "rfft", "irfft"),
}


def _is_narrow(x):
    return getattr(x, "dtype", None) in {dtypes.BFLOAT16, *dtypes.LOW_PRECISION}


def _widened(x):
    if isinstance(x, list):
        return list(map(_widened, x))
    return x.astype(dtypes.widened(x.dtype)) if _is_narrow(x) else x


def _as_for_other_dtypes(function, *args, **options):
    """Computes in a dtype of NumPy's own, and gives the dtype that its rules would."""
    result = function(*map(_widened, args), **options)
    if not any(map(_is_narrow, args)):
        return result
    common = dtypes.promoted(*(x.dtype for x in args if hasattr(x, "dtype")))
    return result.astype(common) if result.dtype == dtypes.widened(common) else result


def _at(ufunc, x, places, value):
    """NumPy takes a Python integer to uint64 through float64."""
    is_exact = x.dtype == numpy.uint64 and type(value) is int
    return ufunc.at(x, places, numpy.uint64(value) if is_exact else value)


class _Listed:
    def __init__(self, original):
        self._original = original

    def __call__(self, *args, **options):
        return self._original(*args, **options)

    def __getattr__(self, name):
        found = getattr(self._original, name)
        if isinstance(found, numpy.ufunc) or found is numpy.linalg or found is numpy.fft:
            return _Listed(found)
        if name == "at":
            return functools.partial(_at, self._original)
        return functools.partial(_as_for_other_dtypes, found) if name in _WITHOUT_LOOPS else found


np = _Listed(numpy)
