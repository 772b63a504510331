"""Finds an axis along which a loop's lanes never meet, so that workgroups can share them out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ferrule import dims
from ferrule.control.loop import Loop
from ferrule.control.switch import Switch
from ferrule.ir import Equation, Var
from ferrule.ops.base import other_axes
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose
from ferrule.ops.slicing import Concatenate, Pad, Slice, UpdateSlice
from ferrule_lowering import cost
from ferrule_lowering.legalize.rules import Barrier

Axis = tuple[Var, int]
#: Axes that must be cut alike.
Link = Sequence[Axis]


def find_lanes(equation: Equation) -> dict[Var, int]:
    """The lane axis of each value in and round a loop that has one. Every result has one."""
    parent: dict[Axis, Axis] = {}
    mixed: list[Axis] = []

    def root(axis: Axis) -> Axis:
        while (above := parent.setdefault(axis, axis)) != axis:
            parent[axis], axis = parent[above], above
        return axis

    inner = [each for program in equation.primitive.programs for each in program.walk()]
    for each in [equation, *inner]:
        links = list(_links(each))
        for first, *others in links:
            for other in others:
                parent[root(other)] = root(first)
            root(first)
        # An axis that the equation does not pass on lane by lane is one that it mixes.
        passed = {axis for link in links for axis in link}
        mixed += [axis for axis in _axes((*each.operands, *each.results)) if axis not in passed]

    spoiled = set(map(root, mixed))
    candidates = [root(axis) for axis in _axes(equation.results[:1]) if root(axis) not in spoiled]
    for candidate in sorted(candidates, key=lambda axis: -cost.count(axis[0].shape[axis[1]])):
        members = [axis for axis in list(parent) if root(axis) == candidate]
        counts = Counter(var for var, _ in members)
        if set(counts.values()) == {1} and all(var in counts for var in equation.results):
            return dict(members)
    return {}


def _axes(variables: Iterable[Var]) -> list[Axis]:
    return [(var, axis) for var in variables for axis in range(var.ndim)]


def _along(variables: Sequence[Var], axes: Iterable[int]) -> Iterator[Link]:
    return ([(var, axis) for var in variables] for axis in axes)


def _paired(x: Var, axes: Iterable[int], y: Var, first: int = 0) -> Iterator[Link]:
    """Links these axes of `x` to consecutive axes of `y`."""
    return ([(x, axis), (y, position)] for position, axis in enumerate(axes, first))


def _links(equation: Equation) -> Iterator[Link]:
    primitive, operands, results, _ = equation
    if len(set(operands)) < len(operands) and not isinstance(primitive, Pointwise | Concatenate):
        return  # one value in two roles could be passed on in one and mixed in the other
    if isinstance(primitive, Loop | Switch):
        yield from _carried_links(primitive, operands, results)
        return
    if primitive.multiple_results or not operands:
        return
    x, (result,), everything = operands[0], results, (*operands, *results)
    match primitive:
        case Pointwise() | Barrier():
            yield from _along(everything, range(x.ndim))
        case Slice() | Pad() | UpdateSlice() | Concatenate():
            whole = (a for a in range(x.ndim) if len({var.shape[a] for var in everything}) == 1)
            yield from _along(everything, whole)
        case Reverse(axes):
            yield from _along(everything, other_axes(x.ndim, axes))
        case Broadcast(_, axes):
            yield from _paired(result, axes, x)
            yield from _along([result], other_axes(result.ndim, axes))
        case Transpose(permutation):
            yield from _paired(x, permutation, result)
        case Reduce(_, axes):
            yield from _paired(x, other_axes(x.ndim, axes), result)
        case Reshape():
            ends = {_extent(x, axis): axis for axis in range(x.ndim)}
            same = (axis for axis in range(result.ndim) if _extent(result, axis) in ends)
            yield from ([(x, ends[_extent(result, axis)]), (result, axis)] for axis in same)
        case DotGeneral():
            y = operands[1]
            left = primitive.batching[0] + primitive.free_axes(0, x.ndim)
            yield from _paired(x, left, result)
            yield from _paired(y, primitive.batching[1], result)
            yield from _paired(y, primitive.free_axes(1, y.ndim), result, len(left))
        case Gather():
            yield from _along(everything[1:], range(operands[1].ndim))
            yield from _paired(x, range(len(operands) - 1, x.ndim), result, operands[1].ndim)


def _extent(x: Var, axis: int) -> tuple[object, object]:
    """An axis survives a reshape if its size and the number of elements before it do."""
    return dims.product(x.shape[:axis]), x.shape[axis]


def _carried_links(
    primitive: Loop | Switch, operands: Sequence[Var], results: Sequence[Var]
) -> Iterator[Link]:
    pairs = (
        list(zip(operands[: primitive.carries], results, strict=False))
        if isinstance(primitive, Loop)
        else []
    )
    for program in primitive.programs:
        pairs += zip(operands[len(operands) - len(program.inputs) :], program.inputs, strict=True)
        pairs += zip(results, program.outputs, strict=True)
    for outer, inner in pairs:
        yield from _paired(outer, range(outer.ndim - inner.ndim, outer.ndim), inner)
