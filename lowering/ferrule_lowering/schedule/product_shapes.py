"""Rewrites a product into the form that its kernel does best."""

import math
from dataclasses import dataclass

from ferrule import dims, dtypes
from ferrule.ir import Equation, Var
from ferrule.ops.base import other_axes
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import multiply
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import broadcast, inverse, reshape, transpose
from ferrule.spec import is_static
from ferrule.trace.builder import producer
from ferrule_lowering import cost
from ferrule_lowering.barriers import barrier
from ferrule_lowering.iree.workarounds.reductions import (
    BATCHED_PRODUCT,
    LONGEST_PRODUCT,
    as_matrices,
)
from ferrule_lowering.kernels.blocking import FEWEST_ROWS_TO_PACK
from ferrule_lowering.kernels.product_forms import FEWEST_COLUMNS
from ferrule_lowering.kernels.views import views_of
from ferrule_lowering.kernels.workgroups import FEW_GROUPS, group_count
from ferrule_lowering.schedule.factors import as_matrix_steps, factors
from ferrule_lowering.schedule.formulas import Widenings

_FEWEST_MULTIPLY_ADDS = 2**16
#: A thin product with at least this many columns is faster with the columns split among cores.
_FEWEST_STREAMED = 512
#: The least depth of a part of a thin product.
_THINNEST_SLAB = 64


@dataclass(frozen=True)
class _Slabs(DotGeneral):
    """A batch of partial products that gets a matmul kernel even if each of them is small."""


def suits_matmul_kernel(equation: Equation) -> bool:
    if not isinstance(product := equation.primitive, DotGeneral):
        return False
    return isinstance(product, _Slabs) or _is_large(product, *equation.operands)


def _is_large(product: DotGeneral, x: Var, y: Var) -> bool:
    _, rows, depth = map(cost.count, product.as_matrices(0, x.shape)[1])
    columns = cost.count(product.as_matrices(1, y.shape)[1][2])
    is_large = rows * depth * columns >= _FEWEST_MULTIPLY_ADDS or cost.may_grow(x, y)
    return is_large and columns >= FEWEST_COLUMNS


def drifts(product: DotGeneral, x: Var, y: Var) -> bool:
    """Whether a product is so deep that its kernel's sequential sum of blocks loses accuracy."""
    depth = product.as_matrices(0, x.shape)[1][2]
    is_deep = isinstance(depth, int) and depth > 128 * LONGEST_PRODUCT
    return is_deep and _is_large(product, x, y)


def before_rows(product: DotGeneral, x: Var, y: Var, widenings: Widenings) -> Var:
    """Rewrites a product into its form for the choice of row kernels.

    Narrow weights become the right operand, which the matmul kernel widens in registers.
    """
    _, rows, depth = map(cost.count, product.as_matrices(0, x.shape)[1])
    columns = cost.count(product.as_matrices(1, y.shape)[1][2])
    swapped = DotGeneral(product.contracting[::-1], product.batching[::-1])

    def widens(own: DotGeneral, left: Var, right: Var) -> bool:
        is_plain = not own.batching[0] and _is_large(own, left, right)
        return is_plain and widenings.is_widened(right)

    is_taller = rows >= columns and 2 * columns <= depth
    is_larger = not widenings.is_widened(y) or cost.elements(y) < cost.elements(x)
    if is_taller and is_larger and widens(swapped, y, x):
        result, count = swapped(y, x), len(product.free_axes(1, y.ndim))
        return transpose(result, (*range(count, result.ndim), *range(count)))
    if widens(product, x, y):
        return product(x, y)
    return _as_sum(product, x, y) or with_batch_first(product, x, y)


def after_rows(product: DotGeneral, x: Var, y: Var, widenings: Widenings) -> Var | None:
    """Rewrites a large product so that its kernel can read the operands in place.

    A thin product is also split along its depth. Returns None if nothing needs to change.
    """
    if not _is_large(product, x, y):
        return None
    shape, found = (
        product.infer(x.spec, y.spec).shape,
        factors(product, x, [y], producer, widenings),
    )
    if not found or found.has_short_pieces:
        left, turned = as_matrices(product, x, y)[0], _with_columns_last(product, y)
        if turned and factors(BATCHED_PRODUCT, left, [turned], producer, widenings):
            return reshape(BATCHED_PRODUCT(left, turned), shape)
    if found and found.along_depth:
        return None
    left, right = as_matrices(product, x, y)
    if not found:
        copied = [(barrier(left), right), (left, barrier(right)), (barrier(left), barrier(right))]
        usable = (p for p in copied if factors(BATCHED_PRODUCT, p[0], p[1:], producer, widenings))
        return reshape(BATCHED_PRODUCT(*next(usable, copied[-1])), shape)
    parts = _in_slabs(left, right, widenings)
    return parts and reshape(Reduce("sum", (0,))(parts), shape)


