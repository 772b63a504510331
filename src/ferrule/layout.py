"""How devices and files store the dtypes that IREE and safetensors lack.

A complex array is a real array with an extra last axis of size two. A low-precision array is bytes.
Sub-byte elements are packed along the last axis, lowest bits first; each row starts a new byte.
"""

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType, NumPyArray
from ferrule.spec import Spec


def is_recoded(dtype: DType) -> bool:
    return dtype.kind == "c" or dtype in dtypes.LOW_PRECISION


def per_byte(dtype: DType) -> int:
    return max(8 // dtypes.bit_width(dtype), 1)


def stored_spec(spec: Spec) -> Spec:
    if dtypes.is_complex(spec.dtype):
        return Spec((*spec.shape, 2), dtypes.real_dtype(spec.dtype))
    if not is_recoded(spec.dtype):
        return spec
    count = per_byte(spec.dtype)
    last = [(size + count - 1) // count for size in spec.shape[-1:]]
    return Spec((*spec.shape[:-1], *last), dtypes.UINT8)


def with_plain_bools(array: NumPyArray) -> NumPyArray:
    """Normalizes bools to 0 or 1: NumPy tests the whole byte, compiled code only bit 0."""
    if array.dtype.kind == "b" and array.view(np.uint8).max(initial=0) > 1:
        return np.asarray(array.view(np.uint8) != 0)
    return array


def to_stored(array: NumPyArray) -> NumPyArray:
    if dtypes.is_complex(array.dtype):
        return array[..., None].view(dtypes.real_dtype(array.dtype))
    if not is_recoded(array.dtype):
        return with_plain_bools(array)
    codes, width = array.view(np.uint8), dtypes.bit_width(array.dtype)
    if width == 8 or not array.ndim:
        return codes
    stored = np.zeros(stored_spec(Spec(array.shape, array.dtype)).shape, np.uint8)
    for place in range(count := per_byte(array.dtype)):
        part = codes[..., place::count] & (2**width - 1)
        stored[..., : part.shape[-1]] |= part << (width * place)
    return stored


def from_stored(stored: NumPyArray, spec: Spec) -> NumPyArray:
    if dtypes.is_complex(spec.dtype):
        return np.ascontiguousarray(stored).view(spec.dtype)[..., 0]
    width = dtypes.bit_width(spec.dtype)
    if width >= 8 or not spec.ndim:
        return stored.view(spec.dtype)
    codes = np.empty((*stored.shape[:-1], int(spec.shape[-1])), np.uint8)
    for place in range(count := per_byte(spec.dtype)):
        part = codes[..., place::count]
        part[...] = (stored[..., : part.shape[-1]] >> (width * place)) & (2**width - 1)
    return codes.view(spec.dtype)
