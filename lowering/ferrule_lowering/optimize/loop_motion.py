"""Moves work out of a scan, to be done for all steps at once.

That trades memory for speed, so it is done only if the new stacked arrays are in proportion to the
scan's existing inputs and outputs.
"""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ferrule.control.scan import Scan
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import chunks, sources_of
from ferrule.ops.base import Batched, shifted
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import add
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Linear, is_all
from ferrule.trace.builder import bind, inline
from ferrule.transforms.batch import map_lanes
from ferrule.transforms.split import partition
from ferrule_lowering.cost import elements
from ferrule_lowering.decompose.linear_algebra.batches import EachMatrix
from ferrule_lowering.rules import on

_GROWTH_ALLOWED = 4
_ELEMENTS_ALWAYS_ALLOWED = 2**20
#: A smaller term is cheaper to add up in the loop than to store.
_SMALLEST_DEFERRED = 32


def _is_affordable(scan: Scan, new_rows: Iterable[Var]) -> bool:
    rows = [*scan.groups(scan.body.inputs)[1], *scan.body.outputs[scan.carries :]]
    always = _ELEMENTS_ALWAYS_ALLOWED // scan.length if isinstance(scan.length, int) else 0
    return sum(map(elements, new_rows)) <= _GROWTH_ALLOWED * sum(map(elements, rows)) + always


def _must_stay(primitive: Primitive) -> bool:
    """Whether an operation must stay in the loop, as control flow and effects must."""
    return primitive.multiple_results


@on(Scan)
def hoist_row_work(scan: Scan, *operands: Var) -> list[Var] | None:
    """Hoists the work that depends on no carry, and batches it over the scanned inputs."""
    if isinstance(scan, EachMatrix):
        return None
    carries, stacks, shared = scan.groups(operands)
    is_carry = [position < scan.carries for position in range(len(operands))]
    before, rest, _ = partition(scan.body, is_carry, [True] * len(scan.body.outputs), _must_stay)
    moved = [each for each in before.equations if not each.primitive.is_free]
    if all(isinstance(each.primitive, Linear) for each in moved):
        return None
    largest = max((var for each in moved for var in each.results), key=elements)
    if not _is_affordable(scan, {largest, *before.outputs} - set(before.inputs)):
        return None
    inputs = [*(Batched(x, True) for x in stacks), *(Batched(x, False) for x in shared)]
    values = map_lanes(before, scan.length, inputs)

    def step(state: list[Var], rows: list[Var]) -> list[Var]:
        each_row = iter(rows)
        return inline(rest, [*(next(each_row) if x.mapped else x.var for x in values), *state])

    return scan.flat_loop(step, carries, [value.var for value in values if value.mapped])


@on(Scan)
def defer_sums(scan: Scan, *operands: Var) -> list[Var] | None:
    """Turns a carry that only accumulates products or sums into one such after the loop.

    Weight gradients are such carries. They are the only place where batch elements interact.
    """
    body = scan.body
    producers = sources_of(body.equations)
    uses = Counter([*(var for each in body.equations for var in each.operands), *body.outputs])

    def terms(var: Var) -> list[Var]:
        source = producers.get(var)
        is_sum = source is not None and source.primitive is add and uses[var] == 1
        return [term for x in source.operands for term in terms(x)] if source and is_sum else [var]

    deferred: dict[int, list[Equation]] = {}
    for position, (carry, after) in enumerate(
        zip(body.inputs[: scan.carries], body.outputs, strict=False)
    ):
        others = [producers.get(term) for term in terms(after) if term is not carry]
        sources = [each for each in others if each and _can_defer(each)]
        if uses[carry] == 1 and carry in terms(after) and others and len(sources) == len(others):
            deferred[position] = sources
    saved = list(
        dict.fromkeys(x for group in deferred.values() for each in group for x in each.operands)
    )
    if not deferred or not _is_affordable(scan, set(saved) - set(scan.groups(body.inputs)[1])):
        return None

    outputs = [body.inputs[n] if n in deferred else var for n, var in enumerate(body.outputs)]
    stacking = replace(scan, body=Program(body.inputs, body.equations, (*outputs, *saved)))
    results, stacks = chunks(bind(stacking, *operands), len(outputs))
    stacked = dict(zip(saved, stacks, strict=True))
    for position, group in deferred.items():
        sums = (_over_all_steps(each, [stacked[x] for x in each.operands]) for each in group)
        start = [] if is_all(operands[position], 0) else [operands[position]]
        results[position] = functools.reduce(add, [*start, *sums])
    return results


def _can_defer(equation: Equation) -> bool:
    primitive = equation.primitive
    is_sum = isinstance(primitive, DotGeneral) or (
        isinstance(primitive, Reduce) and primitive.kind == "sum"
    )
    return is_sum and max(map(elements, equation.operands)) >= _SMALLEST_DEFERRED


def _over_all_steps(equation: Equation, stacks: Sequence[Var]) -> Var:
    match equation.primitive:
        case DotGeneral((left, right), (left_batch, right_batch)):
            summed = (0, *shifted(left)), (0, *shifted(right))
            return DotGeneral(summed, (shifted(left_batch), shifted(right_batch)))(*stacks)
        case Reduce(kind, axes):
            return Reduce(kind, (0, *shifted(axes)))(*stacks)
    raise AssertionError(equation.primitive)
