"""Scaled weights times a vector, as one sum that reads each packed byte where it lies."""

from ferrule import dims, layout
from ferrule.composites.products import ScaledProduct, in_blocks, scaled
from ferrule.ir import Var
from ferrule.ops.pointwise import convert, multiply
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import broadcast, move_axis, reshape, transpose
from ferrule.spec import is_static
from ferrule_lowering.barriers import barrier
from ferrule_lowering.rules import on


@on(ScaledProduct)
def thin_product_as_sum(primitive: ScaledProduct, *operands: Var) -> Var | None:
    """Written out first, the weights would take more memory traffic than if never packed."""
    if primitive.batching[0] or not all(is_static(x.shape) and x.spec.size for x in operands):
        return None
    sides = operands[:2], operands[2:]
    for side, (weights, scale) in enumerate(sides):
        own, other = primitive.contracting[side], primitive.contracting[1 - side]
        vector = scaled(*sides[1 - side])
        is_thin = dims.same(vector.spec.size, dims.product(vector.shape[axis] for axis in other))
        if own and is_thin and all(list(axes) == sorted(axes) for axes in (own, other)):
            shape = primitive.infer(*(x.spec for x in operands)).shape
            return reshape(_sum(weights, scale, own, vector), shape)
    return None


def _sum(weights: Var, scale: Var, contracted: tuple[int, ...], vector: Var) -> Var:
    """Each axis becomes blocks of elements, and the last also a plane for each place in a byte."""
    *lead, extent = in_blocks(weights, scale)
    count = layout.per_byte(weights.dtype)
    count = 1 if extent % count else count
    split, last = (*lead, extent // count, count), len(lead) + 1
    order = (*range(last - 1), last, last - 1)
    planes = convert(transpose(reshape(weights, split), order), scale.dtype)
    summed = [a for a in range(last + 1) if min(a // 2, weights.ndim - 1) in contracted]
    has_planes = last in summed
    vector = reshape(vector, [split[axis] for axis in summed])
    vector = barrier(move_axis(vector, vector.ndim - 1, vector.ndim - 2)) if has_planes else vector
    terms = multiply(planes, broadcast(vector, planes.shape, summed))
    terms = multiply(terms, broadcast(scale, planes.shape, range(0, last, 2)))
    total = Reduce("sum", tuple(summed))(terms)
    return total if has_planes else move_axis(total, total.ndim - 1, total.ndim - 2)
