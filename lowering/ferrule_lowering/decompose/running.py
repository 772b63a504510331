"""Lowers running reductions, such as `cumsum`, and linear recurrences to loops."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.scan import scan_over
from ferrule.dims import Size
from ferrule.ir import Var
from ferrule.numpy.elementary import logaddexp
from ferrule.ops.elementwise import left_shift
from ferrule.ops.indexing import Gather, in_range
from ferrule.ops.pointwise import ELEMENTWISE, add, scale, select, subtract
from ferrule.ops.reduce import REDUCERS, Reduce
from ferrule.ops.running import Recurrence, Running
from ferrule.ops.shape import Iota, broadcast, full, move_axis
from ferrule.trace.tracer import Tracer

#: Combines the summaries of two adjacent segments, the earlier one first, into a summary of both.
Combine = Callable[[Sequence[Var], Sequence[Var]], list[Var]]


def _monoid(primitive: Running | Recurrence, dtype: dtypes.DType) -> tuple[Combine, list[Any]]:
    """Returns the combiner of segment summaries, and its identity. The last part is the result."""
    if isinstance(primitive, Recurrence):
        return lambda a, b: [scale(a[0], b[0]), add(scale(a[1], b[0]), b[1])], [1, 0]
    if primitive.kind == "logaddexp":
        return lambda a, b: [logaddexp(Tracer(a[0]), Tracer(b[0])).value], [-np.inf]
    function = ELEMENTWISE[REDUCERS[primitive.kind].__name__]
    empty = -0.0 if primitive.kind == "sum" else Reduce(primitive.kind, ()).identity(dtype)
    return lambda a, b: [function(a[0], b[0])], [empty]


def in_order(primitive: Running | Recurrence, *operands: Var) -> Var:
    """Scans one element per step, which does the least work and keeps NumPy's order."""
    stacks = [move_axis(x, primitive.axis, 0) for x in operands]
    (length, *row), dtype = stacks[0].shape, stacks[0].dtype
    combine, empty = _monoid(primitive, dtype)

    def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
        state = combine(state, rows)
        return state, state[-1:]

    start = [full(row, value, dtype) for value in empty]
    (result,) = scan_over(step, start, stacks, length, reverse=primitive.reverse)[1]
    return move_axis(result, 0, primitive.axis)


def levels(length: Size) -> list[Size]:
    """Returns a flag for each doubling step that may be needed: 1 if `length` needs it, else 0."""
    most = max(int(min(dims.bounds(length)[1], 2**31)) - 1, 0).bit_length()
    # The first step always runs: an extra step is harmless, while an empty array may not be.
    return [dims.minimum(dims.maximum(length - 2**k, 0), 1) if k else 1 for k in range(most)]


def by_doubling(primitive: Running | Recurrence, *operands: Var) -> Var:
    """Scans in log n parallel steps, each of which doubles the segment that an element covers."""
    state = [move_axis(x, primitive.axis, 0) for x in operands]
    shape, combine = state[0].shape, _monoid(primitive, state[0].dtype)[0]

    def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
        distance = broadcast(left_shift(1, rows[0]), shape[:1])
        source = (add if primitive.reverse else subtract)(Iota(shape[0])(), distance)
        exists = broadcast(in_range([source], shape), shape, [0])
        joined = combine([Gather()(x, source) for x in state], state)
        return [select(exists, new, old) for new, old in zip(joined, state, strict=True)], []

    steps = sum(levels(shape[0]))
    return move_axis(scan_over(step, state, [Iota(steps)()], steps)[0][-1], 0, primitive.axis)
