"""Finds the long rows that can run in blocks, so that attention stores no scores at any length."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.ir import Equation, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.shape import reshape
from ferrule.trace.builder import bind
from ferrule.transforms.simplify import simplify
from ferrule_lowering.kernels.block_split import split_into_blocks
from ferrule_lowering.kernels.blocks import BLOCK, BlockKernel
from ferrule_lowering.kernels.packing import MOST_BUFFERS
from ferrule_lowering.kernels.product_forms import with_kernel_products
from ferrule_lowering.kernels.workgroups import MOST_GROUPS
from ferrule_lowering.schedule.narrow_products import left_widenings
from ferrule_lowering.schedule.regions import (
    Dataflow,
    Region,
    find_regions,
    region_outputs,
    with_regions,
)
from ferrule_lowering.schedule.row_bodies import RowBody
from ferrule_lowering.schedule.row_choice import MOST_EQUATIONS
from ferrule_lowering.target import Machine

#: In elements. A few matrices of this size fit in the L2 cache, so they need no blocking.
_LARGEST_WHOLE = 2**16
#: The limit for a batch of one, whose blocks cannot run in parallel if they add to one sum.
_LARGEST_SINGLE = 2**22
#: For a batch of one: the largest contraction depth, and the least ratio of each side to the
# depth.
_DEEPEST, _FEWEST_DEPTHS = 256, 16


def use_block_kernels(program: Program, machine: Machine) -> Program:
    flow = Dataflow(program)
    found = {each.region.members[-1]: each for each in find_blocks(flow, machine)}

    def bound(unit: Region | Equation, values: dict[Var, Var]) -> dict[Var, Var] | None:
        if not isinstance(unit, Region):
            return None
        blocks = found[unit.members[-1]]
        most = int(min(dims.bounds(unit.rows * blocks.kernel.parts)[1], MOST_GROUPS))
        results = blocks.results(replace(blocks.kernel, groups=max(most, 1)), values)
        return dict(zip(blocks.outputs, results, strict=True))

    return with_regions(flow, [each.region for each in found.values()], bound) if found else program


class Blocks(NamedTuple):
    region: Region
    #: The kernel with a workgroup count of 1. The caller chooses the real count.
    kernel: BlockKernel
    operands: list[Var]
    outputs: list[Var]

    def results(self, kernel: BlockKernel, values: dict[Var, Var]) -> list[Var]:
        stacks = bind(kernel, *map(values.__getitem__, self.operands))
        return [reshape(x, y.shape) for x, y in zip(stacks, self.outputs, strict=True)]


def find_blocks(flow: Dataflow, machine: Machine) -> Iterator[Blocks]:
    """Yields the regions that can run in blocks.

    Each grows from a product with large result matrices, which then need not be stored.
    """
    counts = {place: _row_count(each, machine) for place, each in enumerate(flow.equations)}
    seeds = {n: rows for n, rows in counts.items() if rows is not None and flow.form(n, rows)}
    sizes = [
        flow.equations[n].results[0].spec.size for n, rows in seeds.items() if dims.same(rows, 1)
    ]
    taken = left_widenings(flow, machine) if seeds else set()

    def may_join(place: int, rows: Size) -> bool:
        form, primitive = flow.form(place, rows), flow.equations[place].primitive
        is_plain = isinstance(primitive, DotGeneral) and not primitive.batching[0]
        if dims.same(rows, 1):  # every operation has a row form for a single row
            _, operands, results, _ = flow.equations[place]
            has_scores = any(dims.among(x.spec.size, sizes) for x in (*operands, *results))
            is_plain = not (has_scores or isinstance(primitive, Pointwise))
        return form is not None and not (form.is_sum or is_plain or place in taken)

    for region in find_regions(flow, seeds, may_join):
        outputs = region_outputs(flow, region)
        scores = {flow.equations[place].results[0] for place in region.members if place in seeds}
        if not scores.issubset(outputs) and (found := _kernel(flow, region, outputs, machine)):
            yield Blocks(region, *found, outputs)


def _row_count(equation: Equation, machine: Machine) -> Size | None:
    product = equation.primitive
    if not isinstance(product, DotGeneral):
        return None
    (x, y), (result,) = equation.operands, equation.results
    (batch, rows, depth), columns = (
        product.as_matrices(0, x.shape)[1],
        product.as_matrices(1, y.shape)[1][2],
    )
    # Block sooner on a GPU: workgroup memory is small, and the device needs many workgroups.
    largest, side = (_LARGEST_WHOLE // 16, BLOCK) if machine.is_gpu else (_LARGEST_WHOLE, 4 * BLOCK)
    is_large = dims.bounds(rows * columns)[1] > largest
    is_wide = min(dims.bounds(rows)[1], dims.bounds(columns)[1]) > side
    is_float = result.dtype in (dtypes.FLOAT32, dtypes.FLOAT64)
    # Accept one attention head, but not a dense layer, which is faster as a matmul kernel.
    if dims.same(batch, 1):
        is_shallow = dims.bounds(depth)[1] * _FEWEST_DEPTHS <= min(
            dims.bounds(n)[1] for n in (rows, columns)
        )
        is_large = (
            dims.bounds(rows * columns)[1] > _LARGEST_SINGLE
            and is_shallow
            and dims.bounds(depth)[1] <= _DEEPEST
        )
    return batch if is_large and is_wide and is_float else None


def _kernel(
    flow: Dataflow, region: Region, outputs: list[Var], machine: Machine
) -> tuple[BlockKernel, list[Var]] | None:
    if len(region.members) > MOST_EQUATIONS:
        return None
    row = RowBody(flow, region)
    body = simplify(with_kernel_products(row.program(outputs)))
    split = (
        split_into_blocks(body) if len(row.operands) + len(outputs) + 2 <= MOST_BUFFERS else None
    )
    if not split:
        return None
    kernel = BlockKernel(region.rows, body, row.views, (False,) * len(outputs), 1, machine=machine)
    return kernel, list(row.operands)
