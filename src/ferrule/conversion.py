"""Turns what users pass into NumPy arrays of the supported dtypes."""

from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError, DTypeError, RangeError, UnsupportedError


def to_numpy(value: Any, what: str = "an operand") -> NumPyArray:
    if isinstance(value, np.ma.MaskedArray | np.matrix):
        raise UnsupportedError(
            f"{what} is a {type(value).__name__}, whose arithmetic is not an array's",
            "Convert it with np.asarray.",
        )
    if type(value) is int and not -(2**63) <= value < 2**63:
        raise RangeError(f"{what}: the Python integer {value} does not fit int64")
    only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    array = np.from_dlpack(value) if only_dlpack else np.asarray(value)
    if array.dtype.kind in "OSU":
        raise DTypeError(
            f"{what} is a {type(value).__name__}, not an array or a number",
            "Close over it, or name it in jit's static_argnums or static_argnames.",
        )
    return array.astype(dtypes.canonical(array.dtype), copy=False)


def scalar_as(value: Any, dtype: dtypes.DType) -> NumPyArray:
    try:
        return np.asarray(value, dtype)
    except OverflowError:
        raise RangeError(f"the Python integer {value} does not fit {dtype}") from None
    except ValueError as error:
        raise ArgumentError(f"a Python value cannot become {dtype}: {error}") from None
