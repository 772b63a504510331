"""Finds what an operation does to one row, if it treats all rows independently.

An array's rows are indexed by the leading axes whose sizes multiply to the row count. So two arrays
of different shapes can have the same rows.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ferrule import dims
from ferrule.composites.windows import Fold, Windows
from ferrule.dims import Shape, Size
from ferrule.ir import Equation, Primitive, Var
from ferrule.ops.base import shifted
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose
from ferrule.ops.slicing import Concatenate, Slice
from ferrule_lowering.barriers import Barrier
from ferrule_lowering.index_maps import kept_axes
from ferrule_lowering.kernels.sequences import AlongLines


class Form(NamedTuple):
    primitive: Primitive
    #: The positions of the operands that every row reads whole.
    shared: Sequence[int] = ()
    #: Whether the rows' results are summed rather than stacked.
    is_sum: bool = False


def leading_axes(shape: Shape, rows: Size) -> int | None:
    """Returns how many leading axes have sizes that multiply to `rows`, or None."""
    for count in range(len(shape) + 1):
        if dims.same(dims.product(shape[:count]), rows):
            return count
    return None


def row_form(equation: Equation, rows: Size) -> Form | None:
    primitive, operands, results, _ = equation
    if not operands or primitive.multiple_results:
        return None
    x, result = operands[0], results[0]
    before, after = leading_axes(x.shape, rows), leading_axes(result.shape, rows)
    match primitive:
        case DotGeneral():
            return _product_form(primitive, x, operands[1], rows)
        case Reduce(kind, axes) if before is not None:
            inner = replace(primitive, axes=shifted([a for a in axes if a >= before], -before))
            if len(inner.axes) == len(axes):
                return Form(inner)
            is_total = kind == "sum" and len(axes) - len(inner.axes) == before
            return Form(inner, is_sum=True) if is_total else None
    if after is None:
        return None
    row = result.shape[after:]
    match primitive:
        case Broadcast(_, axes):
            inner_axes = shifted([axis for axis in axes if axis >= after], -after)
            if len(inner_axes) == len(axes):
                return Form(Broadcast(row, inner_axes), [0] * (not dims.same(rows, 1)))
            is_whole = before == len(axes) - len(inner_axes)
            return Form(Broadcast(row, inner_axes)) if is_whole else None
        case Gather() if leading_axes(operands[1].shape, rows) == after:
            has_rows = all(dims.bounds(n)[0] > 0 for n in x.shape[: len(operands) - 1])
            return Form(primitive, [0]) if has_rows else None
        case Reshape() if before is not None:
            return Form(Reshape(row))
    if before != after or not dims.same(x.shape[:after], result.shape[:after]):
        return None
    if isinstance(primitive, AlongLines):
        return Form(primitive) if row else None
    if isinstance(primitive, Fold):
        return Form(primitive) if len(row) >= len(primitive.lengths) + primitive.trailing else None
    if any(kept.get(axis) != axis for kept in kept_axes(equation) for axis in range(after)):
        return None
    match primitive:
        case Pointwise() | Barrier():
            return Form(primitive)
        case Transpose(permutation):
            return Form(Transpose(shifted(permutation[after:], -after)))
        case Reverse(axes):
            return Form(Reverse(shifted(axes, -after)))
        case Slice(starts, sizes, steps):
            return Form(Slice(starts[after:], sizes[after:], steps[after:]))
        case Windows():
            return Form(primitive)
        case Concatenate(axis) if axis >= after:
            return Form(Concatenate(axis - after))
    return None


def _product_form(product: DotGeneral, x: Var, y: Var, rows: Size) -> Form | None:
    """Returns a product's row form. The rows may be batch, contracted or left free axes."""
    left, right = leading_axes(x.shape, rows), leading_axes(y.shape, rows)
    if not left:
        return Form(product) if dims.same(rows, 1) else None

    def without(
        pairs: tuple[Sequence[int], Sequence[int]], count: int, other: int
    ) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return shifted(pairs[0][count:], -left), shifted(pairs[1][count:], -other)

    def start_with_rows(pairs: tuple[Sequence[int], Sequence[int]]) -> bool:
        return left == right and all(tuple(axes[:left]) == tuple(range(left)) for axes in pairs)

    contracting, batching = product.contracting, product.batching
    if start_with_rows(batching):
        return Form(DotGeneral(without(contracting, 0, left), without(batching, left, left)))
    if batching[0]:
        return None
    if start_with_rows(contracting):
        return Form(DotGeneral(without(contracting, left, left)), is_sum=True)
    if min(contracting[0], default=left) >= left:
        return Form(DotGeneral(without(contracting, 0, 0)), [1])
    return None
