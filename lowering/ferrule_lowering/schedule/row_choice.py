"""Decides which operations run row by row, and what their rows are."""

import heapq
from collections.abc import Callable, Iterator

from ferrule import dims, dtypes
from ferrule.composites.windows import Fold, Windows
from ferrule.dims import Shape, Size
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import reshape
from ferrule.trace.builder import bind
from ferrule_lowering import cost
from ferrule_lowering.kernels.packing import MOST_BUFFERS
from ferrule_lowering.kernels.rows import RowKernel, groups_for_rows
from ferrule_lowering.kernels.scatter import ScatterKernel
from ferrule_lowering.kernels.sequences import AlongLines
from ferrule_lowering.schedule.narrow_products import left_widenings
from ferrule_lowering.schedule.regions import (
    Dataflow,
    Edge,
    Region,
    find_regions,
    region_outputs,
    with_regions,
)
from ferrule_lowering.schedule.row_bodies import RowBody
from ferrule_lowering.schedule.row_forms import leading_axes
from ferrule_lowering.target import Machine

#: In elements. Per-row overhead dominates a shorter row, and a longer row does not fit the cache.
_SHORTEST_ROW, LONGEST_ROW = 32, 2**18
#: With fewer elements in all, whole arrays stay in cache.
_FEWEST_ELEMENTS = 2**13
#: A single row could not be split among cores.
_FEWEST_ROWS = 2
#: A row of a convolution should have at least this many windows, to fill its register tiles.
_FEWEST_WINDOWS = 24
#: Each row reads all of a convolution's weights, so those must stay in the second-level cache.
_MOST_WEIGHTS = 2**16
#: Bounds LLVM's compile time.
MOST_EQUATIONS = 2000
#: Caps the fused producers, to stay under IREE's limit of 32 bindings.
_MOST_FEEDING = 12

Prepare = Callable[[Program], Program]


def use_row_kernels(program: Program, machine: Machine, prepare: Prepare) -> Program:
    """Forms row and scatter kernels. `prepare` rewrites a row's program for the code generator."""
    flow = Dataflow(program)
    scatters = dict(_scatters(flow))
    taken = {member for region in scatters.values() for member in region.members}
    taken |= left_widenings(flow, machine)
    seeds = dict(seed for seed in _seeds(flow) if seed[0] not in taken)

    def may_join(place: int, rows: Size) -> bool:
        return place not in taken and _may_join(flow, place, rows)

    regions = [
        part for each in find_regions(flow, seeds, may_join) for part in _fitted(flow, each, seeds)
    ]
    if not (regions or scatters):
        return program

    def bound(unit: Region | Equation, values: dict[Var, Var]) -> dict[Var, Var] | None:
        if isinstance(unit, Region):
            return _bind_region(flow, unit, values, machine, prepare)
        region = scatters.get(flow.places[unit.results[0]]) if unit.results else None
        return region and {
            unit.results[0]: _bind_scatter(flow, unit, region, values, machine, prepare)
        }

    return with_regions(flow, regions, bound)


def _reads_windows(flow: Dataflow, equation: Equation) -> Var | None:
    views = (flow.equations[place] for x in equation.operands for place in flow.views(x))
    return next((view.results[0] for view in views if isinstance(view.primitive, Windows)), None)


def _splits(shape: Shape, deepest: int, shortest: int) -> Iterator[Size]:
    """Yields the row counts that give rows of a good length, largest count first."""
    for axes in range(deepest, 0, -1):
        row = dims.product(shape[axes:])
        if shortest <= cost.count(row) and cost.small_count(row) <= LONGEST_ROW:
            yield dims.product(shape[:axes])


def _seeds(flow: Dataflow) -> Iterator[tuple[int, Size]]:
    """Yields each seed's position and row count, by `_rank` and then largest first.

    Products come first because they need the longest rows.
    """
    found = []
    for place, equation in enumerate(flow.equations):
        for rows in _row_counts(flow, equation):
            is_ours = isinstance(equation.primitive, AlongLines)
            if is_ours or (flow.form(place, rows) and _may_join(flow, place, rows)):
                # An operand of a batched product may be large only by a broadcast.
                is_batched = any(getattr(equation.primitive, "batching", ()))
                operands = () if is_batched else equation.operands
                size = max(map(cost.elements, (*operands, *equation.results)))
                found.append((_rank(equation.primitive), -size, place, rows))
                break
    return ((place, rows) for _, _, place, rows in sorted(found, key=lambda seed: seed[:3]))


def _rank(primitive: Primitive) -> int:
    if isinstance(primitive, DotGeneral):
        return 0
    return 2 if 0 in getattr(primitive, "axes", ()) else 1


def _row_counts(flow: Dataflow, equation: Equation) -> Iterator[Size]:
    primitive, operands, results, _ = equation
    if isinstance(primitive, AlongLines):
        yield dims.product(operands[0].shape[:-1])
    elif max(map(cost.most_elements, (*operands, *results)), default=0) < _FEWEST_ELEMENTS:
        return
    elif isinstance(primitive, Reduce) and primitive.axes:
        shape, axes = operands[0].shape, primitive.axes
        summed = next((n for n in range(len(shape)) if n not in axes), len(shape))
        yield from _splits(shape, min(axes) or summed, _SHORTEST_ROW)
    elif isinstance(primitive, Fold):
        shape = results[0].shape
        yield dims.product(shape[: len(shape) - len(primitive.lengths) - primitive.trailing])
    elif isinstance(primitive, DotGeneral) and primitive.batching[0]:
        yield dims.product(results[0].shape[: len(primitive.batching[0])])
    elif isinstance(primitive, DotGeneral) and (windows := _reads_windows(flow, equation)):
        layout = flow.equations[flow.places[windows]].primitive
        assert isinstance(layout, Windows)
        places = windows.ndim - layout.trailing - len(layout.sizes)
        taps = cost.count(dims.product(windows.shape[places:]))
        yield from _splits(windows.shape, places - 1, _FEWEST_WINDOWS * taps)
        yield from _splits(windows.shape, places - 1, taps)


