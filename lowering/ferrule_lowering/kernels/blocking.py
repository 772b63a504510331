"""Splits a large matrix product into tasks, and its depth (contracted axes) into blocks."""

import math
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Shape, Size
from ferrule.dtypes import DType
from ferrule_lowering import cost
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.ir import ALIGNMENT, STACK_BYTES
from ferrule_lowering.iree.workarounds.reductions import LONGEST_SUM
from ferrule_lowering.kernels.products import panel_width, tile_height
from ferrule_lowering.kernels.workgroups import FEW_GROUPS, MOST_GROUPS
from ferrule_lowering.target import Machine

#: With fewer rows, packing the right operand costs more than it saves.
FEWEST_ROWS_TO_PACK = 8
#: Up to this many rows, dot products are used where packing would need a transpose.
MOST_DOT_ROWS = 16
#: The most rows that one task takes, so that its part of the result stays in cache.
_MOST_ROWS, _MOST_ROWS_WITH_EPILOGUE = 2048, 512
#: A product with few rows streams this many rows of the right operand at a time, each of at most
#: this many columns.
_STREAMS, _WIDEST_STREAM = 8, 4096
#: The width of such a stream if the number of columns is not static.
_SOME_STREAM = 384


class Problem(NamedTuple):
    batch: Size
    rows: Size
    depth: Shape
    columns: Size
    dtype: DType
    #: Whether the right operand is contiguous along the depth.
    along_depth: bool
    #: The operands' itemsize if they are multiplied with `WordProducts`, and otherwise 0.
    narrow_bytes: int
    has_epilogue: bool
    #: The number of small constants in the kernel. Each takes `ALIGNMENT` bytes of stack.
    constants: int

    @property
    def stack_bytes(self) -> int:
        """The stack space that is left for a packed panel."""
        return STACK_BYTES - self.constants * ALIGNMENT


class Blocking(NamedTuple):
    """The shape of a task: a band of rows by a panel of columns, over the depth in blocks."""

    width: int
    #: The block size along the first axis of the depth.
    block: int
    band: Size
    packs: bool


def shares(size: Size, share: Size) -> Size:
    """Returns `size` divided by `share`, rounded up, and at least 1."""
    return (dims.maximum(size, 1) - 1) // share + 1


def blocking(problem: Problem, machine: Machine) -> Blocking:
    batch, rows, (depth, *inner), columns, dtype, *_ = problem
    widest, within = int(min(dims.bounds(columns)[1], _WIDEST_STREAM)), math.prod(map(int, inner))
    typical_rows, lanes = max(cost.count(rows), 1), machine.vector_bytes // dtype.itemsize
    width = min(panel_width(machine, dtype, typical_rows), widest)
    if problem.along_depth and dims.bounds(rows)[1] <= MOST_DOT_ROWS:
        return Blocking(min(2 * lanes, widest), 1, rows, False)
    if typical_rows < FEWEST_ROWS_TO_PACK and not problem.along_depth:
        # This is memory-bound, so each core streams a few long rows of the right operand.
        parts = 1 if cost.count(batch) > 1 else 2
        share = shares(columns, parts * width) * width if isinstance(columns, int) else _SOME_STREAM
        return Blocking(min(int(share), widest), max(_STREAMS // within, 1), rows, False)
    # A packed panel is on the stack, so it stays in the L1 cache from task to task.
    block = max(min(problem.stack_bytes // (width * dtype.itemsize), LONGEST_SUM) // within, 1)
    block = int(shares(depth, shares(depth, block))) if isinstance(depth, int) else block
    if problem.narrow_bytes:
        lines = problem.stack_bytes // (width * ALIGNMENT)
        block = min(lines * ALIGNMENT // problem.narrow_bytes, int(depth))
    others = dims.maximum(batch * shares(columns, width), 1)
    # Each band repacks the panel, so only a tall product is split into many bands.
    few = dims.minimum(shares(FEW_GROUPS, others), shares(rows, 64))
    many = dims.minimum(shares(MOST_GROUPS, others), shares(rows, 512))
    tallest = _MOST_ROWS_WITH_EPILOGUE if problem.has_epilogue else _MOST_ROWS
    band = shares(rows, dims.maximum(shares(rows, tallest), dims.maximum(few, many)))
    tile = tile_height(machine, Index(), -(-width // lanes))
    return Blocking(
        width, block, band if isinstance(band, int) else shares(band, tile) * tile, True
    )
