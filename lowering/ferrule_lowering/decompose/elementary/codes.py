"""Converts low-precision dtypes by integer operations on their bit codes, matching ml_dtypes."""

import ml_dtypes
import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.trace.tracer import Traced

_INFINITY, _FRACTION_BITS, _BIAS = 0x7F800000, 23, 127


def _code_of(value: float, dtype: DType) -> int:
    return int(np.float32(value).astype(dtype).view(np.uint8))


def decode(codes: Traced, dtype: DType, wanted: DType) -> Traced:
    """Decodes to a dtype that holds every value of `dtype` and converts quickly to `wanted`."""
    width, wide = dtypes.bit_width(dtype), codes.astype(np.int32)
    if dtypes.kind(dtype) == "u":
        return codes if dtypes.is_integer(wanted) else wide
    if dtypes.kind(dtype) == "i":
        return (wide << (32 - width)) >> (32 - width)
    info = ml_dtypes.finfo(dtype)
    if not info.nmant:  # a power of two, with no sign
        special = np.where(wide == 0, 1 << (_FRACTION_BITS - 1), wide << _FRACTION_BITS)
        return np.where(wide == 255, np.nan, special.view(np.float32))
    size, largest = wide & (2 ** (width - 1) - 1), _code_of(float(info.max), dtype)
    normal = (size << (_FRACTION_BITS - info.nmant)) + ((_BIAS + info.minexp - 1) << _FRACTION_BITS)
    tiny = size.astype(np.float32) * float(info.smallest_subnormal)
    raw = np.where(size < 2**info.nmant, tiny.view(np.int32), normal)
    if largest < 2 ** (width - 1) - 1:
        is_infinite = (size == largest + 1) & bool(np.isinf(dtype.type(np.inf)))
        raw = np.where(size > largest, np.where(is_infinite, np.int32(_INFINITY), 0x7FC00000), raw)
    return (raw | (wide >> (width - 1) << 31)).view(np.float32)


def encode(x: Traced, dtype: DType) -> Traced:
    """Encodes `x`, which has the widened form of `dtype`. Floats round to nearest, ties to even."""
    width = dtypes.bit_width(dtype)
    if dtypes.is_integer(dtype):
        return x.astype(np.uint8) & (2**width - 1)
    info, raw = ml_dtypes.finfo(dtype), x.view(np.int32)
    size, dropped = raw & 0x7FFFFFFF, _FRACTION_BITS - info.nmant
    is_nan, size = size > _INFINITY, np.minimum(size, _INFINITY)
    if not info.nmant:  # ties round up, except at the smallest power, which is a denormal
        code = np.where(size > 1 << (dropped - 1), (size + (1 << (dropped - 1))) >> dropped, 0)
        return np.where(raw > 0, code, 255).astype(np.uint8)
    nearest = (size + ((1 << (dropped - 1)) - 1 + ((size >> dropped) & 1))) >> dropped
    normal = np.minimum(
        nearest - ((_BIAS + info.minexp - 1) << info.nmant), _code_of(np.inf, dtype)
    )
    least, value = float(info.smallest_normal), size.view(np.float32)
    tiny = np.rint(np.minimum(value, least) / float(info.smallest_subnormal)).astype(np.int32)
    code = np.where(is_nan, _code_of(np.nan, dtype), np.where(value < least, tiny, normal))
    return np.where(raw < 0, code ^ (1 << (width - 1)), code).astype(np.uint8)
