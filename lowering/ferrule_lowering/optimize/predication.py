"""If-converts a branch into selects, so that the loop around it can be vectorized."""

from collections.abc import Sequence
from dataclasses import replace

from ferrule.control.checks import Check
from ferrule.control.switch import Switch
from ferrule.ir import Equation, Program, Var
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.elementwise import bitwise_or, equal, invert
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.pointwise import select
from ferrule.ops.shape import broadcast
from ferrule.ops.slicing import Slice, UpdateSlice
from ferrule.trace.builder import bind, inline
from ferrule.transforms.simplify import simplify
from ferrule_lowering.optimize.accesses import updates
from ferrule_lowering.rules import on


def _as_selects(switch: Switch, index: Var, *operands: Var) -> list[Var] | None:
    """Runs both branches in turn. The branch not taken writes back the values that it finds."""
    chains = [[updates(each, y) for y in each.outputs] for each in switch.branches]
    if len(switch.branches) != 2 or not all(map(_can_be_masked, switch.branches, chains)):
        return None
    #: Maps each result that is an updated operand to that operand's position.
    updated: dict[int, int] = {}
    for result, column in enumerate(zip(*chains, strict=True)):
        pairs = zip(switch.branches, column, strict=True)
        roots = {x.inputs.index(first) if first in x.inputs else None for x, (first, _) in pairs}
        if any(links for _, links in column):
            if len(roots) > 1 or (root := roots.pop()) is None or root in updated.values():
                return None
            updated[result] = root
    if written := _write_once(switch, index, operands, updated):
        return written
    inputs, is_first, outputs = list(operands), equal(index, 0), []
    for branch, own, is_taken in zip(
        switch.branches, chains, (is_first, invert(is_first)), strict=True
    ):
        writes = {id(each) for _, links in own for each, _, _ in links}
        outputs.append(_run_masked(branch, inputs, is_taken, writes))
        for result, operand in updated.items():
            inputs[operand] = outputs[-1][result]
    return [
        y if result in updated else select(broadcast(is_first, x.shape), x, y)
        for result, (x, y) in enumerate(zip(*outputs, strict=True))
    ]


both_branches = on(Switch)(_as_selects)


def _write_once(
    switch: Switch, index: Var, operands: Sequence[Var], updated: dict[int, int]
) -> list[Var] | None:
    """If both branches end by writing the same element, selects the value and writes it once."""
    for result in updated:
        writes = [_only_write(each, each.outputs[result]) for each in switch.branches]
        if (
            not (writes[0] and writes[1])
            or writes[0].operands[1].spec != writes[1].operands[1].spec
        ):
            continue
        pairs = list(zip(switch.branches, (writes[0], writes[1]), strict=True))
        first, second = (_computing(branch, write.operands[2:]) for branch, write in pairs)
        if first == second:
            branches = tuple(
                simplify(replace(x, outputs=_with(x.outputs, result, write.operands[1])))
                for x, write in pairs
            )
            chooser = replace(switch, branches=branches)
            found = _as_selects(chooser, index, *operands) or bind(chooser, index, *operands)
            array, places = operands[updated[result]], inline(first, operands)
            return list(_with(found, result, Scatter("set")(array, found[result], *places)))
    return None


def _only_write(branch: Program, y: Var) -> Equation | None:
    is_read = any(y in each.operands for each in branch.equations)
    match updates(branch, y)[1]:
        case [(write, _, _)] if isinstance(write.primitive, Scatter) and not is_read:
            return write
    return None


def _computing(branch: Program, values: Sequence[Var]) -> Program:
    pure = tuple(each for each in branch.equations if not each.primitive.has_effect)
    return simplify(Program(branch.inputs, pure, tuple(values)))


def _with(values: Sequence[Var], position: int, new: Var) -> tuple[Var, ...]:
    return (*values[:position], new, *values[position + 1 :])


def _can_be_masked(
    branch: Program, chains: Sequence[tuple[Var, list[tuple[Equation, Var, Var]]]]
) -> bool:
    writes = (each for _, links in chains for each, _, _ in links)
    scatters = (each for each in writes if isinstance(each.primitive, Scatter))
    return all(
        isinstance(each.primitive, Check) or not each.primitive.multiple_results
        for each in branch.equations
    ) and all(x.primitive == Scatter("set") and not x.operands[2].ndim for x in scatters)


def _run_masked(
    branch: Program, inputs: Sequence[Var], is_taken: Var, writes: set[int]
) -> list[Var]:
    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if isinstance(primitive, Check):
            return bind(primitive, bitwise_or(operands[0], invert(is_taken)), *operands[1:])
        if id(equation) not in writes:
            return None
        x, new, *places = operands
        if isinstance(primitive, UpdateSlice):
            old = Slice(primitive.starts, new.shape, (1,) * new.ndim)(x)
        else:
            is_block = isinstance(primitive, DynamicUpdateSlice)
            old = (DynamicSlice(new.shape) if is_block else Gather())(x, *places)
        return bind(primitive, x, select(broadcast(is_taken, new.shape), new, old), *places)

    return inline(branch, inputs, rule)
