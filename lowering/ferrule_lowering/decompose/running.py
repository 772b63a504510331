"""Running sums, their kin and recurrences, as loops."""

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

#: From what stands for an earlier stretch and for the next one, what stands for both.
Combine = Callable[[Sequence[Var], Sequence[Var]], list[Var]]


def _monoid(primitive: Running | Recurrence, dtype: dtypes.DType) -> tuple[Combine, list[Any]]:
    """How stretches combine, and the empty one. The last part of each is its result."""
    if isinstance(primitive, Recurrence):
        return lambda a, b: [scale(a[0], b[0]), add(scale(a[1], b[0]), b[1])], [1, 0]
    if primitive.kind == "logaddexp":
        return lambda a, b: [logaddexp(Tracer(a[0]), Tracer(b[0])).value], [-np.inf]
    function = ELEMENTWISE[REDUCERS[primitive.kind].__name__]
    empty = -0.0 if primitive.kind == "sum" else Reduce(primitive.kind, ()).identity(dtype)
    return lambda a, b: [function(a[0], b[0])], [empty]


def in_order(primitive: Running | Recurrence, *operands: Var) -> Var:
    """A step for each element: the least work, in NumPy's own order."""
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
    """For each doubling of 1 that may be needed to reach `length`: 1 if it is, and else 0."""
    most = max(int(min(dims.bounds(length)[1], 2**31)) - 1, 0).bit_length()
    # The first always counts, as one too many does no harm and an empty array might.
    return [dims.minimum(dims.maximum(length - 2**k, 0), 1) if k else 1 for k in range(most)]


def by_doubling(primitive: Running | Recurrence, *operands: Var) -> Var:
    """Each of log n steps doubles the stretch that every element stands for, all in parallel."""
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
