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
COMPLEX64: DType = np.dtype(np.complex64)
COMPLEX128: DType = np.dtype(np.complex128)
UINT8: DType = np.dtype(np.uint8)

#: The dtypes of a byte or less that come from ml_dtypes. Compiled code holds their raw bits.
LOW_PRECISION: dict[DType, str] = {
    np.dtype(ml_dtypes.float8_e4m3fn): "f8e4m3fn",
    np.dtype(ml_dtypes.float8_e5m2): "f8e5m2",
    np.dtype(ml_dtypes.float8_e8m0fnu): "f8e8m0fnu",
    np.dtype(ml_dtypes.float4_e2m1fn): "f4e2m1fn",
    **{np.dtype(f"int{bits}"): f"i{bits}" for bits in (1, 4)},
    **{np.dtype(f"uint{bits}"): f"u{bits}" for bits in (1, 4)},
}
SHORT_NAMES: dict[DType, str] = {
    BOOL: "bool",
    **{np.dtype(f"int{bits}"): f"i{bits}" for bits in (8, 16, 32, 64)},
    **{np.dtype(f"uint{bits}"): f"u{bits}" for bits in (8, 16, 32, 64)},
    **{np.dtype(f"float{bits}"): f"f{bits}" for bits in (16, 32, 64)},
    **{np.dtype(f"complex{bits}"): f"c{bits}" for bits in (64, 128)},
}
_CANONICAL = {dtype.newbyteorder(): dtype for dtype in SHORT_NAMES}
SHORT_NAMES |= {BFLOAT16: "bf16", **LOW_PRECISION}
_CANONICAL |= {dtype: dtype for dtype in SHORT_NAMES}

_KINDS = {BFLOAT16: "f", **{dtype: name[0] for dtype, name in LOW_PRECISION.items()}}
_WIDER = {
    dtype: np.dtype({"f": "f4", "i": "i1", "u": "u1"}[letter])
    for dtype, letter in {FLOAT16: "f", **_KINDS}.items()
}

PYTHON_SCALARS: dict[type, DType] = {bool: BOOL, int: INT64, float: FLOAT64, complex: COMPLEX128}


def canonical(dtype: DTypeLike) -> DType:
    """Returns the supported dtype that `dtype` names, in native byte order."""
    try:
        return _CANONICAL[np.dtype(dtype)]
    except (KeyError, TypeError):
        raise DTypeError(
            f"the dtype {getattr(dtype, '__name__', dtype)} is not supported",
            f"Use one of {', '.join(map(str, SHORT_NAMES))}.",
        ) from None


def kind(dtype: DType) -> str:
    """Returns NumPy's kind letter, such as "f", also for the dtypes of ml_dtypes."""
    return _KINDS.get(dtype) or dtype.kind


def is_float(dtype: DType) -> bool:
    return kind(dtype) == "f"


def is_complex(dtype: DType) -> bool:
    return dtype.kind == "c"


def is_inexact(dtype: DType) -> bool:
    """Whether `dtype` is float or complex, and so differentiable."""
    return kind(dtype) in "fc"


def is_integer(dtype: DType) -> bool:
    return kind(dtype) in "iu"


def bit_width(dtype: DType) -> int:
    return int(LOW_PRECISION[dtype][1]) if dtype in LOW_PRECISION else 8 * dtype.itemsize


def real_dtype(dtype: DType) -> DType:
    """Returns the dtype of the real part, which is `dtype` itself unless that is complex."""
    return np.dtype(f"f{dtype.itemsize // 2}") if is_complex(dtype) else dtype


def complex_dtype(dtype: DType) -> DType:
    return promoted(dtype, COMPLEX64)


def widened(dtype: DType) -> DType:
    """Returns the dtype to compute and accumulate in, such as float32 for float16."""
    return _WIDER.get(dtype, dtype)


def with_wide_range(dtype: DType) -> DType:
    """Returns the dtype for a count or partial sum or product. bfloat16 has float32's range."""
    return widened(dtype) if is_float(dtype) and dtype != BFLOAT16 else dtype


def for_promotion(values: Sequence[Any]) -> tuple[list[Any], dict[DType, DType]]:
    """Returns stand-ins that NumPy can promote, and a map from its answer to the real dtype.

    bfloat16 promotes as float16 does, and the two together promote to float32.
    """
    present = [value for value in values if isinstance(value, np.dtype)]
    if BFLOAT16 not in present or not LOW_PRECISION.keys().isdisjoint(present):
        return list(values), {}
    stand_ins = [FLOAT16 if isinstance(x, np.dtype) and x == BFLOAT16 else x for x in values]
    return stand_ins, {FLOAT16: FLOAT32 if FLOAT16 in present else BFLOAT16}


def for_loop_choice(values: Sequence[Any], dtype: Any) -> tuple[list[Any], dict[DType, DType]]:
    """Does `for_promotion` for a ufunc. Its `dtype=` is appended last, and is never promoted."""
    wanted = None if dtype is None else canonical(dtype)
    stand_ins, meanings = for_promotion([*values, wanted])
    return stand_ins, {stand_ins[-1]: wanted} if meanings and wanted is not None else meanings


def promoted(*values: Any) -> DType:
    """Returns the dtype that these dtypes and Python scalars promote to."""
    stand_ins, meanings = for_promotion(values)
    try:
        result = canonical(np.result_type(*stand_ins))
    except np.exceptions.DTypePromotionError:
        raise DTypeError(
            f"{' and '.join(map(str, values))} have no common dtype", "Cast one with .astype."
        ) from None
    return meanings.get(result, result)


def extremes(dtype: DType) -> tuple[Any, Any]:
    """Returns the least and the greatest value of `dtype`."""
    if is_inexact(dtype) and np.isinf(dtype.type(np.inf)):
        return -np.inf, np.inf
    if dtype == BOOL:
        return False, True
    limits = ml_dtypes.iinfo(dtype) if is_integer(dtype) else ml_dtypes.finfo(dtype)
    return limits.min, limits.max


def is_plain_zero(value: Any, dtype: DType) -> bool:
    """Whether `value` is the integer 0, and `dtype` has a zero, which float8_e8m0fnu does not."""
    return type(value) is int and value == 0 and not np.zeros((), dtype)
