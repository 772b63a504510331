"""The kernel code of each primitive that carries no program."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ferrule import dtypes
from ferrule.composites.windows import Windows
from ferrule.dtypes import DType
from ferrule.ir import Constant
from ferrule.ir.dataflow import chunks
from ferrule.ops.dot import DotGeneral
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.elementwise import bitwise_and, greater_equal, less
from ferrule.ops.indexing import COMBINERS, Gather, Scatter
from ferrule.ops.pointwise import Pointwise, add
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, DimensionSize, Iota, Reshape, Reverse, Transpose, inverse
from ferrule.ops.slicing import Concatenate, Pad, Slice, UpdateSlice
from ferrule_lowering import cost
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Extents, Index, simplest
from ferrule_lowering.codegen.ir import Register, Registers
from ferrule_lowering.kernels import folds, nests
from ferrule_lowering.kernels.arrays import (
    Array,
    Memory,
    Place,
    Reader,
    Recipe,
    below,
    filled,
    row_major,
    strided,
)
from ferrule_lowering.kernels.functions import applied
from ferrule_lowering.kernels.generator import Site, generate
from ferrule_lowering.kernels.products import MatrixProduct, multiply_matrices
from ferrule_lowering.legalize.inlining import JointBarrier
from ferrule_lowering.legalize.rules import Barrier


@generate.register
def _constant(primitive: Constant, site: Site) -> Array:
    if not site.shape:
        return filled((), primitive.value, site.dtype)
    result = site.allocate()  # a large one is an operand
    for place, element in np.ndenumerate(primitive.value):
        result.store(site.code, tuple(map(Index, place)), site.code.constant(element, site.dtype))
    return result


def _number(code: Code, extent: Extent) -> Register:
    if isinstance(extent := simplest(extent), int):
        return code.constant(extent, dtypes.INT64)
    return code.from_index(extent)


@generate.register
def _dimension_size(primitive: DimensionSize, site: Site) -> Array:
    (size,) = site.extents([primitive.size])
    return Recipe((), site.dtype, lambda reader, *_: _number(reader.code, size))


@generate.register
def _iota(primitive: Iota, site: Site) -> Array:
    def compute(reader: Reader, place: Place, width: int) -> Register:
        code, (index,) = reader.code, place
        first = code.from_index(index)
        if width == 1:
            return first
        steps = code.gathered([_number(code, index.per_lane * n) for n in range(width)])
        return code.apply(add, code.splat(first, width), steps)

    return Recipe(site.shape, site.dtype, compute)


@generate.register
def _pointwise(primitive: Pointwise, site: Site, *operands: Array) -> Array:
    return combined(primitive, site.dtype, *operands)


def combined(primitive: Pointwise, dtype: DType, *operands: Array) -> Recipe:
    def compute(reader: Reader, place: Place, width: int) -> Register:
        return applied(reader.code, primitive, [reader.read(x, place, width) for x in operands])

    regions = frozenset().union(*(x.regions for x in operands))
    depth = min(cost.operations(primitive), nests.LONG_CHAIN)
    depth += max(x.depth if isinstance(x, Recipe) else 0 for x in operands)
    return Recipe(operands[0].shape, dtype, compute, regions, depth, operands)


@generate.register
def _barrier(primitive: Barrier, site: Site, x: Array) -> Array:
    return site.generator.stored(x)


@generate.register
def _joint_barrier(primitive: JointBarrier, site: Site, *operands: Array) -> Sequence[Array]:
    return operands


@generate.register
def _broadcast(primitive: Broadcast, site: Site, x: Array) -> Array:
    if isinstance(x, Recipe) and x.depth:
        x = site.generator.stored(x)
    return x.remap(site.shape, lambda place: tuple(place[axis] for axis in primitive.axes))


@generate.register
def _transpose(primitive: Transpose, site: Site, x: Array) -> Array:
    back = inverse(primitive.permutation)
    return x.remap(site.shape, lambda place: tuple(place[axis] for axis in back))


@generate.register
def _reverse(primitive: Reverse, site: Site, x: Array) -> Array:
    steps = [-1 if axis in primitive.axes else 1 for axis in range(len(x.shape))]
    starts = [size - 1 if step < 0 else 0 for size, step in zip(x.shape, steps, strict=True)]
    return x.remap(site.shape, strided(starts, steps))


@generate.register
def _slice(primitive: Slice, site: Site, x: Array) -> Array:
    return x.remap(site.shape, strided(site.extents(primitive.starts), primitive.steps))


@generate.register
def _windows(primitive: Windows, site: Site, x: Array) -> Array:
    rank = len(primitive.sizes)
    first = len(x.shape) - primitive.trailing - rank

    def source(place: Place) -> Place:
        before, starts, offsets, after = chunks(place, first, rank, rank)
        each_axis = zip(starts, primitive.steps, offsets, primitive.dilations, strict=True)
        return (*before, *(a * step + b * gap for a, step, b, gap in each_axis), *after)

    return site.generator.stored(x).remap(site.shape, source)


@generate.register
def _reshape(primitive: Reshape, site: Site, x: Array) -> Array:
    shape = site.shape
    if [size for size in x.shape if size != 1] == [size for size in shape if size != 1]:

        def source(place: Place) -> Place:
            real = (index for index, size in zip(place, shape, strict=True) if size != 1)
            return tuple(Index() if size == 1 else next(real) for size in x.shape)

        return x.remap(shape, source)
    dense = x if isinstance(x, Memory) and x.is_dense else site.generator.copied(x, dense=True)
    return replace(dense, shape=shape, strides=row_major(shape))


def _as_one_view(axis: int, parts: Sequence[Array]) -> Memory | None:
    """Two slices of one array, such as the parts of complex numbers, need not move."""
    match parts:
        case Memory() as a, Memory() as b if a.shape[axis] == 1:
            gap = b.offset.constant - a.offset.constant
            if replace(a, offset=a.offset + gap).layout == b.layout and a.regions == b.regions:
                shape, strides = list(a.shape), list(a.strides)
                shape[axis], strides[axis] = 2, gap
                return replace(a, shape=tuple(shape), strides=tuple(strides))
    return None


@generate.register
def _concatenate(primitive: Concatenate, site: Site, *parts: Array) -> Array:
    if view := _as_one_view(primitive.axis, parts):
        return view
    result = site.allocate()
    starts: list[Extent] = [0] * len(site.shape)
    for part in parts:
        nests.copy(site.code, part, result.window(starts, part.shape))
        starts[primitive.axis] += part.shape[primitive.axis]
    return result


@generate.register
def _pad(primitive: Pad, site: Site, x: Array) -> Array:
    result = site.allocate()
    nests.copy(site.code, filled(site.shape, 0, site.dtype), result)
    nests.copy(
        site.code, x, result.window(site.extents(primitive.starts), x.shape, primitive.steps)
    )
    return result


def _detached(site: Site, x: Array, *others: Array) -> list[Array]:
    """`others`, read now if they would read `x` while it is being updated."""
    return [site.generator.copied(each) if each.regions & x.regions else each for each in others]


@generate.register
def _update_slice(primitive: UpdateSlice, site: Site, x: Array, update: Array) -> Array:
    result = site.updatable(x)
    site.generator.assign([result.window(site.extents(primitive.starts), update.shape)], [update])
    return result


def corner(code: Code, whole: Array, shape: Extents, starts: Sequence[Array]) -> list[Extent]:
    """Of a block that fits its array, moved inside it."""
    found = list[Extent]()
    for start, size, room in zip(starts, shape, whole.shape, strict=True):
        if size == room:
            found.append(0)
        else:
            above_zero = code.on_indices(
                "maximum", code.to_index(Reader(code).read(start, (), 1)), 0
            )
            found.append(code.on_indices("minimum", above_zero, room - size))
    return found


@generate.register
def _dynamic_slice(primitive: DynamicSlice, site: Site, x: Array, *starts: Array) -> Array:
    return x.remap(site.shape, strided(corner(site.code, x, site.shape, starts), [1] * len(starts)))


@generate.register
def _dynamic_update(
    primitive: DynamicUpdateSlice, site: Site, x: Array, update: Array, *starts: Array
) -> Array:
    first, result = corner(site.code, x, update.shape, starts), site.updatable(x)
    site.generator.assign([result.window(first, update.shape)], [update])
    return result


@generate.register
def _reduce(primitive: Reduce, site: Site, x: Array) -> Array:
    result = site.allocate()
    folds.reduce(site.code, primitive, x, result)
    return result


@generate.register
def _dot_general(primitive: DotGeneral, site: Site, x: Array, y: Array) -> Array:
    assert isinstance(primitive, MatrixProduct)
    left, result = site.generator.stored(x), site.allocate(dense=True)
    right = (
        y if isinstance(y, Memory) and y.strides[-1] == 1 else site.generator.copied(y, dense=True)
    )

    def one_matrix(indices: dict[int, Index], _: int, __: Registers) -> None:
        place = tuple(indices.values())
        multiply_matrices(site.code, below(left, place), right.row(place[0]), below(result, place))

    nests.nest(site.code, dict(enumerate(site.shape[:-2])), None, 1, one_matrix)
    return result


def _for_each_index(
    site: Site, indices: Sequence[Array], visit: Callable[[Place, list[Register]], None]
) -> None:
    def at(place: dict[int, Index], _: int, __: Registers) -> None:
        where, reader = tuple(place[axis] for axis in sorted(place)), Reader(site.code)
        visit(where, [reader.read(index, where, 1) for index in indices])

    nests.nest(site.code, dict(enumerate(indices[0].shape)), None, 1, at)


@generate.register
def _gather(primitive: Gather, site: Site, x: Array, *indices: Array) -> Array:
    code = site.code

    def chosen(values: Sequence[Register]) -> Array:
        above_zero = (code.on_indices("maximum", code.to_index(value), 0) for value in values)
        pairs = zip(above_zero, x.shape, strict=False)
        return below(x, [code.on_indices("minimum", i, size - 1) for i, size in pairs])

    def element(reader: Reader, place: Place, width: int) -> Register:
        where, rest = place[: len(indices[0].shape)], place[len(indices[0].shape) :]
        if not any(index.has_lanes for index in where):
            return reader.read(chosen([reader.read(i, where, 1) for i in indices]), rest, width)
        vectors = [reader.read(index, where, width) for index in indices]
        rows = (
            chosen([code.shuffled([each], [lane]) for each in vectors]) for lane in range(width)
        )
        return code.gathered([reader.read(row, rest, 1) for row in rows])

    if not site.generator.stores_values:
        return Recipe(site.shape, site.dtype, element, depth=1)
    if not indices[0].shape and not x.regions:  # nothing will overwrite it, so it needs no copy
        return chosen([Reader(code).read(index, (), 1) for index in indices])
    result = site.allocate()
    _for_each_index(
        site, indices, lambda place, values: nests.copy(code, chosen(values), below(result, place))
    )
    return result


@generate.register
def _scatter(primitive: Scatter, site: Site, x: Array, *others: Array) -> Array:
    updates, *indices = _detached(site, x, *others)
    code, result = site.code, site.updatable(x)

    def visit(place: Place, values: list[Register]) -> None:
        tests = [
            code.apply(compare, value, _number(code, limit))
            for value, size in zip(values, x.shape, strict=False)
            for compare, limit in ((greater_equal, 0), (less, size))
        ]
        with code.when(functools.reduce(functools.partial(code.apply, bitwise_and), tests)):
            target, new = below(result, list(map(code.to_index, values))), below(updates, place)
            if primitive.kind != "set":
                new = combined(COMBINERS[primitive.kind], target.dtype, target, new)
            nests.copy(code, new, target)

    _for_each_index(site, indices, visit)
    return result