def _may_join(flow: Dataflow, place: int, rows: Size) -> bool:
    equation, form = flow.equations[place], flow.form(place, rows)
    if form is None or cost.count(rows) < _FEWEST_ROWS:
        return False
    if isinstance(equation.primitive, DotGeneral):  # a plain product has a better kernel
        is_plain = not (equation.primitive.batching[0] or _reads_windows(flow, equation))
        # that kernel also splits a few large products among cores
        is_plain |= cost.count(rows) < 2 * _FEWEST_ROWS
        shared = (equation.operands[position] for position in form.shared)
        is_plain |= any(cost.small_count(x.spec.size) > _MOST_WEIGHTS for x in shared)
        if is_plain or equation.results[0].dtype not in (dtypes.FLOAT32, dtypes.FLOAT64):
            return False
    if isinstance(equation.primitive, Fold):  # no other kernel runs a fold on several cores
        return True
    rowed = [x for position, x in enumerate(equation.operands) if position not in form.shared]
    sizes = [cost.small_count(x.spec.size) for x in (*rowed, *equation.results)]
    return max(max(sizes) // max(cost.small_count(rows), 1), form.is_sum * sizes[-1]) <= LONGEST_ROW


def _fitted(flow: Dataflow, region: Region, seeds: dict[int, Size]) -> list[Region]:
    """Returns the region if it fits one kernel, and otherwise one region for each of its seeds."""
    if len(region.members) <= MOST_EQUATIONS:
        buffers = len(RowBody(flow, region).operands) + len(region_outputs(flow, region))
        if buffers < MOST_BUFFERS:
            return [region]
    return [Region(seeds[place], [place]) for place in region.members if place in seeds]


def _bind_region(
    flow: Dataflow, region: Region, values: dict[Var, Var], machine: Machine, prepare: Prepare
) -> dict[Var, Var]:
    outputs, row = region_outputs(flow, region), RowBody(flow, region)
    body = prepare(row.program(outputs))
    forms = (flow.form(flow.places[output], region.rows) for output in outputs)
    sums = tuple(form is not None and form.is_sum for form in forms)
    kernel = RowKernel(
        region.rows,
        body,
        row.views,
        sums,
        groups_for_rows(region.rows, body, sums),
        machine=machine,
    )
    results = bind(kernel, *(values[operand] for operand in row.operands))
    return {
        output: reshape(Reduce("sum", (0,))(result) if is_sum else result, output.shape)
        for output, result, is_sum in zip(outputs, results, sums, strict=True)
    }


def _scatters(flow: Dataflow) -> Iterator[tuple[int, Region]]:
    """Yields each large scatter of rows into a constant fill, with the producers to fuse."""
    for place, (primitive, operands, _, _) in enumerate(flow.equations):
        if not isinstance(primitive, Scatter) or len(operands) != 3:
            continue
        (x, updates, index), fill = operands, flow.source(flow.root(operands[0]))
        is_blank = fill and isinstance(fill.primitive, Constant) and not fill.results[0].ndim
        rows, is_large = (
            index.spec.size,
            cost.most_elements(x) + cost.most_elements(updates) >= _FEWEST_ELEMENTS,
        )
        if is_blank and is_large and leading_axes(updates.shape, rows) is not None:
            yield place, Region(rows, _feeding_only(flow, place, rows))


def _feeding_only(flow: Dataflow, scatter: int, rows: Size) -> list[int]:
    """Returns the row-wise elementwise work and gathers that feed only a scatter's updates."""
    updates, wanted = flow.equations[scatter].operands[1], set(map(flow.root, flow.program.outputs))
    forms = [flow.form(view, rows) for view in flow.views(updates)]
    is_direct = all(form and not form.shared for form in forms)
    members: set[int] = set()

    def stays(edge: Edge) -> bool:
        if edge.user == scatter:
            return edge.position == 1 and is_direct
        return edge.user in members and flow.passes_rows(edge, rows)

    pending = [-edge.source for edge in flow.sources[scatter]]
    heapq.heapify(pending)
    while pending and len(members) < _MOST_FEEDING:
        place = -heapq.heappop(pending)
        primitive, _, results, _ = flow.equations[place]
        is_light = isinstance(primitive, Pointwise | Gather) and flow.form(place, rows)
        if (
            is_light
            and place not in members
            and results[0] not in wanted
            and all(map(stays, flow.users[place]))
        ):
            members.add(place)
            for edge in flow.sources[place]:
                heapq.heappush(pending, -edge.source)
    return sorted(members)


def _bind_scatter(
    flow: Dataflow,
    equation: Equation,
    region: Region,
    values: dict[Var, Var],
    machine: Machine,
    prepare: Prepare,
) -> Var:
    (x, updates, index), row = equation.operands, RowBody(flow, region)
    body, fill = prepare(row.program([updates])), flow.source(flow.root(x))
    assert fill and isinstance(fill.primitive, Constant) and isinstance(equation.primitive, Scatter)
    kernel = ScatterKernel(
        region.rows,
        body,
        row.views,
        equation.primitive,
        fill.primitive,
        x.shape[0],
        machine=machine,
    )
    operands = [
        *(values[operand] for operand in row.operands),
        reshape(values[index], [region.rows]),
    ]
    return reshape(kernel(*operands), x.shape)
