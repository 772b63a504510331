"""The index map of each primitive: which operand elements a result element reads.

The maps turn views into strides, and tell along which axes loops and rows can be split.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ferrule import dims
from ferrule.composites.windows import Windows
from ferrule.dims import Shape, Size
from ferrule.ir import Equation, Var
from ferrule.ops.base import other_axes
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import ArgReduce, Reduce
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose, inverse
from ferrule.ops.slicing import Concatenate, Pad, Slice, UpdateSlice
from ferrule_lowering.barriers import Barrier

AffineView = Broadcast | Reverse | Slice | Transpose | Windows


class Affine(NamedTuple):
    """An operand index: `start` plus the sum of `steps[axis]` times the result's index there."""

    steps: Mapping[int, int]
    start: Size = 0


#: One entry per operand axis. None marks an axis that is reduced, cut, merged or indexed by data.
IndexMap = tuple[Affine | None, ...]


def _along(axes: Iterable[int]) -> tuple[Affine, ...]:
    return tuple(Affine({axis: 1}) for axis in axes)


def view_map(view: AffineView, shape: Shape) -> tuple[Affine, ...]:
    """Returns the index map of a view whose result has this `shape`."""
    same = _along(range(len(shape)))
    match view:
        case Broadcast(_, axes):
            return _along(axes)
        case Transpose(permutation):
            return _along(inverse(permutation))
        case Reverse(axes):
            return tuple(
                Affine({a: -1}, n - 1) if a in axes else same[a] for a, n in enumerate(shape)
            )
        case Slice(starts, _, steps):
            return tuple(Affine({axis: steps[axis]}, start) for axis, start in enumerate(starts))
    rank = len(view.sizes)
    first = len(shape) - view.trailing - 2 * rank
    pairs = enumerate(zip(view.steps, view.dilations, strict=True), first)
    slid = (Affine({axis: step, axis + rank: gap}) for axis, (step, gap) in pairs)
    return (*same[:first], *slid, *same[first + 2 * rank :])


def _paired(x: Var, axes: Iterable[int], result_axes: Iterable[int]) -> IndexMap:
    own = dict(zip(axes, _along(result_axes), strict=True))
    return tuple(map(own.get, range(x.ndim)))


def index_maps(equation: Equation) -> list[IndexMap]:
    """Returns an index map for each operand. The equation must have a single result."""
    primitive, operands, (result,), _ = equation
    x, axes = operands[0], range(result.ndim)
    match primitive:
        case Broadcast() | Reverse() | Slice() | Transpose() | Windows():
            return [view_map(primitive, result.shape)]
        case Pointwise() | Barrier():
            return [_along(axes)] * len(operands)
        case Pad() | UpdateSlice() | Concatenate():
            whole = [
                a for a in axes if all(dims.same(y.shape[a], result.shape[a]) for y in operands)
            ]
            return [_paired(y, whole, whole) for y in operands]
        case Reduce(_, reduced):
            return [_paired(x, other_axes(x.ndim, reduced), axes)]
        case ArgReduce(_, axis):
            return [_paired(x, other_axes(x.ndim, [axis]), axes)]
        case Reshape():
            before = {_place_and_size(x, axis): axis for axis in range(x.ndim)}
            kept = {before.get(_place_and_size(result, axis), -1): axis for axis in axes}
            return [_paired(x, kept, kept.values())]
        case DotGeneral(_, (left, right)):
            y, left = operands[1], left + primitive.free_axes(0, x.ndim)
            own = right + primitive.free_axes(1, y.ndim)
            places = (*axes[: len(right)], *axes[len(left) :])
            return [_paired(x, left, axes[: len(left)]), _paired(y, own, places)]
        case Gather():
            indexed, rank = len(operands) - 1, operands[1].ndim
            return [
                _paired(x, range(indexed, x.ndim), axes[rank:]),
                *[_along(axes[:rank])] * indexed,
            ]
    return [(None,) * each.ndim for each in operands]


def _place_and_size(x: Var, axis: int) -> tuple[Size, Size]:
    """An axis survives a reshape if its size and the number of elements before it do."""
    return dims.product(x.shape[:axis]), x.shape[axis]


def kept_axes(equation: Equation) -> list[dict[int, int]]:
    """Maps, for each operand, the axes that pass through whole and in order to result axes."""
    shape = equation.results[0].shape
    return [
        {
            axis: target
            for axis, index in enumerate(own)
            if index and len(index.steps) == 1 and dims.same(index.start, 0)
            for target, step in index.steps.items()
            if step == 1 and dims.same(x.shape[axis], shape[target])
        }
        for x, own in zip(equation.operands, index_maps(equation), strict=True)
    ]
