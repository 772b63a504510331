"""Finds a loop's batch axis, whose elements are independent, to divide among workgroups.

A "lane" in this module is a batch element, not a SIMD lane.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ferrule import dims
from ferrule.control.loop import Loop
from ferrule.control.switch import Switch
from ferrule.ir import Equation, Var
from ferrule.ops.base import other_axes
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.shape import Broadcast, Iota
from ferrule_lowering import cost
from ferrule_lowering.index_maps import kept_axes
from ferrule_lowering.kernels.batch_tests import AnyTakes

Axis = tuple[Var, int]
#: Axes that must be split in the same way.
Link = Sequence[Axis]
#: The batch elements that a workgroup needs to fill register tiles, and to fill several vectors if
#: the batch axis is innermost.
_FEWEST_LANES, _FEWEST_ADJACENT_LANES = 12, 64


@dataclass(frozen=True)
class BatchIndex(Iota):
    """An iota that is only the first index of gathers and scatters, as `vmap` writes them.

    Each batch element then reads or writes its own row. A kernel that holds a part of the batch
    counts from the start of that part, both in the iota and in the indexed array.
    """


def fewest_lanes(var: Var, axis: int) -> int:
    return _FEWEST_ADJACENT_LANES if 0 < axis == var.ndim - 1 else _FEWEST_LANES


class AxisClasses:
    """A union-find that groups the axes of values into classes that must be split alike."""

    def __init__(self, equations: Iterable[Equation]) -> None:
        self._parent: dict[Axis, Axis] = {}
        self._mixed: list[tuple[Axis, Equation]] = []
        batch_indices: set[Var] = set()
        masks: dict[Var, Var] = {}
        for each in equations:
            apart = self._with_distinct_operands(each)
            links = [
                *_links(apart),
                *_own_row_links(apart, batch_indices),
                *_mask_links(each, masks),
            ]
            for link in links:
                self.join(*link)
            passed = {axis for link in links for axis in link}
            own = _axes((*apart.operands, *each.results))
            self._mixed += [(axis, each) for axis in own if axis not in passed]

    def _with_distinct_operands(self, equation: Equation) -> Equation:
        """Renames repeated operands, as an axis may be kept in one use and mixed in the other."""
        operands = list(equation.operands)
        for position, x in enumerate(equation.operands):
            if x in operands[:position]:
                operands[position] = twin = Var(x.spec)
                for axis in range(x.ndim):
                    self.join((x, axis), (twin, axis))
        return equation._replace(operands=tuple(operands))

    def join(self, first: Axis, *others: Axis) -> None:
        for other in (first, *others):
            self._parent[self.root(other)] = self.root(first)

    def mixers_of(self, axis: Axis) -> list[Equation]:
        """Returns the equations that mix elements along the class of `axis`, as a sum does."""
        return [each for own, each in self._mixed if self.root(own) == self.root(axis)]

    def root(self, axis: Axis) -> Axis:
        parent = self._parent
        while (above := parent.setdefault(axis, axis)) != axis:
            parent[axis], axis = parent[above], above
        return axis

    def members(self, axis: Axis) -> dict[Var, int]:
        """Returns each value's axis in the class of `axis`, or {} if some value has two."""
        root = self.root(axis)
        found = [each for each in list(self._parent) if self.root(each) == root]
        return dict(found) if len(dict(found)) == len(found) else {}


def find_lanes(equation: Equation) -> dict[Var, int]:
    """Returns the batch axis of each value in and around a loop, or {} if a result lacks it."""
    classes = _classes_of(equation)
    axes = [x for x in _axes(equation.results[:1]) if not classes.mixers_of(x)]
    axes.sort(key=lambda axis: -cost.count(axis[0].shape[axis[1]]) / fewest_lanes(*axis))
    candidates = map(classes.members, axes)
    return next((each for each in candidates if each.keys() >= set(equation.results)), {})


def find_thread_lanes(equation: Equation) -> dict[Var, int]:
    """Like `find_lanes`, but a loop whose batch is its first axis may also have scalar carries.

    Every batch element then computes those, and writes the same values.
    """
    arrays = [y for y in equation.results if y.ndim]
    if len(arrays) in (0, len(equation.results)):
        return find_lanes(equation)
    classes, batch = _classes_of(equation), (arrays[0], 0)
    if classes.mixers_of(batch) or dims.bounds(arrays[0].shape[0])[0] < 1:
        return {}
    axes = classes.members(batch)
    return axes if axes.keys() >= set(arrays) else {}


def _classes_of(equation: Equation) -> AxisClasses:
    return AxisClasses(equation.walk())


def _axes(variables: Iterable[Var]) -> list[Axis]:
    return [(var, axis) for var in variables for axis in range(var.ndim)]


def _links(equation: Equation) -> Iterator[Link]:
    primitive, operands, results, _ = equation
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


def _own_row_links(equation: Equation, batch_indices: set[Var]) -> Iterator[Link]:
    """Links the first axes of an access by a `BatchIndex`. Adds each new one to `batch_indices`."""
    primitive, operands, results, _ = equation
    is_repeated = isinstance(primitive, Broadcast) and operands[0] in batch_indices
    if is_repeated or isinstance(primitive, BatchIndex):
        batch_indices.update(results)
        yield [(results[0], 0)]
    elif not batch_indices.isdisjoint(operands):
        yield [(x, 0) for x in (*operands, *results)]


def _mask_links(equation: Equation, masks: dict[Var, Var]) -> Iterator[Link]:
    """Links a branch's results to the mask that it tests. `masks` has that for each such test."""
    primitive, operands, results, _ = equation
    if isinstance(primitive, AnyTakes):
        masks[results[0]] = operands[0]
        yield [(operands[0], 0)]
    elif isinstance(primitive, Pointwise):
        masks.update((results[0], masks[x]) for x in operands if x in masks)
    elif isinstance(primitive, Switch) and operands[0] in masks:
        yield [(x, 0) for x in (masks[operands[0]], *results) if x.ndim]
    for program in primitive.programs:  # the test may have been hoisted out of it
        pairs = zip(reversed(program.inputs), reversed(operands), strict=False)
        masks |= {own: masks[x] for own, x in pairs if x in masks}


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
