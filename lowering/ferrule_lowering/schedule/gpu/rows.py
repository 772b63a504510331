"""Finds the work whose rows each stay in one workgroup, such as a softmax and its gradient."""

from collections.abc import Iterator
from functools import partial

from ferrule import dims
from ferrule.dims import Size
from ferrule.ir import Equation, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import reshape
from ferrule.trace.builder import bind, located
from ferrule.transforms.simplify import simplify
from ferrule_lowering import cost
from ferrule_lowering.kernels.blocks import BlockKernel
from ferrule_lowering.kernels.gpu.products import ENOUGH_GROUPS
from ferrule_lowering.kernels.gpu.rows import ThreadBlockKernel, ThreadRowKernel
from ferrule_lowering.kernels.gpu.steps import MOST_STEPS
from ferrule_lowering.kernels.packing import MOST_BUFFERS
from ferrule_lowering.kernels.sequences import AlongLines
from ferrule_lowering.schedule.block_choice import find_blocks
from ferrule_lowering.schedule.gpu.by_size import by_size
from ferrule_lowering.schedule.kinds import LARGEST_SMALL
from ferrule_lowering.schedule.regions import (
    Dataflow,
    Region,
    find_regions,
    region_outputs,
    with_regions,
)
from ferrule_lowering.schedule.row_bodies import RowBody
from ferrule_lowering.target import Machine

#: In elements. A longer row is better split among several workgroups.
_LONGEST_ROW = 2**16
#: Arrays up to this size need no row kernel, as a single workgroup takes them whole.
_FEWEST_ELEMENTS = LARGEST_SMALL
#: With fewer, most of a device would be idle.
_FEWEST_ROWS = 8
#: Bounds the time that a driver takes to compile a kernel.
_MOST_EQUATIONS = 500
#: See `_fills_device`.
_MANY_HEADS, _MOST_SCORES = 64, 2**27


def use_thread_blocks(program: Program, machine: Machine) -> Program:
    """Forms block kernels for attention, so that its scores are never stored."""
    flow = Dataflow(program)
    found = {x.region.members[-1]: x for x in find_blocks(flow, machine) if _fills_device(x.kernel)}

    def bound(unit: Region | Equation, values: dict[Var, Var]) -> dict[Var, Var] | None:
        if not isinstance(unit, Region):
            return None
        blocks = found[unit.members[-1]]
        fields = unit.rows, blocks.kernel.body, blocks.kernel.views, blocks.kernel.sums
        kernel = ThreadBlockKernel(*fields, 2 * ENOUGH_GROUPS, machine=machine)
        fused = partial(blocks.results, kernel, values)
        apart = partial(as_written, flow, unit, values, blocks.outputs)
        results = (
            by_size(kernel.steps, MOST_STEPS, fused, apart) if machine.ends_long_loops else fused()
        )
        return dict(zip(blocks.outputs, results, strict=True))

    return with_regions(flow, [each.region for each in found.values()], bound) if found else program


def _fills_device(kernel: BlockKernel) -> bool:
    """Whether a block kernel has enough parallelism, or saves enough memory to do without.

    If the blocks add to one sum, each attention head gets only one workgroup.
    """
    return (
        not kernel.cut.sums
        or dims.bounds(kernel.rows)[1] >= _MANY_HEADS
        or cost.count(kernel.rows) * max(map(cost.most_elements, kernel.cut.axes)) > _MOST_SCORES
    )


def use_thread_rows(program: Program, machine: Machine) -> Program:
    flow = Dataflow(program)
    seeds = dict(_seeds(flow))
    regions = find_regions(flow, seeds, lambda place, rows: _may_join(flow, place, rows))
    regions = [each for each in regions if _gains(flow, each)]

    def bound(unit: Region | Equation, values: dict[Var, Var]) -> dict[Var, Var] | None:
        return _bind(flow, unit, values, machine) if isinstance(unit, Region) else None

    return with_regions(flow, regions, bound) if regions else program