def _with_columns_last(product: DotGeneral, y: Var) -> Var | None:
    """Copies `y` with its columns last and its depth axes in stored order, and returns a matrix.

    The copy is a plain transpose. PyTorch's convolutions need it, as their window is innermost.
    """
    view = next(views_of(y, producer, as_matrix_steps(product, 1, y)), None)
    if view is None or len(view.axes[1]) < 2 or not is_static(view.base.shape + view.shape):
        return None
    runs = [
        (int(size), int(step), axis) for axis, own in enumerate(view.axes) for size, step in own
    ]
    stored = sorted(range(len(runs)), key=lambda n: -runs[n][1])
    sizes = [runs[n][0] for n in stored]
    is_dense = all(runs[n][1] == math.prod(sizes[place + 1 :]) for place, n in enumerate(stored))
    if not is_dense or math.prod(sizes) != view.base.spec.size:
        return None
    copied = sorted(range(len(runs)), key=lambda n: (runs[n][2], -runs[n][1] * (runs[n][2] == 1)))
    copy = barrier(transpose(reshape(view.base, sizes), [*map(stored.index, copied)]))
    return reshape(transpose(copy, inverse(copied)), view.shape)


def _in_slabs(x: Var, y: Var, widenings: Widenings) -> Var | None:
    """Splits a thin product along its depth, so that each core reads contiguous memory."""
    (batch, rows, depth), columns = x.shape, y.shape[2]
    if not dims.same(batch, 1) or not is_static(x.shape + y.shape) or rows >= FEWEST_ROWS_TO_PACK:
        return None
    most = max(group_count(cost.elements(y), 8 * cost.count(rows * columns)), FEW_GROUPS // 2)
    for count in range(min(most, int(depth) // _THINNEST_SLAB), 1, -1):
        if depth % count == 0:
            left = transpose(reshape(x, (rows, count, depth // count)), (1, 0, 2))
            right = reshape(y, (count, depth // count, columns))
            if factors(BATCHED_PRODUCT, left, [right], producer, widenings):
                return _Slabs(**BATCHED_PRODUCT.params)(left, right)
    return None


def _as_sum(product: DotGeneral, x: Var, y: Var) -> Var | None:
    """Writes a large, memory-bound matrix-vector product as a sum, which can join a row kernel."""
    if product.batching[0] or not dtypes.is_float(x.dtype):
        return None
    left, right = product.contracting
    for matrix, own, vector, other in ((x, left, y, right), (y, right, x, left)):
        depth = [matrix.shape[axis] for axis in own]
        if not own or not dims.same(vector.spec.size, dims.product(depth)):
            continue
        width = cost.count(dims.product(matrix.shape[max(own) + 1 :]))
        is_in_order = all(list(axes) == sorted(axes) for axes in (own, other))
        if (
            is_in_order
            and width < _FEWEST_STREAMED
            and cost.most_elements(matrix) >= _FEWEST_MULTIPLY_ADDS
        ):
            terms = multiply(matrix, broadcast(reshape(vector, depth), matrix.shape, own))
            return reshape(Reduce("sum", own)(terms), product.infer(x.spec, y.spec).shape)
    return None


def with_batch_first(product: DotGeneral, *operands: Var) -> Var:
    """Moves a product's batch axes to the front, so that they can be the rows of a kernel."""
    batch, moved, contracting = tuple(range(len(product.batching[0]))), [], []
    for x, own, contracted in zip(operands, product.batching, product.contracting, strict=True):
        order = (*own, *other_axes(x.ndim, own))
        moved.append(transpose(x, order))
        contracting.append(tuple(map(order.index, contracted)))
    return DotGeneral((contracting[0], contracting[1]), (batch, batch))(*moved)
