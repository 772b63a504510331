"""Narrow dtypes are only stored and moved. Arithmetic is in float32, or in 8-bit integers."""

import numpy as np

from ferrule import dtypes
from ferrule.ir import Var
from ferrule.ops.base import Operation
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Scatter
from ferrule.ops.pointwise import Convert, Elementwise, convert
from ferrule.ops.reduce import ArgReduce, Reduce
from ferrule.ops.running import Recurrence, Running
from ferrule.ops.sorting import Argsort
from ferrule.trace.tracer import Traced, Tracer
from ferrule_lowering.rules import on


@on(Elementwise, Reduce, ArgReduce, Argsort, DotGeneral, Running, Recurrence, Scatter)
def compute_widened(primitive: Operation, *operands: Var) -> Var | None:
    """Computes in the widened dtype and rounds once, like NumPy. A float16 sum stalls at 2048."""
    dtype = operands[0].dtype
    if dtypes.widened(dtype) == dtype or primitive == Scatter("set"):
        return None
    result = primitive(*(convert(x, dtypes.widened(x.dtype)) for x in operands))
    return convert(result, dtype) if result.dtype == dtypes.widened(dtype) else result


@on(Convert)
def convert_by_bits(primitive: Convert, x: Var) -> Var | None:
    """Converts 16-bit floats by bit operations: targets round differently, or on Vulkan may not."""
    source, target = x.dtype, primitive.dtype
    if dtypes.BFLOAT16 not in (source, target) and target != dtypes.FLOAT16:
        return None
    value: Traced = Tracer(x)
    if source == dtypes.BFLOAT16:
        value = (value.view(np.int16).astype(np.int32) << 16).view(np.float32)
    if target == dtypes.BFLOAT16:
        value = _to_bfloat16(value.astype(np.float32))
    elif target == dtypes.FLOAT16:
        value = _to_float16(value.astype(np.float64 if value.itemsize == 8 else np.float32))
    return convert(value.value, target)


def _to_bfloat16(x: Traced) -> Traced:
    raw = x.view(np.int32)
    nearest = (raw + (0x7FFF + ((raw >> 16) & 1))) >> 16
    return np.where(np.isnan(x), 0x7FC0, nearest).astype(np.int16).view(dtypes.BFLOAT16)


def _to_float16(x: Traced) -> Traced:
    """Rounds to float16 once, with ties to even, including from float64 and to denormals."""
    info, size = np.finfo(x.dtype), np.abs(x)
    dropped, raw = int(info.nmant) - 10, size.view(f"i{x.itemsize}")
    nearest = (raw + ((1 << (dropped - 1)) - 1 + ((raw >> dropped) & 1))) >> dropped
    normal = np.minimum(nearest - ((int(info.maxexp) - 16) << 10), 0x7C00).astype(np.int32)
    denormal = np.rint(np.minimum(size, 1) * 2.0**24).astype(np.int32)
    code = np.where(np.isnan(x), 0x7E00, np.where(size < 2.0**-14, denormal, normal))
    return np.where(np.signbit(x), code | 0x8000, code).astype(np.int16).view(np.float16)