def _seeds(flow: Dataflow) -> Iterator[tuple[int, Size]]:
    """Yields each seed's position and row count: batched products, then large reductions.

    Products come first because they need the longest rows.
    """
    found = []
    for place, (primitive, operands, results, _) in enumerate(flow.equations):
        if isinstance(primitive, DotGeneral) and primitive.batching[0]:
            rows = dims.product(results[0].shape[: len(primitive.batching[0])])
        elif isinstance(primitive, Reduce) and primitive.axes:
            rows = dims.product(operands[0].shape[: min(primitive.axes)])
        else:
            continue
        is_large = max(map(cost.most_elements, (*operands, *results))) > _FEWEST_ELEMENTS
        if is_large and dims.bounds(rows)[1] >= _FEWEST_ROWS and _may_join(flow, place, rows):
            found.append((isinstance(primitive, Reduce), -cost.elements(operands[0]), place, rows))
    return ((place, rows) for *_, place, rows in sorted(found, key=lambda seed: seed[:3]))


def _may_join(flow: Dataflow, place: int, rows: Size) -> bool:
    (primitive, operands, results, _), form = flow.equations[place], flow.form(place, rows)
    if form is None or isinstance(primitive, AlongLines):
        return False
    if isinstance(primitive, DotGeneral) and not primitive.batching[0]:
        return False
    rowed = [x for position, x in enumerate(operands) if position not in form.shared]
    largest = max(cost.small_count(x.spec.size) for x in (*rowed, *results))
    return largest // max(cost.small_count(rows), 1) <= _LONGEST_ROW


def _gains(flow: Dataflow, region: Region) -> bool:
    """Whether a row kernel would do better than plain fusion, and fits the kernel limits.

    Plain fusion already handles a single reduction or product, unless its result is broadcast
    again.
    """
    inside = [flow.equations[place] for place in region.members]
    anchors = [each for each in inside if isinstance(each.primitive, Reduce | DotGeneral)]
    size = cost.elements(anchors[0].results[0])
    is_spread = any(
        cost.elements(each.results[0]) > size for each in inside[inside.index(anchors[0]) :]
    )
    buffers = len(RowBody(flow, region).operands) + len(region_outputs(flow, region))
    return (
        (len(anchors) > 1 or is_spread)
        and len(inside) <= _MOST_EQUATIONS
        and buffers < MOST_BUFFERS
    )


def _bind(
    flow: Dataflow, region: Region, values: dict[Var, Var], machine: Machine
) -> dict[Var, Var]:
    outputs, row = region_outputs(flow, region), RowBody(flow, region)
    forms = (flow.form(flow.places[output], region.rows) for output in outputs)
    sums = tuple(form is not None and form.is_sum for form in forms)
    body = simplify(row.program(outputs))
    kernel = ThreadRowKernel(region.rows, body, row.views, sums, 1, machine=machine)
    kernel = kernel.with_enough_groups()

    def fused() -> list[Var]:
        results = bind(kernel, *(values[operand] for operand in row.operands))
        return [
            reshape(Reduce("sum", (0,))(result) if is_sum else result, output.shape)
            for output, result, is_sum in zip(outputs, results, sums, strict=True)
        ]

    def apart() -> list[Var]:
        return as_written(flow, region, values, outputs)

    return dict(zip(outputs, by_size(kernel.steps, MOST_STEPS, fused, apart), strict=True))


def as_written(
    flow: Dataflow, region: Region, values: dict[Var, Var], outputs: list[Var]
) -> list[Var]:
    """Emits the region's operations unfused, with their views, as a branch cannot take a view."""
    operands = (x for place in region.members for x in flow.equations[place].operands)
    made: dict[Var, Var] = {}
    for place in sorted({*region.members, *(n for x in operands for n in flow.views(x))}):
        primitive, own, (result,), location = flow.equations[place]
        with located(location):
            (made[result],) = bind(primitive, *(made.get(x) or values[x] for x in own))
    return [made[y] for y in outputs]
