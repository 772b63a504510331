"""Matrix products, in tiles that live in the vector registers."""

from collections.abc import Sequence
from dataclasses import dataclass

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ir import Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import add, multiply
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.ir import LANE, Index, Register, Registers
from ferrule_lowering.kernels.arrays import Memory, Place, Reader
from ferrule_lowering.kernels.nests import nest
from ferrule_lowering.machine import Machine

#: Enough independent sums to hide the latency of a multiply-add.
_SUMS_IN_FLIGHT = 8


@dataclass(frozen=True)
class MatrixProduct(DotGeneral):
    """[batch, *m, *k] times [batch, *k, n]. It keeps the layout that its operands were given."""

    def simplify(self, *operands: Var) -> None:
        return None


def matrix_product(x: Var, y: Var) -> Var:
    depth = range(x.ndim - y.ndim + 2, x.ndim), range(1, y.ndim - 1)
    return MatrixProduct((tuple(depth[0]), tuple(depth[1])), ((0,), (0,)))(x, y)


def panel_width(machine: Machine, dtype: DType, rows: int) -> int:
    """How many columns a tile has."""
    vectors = max(machine.vector_registers // 8, _SUMS_IN_FLIGHT // rows)
    if tile_height(machine, Index(), vectors) < rows <= tile_height(machine, Index(), 2):
        vectors = 2  # one tile then has all the rows, and the right operand is read once
    return vectors * machine.vector_bytes // max(dtype.itemsize, 4)


def tile_height(machine: Machine, rows: int | Index, vectors: int) -> int:
    """As many rows as leave registers for one row of the right operand, in tiles of like height."""
    most = max(min((machine.vector_registers - vectors - 1) // vectors, 12), 1)
    return most if isinstance(rows, Index) else -(-rows // -(-rows // most))


def multiply_matrices(
    code: Code,
    x: Memory,
    y: Memory,
    target: Memory,
    *,
    accumulate: bool = False,
    used: Sequence[int | Index] = (),
) -> None:
    """Writes, or adds, x @ y to `target`. The rows of `y` should be contiguous.

    The depth may be several axes. `used` is the shape of the part of `x` to take, if that is known
    only at run time.
    """
    (rows, *_, depth), columns = used or x.shape, y.shape[-1]
    lanes, outer_depth = code.lanes(x.dtype), dict(enumerate(x.shape[1:-1]))

    def panel(first_column: Index, width: int, _: Registers) -> None:
        vectors = [(first_column + n + LANE, min(lanes, width - n)) for n in range(0, width, lanes)]

        def tile(first_row: Index, height: int, _: Registers) -> None:
            places = [((first_row + m, column), n) for m in range(height) for column, n in vectors]

            def step(k: Place, sums: Registers) -> list[Register]:
                reader = Reader(code)
                right = [reader.read(y, (*k, column), n) for column, n in vectors]
                return [
                    _multiply_add(
                        code, reader.read(x, (place[0], *k), n), right[i % len(right)], total
                    )
                    for i, ((place, n), total) in enumerate(zip(places, sums, strict=True))
                ]

            def run(outer: dict[int, Index], _: int, sums: Registers) -> Registers:
                return code.in_blocks(
                    depth, 1, lambda k, _, own: step((*outer.values(), k), own), sums, unroll=True
                )

            zeros = [code.constant(0, x.dtype, n) for _, n in places]
            for (place, n), total in zip(
                places, nest(code, outer_depth, None, 1, run, zeros), strict=True
            ):
                old = [target.load(code, place, n)] if accumulate else []
                target.store(code, place, code.apply(add, total, *old) if old else total)

        code.in_blocks(rows, tile_height(code.machine, rows, len(vectors)), tile)

    code.in_blocks(columns, panel_width(code.machine, x.dtype, x.shape[0]), panel)


def _multiply_add(code: Code, x: Register, y: Register, total: Register) -> Register:
    if dtypes.is_float(x.dtype) and x.width > 1:
        return code.multiply_add(x, y, total)
    return code.apply(add, code.apply(multiply, x, y), total)
