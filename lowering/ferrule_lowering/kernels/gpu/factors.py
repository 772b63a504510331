"""Views the operands of any `DotGeneral` as two batches of matrices."""

from collections.abc import Sequence

from ferrule.dtypes import is_float
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import add, multiply
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.ir import Register
from ferrule_lowering.kernels.arrays import Array, Place, Reader
from ferrule_lowering.kernels.gpu.layouts import Numbering, probe


class Factor:
    """One operand of a product. Its "lines" are rows for the left, and columns for the right."""

    def __init__(self, code: Code, product: DotGeneral, side: int, x: Array) -> None:
        self.code, self.array, found = code, x, probe(code, [x])
        free = product.free_axes(side, len(x.shape))
        groups = product.batching[side], free, product.contracting[side]
        self.batch, self.lines, self.depth = (Numbering(x.shape, a, found.indices) for a in groups)
        along = found.contiguous_axis(code, x.shape)
        #: Whether it is contiguous along the depth. If the probe cannot tell, assume row-major.
        self.is_along_depth = (len(x.shape) - 1 if along is None else along) in groups[2]

    def read(self, reader: Reader, batch: Index, line: Index, depth: Index) -> Register:
        indices: dict[int, Index] = {}
        for numbering, number in (self.batch, batch), (self.lines, line), (self.depth, depth):
            indices |= numbering.indices(self.code, number)
        return reader.read(self.array, tuple(indices[axis] for axis in sorted(indices)), 1)

    def inside(self, line: Index, run: int) -> Index:
        """Clamps `line` to the last line, unless tiles of `run` lines divide the lines evenly."""
        count = self.lines.count
        is_whole = isinstance(count, int) and count % run == 0
        return line if is_whole else self.code.on_indices("minimum", line, count - 1)


class Factors:
    def __init__(self, code: Code, product: DotGeneral, x: Array, y: Array) -> None:
        self.code = code
        self.left, self.right = Factor(code, product, 0, x), Factor(code, product, 1, y)
        self.batch, self.depth = self.left.batch.count, self.left.depth.count
        self.rows, self.columns = self.left.lines.count, self.right.lines.count

    def place(self, batch: Index, row: Index, column: Index) -> Place:
        """Returns the multi-index of an element of the result."""
        found: list[Index] = []
        left, right = self.left, self.right
        for side, own, number in (
            (left, left.batch, batch),
            (left, left.lines, row),
            (right, right.lines, column),
        ):
            found += Numbering(side.array.shape, own.axes, None).indices(self.code, number).values()
        return tuple(found)


def outer_sums(
    code: Code, left: Sequence[Register], right: Sequence[Register], sums: Sequence[Register]
) -> list[Register]:
    """Adds the outer product of `left` and `right` to `sums`, which are in row-major order."""
    pairs = zip(((x, y) for x in left for y in right), sums, strict=True)
    if is_float(sums[0].dtype):
        return [code.multiply_add(x, y, z) for (x, y), z in pairs]
    return [code.apply(add, z, code.apply(multiply, x, y)) for (x, y), z in pairs]
