"""A large tiled product. Each step copies a panel of both operands to workgroup memory."""

from dataclasses import dataclass

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import DType, NumPyArray
from ferrule.ops.base import Operation
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import right_shift
from ferrule.ops.pointwise import Bitcast, Convert, Select
from ferrule.spec import Spec
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index, product
from ferrule_lowering.codegen.ir import WARP, Register, Registers
from ferrule_lowering.kernels.arrays import Array, Memory, Reader
from ferrule_lowering.kernels.computed_views import unraveled
from ferrule_lowering.kernels.gpu.factors import Factor, Factors
from ferrule_lowering.kernels.gpu.frame import ThreadFrame
from ferrule_lowering.kernels.gpu.reductions import Put
from ferrule_lowering.kernels.gpu.tile_arithmetic import in_registers, on_tensor_cores

#: The number of multiprocessors in a large device.
ENOUGH_GROUPS = 132
#: The choices of a workgroup's tile size. Smaller tiles read more, but give more workgroups.
SIDES = 64, 32, 16


@dataclass(frozen=True)
class TiledProduct(Operation):
    """A tiled product. With `parts`, it is split-K: it stacks that many partial products."""

    product: DotGeneral
    parts: Size | None = None
    #: A 16-bit dtype that holds each element of both operands exactly, if tensor cores take them.
    narrow: DType | None = None

    def infer(self, x: Spec, y: Spec) -> Spec:
        whole = self.product.infer(x, y)
        return whole if self.parts is None else Spec((self.parts, *whole.shape), whole.dtype)

    def evaluate(self, x: NumPyArray, y: NumPyArray) -> NumPyArray:
        whole = np.asarray(self.product.evaluate(x, y))
        if self.parts is None:
            return whole
        return np.stack([whole, *[np.zeros_like(whole)] * (int(self.parts) - 1)])


def _side(frame: ThreadFrame, factors: Factors, parts: Size) -> int:
    """Returns the largest tile size that fills a device and is not mostly padding.

    A symbolic size counts as its upper bound, up to 4096.
    """
    sizes = (factors.batch, factors.rows, factors.columns)
    batch, rows, columns = (
        min(dims.bounds(frame.sizes.meaning(n))[1], 2**12) if not isinstance(n, int) else n
        for n in sizes
    )
    batch *= parts if isinstance(parts, int) else 1
    for side in SIDES:
        tiles = batch * -(-rows // side) * -(-columns // side)
        if tiles >= ENOUGH_GROUPS and min(rows, columns) > side // 2:
            return side
    return SIDES[-1]


def multiply(frame: ThreadFrame, primitive: TiledProduct, x: Array, y: Array, put: Put) -> None:
    code, parts, factors = frame.code, primitive.parts, Factors(frame.code, primitive.product, x, y)
    side = _side(frame, factors, parts or 1)
    if primitive.narrow is not None:
        tile = on_tensor_cores(frame, side := max(side, WARP), primitive.narrow)
    else:
        tile = in_registers(frame, side, x.dtype)
    stride, limits, sizes = tile.depth, (factors.rows, factors.columns), frame.sizes
    tiles = (frame.quotient(n, side) for n in limits)
    counts = sizes.extent(parts or 1), factors.batch, *tiles
    length = frame.quotient(factors.depth, (parts or 1) * stride) * stride
    is_whole = isinstance(length, int) and length * counts[0] == factors.depth

    def one_tile(number: Index) -> None:
        part, matrix, *corner = unraveled(code, number, counts)
        stop = code.on_indices("minimum", (part + 1) * length, factors.depth)

        def step(start: Index, sums: Registers) -> Registers:
            end, operands = None if is_whole else stop, (factors.left, factors.right)
            with code.in_parallel():
                for factor, panel, n in zip(operands, tile.panels, corner, strict=True):
                    _fetch(frame, factor, panel, (matrix, n * side, start), end)
            with code.in_parallel():
                return tile.step(sums)

        sums = code.loop(part * length, stop, stride, step, tile.zeros)
        sums = [code.shuffled([x], [n]) if x.width > 1 else x for x in sums for n in range(x.width)]

        def finish(n: Index, waiting: Registers) -> Registers:
            """Stores one sum and rotates the rest, so that the epilogue is generated once."""
            row, column = (
                first * side + own for first, own in zip(corner, tile.place(n), strict=True)
            )
            with (
                code.when(code.test("within", row, limits[0])),
                code.when(code.test("within", column, limits[1])),
            ):
                place = factors.place(matrix, row, column)
                put((part, *place) if parts else place, waiting[0])
            return [*waiting[1:], waiting[0]]

        with code.in_parallel():
            code.loop(0, len(sums), 1, finish, sums)

    frame.by_workgroups(product(counts), one_tile)


def _fetch(
    frame: ThreadFrame,
    factor: Factor,
    panel: Memory,
    corner: tuple[Index, Index, Index],
    stop: Extent | None,
) -> None:
    """Copies part of an operand into `panel`, with zeros from depth `stop` on."""
    code, (matrix, first, start), (side, depth) = frame.code, corner, panel.shape
    assert isinstance(side, int) and isinstance(depth, int)
    # When transposing, a warp reads 8 terms of 4 lines: full transactions, no bank conflicts.
    run = 8 if panel.strides[1] != 1 else depth

    def element(turn: Index, _: Registers) -> None:
        number = turn * frame.threads + code.thread
        if factor.is_along_depth:
            low, line, high = code.digits(number, min(run, depth), side)
            term = low + high * run
        else:
            line, term = code.digits(number, side)
        wanted = (
            start + term if stop is None else code.on_indices("minimum", start + term, stop - 1)
        )
        value = factor.read(Reader(code), matrix, factor.inside(first + line, side), wanted)
        if stop is not None:
            zero = code.constant(0, value.dtype)
            value = code.apply(Select(), code.test("within", start + term, stop), value, zero)
        panel.store(code, (line, term), _narrowed(code, value, panel.dtype))

    code.loop(0, side * depth // frame.threads, 1, element)


def _narrowed(code: Code, x: Register, dtype: DType) -> Register:
    if dtype != dtypes.BFLOAT16:
        return x if x.dtype == dtype else code.apply(Convert(dtype), x)
    upper = code.apply(
        right_shift, code.apply(Bitcast(dtypes.INT32), x), code.constant(16, dtypes.INT32)
    )
    return code.apply(Bitcast(dtype), code.apply(Convert(np.dtype(np.int16)), upper))
