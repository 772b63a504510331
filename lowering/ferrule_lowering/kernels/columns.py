"""Reads a matrix whose columns are stored in blocks, such as packed weights and their scales."""

from ferrule_lowering.codegen.indices import LANE, Index, product
from ferrule_lowering.codegen.ir import Register
from ferrule_lowering.kernels.arrays import Memory, Place, Reader, Recipe
from ferrule_lowering.kernels.elements import joined_vectors


def merged_columns(x: Memory) -> Recipe:
    """Merges the last two axes of `x`. Vectors must start at a multiple of width or block size."""
    size = x.shape[-1]
    assert isinstance(size, int)

    def vector(reader: Reader, outer: Place, start: Index, width: int) -> Register:
        code = reader.code
        if size < width and width % size == 0 and size < code.lanes(x.dtype):
            block, count = code.on_indices("divide", start, size), width // size
            planes = [reader.read(x, (*outer, block + LANE, Index(n)), count) for n in range(size)]
            order = [n * count + lane for lane in range(count) for n in range(size)]
            return code.shuffled([joined_vectors(code, planes)], order)
        if size % width == 0:
            within, block = code.digits(start, size)
            return reader.read(x, (*outer, block, within + LANE), width)
        part = min(code.lanes(x.dtype), size)
        return joined_vectors(
            code, [vector(reader, outer, start + n, part) for n in range(0, width, part)]
        )

    def compute(reader: Reader, place: Place, width: int) -> Register:
        *outer, column = place
        if column.has_lanes:
            return vector(reader, tuple(outer), column.at_lane(0), width)
        return reader.read(x, (*outer, *reader.code.digits(column, size)[::-1]), width)

    return Recipe((*x.shape[:-2], product(x.shape[-2:])), x.dtype, compute)
