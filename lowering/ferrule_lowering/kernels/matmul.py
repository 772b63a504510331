"""A large product as a kernel of its own. IREE's reaches half of XLA's speed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import cast

from ferrule import dims
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Var
from ferrule.ops.base import Operation
from ferrule.ops.dot import DotGeneral
from ferrule.ops.shape import reshape, transpose
from ferrule.spec import Spec, is_static
from ferrule_lowering import cost
from ferrule_lowering.kernels.arrays import Memory
from ferrule_lowering.kernels.code import Code, Index
from ferrule_lowering.kernels.dispatch import STACK_BYTES, Kernel
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.products import multiply_matrices, panel_width, tile_height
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
    kernel = MatmulKernel((flipped[0], flipped[1]), machine)
    fits = _has_fixed_strides(kernel, *(each.spec for each in matrices))
    result = (kernel if fits else kernel.product)(*matrices)
    return reshape(result, product.infer(x.spec, y.spec).shape)


def _has_fixed_strides(kernel: MatmulKernel, x: Spec, y: Spec) -> bool:
    """Whether each array has a symbolic size only in its first axis, not counting a batch of 1."""
    shapes = x.shape, y.shape, kernel.infer(x, y).shape
    return all(is_static(shape[2 if shape[0] == 1 else 1 :]) for shape in shapes)


def _shares(size: Size, share: Size) -> Size:
    return (dims.maximum(size, 1) - 1) // share + 1


def _band_height(machine: Machine, rows: Size, others: Size, tile: int) -> Size:
    """Gives each core a few workgroups, of which there are `others` for each band."""
    wanted = dims.minimum(_shares(4 * machine.cores, dims.maximum(others, 1)), _shares(rows, 64))
    height = _shares(rows, dims.maximum(_shares(rows, _MOST_ROWS), wanted))
    return height if isinstance(height, int) else _shares(height, tile) * tile


@emit.register
def _matmul_kernel(primitive: MatmulKernel, writer: Writer, x: Value, y: Value) -> Value:
    spec, machine = primitive.infer(x.spec, y.spec), primitive.machine
    (batch, row_count, _), columns = spec.shape, int(spec.shape[2])
    typical_rows = max(cost.count(row_count), 1)
    width = min(panel_width(machine, spec.dtype, typical_rows), columns)
    panels, vectors = -(-columns // width), -(-width * spec.dtype.itemsize // machine.vector_bytes)
    band_rows = _band_height(
        machine, row_count, batch * panels, tile_height(machine, Index(), vectors)
    )
    band_count = _shares(row_count, band_rows)

    kernel = Kernel("matmul", machine, batch * panels * band_count)
    code, sizes = kernel.code, (row_count, band_rows, band_count)
    rows, height, bands = map(kernel.size_parameter, sizes)
    depth = kernel.size_parameter(x.spec.shape[2 - primitive.flipped[0]])
    panel, band, matrix = _digits(kernel, panels, bands)
    left, right, result = (_matrix(kernel, each, matrix) for each in (x.spec, y.spec, spec))
    left, right = map(_flip, (left, right), primitive.flipped)
    first_row = code.on_indices("muli", band, height)
    block = STACK_BYTES // (width * spec.dtype.itemsize)
    block = -(-depth // -(-depth // block)) if isinstance(depth, int) else block
    packs = typical_rows >= _FEWEST_ROWS_TO_PACK or primitive.flipped[1]
    packed = (
        kernel.allocate((block, width), spec.dtype, dense=True, on_stack=True) if packs else None
    )

    def part(count: int | Index, span: int) -> None:
        most = count if isinstance(count, int) else typical_rows
        target = result.window([first_row, panel * width], [most, span])

        def add_block(start: Index, size: int | Index, is_first: bool) -> None:
            longest = size if isinstance(size, int) else block
            source = right.window([start, panel * width], [longest, span])
            if packed:
                source = _copied(code, source, packed.window([0, 0], [longest, span]), size)
            strip = left.window([first_row, start], [most, longest])
            multiply_matrices(
                code, strip, source, target, accumulate=not is_first, used=(count, size)
            )

        _along_depth(code, depth, block, add_block)

    for count in _full_or_last(kernel, band, rows, height):
        for span in _full_or_last(kernel, panel, columns, width):
            part(count, cast(int, span))
    return kernel.call(writer, [], [x, y], [spec])[0]


def _matrix(kernel: Kernel, spec: Spec, number: Index) -> Memory:
    if spec.shape[0] == 1:
        return kernel.array_parameter(Spec(spec.shape[1:], spec.dtype))
    return kernel.array_parameter(spec).row(number)


def _flip(matrix: Memory, flipped: bool) -> Memory:
    return matrix.remap(matrix.shape[::-1], lambda place: place[::-1]) if flipped else matrix


def _copied(code: Code, source: Memory, target: Memory, rows: int | Index) -> Memory:
    if isinstance(rows, int):
        copy(code, source, target)
    else:
        code.loop(0, rows, 1, lambda row, _: copy(code, source.row(row), target.row(row)))
    return target


def _along_depth(
    code: Code, depth: int | Index, block: int, add: Callable[[Index, int | Index, bool], None]
) -> None:
    """Calls `add(start, size, is_first)` for each block."""
    if isinstance(depth, int):
        add(Index(), block, True)
        code.in_blocks(depth - block, block, lambda at, size, _: add(at + block, size, False))
        return

    def add_from(start: Index, is_first: bool) -> None:
        add(start, code.on_indices("minsi", depth + start * -1, block), is_first)

    add_from(Index(), True)
    code.loop(block, depth, block, lambda start, _: add_from(start, False))


def _digits(kernel: Kernel, *bases: int | Index) -> list[Index]:
    """The workgroup's number in these bases, the last digit first, and then what is left."""
    digits, rest = [], kernel.group
    for base in bases:
        digits.append(kernel.code.on_indices("remui", rest, base))
        rest = kernel.code.on_indices("divui", rest, base)
    return [*digits, rest]


def _full_or_last(
    kernel: Kernel, number: Index, size: int | Index, block: int | Index
) -> Iterator[int | Index]:
    """Yields each length that block `number` can have, inside a branch for that case."""
    code = kernel.code
    if not (isinstance(size, int) and isinstance(block, int)):
        left = code.on_indices("subi", size, code.on_indices("muli", number, block))
        yield code.on_indices("minsi", left, block)
    elif size % block == 0:
        yield block
    else:
        for predicate, length in (("ult", block), ("eq", size % block)):
            condition = code.on_indices(f"cmpi {predicate},", number, size // block)
            with code.block(f"scf.if {code.index(condition)}"):
                yield length
