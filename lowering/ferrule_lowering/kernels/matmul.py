"""A large product as a kernel of its own. IREE's reaches half of XLA's speed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ferrule.dtypes import NumPyArray
from ferrule.ir import Var
from ferrule.ops.base import Operation
from ferrule.ops.dot import DotGeneral
from ferrule.ops.shape import reshape, transpose
from ferrule.spec import Spec
from ferrule_lowering.kernels.arrays import Memory
from ferrule_lowering.kernels.code import Index, Registers
from ferrule_lowering.kernels.dispatch import STACK_BYTES, Kernel
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.products import multiply_matrices, panel_width
from ferrule_lowering.machine import Machine
from ferrule_lowering.stablehlo.writer import Value, Writer, emit

#: With fewer rows, packing the right operand costs more than it saves.
_FEWEST_ROWS_TO_PACK = 8
#: The most rows that one workgroup takes, so that its part of the result stays in cache.
_MOST_ROWS = 768


@dataclass(frozen=True)
class MatmulKernel(Operation):
    """[batch, m, k] times [batch, k, n]. An operand that is `flipped` has its last axes swapped."""

    flipped: tuple[bool, bool]
    machine: Machine = field(repr=False)

    @property
    def product(self) -> DotGeneral:
        return DotGeneral(((2 - self.flipped[0],), (1 + self.flipped[1],)), ((0,), (0,)))

    def infer(self, x: Spec, y: Spec) -> Spec:
        return self.product.infer(x, y)

    def evaluate(self, x: NumPyArray, y: NumPyArray) -> NumPyArray:
        return self.product.evaluate(x, y)


def as_matmul_kernel(product: DotGeneral, x: Var, y: Var, machine: Machine) -> Var:
    """Reads each operand in place if its axes are already grouped, in either order."""
    matrices, flipped = [], []
    for side, operand in enumerate((x, y)):
        order, (batch, first, second) = product.as_matrices(side, operand.shape)
        shared = len(product.batching[0])
        split = shared + len(product.contracting[1] if side else product.free_axes(0, x.ndim))
        other = (*order[:shared], *order[split:], *order[shared:split])
        flipped.append(list(other) == sorted(other) and other != order)
        sizes = (batch, second, first) if flipped[-1] else (batch, first, second)
        matrices.append(reshape(transpose(operand, other if flipped[-1] else order), sizes))
    result = MatmulKernel((flipped[0], flipped[1]), machine)(*matrices)
    return reshape(result, product.infer(x.spec, y.spec).shape)


@emit.register
def _matmul_kernel(primitive: MatmulKernel, writer: Writer, x: Value, y: Value) -> Value:
    spec, machine = primitive.infer(x.spec, y.spec), primitive.machine
    batch, rows, columns = map(int, spec.shape)
    width = min(panel_width(machine, spec.dtype, rows), columns)
    panels = -(-columns // width)
    bands = max(
        -(-rows // _MOST_ROWS), min(-(-4 * machine.cores // (batch * panels)), -(-rows // 64))
    )
    height = -(-rows // bands)
    bands = -(-rows // height)

    kernel = Kernel("matmul", machine, batch * panels * bands)
    code = kernel.code
    left, right, result = (kernel.array_parameter(each) for each in (x.spec, y.spec, spec))
    matrix, band, panel = _digits(kernel, [batch, bands, panels])
    left, right = (
        _flip(m.row(matrix), f) for m, f in zip((left, right), primitive.flipped, strict=True)
    )
    depth = left.shape[1]
    block = STACK_BYTES // (width * spec.dtype.itemsize)
    block = -(-depth // -(-depth // block))
    packs = rows >= _FEWEST_ROWS_TO_PACK or primitive.flipped[1]
    packed = (
        kernel.allocate((block, width), spec.dtype, dense=True, on_stack=True) if packs else None
    )

    def part(count: int, span: int) -> None:
        target = result.row(matrix).window([band * height, panel * width], [count, span])

        def add_block(start: Index, size: int, is_first: bool) -> None:
            source = right.window([start, panel * width], [size, span])
            if packed:
                copy(code, source, source := packed.window([0, 0], [size, span]))
            strip = left.window([band * height, start], [count, size])
            multiply_matrices(code, strip, source, target, accumulate=not is_first)

        def later_block(start: Index, size: int, _: Registers) -> None:
            add_block(start + block, size, False)

        add_block(Index(), block, True)
        code.in_blocks(depth - block, block, later_block)

    for count in _full_or_last(kernel, band, rows, height):
        for span in _full_or_last(kernel, panel, columns, width):
            part(count, span)
    return kernel.call(writer, [], [x, y], [spec])[0]


def _flip(matrix: Memory, flipped: bool) -> Memory:
    return matrix.remap(matrix.shape[::-1], lambda place: place[::-1]) if flipped else matrix


def _digits(kernel: Kernel, sizes: Sequence[int]) -> list[Index]:
    """The workgroup's number, as an index into an array of these sizes."""
    code = kernel.code
    quotients = (
        code.on_indices("divui", kernel.group, math.prod(sizes[n + 1 :])) for n in range(len(sizes))
    )
    return [
        code.on_indices("remui", each, size) for each, size in zip(quotients, sizes, strict=True)
    ]


def _full_or_last(kernel: Kernel, number: Index, size: int, block: int) -> Iterator[int]:
    """Yields each length that block `number` can have, inside a branch for that case."""
    if size % block == 0:
        yield block
        return
    for predicate, length in (("ult", block), ("eq", size % block)):
        condition = kernel.code.on_indices(f"cmpi {predicate},", number, size // block)
        with kernel.code.block(f"scf.if {kernel.code.index(condition)}"):
            yield length
