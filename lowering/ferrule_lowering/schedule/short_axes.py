"""Schedules a program twice if a symbolic axis may be either shorter than a vector or long.

With 3 coordinates to a point, vectors must run across the points. With 300, they run along them.
"""

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.ir import Program
from ferrule.ops.reduce import Reduce
from ferrule.trace.builder import bind, build
from ferrule.trace.interpreter import specialize
from ferrule_lowering import cost
from ferrule_lowering.iree.versions import Versions

_LONGEST_SHORT = 7


def _deciding_size(program: Program) -> Size | None:
    """Returns the symbolic size that calls for two schedules, or None.

    That size is the last axis of a float argument, along which the largest array is reduced.
    """
    values = (x for each in program.equations if not each.primitive.is_free for x in each.results)
    most = max(map(cost.elements, values), default=0)
    lasts = [x.shape[-1] for x in program.inputs if x.ndim > 1 and dtypes.is_float(x.dtype)]
    for primitive, operands, _, _ in program.equations:
        if not isinstance(primitive, Reduce) or primitive.axes != ((x := operands[0]).ndim - 1,):
            continue
        *others, size = x.shape
        least, greatest = dims.bounds(size)
        is_open = str(size) in dims.symbols([size]) and least < _LONGEST_SHORT < greatest
        is_large = cost.elements(x) >= most and cost.may_grow(dims.product(others))
        if is_open and is_large and dims.among(size, lasts) and not dims.among(size, others):
            return size
    return None


def version_for_short_axis(program: Program) -> Program:
    if (size := _deciding_size(program)) is None:
        return program
    short = dims.symbolic(f"short {size}", dims.bounds(size)[0], _LONGEST_SHORT)
    versions = Versions(size, short, specialize(program, {str(size): short}), program)
    return build(lambda *inputs: bind(versions, *inputs), program.input_specs)
