"""Views that strides cannot express. A GPU computes their indices, where a CPU would copy."""

import functools
from collections.abc import Iterator, Sequence

from ferrule.dtypes import INT32
from ferrule.ops.elementwise import bitwise_and
from ferrule.ops.pointwise import Select
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Extents, Index, product
from ferrule_lowering.codegen.ir import Register
from ferrule_lowering.kernels.arrays import Array, Place, Reader, Recipe, row_major


def unraveled(code: Code, number: Index, shape: Sequence[Extent]) -> Place:
    """Converts a flat index to a multi-index. Axes of size 1 need no arithmetic."""
    long = [axis for axis, size in enumerate(shape) if size != 1]
    digits = code.digits(number, *(shape[axis] for axis in long[:0:-1]))[::-1]
    found = dict(zip(long, digits, strict=False))
    return tuple(found.get(axis, Index()) for axis in range(len(shape)))


def _groups(first: Extents, second: Extents) -> Iterator[tuple[slice, slice]]:
    """Yields the shortest pairs of axis ranges that hold the same elements in both shapes."""
    places = {product(second[:end]): end for end in range(len(second))}
    start = other = 0
    for end in range(1, len(first)):
        if (match := places.get(product(first[:end]), 0)) > other:
            yield slice(start, end), slice(other, match)
            start, other = end, match
    yield slice(start, None), slice(other, None)


def regrouped(code: Code, place: Place, shape: Extents, wanted: Extents) -> Place:
    """Converts an index into `shape` to that of the same element after a reshape to `wanted`."""
    if shape == wanted:
        return place
    found: list[Index] = []
    for own, other in _groups(shape, wanted):
        number = sum(map(Index.__mul__, place[own], row_major(shape[own])), Index())
        found += unraveled(code, number, wanted[other])
    return tuple(found)


def _depth(x: Array) -> int:
    return x.depth + 1 if isinstance(x, Recipe) and x.depth else 0


def reshaped(x: Array, shape: Extents) -> Recipe:
    def compute(reader: Reader, place: Place, width: int) -> Register:
        return reader.read(x, regrouped(reader.code, place, shape, x.shape), width)

    return Recipe(shape, x.dtype, compute, x.regions, _depth(x))


def padded(
    x: Array, shape: Extents, starts: Extents, steps: Sequence[int], may_be_empty: bool
) -> Recipe:
    """Returns `x` padded with zeros. Reads are clamped, and guarded if `x` may be empty."""

    def compute(reader: Reader, place: Place, width: int) -> Register:
        code, tests, source = reader.code, list[Register](), list(place)
        for axis, (size, start, step) in enumerate(zip(x.shape, starts, steps, strict=True)):
            if (size, start, step) == (shape[axis], 0, 1):
                continue
            index = place[axis] - start
            tests.append(code.test("within", index, size * step))
            index = code.on_indices("maximum", index, 0)
            if step > 1:
                gap, index = code.digits(index, step)
                tests.append(code.test("equal", gap, 0))
            source[axis] = code.on_indices("minimum", index, size - 1)
        if not tests:
            return reader.read(x, place, width)
        zero = code.constant(0, x.dtype)
        is_inside = functools.reduce(functools.partial(code.apply, bitwise_and), tests)
        if not may_be_empty:
            return code.apply(Select(), is_inside, reader.read(x, tuple(source), 1), zero)
        # Guard the read with a loop of 0 or 1 iterations. With a step of 1, IREE would fold the
        # select to a cast that SPIR-V lacks.
        stop = code.apply(Select(), is_inside, code.constant(2, INT32), code.constant(0, INT32))

        def element(*_: object) -> list[Register]:
            return [Reader(code).read(x, tuple(source), 1)]

        return code.loop(0, code.to_index(stop), 2, element, [zero])[0]

    return Recipe(shape, x.dtype, compute, x.regions, _depth(x))
