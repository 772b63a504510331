"""Keeps a convolution's result, and the work that follows, in the convolution's own layout.

A channels-first model transposes before and after each convolution. Each transpose sinks down the
program until it meets the next one, and the two cancel.
"""

import itertools
from collections.abc import Sequence

from ferrule import dims
from ferrule.composites.windows import Conv, Windows
from ferrule.dims import Shape
from ferrule.ir import Equation, Primitive, Var
from ferrule.ops.base import Operation
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Reshape, Transpose, inverse, transpose
from ferrule.ops.slicing import Concatenate, Pad, Slice
from ferrule.trace.builder import Rule, bind, producer

Order = Sequence[int]


def sink_transposes() -> Rule:
    #: The values that derive from a convolution and are still in its layout.
    settled: set[Var] = set()

    def pending(x: Var) -> Order | None:
        source = producer(x)
        if source and isinstance(source.primitive, Transpose) and source.operands[0] in settled:
            return source.primitive.permutation
        return None

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive, order = equation.primitive, next(filter(None, map(pending, operands)), None)
        if order and (moved := _before_transpose(primitive, order, operands[0].shape)):
            inner, after = moved
            settled.add(y := inner(*(_undone(x, order) for x in operands)))
            return [transpose(y, after)]
        results = bind(primitive, *operands)
        keeps_layout = isinstance(primitive, Pointwise | Pad | Slice | Windows | Reduce | Reshape)
        if isinstance(primitive, Conv) or (keeps_layout and not settled.isdisjoint(operands)):
            settled.update(results)
        return results

    return rule


def _undone(x: Var, order: Order) -> Var:
    source = producer(x)
    if source and source.primitive == Transpose(tuple(order)):
        return source.operands[0]
    return transpose(x, inverse(order))


def _before_transpose(
    primitive: Primitive, order: Order, shape: Shape
) -> tuple[Operation, Order] | None:
    """Returns the operation for untransposed operands, and the transpose for its result."""
    back = inverse(order)
    match primitive:
        case Pointwise():
            return primitive, order
        case Transpose(permutation):
            return Reshape(tuple(shape[n] for n in back)), [order[n] for n in permutation]
        case Concatenate(axis):
            return Concatenate(order[axis]), order
        case Pad() | Slice():
            fields = {key: tuple(x[n] for n in back) for key, x in primitive.params.items()}
            return type(primitive)(**fields), order
        case Reduce(kind, axes):
            kept = [own for n, own in enumerate(order) if n not in axes]
            return Reduce(kind, tuple(sorted(order[n] for n in axes))), [
                *map(sorted(kept).index, kept)
            ]
        case Reshape(wanted):
            return _reshape_before(order, shape, wanted)
    return None


def _reshape_before(order: Order, shape: Shape, wanted: Shape) -> tuple[Reshape, Order] | None:
    """Moves a reshape before a transpose, if it only regroups axes that move together."""
    runs = [[*run] for _, run in itertools.groupby(range(len(order)), lambda n: order[n] - n)]
    free, groups = list(range(len(wanted))), list[list[int]]()
    for run in runs:
        size = dims.product(shape[n] for n in run)
        sizes = (dims.product(wanted[n] for n in free[:count]) for count in range(len(free) + 1))
        counts = [count for count, each in enumerate(sizes) if dims.same(each, size)]
        if not counts:
            return None
        count = counts[-1 if run is runs[-1] else 0]
        groups, free = [*groups, free[:count]], free[count:]
    stored = [
        n
        for _, group in sorted(zip((order[x[0]] for x in runs), groups, strict=True))
        for n in group
    ]
    return None if free else (Reshape(tuple(wanted[n] for n in stored)), inverse(stored))
