"""Splits a row kernel's body into blocks along one axis, such as attention's queries."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ferrule.ir import Equation, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.reduce import Reduce
from ferrule_lowering import cost
from ferrule_lowering.kernels.lanes import AxisClasses


class Split(NamedTuple):
    #: The split axis of each value that has it.
    axes: dict[Var, int]
    #: `before` runs once, `step` once per block, and `after` once on the `sums` of all blocks.
    before: Sequence[Equation]
    step: Sequence[Equation]
    after: Sequence[Equation]
    sums: Sequence[Var]


def split_into_blocks(body: Program) -> Split | None:
    """Splits `body` along an axis of its largest value, or returns None.

    The body may only sum over that axis, and no value that has the axis may depend on such a sum.
    """
    values = [x for each in body.equations if not each.primitive.is_free for x in each.results]
    largest = max(values, key=cost.elements)
    classes = AxisClasses(body.equations)
    for axis in range(largest.ndim):
        axes, mixers = classes.members((largest, axis)), classes.mixers_of((largest, axis))
        is_long = axes and cost.count(largest.shape[axis]) > 1
        is_free = is_long and all(_sums_over(each, axes) for each in mixers)
        if is_free and (split := _split(body, axes)):
            return split
    return None


def summed_axes(equation: Equation) -> Sequence[Sequence[int]]:
    """Returns, for each operand, the axes that the equation reduces or contracts."""
    match equation.primitive:
        case DotGeneral(contracting):
            return contracting
        case Reduce(_, axes):
            return [axes]
    return [()] * len(equation.operands)


def _sums_over(equation: Equation, axes: dict[Var, int]) -> bool:
    if getattr(equation.primitive, "kind", "sum") != "sum" or equation.results[0] in axes:
        return False
    pairs = zip(equation.operands, summed_axes(equation), strict=True)
    places = {own.index(axes[x]) if axes.get(x) in own else None for x, own in pairs}
    return len(places) == 1 and None not in places


def _split(body: Program, axes: dict[Var, int]) -> Split | None:
    before, step, after, sums = list[Equation](), list[Equation](), list[Equation](), list[Var]()
    late: set[Var] = set()
    for equation in body.equations:
        is_late = not late.isdisjoint(equation.operands)
        if axes.keys().isdisjoint((*equation.operands, *equation.results)):
            (after if is_late else before).append(equation)
            late.update(equation.results * is_late)
        elif is_late:
            return None
        else:
            step.append(equation)
            sums += (y for y in equation.results if y not in axes)
            late.update(sums)
    return Split(axes, before, step, after, sums)


def closed(equations: Sequence[Equation], wanted: Iterable[Var]) -> Program:
    """Returns `equations` as a program whose outputs are the `wanted` values that they define."""
    made = {y for each in equations for y in each.results}
    read = dict.fromkeys(x for each in equations for x in each.operands if x not in made)
    return Program(
        tuple(read), tuple(equations), tuple(y for y in dict.fromkeys(wanted) if y in made)
    )
