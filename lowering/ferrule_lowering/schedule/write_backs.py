"""Drops the redundant `x[a:b] = x[a:b]` with which Python ends `x[a:b] += y`."""

from ferrule import dims
from ferrule.ir import Var
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.slicing import Slice, UpdateSlice
from ferrule.trace.builder import producer
from ferrule_lowering.optimize.accesses import WRITES
from ferrule_lowering.rules import on


@on(UpdateSlice, DynamicUpdateSlice, Scatter)
def drop_write_back(primitive: WRITES, x: Var, update: Var, *starts: Var) -> Var | None:
    if not (source := producer(update)) or source.operands != (x, *starts):
        return None
    match source.primitive, primitive:
        case Slice(first, _, steps), UpdateSlice(corner):
            return x if dims.same(first, corner) and set(steps) <= {1} else None
        case (DynamicSlice(), DynamicUpdateSlice()) | (Gather(), Scatter("set")):
            return x
    return None
