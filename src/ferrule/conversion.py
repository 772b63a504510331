"""Turns what users pass into NumPy arrays of the supported dtypes."""

import functools
import reprlib
from typing import Any

import numpy as np

from ferrule import dims, dlpack, dtypes, layout
from ferrule.array_types import has_own_meaning
from ferrule.dtypes import NumPyArray
from ferrule.errors import (
    ArgumentError,
    DTypeError,
    FerruleError,
    RangeError,
    ShapeError,
    UnsupportedError,
)
from ferrule.spec import Spec

#: NumPy's limit on an array's rank.
_MOST_AXES = 64


def to_numpy(value: Any, what: str = "an operand") -> NumPyArray:
    _require_plain(value, what)
    if type(value) is int and not -(2**63) <= value < 2**63:
        raise RangeError(f"{what}: the Python integer {value} does not fit int64")
    try:
        array = dlpack.to_host(value, what)
    except ValueError as error:
        if isinstance(error, FerruleError) or not isinstance(value, list | tuple):
            raise
        raise ShapeError(f"{what} is not rectangular: {error}") from None
    if array.dtype.kind in "OSU":
        raise DTypeError(
            f"{what} is a {type(value).__name__}, not an array or a number",
            "Close over it, or name it in jit's static_argnums or static_argnames.",
        )
    return layout.with_plain_bools(array.astype(dtypes.canonical(array.dtype), copy=False))


def _require_plain(value: Any, what: str, depth: int = 0) -> None:
    kind: type = type(value)
    if has_own_meaning(kind):
        raise UnsupportedError(
            f"{what} is a {kind.__name__}, which does not act as a plain array: its labels, mask, "
            "units or custom arithmetic would be lost",
            "Pass its bare values with np.asarray(x), or with x.toarray() if it is sparse.",
        )
    if kind in (list, tuple) and not set(map(type, value)) <= dtypes.PYTHON_SCALARS.keys():
        if depth == _MOST_AXES:
            raise ShapeError(
                f"{what} is not rectangular: it contains itself, or is nested too deep"
            )
        for item in value:
            _require_plain(item, what if depth else f"an item of {what}", depth + 1)


def scalar_as(value: Any, dtype: dtypes.DType) -> NumPyArray:
    try:
        return np.asarray(value, dtype)
    except OverflowError:
        raise RangeError(f"the Python integer {value} does not fit {dtype}") from None
    except ValueError as error:
        raise ArgumentError(f"a Python value cannot become {dtype}: {error}") from None


@functools.cache
def takes_on(weak: dtypes.DType, dtype: dtypes.DType) -> bool:
    """Whether a Python scalar of default dtype `weak`, combined with `dtype`, gives `dtype`."""
    return dtypes.promoted(weak.type(0).item(), dtype) == dtype


def coerce(value: Any, spec: Spec, what: str) -> Any:
    """Converts `value` to an array with the dtype and rank of `spec`. The caller checks sizes.

    Numbers, alone or in lists, take the dtype if they fit. Arrays are never cast, even inside a
    list. A value with a `spec` attribute, such as an `Array`, is checked and returned as it is.
    """
    if not isinstance(found := getattr(value, "spec", None), Spec):
        is_numbers = type(value) in dtypes.PYTHON_SCALARS or isinstance(value, list | tuple)
        found = value = _from_numbers(value, spec, what) if is_numbers else to_numpy(value, what)
    if found.dtype != spec.dtype or len(found.shape) != len(spec.shape):
        raise mismatch(Spec(value.shape, value.dtype), spec, what)
    return value


def mismatch(found: Spec, spec: Spec, what: str) -> FerruleError:
    pairs = zip(found.shape, spec.shape, strict=False)
    fits = found.ndim == spec.ndim and all(type(b) is not int or dims.same(a, b) for a, b in pairs)
    kind = DTypeError if fits and found.dtype != spec.dtype else ShapeError
    return kind(f"{what} must be {spec}, not {found}")


def _from_numbers(value: Any, spec: Spec, what: str) -> NumPyArray:
    types: set[type] = set()
    numbers, scalars = _as_numbers(value, spec.ndim, types, what), dtypes.PYTHON_SCALARS
    if not all(each in scalars and takes_on(scalars[each], spec.dtype) for each in types):
        return to_numpy(value, what)
    try:
        if spec.dtype == dtypes.BFLOAT16 or spec.dtype in dtypes.LOW_PRECISION:
            numbers = np.asarray(numbers, float)  # ml_dtypes takes no integer past int64
        return np.asarray(numbers, spec.dtype)
    except OverflowError:
        raise RangeError(f"{what}: {reprlib.repr(numbers)} does not fit {spec.dtype}") from None
    except ValueError as error:
        raise ShapeError(f"{what} is not rectangular: {error}") from None


def _as_numbers(value: Any, rank: int, types: set[type], what: str) -> Any:
    """Replaces NumPy scalars, which cast without a range check, by Python's. Fills `types`."""
    if rank and isinstance(value, list | tuple | range):
        if (own := set(map(type, value))) <= dtypes.PYTHON_SCALARS.keys():
            types |= own
            return value
        return [_as_numbers(each, rank - 1, types, what) for each in value]
    if type(value) not in dtypes.PYTHON_SCALARS:
        array = to_numpy(value, what)
        value = array if array.ndim else array.item()
    types.add(type(value))
    return value
