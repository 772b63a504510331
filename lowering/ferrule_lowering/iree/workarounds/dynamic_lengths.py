"""Splits sums, products and scatters whose length is known only at run time, and may be long.

They hit the same bugs as those that are statically long. Each is padded to whole blocks.
"""

from typing import Any

from ferrule import dims, dtypes
from ferrule.control.scan import scan_over
from ferrule.dims import Dim, Size
from ferrule.ir import Var
from ferrule.ops.base import other_axes
from ferrule.ops.dot import DotGeneral
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import full, move_axis, reshape, transpose
from ferrule.ops.slicing import UpdateSlice
from ferrule.spec import is_static
from ferrule.trace.builder import Rule
from ferrule_lowering.barriers import barrier
from ferrule_lowering.iree.updates import MaskedScatter
from ferrule_lowering.iree.workarounds.indexing import most_rows_on_vulkan
from ferrule_lowering.iree.workarounds.reductions import (
    BATCHED_PRODUCT,
    LONGEST_PRODUCT,
    LONGEST_SUM,
    as_matrices,
)
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine

#: No device holds an array with more elements.
_MOST_ELEMENTS = 2**36


def _may_exceed(size: Size, most: int) -> bool:
    return isinstance(size, Dim) and dims.bounds(size)[1] > most


def _in_blocks(x: Var, axis: int, longest: int, fill: Any) -> Var:
    """Pads and splits `axis` into (blocks, elements), with the fewest blocks, and at least one."""
    size = dims.maximum(x.shape[axis], 1)
    blocks = (size - 1) // longest + 1
    block = (size - 1) // blocks + 1
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    room = full((*before, blocks * block, *after), fill, x.dtype)
    padded = UpdateSlice((0,) * x.ndim)(room, x)
    return reshape(padded, (*before, blocks, block, *after))


def _staged(kind: str, x: Var, axis: int, most: float) -> Var:
    """Reduces `axis` in stages of bounded length. `most` is an upper bound on its length."""
    reduce = Reduce(kind, (axis + 1,))
    while most > 4 * LONGEST_SUM:
        x = reduce(_in_blocks(x, axis, 4 * LONGEST_SUM, reduce.identity(x.dtype)))
        most /= 4 * LONGEST_SUM
    return Reduce(kind, (axis,))(x)


def _most(size: Size) -> float:
    return min(dims.bounds(size)[1], _MOST_ELEMENTS)


def reduce_in_stages(machine: Machine) -> Rule:
    @on(Reduce)
    def rule(primitive: Reduce, x: Var) -> Var | None:
        kind, axes = primitive.kind, primitive.axes
        size = dims.product(x.shape[axis] for axis in axes)
        drifts = kind == "sum" and dtypes.is_float(x.dtype)
        if not _may_exceed(size, 4 * LONGEST_SUM) or not (drifts or machine.ends_long_loops):
            return None
        kept = other_axes(x.ndim, axes)
        place = sum(axis < axes[0] for axis in kept)
        x = transpose(x, (*kept[:place], *axes, *kept[place:]))
        x = reshape(x, (*x.shape[:place], size, *x.shape[place + len(axes) :]))
        return _staged(kind, x, place, _most(size))

    return rule


@on(DotGeneral)
def multiply_in_stages(product: DotGeneral, x: Var, y: Var) -> Var | None:
    """Writes a dynamic product as a batched matmul, which IREE compiles best, split if deep."""
    if is_static(x.shape + y.shape):
        return None
    left, right = as_matrices(product, x, y)
    (batch, rows, depth), columns = left.shape, right.shape[2]
    shape = product.infer(x.spec, y.spec).shape
    if _most(depth) <= LONGEST_PRODUCT:
        return reshape(BATCHED_PRODUCT(left, right), shape)
    left = move_axis(_in_blocks(left, 2, LONGEST_PRODUCT, 0), 2, 1)
    _, blocks, _, block = left.shape
    partial = BATCHED_PRODUCT(
        reshape(left, (batch * blocks, rows, block)),
        reshape(_in_blocks(right, 1, LONGEST_PRODUCT, 0), (batch * blocks, block, columns)),
    )
    partial = reshape(barrier(partial), (batch, blocks, rows, columns))
    return reshape(_staged("sum", partial, 1, _most(depth) / LONGEST_PRODUCT), shape)


def scatter_in_stages(machine: Machine) -> Rule:
    @on(MaskedScatter)
    def rule(primitive: MaskedScatter, x: Var, *operands: Var) -> Var | None:
        most = most_rows_on_vulkan(x.shape[1:])
        if not machine.ends_long_loops or not _may_exceed(operands[0].shape[0], most):
            return None
        stacks = [_in_blocks(each, 0, most, 0) for each in operands]

        def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            return [primitive(*state, *rows)], []

        return scan_over(step, [x], stacks, stacks[0].shape[0])[0][0]

    return rule
