"""Describes the operands of a large product as views, so that its kernel reads them in place."""

from collections.abc import Sequence
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Shape, Size
from ferrule.ir import Equation, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.shape import Reshape, Transpose
from ferrule.spec import is_static
from ferrule_lowering import cost
from ferrule_lowering.kernels.views import Source, Step, View, quotient, rearranged, views_of
from ferrule_lowering.schedule.formulas import (
    Formula,
    Widenings,
    formula_of,
    leaves,
    stored_bytes,
)

#: In elements. An operand whose contiguous runs are shorter is better copied first.
_SHORTEST_PIECE = 8
#: Caps the product of all contraction axes but the first, as a packed panel holds them whole.
_MOST_WITHIN = 2**11
#: The most SIMD lanes that a vector has on any CPU.
_MOST_LANES = 16


class Factors(NamedTuple):
    """The operands of a product, as [batch, rows, depth] and [batch, depth, columns].

    One such axis of a view may consist of several runs, each with its own stride.
    """

    left: View
    rights: Sequence[Formula]
    #: The depth, split into axes that have a single stride in every operand, and their loop order.
    depth: Shape
    order: tuple[int, ...]
    along_depth: bool

    @property
    def has_short_pieces(self) -> bool:
        """Whether the right operands are contiguous for less than a vector, so slow to pack."""
        is_short = cost.count(self.depth[self.order[-1]]) < _MOST_LANES
        return self.along_depth and len(self.depth) > 1 and is_short

    def arranged(self, view: View, side: int) -> View:
        """Splits a view's depth into the axes of `depth`, and its rows or columns into runs."""
        batch, _, second = view.shape
        rows = tuple(size for size, _ in view.axes[1]) or (1,)
        columns = tuple(size for size, _ in view.axes[2]) or (second,)
        before, after = ((batch,), columns) if side else ((batch, *rows), ())
        split = rearranged(view, [_reshape(*before, *self.depth, *after)])
        assert split is not None
        start, axes = len(before), split.axes
        moved = (axes[start + axis] for axis in self.order)
        return split._replace(axes=(*axes[:start], *moved, *axes[start + len(self.order) :]))


def _reshape(*shape: Size) -> Step:
    return Reshape(shape), shape


def as_matrix_steps(product: DotGeneral, side: int, x: Var) -> tuple[Step, ...]:
    order, sizes = product.as_matrices(side, x.shape)
    return (Transpose(order), tuple(x.shape[axis] for axis in order)), _reshape(*sizes)


def factors(
    product: DotGeneral, x: Var, rights: Sequence[Var], source: Source, widenings: Widenings
) -> Factors | None:
    """Returns in-place views of a product's operands, or None if one must be copied first."""
    steps = as_matrix_steps(product, 1, rights[0])
    for widens in (True, False):

        def is_fused(equation: Equation, widens: bool = widens) -> bool:
            return widens and widenings.is_recomputed(equation)

        if widens and not all(map(widenings.is_widened, rights)):
            continue
        found = [formula_of(y, source, steps, is_fused, _has_plain_columns) for y in rights]
        if not all(each and leaves(each) for each in found):
            found = [
                next(filter(_has_plain_columns, views_of(y, source, steps)), None) for y in rights
            ]
        formulas = list(filter(None, found))
        lefts = views_of(x, source, as_matrix_steps(product, 0, x)) if all(found) else ()
        for left in filter(_has_long_pieces, lefts):
            if fitted := _fitted(left, formulas):
                return fitted
    return None


def _has_plain_columns(view: View) -> bool:
    """Whether the columns have a single stride, or form blocks that align with SIMD vectors.

    Quantization scales and packed bytes are read in such blocks.
    """
    if view.is_strided(2):
        return True
    (count, _), (size, _), *others = view.axes[2]
    is_whole = isinstance(count, int) and isinstance(size, int) and count * size % _MOST_LANES == 0
    return is_whole and not others and 0 in (size % _MOST_LANES, _MOST_LANES % size)


def _has_long_pieces(left: View) -> bool:
    """Whether a tile uses most of each cache line that it reads from the left operand."""
    _, rows, depth = left.axes
    lasts = [axis[-1] for axis in (depth, rows) if axis and dims.same(axis[-1][1], 1)]
    is_plain = left.is_strided(1)
    return any(is_plain or cost.count(size) >= _SHORTEST_PIECE for size, _ in lasts) or not depth


def _fitted(left: View, rights: Sequence[Formula]) -> Factors | None:
    views = [view for each in rights for view in leaves(each)]
    depth = _common_axes([left.axes[2], *(view.axes[1] for view in views)], left.shape[2])
    if depth is None:
        return None
    found = Factors(left, rights, depth, tuple(range(len(depth))), False)
    largest = max(views, key=lambda view: stored_bytes(view.base))
    _, *strides = found.arranged(largest, 1).strides
    strides, across = strides[: len(depth)], strides[len(depth) :]
    if not (dims.among(1, across) or dims.same(largest.shape[2], 1)):
        last = next((axis for axis, stride in enumerate(strides) if dims.same(stride, 1)), None)
        if last is None or (len(depth) > 1 and cost.count(depth[last]) < _SHORTEST_PIECE):
            return None
        order = (*(axis for axis in found.order if axis != last), last)
        found = found._replace(order=order, along_depth=True)
    within = tuple(depth[axis] for axis in found.order[1:])
    return found if is_static(within) and dims.product(within) <= _MOST_WITHIN else None


def _common_axes(runs: Sequence[Sequence[tuple[Size, Size]]], whole: Size) -> Shape | None:
    """Returns the coarsest split of an axis that refines every split in `runs`, or None."""
    cuts: list[Size] = [1]
    for own in runs:
        for start in range(1, len(own)):
            cut = dims.product(size for size, _ in own[start:])
            cuts += [] if dims.among(cut, cuts) else [cut]
    cuts.sort(key=cost.count)
    sizes = [quotient(a, b) for a, b in zip([*cuts[1:], whole], cuts, strict=True)]
    known = [size for size in sizes if size is not None]
    return tuple(known[::-1]) if len(known) == len(sizes) else None
