"""The dtypes that Ferrule supports, and their short names."""

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ferrule.errors import DTypeError

DType = np.dtype[Any]
NumPyArray = NDArray[Any]

BOOL: DType = np.dtype(np.bool_)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
UINT64: DType = np.dtype(np.uint64)
FLOAT16: DType = np.dtype(np.float16)
BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)

SHORT_NAMES: dict[DType, str] = {
    BOOL: "bool",
    **{np.dtype(f"int{bits}"): f"i{bits}" for bits in (8, 16, 32, 64)},
    **{np.dtype(f"uint{bits}"): f"u{bits}" for bits in (8, 16, 32, 64)},
    **{np.dtype(f"float{bits}"): f"f{bits}" for bits in (16, 32, 64)},
    BFLOAT16: "bf16",
}
_CANONICAL = {dtype: dtype for dtype in SHORT_NAMES}
_CANONICAL |= {dtype.newbyteorder(): dtype for dtype in SHORT_NAMES if dtype != BFLOAT16}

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


def kind(dtype: DType) -> str:
    """NumPy's letter for a dtype's family, in which bfloat16 is a float."""
    return "f" if dtype == BFLOAT16 else dtype.kind


def is_float(dtype: DType) -> bool:
    return kind(dtype) == "f"


def widened(dtype: DType) -> DType:
    """The dtype to compute and accumulate in."""
    return FLOAT32 if dtype in (FLOAT16, BFLOAT16) else dtype


def for_promotion(values: Sequence[Any]) -> tuple[list[Any], dict[DType, DType]]:
    """Dtypes and scalars that NumPy can promote, and what its answers then stand for.

    bfloat16 promotes as float16 does, and the two meet in float32.
    """
    present = [value for value in values if isinstance(value, np.dtype)]
    if BFLOAT16 not in present:
        return list(values), {}
    stand_ins = [FLOAT16 if isinstance(x, np.dtype) and x == BFLOAT16 else x for x in values]
    return stand_ins, {FLOAT16: FLOAT32 if FLOAT16 in present else BFLOAT16}


def promoted(*values: Any) -> DType:
    """What these dtypes and Python scalars promote to."""
    stand_ins, meanings = for_promotion(values)
    result = canonical(np.result_type(*stand_ins))
    return meanings.get(result, result)


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iu"


def extremes(dtype: DType) -> tuple[Any, Any]:
    """The least and the greatest value of a dtype."""
    if is_float(dtype):
        return -np.inf, np.inf
    return (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_integer(dtype) else (False, True)
