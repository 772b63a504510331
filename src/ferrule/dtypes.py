"""The dtypes that Ferrule supports, and their short names."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ferrule.errors import DTypeError

DType = np.dtype[Any]
NumPyArray = NDArray[Any]

BOOL: DType = np.dtype(np.bool_)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
FLOAT16: DType = np.dtype(np.float16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)

SHORT_NAMES: dict[DType, str] = {
    BOOL: "bool",
    **{np.dtype(f"int{bits}"): f"i{bits}" for bits in (8, 16, 32, 64)},
    **{np.dtype(f"uint{bits}"): f"u{bits}" for bits in (8, 16, 32, 64)},
    **{np.dtype(f"float{bits}"): f"f{bits}" for bits in (16, 32, 64)},
}
_CANONICAL = {form: dtype for dtype in SHORT_NAMES for form in (dtype, dtype.newbyteorder())}

PYTHON_SCALARS: dict[type, DType] = {bool: BOOL, int: INT64, float: FLOAT64}


def canonical(dtype: DTypeLike) -> DType:
    """The supported dtype that `dtype` names, in native byte order."""
    try:
        return _CANONICAL[np.dtype(dtype)]
    except (KeyError, TypeError):
        raise DTypeError(
            f"the dtype {getattr(dtype, '__name__', dtype)} is not supported",
            f"Use one of {', '.join(map(str, SHORT_NAMES))}.",
        ) from None


def is_float(dtype: DType) -> bool:
    return dtype.kind == "f"


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iu"


def extremes(dtype: DType) -> tuple[Any, Any]:
    """The least and the greatest value of a dtype."""
    if is_float(dtype):
        return -np.inf, np.inf
    return (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_integer(dtype) else (False, True)
