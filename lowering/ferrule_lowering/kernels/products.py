"""Matrix products on cpu, in register tiles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ir import Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import add, multiply
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import LANE, Extent, Extents, Index
from ferrule_lowering.codegen.ir import Register, Registers
from ferrule_lowering.iree.workarounds.reductions import LONGEST_PRODUCT
from ferrule_lowering.kernels.arrays import Array, Memory, Place, Reader
from ferrule_lowering.kernels.folds import in_stages
from ferrule_lowering.kernels.nests import nest
from ferrule_lowering.target import Machine

#: Enough independent sums to hide the latency of a multiply-add.
_SUMS_IN_FLIGHT = 8


@dataclass(frozen=True)
class MatrixProduct(DotGeneral):
    """A product of [batch, *m, *k] and [batch, *k, n], whose layout `simplify` leaves alone."""

    def simplify(self, *operands: Var) -> None:
        return None


class Rows(NamedTuple):
    """A left operand whose rows need not be evenly spaced."""

    shape: Extents
    dtype: DType
    row: Callable[[Index], Memory]


def matrix_product(x: Var, y: Var) -> Var:
    depth = range(x.ndim - y.ndim + 2, x.ndim), range(1, y.ndim - 1)
    return MatrixProduct((tuple(depth[0]), tuple(depth[1])), ((0,), (0,)))(x, y)


def panel_width(machine: Machine, dtype: DType, rows: int) -> int:
    """Returns the number of columns in a register tile."""
    vectors = max(machine.vector_registers // 8, _SUMS_IN_FLIGHT // rows)
    if tile_height(machine, Index(), vectors) < rows <= tile_height(machine, Index(), 2):
        vectors = 2  # one tile then has all the rows, and the right operand is read once
    return vectors * machine.vector_bytes // max(dtype.itemsize, 4)


def tile_height(machine: Machine, rows: int | Index, vectors: int) -> int:
    """Returns the rows in a tile, leaving registers for one row of the right operand.

    A static number of rows is divided into tiles of nearly equal height.
    """
    most = max(min((machine.vector_registers - vectors - 1) // vectors, 12), 1)
    return most if isinstance(rows, Index) else -(-rows // -(-rows // most))


def multiply_matrices(
    code: Code,
    x: Memory | Rows,
    y: Array,
    target: Memory,
    *,
    accumulate: bool = False,
    is_short: bool = False,
    meanwhile: Callable[[Index], None] = lambda row: None,
) -> None:
    """Writes, or adds, x @ y to `target`. The rows of `y` should be contiguous.

    The depth may be several axes. A long depth is summed in stages, unless `is_short`. `meanwhile`
    is called with the first row of each tile, as the tile starts.
    """
    (rows, *_, depth), columns = x.shape, y.shape[-1]
    lanes, outer_depth = code.lanes(x.dtype), dict(enumerate(x.shape[1:-1]))
    is_long = isinstance(depth, Index) or depth > LONGEST_PRODUCT
    is_staged = is_long and not is_short and dtypes.is_float(x.dtype)

    def panel(first_column: Index, width: int, _: Registers) -> None:
        vectors = [(first_column + n + LANE, min(lanes, width - n)) for n in range(0, width, lanes)]

        def tile(own_rows: Sequence[Index]) -> None:
            places = [((row, column), n) for row in own_rows for column, n in vectors]
            zeros = [code.constant(0, x.dtype, n) for _, n in places]
            lines = list(map(x.row, own_rows))
            meanwhile(own_rows[0])

            def step(k: Place, sums: Registers) -> list[Register]:
                reader = Reader(code)
                right = [reader.read(y, (*k, column), n) for column, n in vectors]
                pairs = ((reader.read(line, k, b.width), b) for line in lines for b in right)
                return [
                    multiply_add(code, *pair, total)
                    for pair, total in zip(pairs, sums, strict=True)
                ]

            def stretch(start: Index, length: Extent) -> Registers:
                def run(outer: dict[int, Index], _: int, sums: Registers) -> Registers:
                    def one(k: Index, _: int, own: Registers) -> Registers:
                        return step((*outer.values(), start + k), own)

                    return code.in_blocks(length, 1, one, sums, unroll=True)

                return nest(code, outer_depth, None, 1, run, zeros)

            if is_staged:
                totals = in_stages(code, depth, LONGEST_PRODUCT, zeros, stretch)
            else:
                totals = stretch(Index(), depth)
            if accumulate:  # load before any store, as a row may be in the tile twice
                old = [target.load(code, place, n) for place, n in places]
                totals = [code.apply(add, *pair) for pair in zip(totals, old, strict=True)]
            for (place, _), total in zip(places, totals, strict=True):
                target.store(code, place, total)

        in_tiles(code, rows, len(vectors), tile)

    widest = panel_width(code.machine, x.dtype, max(code.typical(rows), 1))
    # A tile one vector wide needs a load per multiply-add, so a run-time remainder starts with
    # tiles two vectors wide.
    between = (2 * lanes,) if isinstance(columns, Index) and widest > 2 * lanes > 2 else ()
    code.in_blocks(columns, widest, panel, tail=lanes, smaller=between)


def in_tiles(
    code: Code, rows: Extent, vectors: int, tile: Callable[[Sequence[Index]], None]
) -> None:
    """Calls `tile` with the rows of each tile.

    The remainder of a run-time row count uses shorter tiles, padded by repeating the last row.
    """
    height = tile_height(code.machine, rows, vectors)

    def full(first: Index, count: int, _: Registers) -> None:
        tile([first + m for m in range(count)])

    if isinstance(rows, int):
        code.in_blocks(rows, height, full)
        return
    end = code.on_indices("divide", rows, height) * height
    low = max(min(_SUMS_IN_FLIGHT // vectors, height // 2), 1)

    def last(first: Index, _: Registers) -> None:
        tile([first, *(code.on_indices("minimum", first + m, rows - 1) for m in range(1, low))])

    code.loop(0, end, height, lambda first, _: full(first, height, ()))
    code.loop(end, rows, low, last)


def multiply_add(code: Code, x: Register, y: Register, total: Register) -> Register:
    if dtypes.is_float(x.dtype) and x.width > 1:
        return code.multiply_add(x, y, total)
    return code.apply(add, code.apply(multiply, x, y), total)
