"""A product within a thread or a workgroup, whose operands are small enough to stay in cache."""

from ferrule import dims, dtypes
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import Registers
from ferrule_lowering.kernels.arrays import Memory, Reader
from ferrule_lowering.kernels.computed_views import unraveled
from ferrule_lowering.kernels.cooperation import is_private
from ferrule_lowering.kernels.folds import in_stages
from ferrule_lowering.kernels.gpu.factors import Factors, outer_sums
from ferrule_lowering.kernels.gpu.frame import ThreadFrame

#: The terms in one unrolled loop iteration, and in one partial sum.
TERMS_PER_STEP, _LONGEST_SUM = 4, 1024
#: The side of a thread's register tile, if there are enough tiles for all threads.
_SIDE = 4


def multiply(frame: ThreadFrame, factors: Factors, target: Memory) -> None:
    code, left, right = frame.code, factors.left, factors.right
    batch, rows, columns = map(code.typical, (factors.batch, factors.rows, factors.columns))
    has_tiles = batch * rows * columns >= _SIDE**2 * frame.threads and min(rows, columns) >= _SIDE
    side = _SIDE if has_tiles and not is_private(target) else 1
    counts = (
        factors.batch,
        frame.quotient(factors.rows, side),
        frame.quotient(factors.columns, side),
    )
    zeros = [code.constant(0, target.dtype)] * side**2

    def one_tile(number: Index) -> None:
        matrix, top, edge = unraveled(code, number, counts)
        # A tile's columns are strided, so that neighbouring threads access neighbouring columns.
        own = [top * side + n for n in range(side)], [edge + counts[2] * n for n in range(side)]
        lines = [
            [x.inside(n, side) for n in each] for x, each in zip((left, right), own, strict=True)
        ]

        def stretch(first: Index, length: Extent) -> Registers:
            def step(start: Index, count: int, sums: Registers) -> Registers:
                for depth in (first + start + n for n in range(count)):
                    reader = Reader(code)
                    x, y = (
                        [factor.read(reader, matrix, n, depth) for n in each]
                        for factor, each in zip((left, right), lines, strict=True)
                    )
                    sums = outer_sums(code, x, y, sums)
                return sums

            return code.in_blocks(length, TERMS_PER_STEP, step, zeros)

        is_long = dims.bounds(frame.sizes.meaning(factors.depth))[1] > 4 * _LONGEST_SUM
        if is_long and dtypes.is_float(target.dtype):
            sums = in_stages(code, factors.depth, _LONGEST_SUM, zeros, stretch)
        else:
            sums = stretch(Index(), factors.depth)
        # A clamped row or column stores the same bits again, which is harmless.
        for total, (row, column) in zip(
            sums, ((a, b) for a in lines[0] for b in lines[1]), strict=True
        ):
            target.store(code, factors.place(matrix, row, column), total)

    tiles = counts[0] * counts[1] * counts[2]
    if is_private(target):
        code.in_blocks(tiles, 1, lambda number, *_: one_tile(number), unroll=True)
    else:
        frame.by_threads(tiles, one_tile)
