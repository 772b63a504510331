"""A large product as a kernel of its own. IREE's reaches half of XLA's speed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import reshape, transpose
from ferrule.spec import Spec, is_static
from ferrule_lowering import cost
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import Registers
from ferrule_lowering.iree.workarounds.reductions import LONGEST_SUM
from ferrule_lowering.kernels.arrays import Memory
from ferrule_lowering.kernels.dispatch import Dispatch, Launch
from ferrule_lowering.kernels.frame import STACK_BYTES, Frame
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.products import multiply_matrices, panel_width, tile_height
from ferrule_lowering.kernels.workgroups import FEW_GROUPS, MOST_GROUPS, group_count
from ferrule_lowering.target import Machine

#: With fewer rows, packing the right operand costs more than it saves.
_FEWEST_ROWS_TO_PACK = 8
#: The most rows that one task takes, so that its part of the result stays in cache.
_MOST_ROWS = 2048
#: A packed panel stays in the second-level cache.
_PANEL_BYTES = 2**18
#: The least depth of a part of a thin product.
_THINNEST_SLAB = 64
#: A thin product reads this many rows at a time, of at most this many columns.
_STREAMS, _WIDEST_STREAM = 8, 4096
#: As many columns as that, if their count is not static.
_SOME_STREAM = 384


@dataclass(frozen=True)
class MatmulKernel(Dispatch):
    """[batch, m, k] times [batch, k, n]. An operand that is `flipped` has its last axes swapped."""

    flipped: tuple[bool, bool]

    @property
    def product(self) -> DotGeneral:
        return DotGeneral(((2 - self.flipped[0],), (1 + self.flipped[1],)), ((0,), (0,)))

    def why_stored(self, result: int) -> str:
        return "a large product is a kernel of its own"

    def infer(self, x: Spec, y: Spec) -> Spec:
        return self.product.infer(x, y)

    def evaluate(self, x: NumPyArray, y: NumPyArray) -> NumPyArray:
        return self.product.evaluate(x, y)

    def launch(self, *operands: Spec) -> Launch:
        return _launch(self, *operands)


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
    kernel = MatmulKernel((flipped[0], flipped[1]), machine=machine)
    if not any(flipped) and (parts := _in_slabs(kernel, *matrices)):
        return reshape(Reduce("sum", (0,))(parts), product.infer(x.spec, y.spec).shape)
    return reshape(kernel(*matrices), product.infer(x.spec, y.spec).shape)


def _in_slabs(kernel: MatmulKernel, x: Var, y: Var) -> Var | None:
    """A thin product as partial ones, so that each core reads memory from end to end."""
    (batch, rows, depth), columns = x.shape, y.shape[2]
    if not dims.same(batch, 1) or not is_static(x.shape + y.shape) or rows >= _FEWEST_ROWS_TO_PACK:
        return None
    most = max(group_count(cost.elements(y), 8 * cost.count(rows * columns)), FEW_GROUPS // 2)
    counts = range(min(most, int(depth) // _THINNEST_SLAB), 1, -1)
    if (count := next((n for n in counts if depth % n == 0), None)) is None:
        return None
    left = transpose(reshape(x, (rows, count, depth // count)), (1, 0, 2))
    return kernel(left, reshape(y, (count, depth // count, columns)))


def _shares(size: Size, share: Size) -> Size:
    return (dims.maximum(size, 1) - 1) // share + 1


class _Blocking(NamedTuple):
    """A task is a band of rows by a panel of columns. It goes along the depth in blocks."""

    width: int
    block: int
    band: Size
    packs: bool


def _blocking(primitive: MatmulKernel, spec: Spec, depth: Size) -> _Blocking:
    machine, (batch, rows, columns) = primitive.machine, spec.shape
    widest = int(min(dims.bounds(columns)[1], _WIDEST_STREAM))
    typical_rows, lanes = max(cost.count(rows), 1), machine.vector_bytes // spec.dtype.itemsize
    width = min(panel_width(machine, spec.dtype, typical_rows), widest)
    if typical_rows < _FEWEST_ROWS_TO_PACK and not primitive.flipped[1]:
        # Memory is the limit, so each core reads a few long rows of the right operand at a time.
        parts = 1 if cost.count(batch) > 1 else 2
        share = (
            _shares(columns, parts * width) * width if isinstance(columns, int) else _SOME_STREAM
        )
        return _Blocking(min(int(share), widest), _STREAMS, rows, False)
    # A flipped left operand takes a line of cache for each step of the depth, so go less deep.
    panel_bytes = STACK_BYTES if primitive.flipped[0] else _PANEL_BYTES
    block = min(panel_bytes // (width * spec.dtype.itemsize), LONGEST_SUM)
    block = int(_shares(depth, _shares(depth, block))) if isinstance(depth, int) else block
    others = dims.maximum(batch * _shares(columns, width), 1)
    # Each band packs the panel again, so only tall ones are made for the sake of many cores.
    few = dims.minimum(_shares(FEW_GROUPS, others), _shares(rows, 64))
    many = dims.minimum(_shares(MOST_GROUPS, others), _shares(rows, 512))
    band = _shares(rows, dims.maximum(_shares(rows, _MOST_ROWS), dims.maximum(few, many)))
    tile = tile_height(machine, Index(), -(-width // lanes))
    return _Blocking(
        width, block, band if isinstance(band, int) else _shares(band, tile) * tile, True
    )


def _launch(primitive: MatmulKernel, x: Spec, y: Spec) -> Launch:
    spec, machine = primitive.infer(x, y), primitive.machine
    batch, row_count, column_count = spec.shape
    depth_count = x.shape[2 - primitive.flipped[0]]
    width, block, band_rows, packs = _blocking(primitive, spec, depth_count)
    panel_count, band_count = (
        _shares(column_count, width),
        _shares(row_count, dims.maximum(band_rows, 1)),
    )
    task_count, groups = batch * panel_count * band_count, MOST_GROUPS
    if isinstance(task_count, int):
        work = cost.count(spec.size * depth_count) // 4 + cost.count(x.size + y.size)
        groups = min(task_count, max(group_count(work, block * width * packs), FEW_GROUPS))

    frame = Frame("matmul", machine, groups)
    code, sizes = frame.code, (band_rows, band_count, panel_count, depth_count)
    height, bands, panels, depth = map(frame.sizes.extent, sizes)
    _, rows, columns = frame.shape(spec)
    stacks = [frame.array_parameter("operand", each) for each in (x, y)]
    stacks.append(frame.array_parameter("result", spec))
    fits = block * width * spec.dtype.itemsize <= STACK_BYTES
    packed = (
        frame.allocate((block, width), spec.dtype, dense=True, on_stack=fits) if packs else None
    )

    def task(number: Index, _: Registers) -> None:
        panel, band, matrix = code.digits(number, panels, bands)
        left, right, result = (each.row(matrix) for each in stacks)
        left, right = map(_flip, (left, right), primitive.flipped)
        first_row = band * height

        def part(count: Extent, span: Extent) -> None:
            target = result.window([first_row, panel * width], [count, span])

            def add_block(start: Index, size: Extent, is_first: bool) -> None:
                source = right.window([start, panel * width], [size, span])
                if packed:
                    source, unpacked = packed.window([0, 0], [size, span]), source
                    copy(code, unpacked, source)
                strip = left.window([first_row, start], [count, size])
                multiply_matrices(
                    code, strip, source, target, accumulate=not is_first, is_short=True
                )

            _along_depth(code, depth, block, add_block)

        for count in _band_heights(code, band, rows, height):
            for span in _full_or_last(code, panel, columns, width):
                part(count, span)

    code.loop(*frame.share_of(task_count), 1, task)
    return frame.launch()


def _flip(matrix: Memory, flipped: bool) -> Memory:
    return matrix.remap(matrix.shape[::-1], lambda place: place[::-1]) if flipped else matrix


def _along_depth(
    code: Code, depth: Extent, block: int, add: Callable[[Index, Extent, bool], None]
) -> None:
    """Calls `add(start, size, is_first)` for each block."""
    if isinstance(depth, int):
        add(Index(), block := min(block, depth), True)
        code.in_blocks(depth - block, block, lambda at, size, _: add(at + block, size, False))
        return

    def add_from(start: Index, is_first: bool) -> None:
        add(start, code.on_indices("minimum", depth - start, block), is_first)

    add_from(Index(), True)
    code.loop(block, depth, block, lambda start, _: add_from(start, False))


def _band_heights(code: Code, number: Index, size: Extent, block: Extent) -> Iterator[Extent]:
    if isinstance(size, int) and isinstance(block, int):
        return _full_or_last(code, number, size, block)
    return iter([code.on_indices("minimum", size - number * block, block)])


def _full_or_last(code: Code, number: Index, size: Extent, block: int) -> Iterator[Extent]:
    """Yields each length that block `number` can have, inside a branch for that case."""
    if isinstance(size, int) and size % block == 0:
        yield block
        return
    full: Extent
    rest: Extent
    if isinstance(size, int):
        full, rest = divmod(size, block)
    else:
        full, rest = (
            code.on_indices("divide", size, block),
            code.on_indices("remainder", size, block),
        )
    with code.when(code.test("within", number, full)):
        yield block
    with code.when(code.test("equal", number, full)):
        yield rest
