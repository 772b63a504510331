"""A product with few rows, vectorized along its depth so that no operand needs a transpose."""

from collections.abc import Sequence

from ferrule import dtypes
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import LANE, Extent, Index
from ferrule_lowering.codegen.ir import Registers
from ferrule_lowering.iree.workarounds.reductions import LONGEST_PRODUCT
from ferrule_lowering.kernels.arrays import Array, Memory, Place, Reader
from ferrule_lowering.kernels.elements import sums_of_lanes
from ferrule_lowering.kernels.folds import in_stages
from ferrule_lowering.kernels.products import in_tiles, multiply_add


def multiply_by_dots(code: Code, x: Memory, y: Array, target: Memory) -> None:
    """Writes x @ y to `target`. Both should be contiguous along the last axis of the depth."""
    (rows, *outer, depth), lanes = x.shape, code.lanes(x.dtype)
    most_columns = min(8 if rows == 1 else 4, lanes)
    is_long = isinstance(depth, Index) or depth > LONGEST_PRODUCT

    def some_columns(first: Index, count: int, _: Registers) -> None:
        def tile(own_rows: Sequence[Index]) -> None:
            zeros = [code.constant(0, x.dtype, lanes)] * (len(own_rows) * count)

            def stretch(start: Index, length: Extent) -> Registers:
                def step(k: Place, sums: Registers) -> Registers:
                    reader = Reader(code)
                    read = (reader.read(y, (*k, first + n), lanes) for n in range(count))
                    right = [code.active_or(each, 0) for each in read]
                    pairs = ((reader.read(x, (m, *k), lanes), b) for m in own_rows for b in right)
                    return [
                        multiply_add(code, *pair, total)
                        for pair, total in zip(pairs, sums, strict=True)
                    ]

                def level(k: Place, sums: Registers) -> Registers:
                    """Loops over the depth, unrolling short axes to read a block's scale once."""
                    if len(k) < len(outer):
                        return code.in_blocks(
                            outer[len(k)],
                            1,
                            lambda at, _, own: level((*k, at), own),
                            sums,
                            unroll=bool(k),
                        )
                    # A run-time length ends in a masked vector, which uses the same accumulators.
                    is_whole = isinstance(length, int) and length % lanes == 0
                    return code.in_blocks(
                        length if is_whole else Index.of(length),
                        lanes,
                        lambda at, _, own: step((*k, start + at + LANE), own),
                        sums,
                        unroll=bool(outer),
                        tail=lanes,
                    )

                return level((), zeros)

            if is_long and dtypes.is_float(x.dtype):
                totals = in_stages(code, depth, LONGEST_PRODUCT, zeros, stretch)
            else:
                totals = stretch(Index(), depth)
            for m, row in enumerate(own_rows):
                sums = sums_of_lanes(code, totals[m * count : (m + 1) * count])
                target.store(code, (row, first + LANE if count > 1 else first), sums)

        in_tiles(code, rows, most_columns, tile)

    code.in_blocks(y.shape[-1], most_columns, some_columns)
