"""Reductions and products that IREE gets wrong."""

from ferrule import dims
from ferrule.ir import Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import add
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import reshape, transpose
from ferrule.ops.slicing import concatenate, slice_axis
from ferrule.spec import is_static
from ferrule_lowering.barriers import barrier
from ferrule_lowering.rules import on

#: The most terms that are added one after another, in a sum and in a product.
LONGEST_SUM, LONGEST_PRODUCT = 1024, 4096


def _in_blocks(x: Var, axis: int, longest: int) -> tuple[Var, Var | None]:
    """Splits `axis` into (blocks, elements). Also returns the leftover elements, or None."""
    size = int(x.shape[axis])
    block = next((n for n in range(longest // 2, longest // 16, -1) if size % n == 0), longest // 2)
    whole = size - size % block
    rest = slice_axis(x, axis, whole, size - whole) if whole < size else None
    x = slice_axis(x, axis, 0, whole) if rest else x
    return reshape(x, (*x.shape[:axis], size // block, block, *x.shape[axis + 1 :])), rest


@on(Reduce)
def reduce_in_stages(primitive: Reduce, x: Var) -> Var | None:
    """Reduces a long axis in stages.

    A long sequential sum loses accuracy, and some Vulkan drivers end a loop after 65,535
    iterations.
    """
    sizes = tuple(x.shape[axis] for axis in primitive.axes)
    if not is_static(sizes) or dims.product(sizes) <= LONGEST_SUM:
        return None
    return _staged(primitive.kind, x, primitive.axes)


def _staged(kind: str, x: Var, axes: tuple[int, ...]) -> Var:
    inner = next(
        axes[start:]
        for start in range(len(axes) + 1)
        if dims.product(x.shape[axis] for axis in axes[start:]) <= LONGEST_SUM
    )
    if inner == axes:
        return Reduce(kind, axes)(x)
    if inner:
        return _staged(kind, barrier(Reduce(kind, inner)(x)), axes[: -len(inner)])
    axis = axes[-1]
    blocks, rest = _in_blocks(x, axis, LONGEST_SUM)
    partial = [Reduce(kind, (axis + 1,))(blocks)]
    if rest:
        shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        partial.append(reshape(Reduce(kind, (axis,))(rest), shape))
    return _staged(kind, barrier(concatenate(partial, axis)), axes)


def as_matrices(product: DotGeneral, x: Var, y: Var) -> list[Var]:
    """The operands as [batch, m, k] and [batch, k, n]."""
    forms = [product.as_matrices(side, operand.shape) for side, operand in enumerate((x, y))]
    return [
        reshape(transpose(v, order), sizes) for v, (order, sizes) in zip((x, y), forms, strict=True)
    ]


BATCHED_PRODUCT = DotGeneral(((2,), (1,)), ((0,), (0,)))


@on(DotGeneral)
def multiply_in_stages(product: DotGeneral, x: Var, y: Var) -> Var | None:
    """Splits a long contraction into blocks, for the same reasons as `reduce_in_stages`."""
    depth = dims.product(x.shape[axis] for axis in product.contracting[0])
    if not isinstance(depth, int) or depth <= LONGEST_PRODUCT:
        return None
    left, right = as_matrices(product, x, y)
    (left, left_rest), (right, right_rest) = (
        _in_blocks(left, 2, LONGEST_PRODUCT),
        _in_blocks(right, 1, LONGEST_PRODUCT),
    )
    partial = DotGeneral(((3,), (2,)), ((0, 2), (0, 1)))(left, right)
    result = _staged("sum", barrier(partial), (1,))
    if left_rest and right_rest:
        result = add(result, BATCHED_PRODUCT(left_rest, right_rest))
    return reshape(result, product.infer(x.spec, y.spec).shape)
