"""Finds an axis along which a loop's lanes never meet, so that workgroups can share them out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ferrule.control.loop import Loop
from ferrule.control.switch import Switch
from ferrule.ir import Equation, Var
from ferrule.ops.base import other_axes
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.shape import Broadcast
from ferrule.ops.slicing import Concatenate
from ferrule_lowering import cost
from ferrule_lowering.index_maps import kept_axes

Axis = tuple[Var, int]
#: Axes that must be cut alike.
Link = Sequence[Axis]
#: A workgroup needs this many lanes to fill tiles, or several vectors if the lanes are adjacent.
_FEWEST_LANES, _FEWEST_ADJACENT_LANES = 12, 64


def fewest_lanes(var: Var, axis: int) -> int:
    return _FEWEST_ADJACENT_LANES if 0 < axis == var.ndim - 1 else _FEWEST_LANES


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
    axes = [axis for axis in _axes(equation.results[:1]) if root(axis) not in spoiled]
    axes.sort(key=lambda axis: -cost.count(axis[0].shape[axis[1]]) / fewest_lanes(*axis))
    for candidate in map(root, axes):
        members = [axis for axis in list(parent) if root(axis) == candidate]
        counts = Counter(var for var, _ in members)
        if set(counts.values()) == {1} and all(var in counts for var in equation.results):
            return dict(members)
    return {}


def _axes(variables: Iterable[Var]) -> list[Axis]:
    return [(var, axis) for var in variables for axis in range(var.ndim)]


def _links(equation: Equation) -> Iterator[Link]:
    primitive, operands, results, _ = equation
    if len(set(operands)) < len(operands) and not isinstance(primitive, Pointwise | Concatenate):
        return  # one value in two roles could be passed on in one and mixed in the other
    if isinstance(primitive, Loop | Switch):
        yield from _carried_links(primitive, operands, results)
        return
    if primitive.multiple_results or not operands:
        return
    (result,) = results
    for x, kept in zip(operands, kept_axes(equation), strict=True):
        yield from ([(x, axis), (result, target)] for axis, target in kept.items())
    if isinstance(primitive, Broadcast):
        yield from ([(result, axis)] for axis in other_axes(result.ndim, primitive.axes))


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
        stacked = outer.ndim - inner.ndim
        yield from ([(outer, stacked + axis), (inner, axis)] for axis in range(inner.ndim))
