"""Cuts a large product into tasks, and their depth into blocks."""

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
#: The same, if packing it is a transpose.
MOST_DOT_ROWS = 16
#: The most rows that one task takes, so that its part of the result stays in cache.
_MOST_ROWS, _MOST_ROWS_WITH_EPILOGUE = 2048, 512
#: A thin product reads this many rows at a time, of at most this many columns.
_STREAMS, _WIDEST_STREAM = 8, 4096
#: As many columns as that, if their count is not static.
_SOME_STREAM = 384


class Problem(NamedTuple):
    batch: Size
    rows: Size
    depth: Shape
    columns: Size
    dtype: DType
    #: Whether the right operand is contiguous along the depth.
    along_depth: bool
    #: Of an element of the operands, if they are multiplied in words, and else 0.
    narrow_bytes: int
    has_epilogue: bool
    #: How many small constants the code holds. Each takes a line of the stack.
    constants: int

    @property
    def stack_bytes(self) -> int:
        """What is left for a panel."""
        return STACK_BYTES - self.constants * ALIGNMENT


class Blocking(NamedTuple):
    """A task is a band of rows by a panel of columns. It goes along the depth in blocks."""

    width: int
    #: Of the depth's first axis.
    block: int
    band: Size
    packs: bool


def shares(size: Size, share: Size) -> Size:
    return (dims.maximum(size, 1) - 1) // share + 1


def blocking(problem: Problem, machine: Machine) -> Blocking:
    batch, rows, (depth, *inner), columns, dtype, *_ = problem
    widest, within = int(min(dims.bounds(columns)[1], _WIDEST_STREAM)), math.prod(map(int, inner))
    typical_rows, lanes = max(cost.count(rows), 1), machine.vector_bytes // dtype.itemsize
    width = min(panel_width(machine, dtype, typical_rows), widest)
    if problem.along_depth and dims.bounds(rows)[1] <= MOST_DOT_ROWS:
        return Blocking(min(2 * lanes, widest), 1, rows, False)
    if typical_rows < FEWEST_ROWS_TO_PACK and not problem.along_depth:
        # Memory is the limit, so each core reads a few long rows of the right operand at a time.
        parts = 1 if cost.count(batch) > 1 else 2
        share = shares(columns, parts * width) * width if isinstance(columns, int) else _SOME_STREAM
        return Blocking(min(int(share), widest), max(_STREAMS // within, 1), rows, False)
    # A packed panel lies on the stack, and so stays in the first-level cache from task to task.
    block = max(min(problem.stack_bytes // (width * dtype.itemsize), LONGEST_SUM) // within, 1)
    block = int(shares(depth, shares(depth, block))) if isinstance(depth, int) else block
    if problem.narrow_bytes:
        lines = problem.stack_bytes // (width * ALIGNMENT)
        block = min(lines * ALIGNMENT // problem.narrow_bytes, int(depth))
    others = dims.maximum(batch * shares(columns, width), 1)
    # Each band packs the panel again, so only tall ones are made for the sake of many cores.
    few = dims.minimum(shares(FEW_GROUPS, others), shares(rows, 64))
    many = dims.minimum(shares(MOST_GROUPS, others), shares(rows, 512))
    tallest = _MOST_ROWS_WITH_EPILOGUE if problem.has_epilogue else _MOST_ROWS
    band = shares(rows, dims.maximum(shares(rows, tallest), dims.maximum(few, many)))
    tile = tile_height(machine, Index(), -(-width // lanes))
    return Blocking(
        width, block, band if isinstance(band, int) else shares(band, tile) * tile, True
    )
